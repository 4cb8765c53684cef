"""Keeping a store level with the disk, and finding who changed what."""
