"""The built-in hooks. `hookd.daemon.assembly` lists them in the order they run."""
