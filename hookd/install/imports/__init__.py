"""Bringing hooks into the plugins folder, and putting them back."""
