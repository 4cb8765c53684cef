"""Reads bash text into the commands it would run. Nothing here runs or expands anything."""
