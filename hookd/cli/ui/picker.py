"""A list with a cursor."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, Protocol, TypeVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip


class Item(Protocol):
    @property
    def id(self) -> str: ...


T = TypeVar("T", bound=Item)
_FAR = 10**9


class Picker(ScrollView, Generic[T], can_focus=True):
    """Unlike an OptionList, it draws only what is in view, and keeps its place in a new list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup,ctrl+u", "page(-1)", show=False),
        Binding("pagedown,ctrl+d", "page(1)", show=False),
        Binding("home,g", f"move({-_FAR})", show=False),
        Binding("end,G", f"move({_FAR})", show=False),
    ]

    class Moved(Message):
        pass

    def __init__(self, id: str, draw: Callable[[T, int], Sequence[Text]], lines: int) -> None:
        """`draw` makes an item into that many `lines` of a given width."""
        super().__init__(id=id)
        self._draw, self._lines_each = draw, lines
        self.items: Sequence[T] = ()
        self.index = 0
        self._if_empty = ""
        self.search = ""
        """It is underlined wherever it shows."""

    @property
    def selected(self) -> T | None:
        return self.items[self.index] if self.items else None

    def show(self, items: Sequence[T], if_empty: str, index: int | None = None) -> None:
        """Without an `index`, the cursor stays on its item."""
        if (items, if_empty) == (self.items, self._if_empty) and index is None:
            return
        if index is None:
            ids, was = [item.id for item in items], self.selected
            index = ids.index(was.id) if was and was.id in ids else self.index
        self.items, self._if_empty = items, if_empty
        self.virtual_size = Size(0, len(items) * self._lines_each)
        self._place(index)

    def action_move(self, by: int) -> None:
        self._place(self.index + by)
        self.post_message(self.Moved())

    def action_page(self, by: int) -> None:
        self.action_move(by * max(self.size.height // self._lines_each - 1, 1))

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.action_move((offset.y + self.scroll_offset.y) // self._lines_each - self.index)

    def on_resize(self) -> None:
        self._reveal()

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        index, line = divmod(y + self.scroll_offset.y, self._lines_each)
        if not self.items:
            lines = Text(self._if_empty).wrap(self.app.console, max(width - 2, 1))
            text = Text(" ") + lines[y] if y < len(lines) else Text()
        elif index < len(self.items):
            text = self._draw(self.items[index], max(width - 2, 1))[line]
            if index == self.index and self.has_focus:
                text = Text(text.plain, "reverse")  # colours would turn into patches
            if self.search:
                text.highlight_words([self.search], "underline", case_sensitive=False)
            text = Text.assemble("▌" if index == self.index else " ", text)
        else:
            text = Text()
        strip = Strip(text.render(self.app.console)).apply_style(self.rich_style)
        return strip.adjust_cell_length(width, self.rich_style)

    def _place(self, index: int) -> None:
        self.index = max(min(index, len(self.items) - 1), 0)
        self.border_subtitle = f"{self.index + 1:,} of {len(self.items):,}" if self.items else ""
        self.refresh()
        self.call_after_refresh(self._reveal)

    def _reveal(self) -> None:
        region = Region(0, self.index * self._lines_each, 1, self._lines_each)
        self.scroll_to_region(region, animate=False, force=True, immediate=True)
