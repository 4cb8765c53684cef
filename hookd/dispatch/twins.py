"""Where a host runs two of hookd's registrations for one event, one answer is enough."""

from hookd.events import Event, EventKind
from hookd.store.chats import MAX_OPEN_CHATS, PROBE_CHAT


class Twins:
    """Whether the main one loads cannot be told from the files, so it must be heard, each turn."""

    def __init__(self) -> None:
        self._chats: dict[str, tuple[bool, tuple[bool, int] | None]] = {}
        """Whether the main one is being heard; and the last event answered, if it has no twin."""

    def is_needless(self, event: Event, *, is_spare: bool) -> bool:
        if event.session_id in ("", PROBE_CHAT):
            return False
        hears_main, unpaired = self._chats.pop(event.session_id, (False, None))
        likeness = hash((event.kind, event.prompt, event.tool and event.tool.subject))
        is_twin = unpaired == (not is_spare, likeness)
        if not is_spare:
            # A refusal through the main one is the one that the host is known to obey.
            hears_main, needless = True, is_twin and event.kind is not EventKind.PRE_TOOL_USE
        else:
            # The chat may have been resumed in a process that loads only the spare.
            is_new_turn = event.kind is EventKind.USER_PROMPT_SUBMIT and not is_twin
            hears_main = needless = hears_main and not is_new_turn
        unpaired = None if needless or is_twin else (is_spare, likeness)
        self._chats[event.session_id] = hears_main, unpaired
        if len(self._chats) > MAX_OPEN_CHATS:
            del self._chats[next(iter(self._chats))]
        return needless
