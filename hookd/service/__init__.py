"""The daemon as a process: its lock, its service manager, and steering it from outside."""
