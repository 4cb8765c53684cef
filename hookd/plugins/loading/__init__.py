"""From the files that users write to the hooks in force."""
