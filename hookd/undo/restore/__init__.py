"""Taking changes back: `selection` picks them, `plan` reverses them on paper, `apply` on disk."""
