"""What an adapter provides. The defaults are for an agent that behaves like Claude Code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hookd.events import Event, EventKind
from hookd.hosts.dialect import Cap, Dialect, Payload, text
from hookd.hosts.registration import JsonObject, Registration
from hookd.paths import Paths
from hookd.protocol.frame import Request
from hookd.support.diagnosis import Diagnosis

Reading = tuple[Dialect, Event | None]
Edit = Callable[[JsonObject], JsonObject]


class Installer(Protocol):
    """What a host's own steps need of `hookd.install.plan.Plan`."""

    paths: Paths
    shim: Path
    receipt: Any
    errors: list[str]

    def register(self, registration: Registration) -> None: ...
    def unregister(self, registration: Registration) -> None: ...
    def edit(self, path: Path, change: Edit) -> None: ...
    def take_back(self, path: Path, undo: Edit, bare: JsonObject) -> None: ...


class Steering(NamedTuple):
    """A file that the host loads into every chat, for the TELOS that outgrows its hook."""

    path: Path
    needs: Path
    """The registration without which the file is not kept."""
    beside: Cap
    """The hook's part. It is fixed, so that the two never overlap, whichever engine asks."""
    front_matter: str
    escape: Callable[[str], str]
    skipped_by: Callable[[str], str]
    """The setting under which a chat in the given folder may not load it, or ""."""


class HookFile(NamedTuple):
    """A file of the user's from which `hookctl plugins import` can take hooks."""

    path: Path
    label: str
    """Tells it from the host's other files, in the name of a plugin."""
    needs: list[Registration]
    """Those through which hookd hears of every chat that runs these hooks."""
    obstacle: str = ""
    """Why else its hooks have to stay."""
    agent: str = ""
    """The agent that it defines, and whose chats alone run these hooks."""
    holds_only_hooks: bool = False
    """Then it goes with its last hook."""


class Host:
    name: str
    title: str
    program: str
    dialects: Sequence[Dialect]
    """The one in commonest use first, and the one that is safe for any engine last."""
    after_install = ""
    """A step that only the user can take."""
    also_runs = ""
    """Another host, whose registration it obeys too."""
    has_agents = False
    """`hookctl install --agent` means something to it."""

    # What the guard protects, besides `own_files`.
    shared_files: tuple[str, ...] = ()
    """Below the home: settings of the user's that decide which hooks run."""
    file_names: tuple[str, ...] = ()
    """Those that may call hookd. A variable can move them, so they are told by name and content."""
    project_files: tuple[str, ...] = ()
    """In any project: files that can replace hookd's registration, or switch it off."""

    def own_files(self, paths: Paths) -> Iterable[Path]:
        """Those that switch hookd on, whatever they hold."""
        return ()

    def claims(self, payload: Payload, request: Request) -> bool:
        """Whether it sent this, through a registration that was made for another host."""
        return False

    def event_name(self, payload: Payload, request: Request) -> str:
        return text(payload, "hook_event_name")

    def read(self, name: str, payload: Payload, request: Request, paths: Paths) -> Reading:
        """The event is None if it is of no interest."""
        return self.dialects[0], self.dialects[0].decode(name, payload, request)

    def as_installed(self, dialect: Dialect, paths: Paths) -> Dialect:
        """The dialect with the limits that hookd's registration gives it."""
        return dialect

    def steering(self, paths: Paths) -> Steering | None:
        return None

    def registrations(self, paths: Paths, env: Mapping[str, str], shim: Path) -> list[Registration]:
        raise NotImplementedError

    def extra_registrations(self, paths: Paths, shim: Path) -> list[Registration]:
        """Those that `install` has made in files of the user's choosing."""
        return []

    def install(self, plan: Installer, names: list[str], ask: Callable[[str], bool]) -> list[str]:
        """Plan its other steps, for the agents in `names` too. Returns notes for the user."""
        return []

    def uninstall(self, plan: Installer) -> None:
        """The reverse of `install`."""

    def hook_files(self, paths: Paths, registrations: list[Registration]) -> list[HookFile]:
        """The user's own, in formats that a plugin may have too."""
        return []

    def loads(self, path: Path) -> bool:
        """Whether it runs the hooks of a file in such a place, as in a project."""
        return path.parent.name == f".{self.name}" and path.name in self.file_names

    def own_plugins(self, document: JsonObject) -> dict[str, str]:
        """Those that a registration's file switches on, with the command that switches each off."""
        return {}

    def off_switch(self, document: JsonObject) -> str:
        """The key in a registration's file that switches all hooks off, if one does."""
        return ""

    def diagnose(self, paths: Paths, cwd: str) -> Iterable[Diagnosis]:
        """Its own checks that the registrations take effect."""
        return ()

    def sample_payload(self, dialect: Dialect, command: str) -> JsonObject:
        """What it sends before it runs `command`."""
        name = next(name for name, kind in dialect.events.items() if kind is EventKind.PRE_TOOL_USE)
        tool = {"tool_name": dialect.shell_tool, "tool_input": {"command": command}}
        return {"hook_event_name": name, **tool}
