"""Settings: their schema, how YAML becomes them, and which version is in force."""

from hookd.config.schema import Settings
from hookd.config.source import SettingsSource

__all__ = ["Settings", "SettingsSource"]
