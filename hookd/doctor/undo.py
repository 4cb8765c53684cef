"""Whether undo can take back what happens in this folder."""

import contextlib
import os
import shutil
from collections.abc import Iterator

from hookd.doctor.setup import Setup
from hookd.store.chats import Privacy
from hookd.support.diagnosis import Diagnosis, note, ok, problem
from hookd.undo import notes
from hookd.undo.storage.store import Damaged
from hookd.undo.storage.stores import Stores
from hookd.worktree.project import project_root


def history(setup: Setup) -> Iterator[Diagnosis]:
    paths, settings = setup.paths, setup.settings.hooks.undo
    if not settings.enabled:
        yield ok("undo", "it is switched off")
        return
    stores = Stores(paths, settings)
    root = os.path.realpath(project_root(setup.cwd, paths.home))
    troubles = (each.rpartition("; ") for each in stores.troubles())  # each ends with its fix
    found = [problem("undo", message, fix) for message, _, fix in troubles]
    if stores.has(root):
        try:
            store = stores.open(root, timeout=10)
            with contextlib.closing(store), store.transaction(timeout=10):
                store.check()
        except Damaged as error:
            found.append(
                problem("undo", str(error), "start a chat here, or erase it now: hookctl forget .")
            )
    if Privacy(paths, setup.settings).covers(setup.cwd, os.environ):
        found.append(note("undo", "chats here are private, so what they change cannot be undone"))
    for each in notes.all_gaps(paths):
        found += [note("undo", f"in {each['project']}, {gap}") for gap in each["gaps"]]
    if not shutil.which("git"):
        found.append(note("undo", "without git, a later edit cannot be merged", "install git"))
    yield from found or [ok("undo", f"{stores.size() / 1e6:.1f} MB of history, with no gaps")]
