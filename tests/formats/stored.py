"""Putting a stored sample in place, and comparing what is read with what was stored."""

import hashlib
import shutil


def leaves(value, path=()):
    """Each value in some JSON, with its place. A later version may add more, and may lose none."""
    if not isinstance(value, dict | list):
        return {(path, value)}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, child in children for leaf in leaves(child, (*path, key))}


def add_undo_store(home, store):
    """A store is named after its project's path, by a rule that must last as well."""
    secret = home.paths.undo_key.read_bytes()
    key = hashlib.blake2b(key=secret, person=b"names", digest_size=32).digest()
    name = hashlib.blake2b(bytes(home.project), key=key, digest_size=16).hexdigest()[:12]
    shutil.copytree(store, home.paths.undo_stores / f"app-{name}")
