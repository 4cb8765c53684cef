"""The parts of the screen that are no lists."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.geometry import Size
from textual.reactive import reactive
from textual.widget import Widget
from textual.widgets import Input

from hookd.cli.ui.overview import Overview


class Summary(Widget):
    """Of the overview, drawn to whatever width it has."""

    overview: reactive[Overview | None] = reactive(None, layout=True)

    def __init__(self, id: str, draw: Callable[[Overview, int], Text]) -> None:
        super().__init__(id=id)
        self._draw = draw

    def render(self) -> Text:
        return self._draw(self.overview, self.size.width) if self.overview else Text()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self.render().plain.count("\n") + 1


class Details(VerticalScroll):
    ALLOW_MAXIMIZE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
        Binding("ctrl+u", "page_up", show=False),
        Binding("ctrl+d", "page_down", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
    ]


class SearchBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down", "submit", "Go to the results", key_display="enter"),
        Binding("escape", "app.leave", "Clear"),
    ]
