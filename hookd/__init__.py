"""hookd: one warm daemon that answers the hook events of coding agents.

The names here are for writing a `plugin.py`, and `hookd.client` is for agent loops. Every other
module is internal.
"""

from hookd.version import __version__

# Imported on first use: the Python shim and each `hookctl` run pass through this file.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookd.events import Decision, Event, EventKind, Outcome, Tool
    from hookd.plugins.api import (
        add_context,
        ask,
        block,
        journal_writer,
        make_event,
        on,
        tell_user,
        title_strategy,
        update_input,
        update_output,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'hookd' has no attribute {name!r}")
        from hookd import events
        from hookd.plugins import api

        found = globals()[name] = getattr(events if name[0].isupper() else api, name)
        return found


__all__ = [
    "Decision",
    "Event",
    "EventKind",
    "Outcome",
    "Tool",
    "__version__",
    "add_context",
    "ask",
    "block",
    "journal_writer",
    "make_event",
    "on",
    "tell_user",
    "title_strategy",
    "update_input",
    "update_output",
]
