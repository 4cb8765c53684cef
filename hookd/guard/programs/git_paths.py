"""Git commands that are told which paths to change, of which one may be protected.

Those that work on the whole tree, such as a switch of branches, are for the git pack to judge.
"""

import os

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.globs import is_glob
from hookd.guard.invocation import Invocation
from hookd.guard.marks import SOME
from hookd.guard.paths.own_files import INCLUDED

_ACTIONS = names("rm mv restore checkout clean stash")
_VALUED = names("-s --source -e --exclude -m --message -b -B")


def check_named_paths(cmd: Invocation, action: str, words: list[str]) -> None:
    if action not in _ACTIONS or cmd.scope.is_remote:
        return
    arguments, inspection = Arguments(words, _VALUED), cmd.inspection
    if arguments.has("-n", "--cached") or arguments.only_describes():
        return
    places, lifted = inspection.places, cmd.context.lifted
    for access, word in _named(cmd, action, arguments):
        word = f"{places.project}/{word[2:]}" if word.startswith(":/") else word
        folder, _, name = word.rpartition("/")
        # Git's `*` also matches slashes.
        path = cmd.path(f"{folder or '.'}/{SOME}/{name}" if is_glob(name) else word)
        inspection.check_protected(access, path, cmd.scope, lifted)
        if inspection.policy.own.rule_for_change(access, path, places, inspection.disk) == INCLUDED:
            cmd.report(INCLUDED)


def _named(cmd: Invocation, action: str, arguments: Arguments) -> list[tuple[Access, str]]:
    paths, has_source = arguments.operands, arguments.has("-s", "--source")
    disk = cmd.inspection.disk
    match action:
        case "rm":
            return [(Access.DELETE_TREE, each) for each in paths]
        case "mv" if len(paths) > 1:
            *sources, target = paths
            names_there = [f"{target}/{os.path.basename(it.rstrip('/'))}" for it in sources]
            landed = names_there if cmd.is_folder(target) else [target]
            return [*((Access.MOVE, it) for it in sources), *((Access.WRITE, it) for it in landed)]
        case "restore" if arguments.has("-S", "--staged") and not arguments.has("-W", "--worktree"):
            return []
        case "checkout":
            # One word alone is mostly a branch, which may be named like a protected path.
            alone = [it for it in paths[:1] if it.endswith("/") or disk.is_file(cmd.path(it))]
            named = arguments.after_dashes or paths[1:] or alone
            paths, has_source = named, len(named) < len(paths) and paths[0] != "HEAD"
        case "stash":
            paths = arguments.after_dashes or (paths[1:] if paths[:1] == ["push"] else [])
    # Without a source, a folder only goes back to what git has: what it holds is not searched.
    return [(Access.WRITE if has_source else Access.APPEND, each) for each in paths]
