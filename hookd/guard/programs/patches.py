"""`patch` and `git apply`: the files that a diff names."""

import os
import re
from collections.abc import Sequence

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.inspection import UNSAVED
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.scripts.reading import text_of
from hookd.worktree.project import repository_root

_PATCH_VALUED = names("-i --input -p --strip -d --directory -o --output -r -F -B -D -V -Y -z")
_APPLY_VALUED = names("-p -C --directory --exclude --include --whitespace")
_ONLY_REPORTS = "--check", "--stat", "--numstat", "--summary"
_HEADERS = r"(?m)^--- ([^\t\r\n]++).*+\n\+\+\+ ([^\t\r\n]++)|^diff --git (\S++) (\S++)\r?$"
_MOVED = r"(?m)^(?:rename from|rename to|copy to) ([^\r\n]++)"  # These have no `a/` or `b/`.


def _patch(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, _PATCH_VALUED)
    if arguments.only_describes() or arguments.has("-C", "--check"):
        return
    cmd = cmd.elsewhere(arguments.value("-d", "--directory"))
    if named := arguments.values("-o", "--output") or arguments.operands[:1]:
        cmd.touch(Access.WRITE, named)
    else:
        sources = arguments.values("-i", "--input")
        _check(cmd, sources, arguments.value("-p", "--strip"), ["."])


def check_applied(cmd: Invocation, words: list[str]) -> None:
    """For `git apply` and `git am`. Git's own diffs start at the top, and others where it runs."""
    arguments, inspection = Arguments(words, _APPLY_VALUED), cmd.inspection
    only_reports = arguments.has(*_ONLY_REPORTS) and not arguments.has("--apply")
    if not (only_reports or arguments.has("--cached")):
        top = repository_root(cmd.scope.folder, inspection.places.home, inspection.disk.exists)
        folders = [os.path.join(each, arguments.value("--directory")) for each in (".", top or ".")]
        _check(cmd, arguments.operands, arguments.value("-p") or "1", folders)


def _check(cmd: Invocation, sources: Sequence[str], strip: str, folders: Sequence[str]) -> None:
    inspection = cmd.inspection
    if cmd.scope.is_remote:
        return
    diff = "\n".join(text_of(cmd, each) for each in sources or ["-"])
    inspection.effort.spend(len(diff) // 512)
    named = [each.strip('"') for found in re.findall(_HEADERS, diff) for each in found if each]
    named += ("a/" + each.strip('"') for each in re.findall(_MOVED, diff))
    # With no `-p`, one `patch` keeps all of a name and another only its last part.
    counts = [int(strip)] if re.fullmatch("[0-9]{1,3}", strip) else [0, -1]
    files = (it.split("/", count)[-1] for it in named if it != "/dev/null" for count in counts)
    spellings = {os.path.join(folder, file) for file in files for folder in folders}
    # As with an edit tool, what it replaces stays in the diff.
    cmd.touch(Access.WRITE, sorted(spellings), spared=UNSAVED)


HANDLERS: Handlers = {"patch": _patch}
