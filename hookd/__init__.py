"""hookd: one warm daemon that answers the hook events of coding agents."""

from hookd.version import __version__

__all__ = ["__version__"]
