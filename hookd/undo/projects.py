"""The projects that one process has open, and what goes wrong with their stores."""

import contextlib
import time
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from hookd.errors import HookdError, explain
from hookd.paths import Paths
from hookd.support import files
from hookd.support.log import log
from hookd.support.spelling import Listings
from hookd.undo.policy import Policy
from hookd.undo.project import Project
from hookd.undo.storage.store import Busy, Damaged, Gone, StoreError
from hookd.undo.storage.stores import Stores
from hookd.undo.tracking.watch import Watcher
from hookd.undo.wire import Reply, Request

_MAX_OPEN = 16
_ALONE_PATIENCE = 2  # seconds, as the worker that holds the store may be frozen


class Projects:
    def __init__(
        self, paths: Paths, policy: Policy, watch: Callable[[str], Watcher], patience: float = 15
    ) -> None:
        """`patience` is the seconds to wait for a store that another process is using."""
        self.stores = Stores(paths, policy.settings)
        self.open: dict[str, Project] = {}
        """By root, the least recently used first."""
        self._policy, self._watch, self._patience = policy, watch, patience
        self._listings = Listings()
        self._faults: dict[str, str] = {}
        self._lasting: list[str] = []

    @property
    def trouble(self) -> str:
        return "; ".join([*self._faults.values(), *self._lasting])

    def report(self) -> str:
        """The trouble, with what is over already and is said only once."""
        news = [project.take_news() for project in self.open.values()]
        return "; ".join(filter(None, [*news, self.trouble]))

    def answer(
        self,
        request: Request,
        send: Callable[[Reply], None],
        first: Callable[[Project], None] | None = None,
    ) -> None:
        """The reply goes out ahead of the commit, which the agent need not wait for."""
        for _ in range(2):  # once more, if the store has to be opened anew
            is_resolved = not request.root or request.root in self.open
            root = request.root if is_resolved else self._listings.real_path(request.root)
            with self.guarded(root), (project := self._project(root)).transaction():
                if first:
                    first(project)
                reply = project.handle(request)
                is_about_to_destroy = request.kind == "before" and request.targets.destroys
                if is_about_to_destroy and project.store.has_unsynced_contents:
                    project.store.commit_to_disk()
                if root in self._faults:  # is it over? Only a commit shows
                    project.store.commit_to_disk()
                    del self._faults[root]
                return send(replace(reply, id=request.id, trouble=self.report()))
            if root in self._faults:
                break
        return send(Reply(request.id, [], self.trouble))

    @contextlib.contextmanager
    def guarded(self, root: str) -> Iterator[None]:
        """A failure closes the project. Its next use begins with a scan, which makes up for it."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, Busy):
                self.close(root)
            if isinstance(error, Damaged):
                with contextlib.suppress(OSError):
                    return self.stores.set_aside(root)
            if not isinstance(error, Gone):
                log.warning("undo failed", error=error)
                self._faults[root] = f"undo does not cover {root or 'files'}: {explain(error)}"

    def check_room(self) -> None:
        """Under the floor, changes are still noted. On a disk as good as full, this raises."""
        if self.stores.spare_bytes() < 0:
            raise StoreError(
                f"the disk of {self.stores.paths.undo_stores} is full; free some space"
            )

    def tidy(self, *, is_idle: bool) -> None:
        with contextlib.suppress(OSError, HookdError):  # the next request meets the same fault
            if self.stores.needs_tidying(is_idle=is_idle):
                self.stores.tidy()
            self._lasting = list(self.stores.troubles())

    def close(self, root: str) -> None:
        if project := self.open.pop(root, None):
            project.close()

    def _project(self, root: str) -> Project:
        if not (project := self.open.pop(root, None)):
            if not self.stores.paths.kiro.exists():
                raise Gone  # while it is being deleted, writing would bring parts back
            with contextlib.ExitStack() as on_failure:
                watcher = self._watch(root) if root else Watcher()
                on_failure.callback(watcher.close)
                project = Project(self.stores, self._policy, root, watcher, timeout=self._patience)
                on_failure.pop_all()
            self.stores.note_use(project.store)
            self._lasting = list(self.stores.troubles())
        self.open[root] = project
        if len(self.open) > _MAX_OPEN:
            self.close(next(iter(self.open)))
        self.check_room()
        return project


def answer_alone(paths: Paths, policy: Policy, request: Request) -> Reply:
    """For the fallback, which has no background in which to work, and so scans at once."""
    files.make_private_folder(paths.state)
    projects = Projects(paths, policy, lambda _: Watcher(), _ALONE_PATIENCE)
    halfway = (time.time_ns() + request.deadline) // 2

    def scan(project: Project) -> None:
        if request.kind != "prompt":
            project.catch_up(lambda: time.time_ns() > halfway, read_all=True)

    replies: list[Reply] = []
    projects.answer(request, replies.append, scan)
    for root in list(projects.open):
        projects.close(root)
    projects.tidy(is_idle=request.kind == "stop")
    return replace(replies[-1], trouble=projects.trouble)
