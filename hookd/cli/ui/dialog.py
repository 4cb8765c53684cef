"""What a key is about to do, shown before it is done."""

import time
from typing import ClassVar

from rich.console import Group
from rich.padding import Padding
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from hookd.cli.ui.detail import as_text
from hookd.support.text import counted

_SILENCE = 0.15
_SCROLLS = {"up": -1, "k": -1, "down": 1, "j": 1, "pageup": -10, "pagedown": 10}


class Dialog(ModalScreen[bool]):
    """Only a `y` with silence on both sides agrees, so text that is sent here by mistake cannot."""

    AUTO_FOCUS: ClassVar[str] = ""

    def __init__(self, title: str, lines: list[str], verb: str = "") -> None:
        """Without a `verb`, there is nothing to agree to."""
        super().__init__()
        self._title, self._lines, self._verb = title, lines, verb
        self._keys = f"[b]y[/] {verb}  [b]n[/] Cancel" if verb else "[b]esc[/] Close"
        self._last_key = time.monotonic()
        self._has_yes = self._is_over = False

    @property
    def is_listening(self) -> bool:
        """Whether a `y` would count now."""
        return not self._has_yes and time.monotonic() - self._last_key > _SILENCE

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = self._title
            box.border_subtitle = self._keys
            with VerticalScroll(can_focus=False):
                yield Static(Group(*map(_hanging, self._lines)))

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self._tell_of_more)

    def _tell_of_more(self) -> None:
        if more := self.query_one(VerticalScroll).max_scroll_y:
            keys = f"[b]j k[/] {counted(more, 'more line')}  {self._keys}"
            self.query_one(Vertical).border_subtitle = keys

    def on_key(self, event: events.Key) -> None:
        event.stop()
        is_alone, self._last_key = event.time - self._last_key > _SILENCE, event.time
        if event.key in _SCROLLS:
            self.query_one(VerticalScroll).scroll_relative(y=_SCROLLS[event.key], animate=False)
        elif event.key != "y" or not self._verb:
            self._end(agreed=False)
        elif is_alone:
            self._has_yes = True
            self.set_timer(_SILENCE, lambda: self._end(agreed=self._last_key == event.time))

    def _end(self, *, agreed: bool) -> None:
        if not self._is_over:
            self._is_over = True
            self.dismiss(agreed)


def _hanging(line: str) -> Padding:
    """What wraps stays under its line's start."""
    text = line.lstrip(" ")
    return Padding.indent(as_text([(text, "")]), min(len(line) - len(text), 8))
