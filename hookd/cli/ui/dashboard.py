"""The screen: its panels, its keys, and the one loop that keeps it up to date."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Footer, Input, Static
from textual.worker import Worker, WorkerState

from hookd.cli.ui import rows
from hookd.cli.ui.actions import Actions, Offer, Target
from hookd.cli.ui.changes import Changes
from hookd.cli.ui.detail import as_text, details
from hookd.cli.ui.dialog import Dialog
from hookd.cli.ui.journal import Turns
from hookd.cli.ui.overview import ChatRow, OverviewReader
from hookd.cli.ui.panels import Details, SearchBox, Summary
from hookd.cli.ui.picker import Picker
from hookd.cli.ui.timeline import Row, StepRow, Timeline, TimelineReader, is_found
from hookd.dispatch.configuration import Configuration
from hookd.errors import HookdError, describe
from hookd.paths import Paths
from hookd.store.journal.reader import JournalFiles
from hookd.support.text import printable

_POLL_SECONDS = 0.5
_KEYS = """\
j k ↓ ↑    Move; g and G go to the ends
h l ← →    Change panel; so do tab and 1 2 3
enter esc  Go into a chat or step, and back
J K        Scroll the details from any panel
z          Give the panel the whole screen
/          Search all chats; n and N go to the next match

a  Approve the waiting call, once
A  Allow the stopped call from now on
u  Undo the step or turn; on a chat, its last turn
r  Redo: reverse the project's last undo

Each first shows what it will do."""
_NO_CHATS = "No chats yet. Start one in your agent, and it shows here. If not, run: hookctl doctor"


class Dashboard(App[BaseException]):
    """If a bug ends it, `run` returns the error."""

    CSS_PATH = "dashboard.tcss"
    TITLE = "hookctl ui"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "#chats"
    ALLOW_IN_MAXIMIZED_VIEW = "Footer, #message"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "offer('approve')", "Approve"),
        Binding("A", "offer('allow')", "Allow"),
        Binding("u", "offer('undo')", "Undo"),
        Binding("r", "offer('redo')", "Redo"),
        Binding("slash", "search", "Search", key_display="/"),
        Binding("z", "zoom", "Zoom"),
        Binding("question_mark", "keys", "Keys"),
        Binding("q,ctrl+c", "quit", "Quit", key_display="q"),
        Binding("l,right,enter", "panel_by(1)", show=False),
        Binding("h,left", "panel_by(-1)", show=False),
        Binding("escape", "leave", show=False),
        *(Binding(str(place + 1), f"panel({place})", show=False) for place in range(3)),
        Binding("n", "find(1)", show=False),
        Binding("N", "find(-1)", show=False),
        Binding("J", "scroll_details(3)", show=False),
        Binding("K", "scroll_details(-3)", show=False),
    ]

    def __init__(self, paths: Paths, configuration: Configuration) -> None:
        super().__init__(ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"  # the terminal's own colours
        settings, self._guard = configuration.settings, configuration.guard
        turns = Turns(JournalFiles(paths, settings.journal_file(paths)))
        self._changes, self._actions = Changes(paths, settings), Actions(paths, settings)
        self._overviews = OverviewReader(paths, turns)
        self._timelines = TimelineReader(paths, turns, self._changes)
        self.chats = Picker[ChatRow]("chats", rows.chat_lines, lines=2)
        self.steps = Picker[Row]("steps", rows.timeline_line, lines=1)
        self._top, self._week = Summary("top", rows.top_bar), Summary("week", rows.chart)
        self._message, self._detail_text = Static(id="message"), Static()
        self._details = Details(self._detail_text, id="details")
        self._search = SearchBox(placeholder="Search chats, prompts and commands", compact=True)
        self._panels: tuple[Widget, ...] = self.chats, self.steps, self._details
        self._timeline, self._timeline_of = Timeline(), ("", "")
        self._detailed: tuple[ChatRow | None, Row | None, str | None] = None, None, None
        self._wake, self._next_poll = asyncio.Event(), 0.0
        self.is_acting = False

    def compose(self) -> ComposeResult:
        self.chats.border_title, self.steps.border_title = "1 Chats", "2 Turns and steps"
        self._details.border_title, self._week.border_title = "3 Details", "Turns this week"
        self._search.cursor_blink = False
        yield self._top
        with Horizontal():
            yield Vertical(self.chats, self._week, id="left")
            yield Vertical(self.steps, self._details)
        yield self._message
        yield self._search
        yield Footer(compact=True)

    async def on_mount(self) -> None:
        await self._update(self._update_overview)  # so that the first picture is not empty
        self._keep_up()

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state is WorkerState.ERROR:  # Textual would print every variable, prompts and all
            self.exit(event.worker.error)

    @work(exit_on_error=False)
    async def _keep_up(self) -> None:
        """One reading at a time, each off the loop, and each of whatever is selected by then."""
        while True:
            self._wake.clear()
            await self._update(self._update_overview, self._update_timeline, self._update_details)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _POLL_SECONDS)

    async def _update(self, *parts: Callable[[], Awaitable[None]]) -> None:
        for part in parts:
            try:
                await part()
            except (HookdError, OSError) as error:
                self._say(describe(error), "red")

    async def _update_overview(self) -> None:
        query, old = self._search.value.strip(), self._top.overview
        is_new_list = old is None or old.query != query
        if not is_new_list and time.monotonic() < self._next_poll:
            return
        new = await asyncio.to_thread(self._overviews.read, query)
        self._next_poll = time.monotonic() + _POLL_SECONDS
        if new != old:
            self.chats.search = self.steps.search = query
            if_empty = f"No chat mentions “{printable(query)}”. Esc clears." if query else _NO_CHATS
            self.chats.show(new.chats, if_empty, 0 if is_new_list and query else None)
            self._top.overview = self._week.overview = new

    async def _update_timeline(self) -> None:
        chat, query = self.chats.selected, self.chats.search
        timeline = await asyncio.to_thread(self._timelines.read, chat) if chat else Timeline()
        if timeline.trouble and timeline.trouble != self._timeline.trouble:
            self._say(timeline.trouble, "red")
        whose, listed = (chat.id if chat else "", query), timeline.rows(query)
        index = None
        if whose != self._timeline_of:
            index = _first_place(chat, listed, query) if chat else 0
            about = f" · {printable(f'{chat.host} {chat.id[:13]}')}" if chat else ""
            self.steps.border_title = Content(f"2 Turns and steps{about}")
        elif timeline != self._timeline and self.steps.index >= len(self.steps.items) - 1:
            index = len(listed) - 1  # at the end, the cursor follows
        self._timeline, self._timeline_of = timeline, whose
        if_empty = "Nothing has happened in this chat yet." if chat else "No chat is selected."
        self.steps.show(listed, if_empty, index)

    async def _update_details(self) -> None:
        chat, row, query = self.chats.selected, self.steps.selected, self.steps.search
        if (chat, row, query) == self._detailed:
            return
        text = Text("The selected step shows here, with its diff.")
        if chat and row:
            text = await asyncio.to_thread(details, chat, row, self._changes, self._guard)
            if query:
                text.highlight_words([query], "reverse", case_sensitive=False)
        self._detail_text.update(text)
        if not (row and self._detailed[1] and row.id == self._detailed[1].id):
            self._details.scroll_home(immediate=True)
        self._detailed = chat, row, query

    @on(Picker.Moved)
    @on(Input.Changed)
    def _catch_up(self) -> None:
        self._say("")
        self._wake.set()

    def _say(self, message: str, style: str = "") -> None:
        if message or self._message.display:
            self._message.update(as_text([(message[:1].upper() + message[1:], style)]))
            self._message.display = bool(message)

    def action_panel(self, place: int) -> None:
        self.screen.minimize()
        self._panels[place].focus()

    def action_panel_by(self, by: int) -> None:
        place = next((n for n, panel in enumerate(self._panels) if panel.has_focus), 0)
        self.action_panel(max(min(place + by, len(self._panels) - 1), 0))

    def action_leave(self) -> None:
        self._say("")
        if self._search.has_focus or self.chats.has_focus:
            self._search.value, self._search.display = "", False
            self.chats.focus()
        else:
            self.action_panel_by(-1)

    def action_zoom(self) -> None:
        if self.screen.maximized:
            self.screen.minimize()
        elif self.focused:
            self.screen.maximize(self.focused, container=False)

    def action_scroll_details(self, by: int) -> None:
        self._details.scroll_relative(y=by, immediate=True)

    def action_search(self) -> None:
        self.screen.minimize()
        self._search.display = True
        self._search.focus()

    def action_find(self, way: int) -> None:
        listed, here = self.steps.items, self.steps.index
        places = ((here + way * n) % len(listed) for n in range(1, len(listed) + 1))
        if (found := _first_found(listed, places, self.steps.search)) is not None:
            self.steps.action_move(found - here)

    def on_input_submitted(self) -> None:
        self._search.display = bool(self._search.value)
        self.chats.focus()

    def action_keys(self) -> None:
        self.push_screen(Dialog("Keys", _KEYS.splitlines()))

    def action_offer(self, name: str) -> None:
        chat = self.chats.selected
        if not chat:
            self._say("there is no chat to act on")
        elif chat.id != self._timeline_of[0]:
            self._say("this chat is still being read; press the key again")
        elif not self.is_acting:
            row = None if self.chats.has_focus else self.steps.selected
            self.is_acting = True
            self._offer(getattr(self._actions, name), Target(chat, self._timeline, row))

    @work(exit_on_error=False)
    async def _offer(self, action: Callable[[Target], Offer], target: Target) -> None:
        try:
            self._say("looking…", "dim")
            await asyncio.to_thread(self._actions.check_user)
            offer = await asyncio.to_thread(action, target)
            self._say("")
            dialog = Dialog(offer.verb, offer.lines, offer.verb if offer.carry_out else "")
            if await self.push_screen_wait(dialog) and offer.carry_out:
                self._say("working…", "dim")
                self._say(await asyncio.to_thread(offer.carry_out), "green")
            elif offer.carry_out:
                self._say("cancelled; only y by itself confirms", "dim")
        except (HookdError, OSError) as error:
            self._say(describe(error), "yellow")
        finally:
            self.is_acting, self._next_poll = False, 0
            self._wake.set()


def _first_place(chat: ChatRow, listed: list[Row], query: str) -> int:
    """What the search has found, else the step that waits, else the last."""
    if (found := _first_found(listed, range(len(listed)), query)) is not None:
        return found
    waiting = (n for n, row in enumerate(listed) if isinstance(row, StepRow) and row.code)
    return max(waiting if chat.pending else (), default=len(listed) - 1)


def _first_found(listed: Sequence[Row], places: Iterable[int], query: str) -> int | None:
    return next((place for place in places if is_found(listed[place], query)), None)
