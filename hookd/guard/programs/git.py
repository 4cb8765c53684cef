"""The parts of git that need the work tree or run other commands. The rest is in its pack."""

import os
import re

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.globs import is_glob
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import EVERY, SOME, UNKNOWN, UNTRACKED
from hookd.guard.programs.disposable import only_hits_disposable
from hookd.guard.programs.git_effects import forced_branch, note_effects
from hookd.guard.programs.git_paths import check_named_paths
from hookd.guard.programs.git_stakes import leave_trail, points_elsewhere, stake_of
from hookd.guard.programs.patches import check_applied
from hookd.guard.programs.shells import run_words
from hookd.guard.rules.options import GIT_VALUED, git_arguments

_CLONE_VALUED = names("-b -B --branch --depth -o --origin -c --config --reference --filter -j")
_RUN_BY_GIT = names("core.sshcommand core.pager core.editor core.fsmonitor sequence.editor")
_OVER_FILES = ("--ours", "--theirs", "--pathspec-from-file", "-p", "--patch")
# `v1.2` and `release/1.x` are refs; `app.py`, `.env` and `src/` cannot be, or rarely are.
_LOOKS_LIKE_A_PATH = re.compile(
    rf"^[./:~]|/$|/\.|[{SOME}{EVERY}]|(?<![\d.])\.(?!x$)[A-Za-z]\w{{0,7}}$|\d\.(?:py|js|md|txt)$"
    r"|(?:^|/)(?:(?:Make|Docker|Gem)file|README|LICENSE|CHANGELOG)$|^src/"
)


def _git(cmd: Invocation) -> str | None:
    arguments = Arguments(cmd.args, GIT_VALUED, in_order=True)
    if not arguments.operands:
        return None
    action, *words = arguments.operands
    may_lose_work = action in ("checkout", "switch", "branch", "worktree", "update-ref")
    may_lose_work = may_lose_work and not only_hits_disposable(cmd, "git.checkout-files")
    as_given = cmd
    for folder in arguments.values("-C"):
        cmd = cmd.elsewhere(folder)
    settings = dict(each.partition("=")[::2] for each in arguments.values("-c"))
    if alias := settings.get(f"alias.{action}") or cmd.inspection.git_aliases.get(action):
        script = alias[1:] if alias.startswith("!") else f"git {alias}"
        return cmd.run_script(" ".join([script, *words]))
    if points_elsewhere(cmd, arguments):
        cmd.may_change_anything()
    for name, script in settings.items():
        if name.lower() in _RUN_BY_GIT:
            cmd.run_script(script)
    note_effects(cmd, action, words)
    check_named_paths(cmd, action, words)
    if may_lose_work and _resets_a_branch(cmd, action, words):
        as_given.report("git.branch-reset", stake_of(as_given, "git.branch-reset"))
    if may_lose_work and action == "checkout" and _is_over_files(cmd, git_arguments(action, words)):
        as_given.report("git.checkout-files", stake_of(as_given, "git.checkout-files"))
    leave_trail(cmd, action, words)
    match action:
        case "config" if len(words) > 1 and words[-2].startswith("alias."):
            _define_alias(cmd, words[-2].removeprefix("alias."), words[-1])
        case "clone" | "init" | "worktree":
            _create(cmd, action, Arguments(words, _CLONE_VALUED).operands)
        case "apply" | "am":
            check_applied(cmd, words)
        case "rm":
            _rm(cmd, Arguments(words))
        case "submodule" if "foreach" in words:
            command = Arguments(words[words.index("foreach") + 1 :], in_order=True).operands
            run_words(cmd.elsewhere(SOME), command)
        case "bisect" if words[:1] == ["run"]:
            cmd.run(words[1:])
        case "rebase":
            for script in Arguments(words, ("-x", "--exec")).values("-x", "--exec"):
                cmd.run_script(script)
        case "rev-parse" if "--show-toplevel" in words:
            return f"{_top_level(cmd)}\n"
        case "rev-parse" if "--git-dir" in words:
            return f"{_top_level(cmd)}/.git\n"
        case "ls-files":
            listing = Arguments(words, ("-x", "--exclude"))
            picks = [f"{SOME}/{each}" if is_glob(each) else each for each in listing.operands]
            only_new = listing.has("-o", "--others") and not listing.has("-c", "--cached")
            every = UNTRACKED + EVERY if only_new else EVERY
            return "\n".join(picks or [SOME if listing.has("-d", "--deleted") else every]) + "\n"
        case "diff" | "grep" if {"--name-only", "-l"}.intersection(words):
            return f"{SOME}\n"
    return None


def _create(cmd: Invocation, action: str, operands: list[str]) -> None:
    """Notes the folder in which a new work tree appears."""
    match action, operands:
        case ("clone", [_, folder]) | ("init", [folder]) | ("worktree", ["add", folder, *_]):
            pass
        case "clone", [source]:
            folder = os.path.basename(source.rstrip("/")).removesuffix(".git")
        case "init", []:
            folder = "."
        case _:
            return
    cmd.touch(Access.APPEND, [f"{folder}/.git"])
    cmd.inspection.disk.made.add(cmd.path(folder))


def _define_alias(cmd: Invocation, name: str, value: str) -> None:
    # Git ignores an alias for one of its own commands, such as `log = log --oneline`.
    if value.split()[:1] != [name]:
        cmd.inspection.git_aliases[name] = value


def _top_level(cmd: Invocation) -> str:
    places = cmd.inspection.places
    return places.project if places.in_project(cmd.scope.folder) else cmd.scope.folder


def _resets_a_branch(cmd: Invocation, action: str, words: list[str]) -> bool:
    """These commands mostly make a new branch, so they count only if there is one by that name."""
    branch, start = forced_branch(action, words)
    if not branch or Arguments(words).only_describes() or "-d" in words:
        return False
    cmd.inspection.effort.spend(16)
    return bool(re.search("[~^]", start)) or cmd.inspection.disk.has_ref(_top_level(cmd), branch)


def _is_over_files(cmd: Invocation, arguments: Arguments) -> bool:
    operands = arguments.operands
    if arguments.only_describes() or arguments.has("-h"):
        return False
    if (
        arguments.has("--ours", "--theirs")
        and operands
        and all(_is_file(cmd, each) for each in operands)
    ):
        return False  # It resolves a conflict, and both sides stay in their commits.
    if arguments.after_dashes or arguments.has(*_OVER_FILES):
        return True
    if arguments.has("-b", "-B", "--orphan", "-t", "--track", "--detach"):
        return False
    return len(operands) > 1 or bool(operands and _is_path(cmd, operands[0]))


def _is_file(cmd: Invocation, word: str) -> bool:
    many = "*" in word or EVERY in word or word.startswith(":")
    return not (many or word in (".", "..") or cmd.is_folder(word))


def _is_path(cmd: Invocation, word: str) -> bool:
    """Git takes a word as a branch if there is one by that name, and else as a path."""
    if word == "-" or UNKNOWN in word or re.match(r"v?\d+\.\d+[\w.+-]*$", word):
        return False
    disk = cmd.inspection.disk
    if not (_LOOKS_LIKE_A_PATH.search(word) or "*" in word or disk.exists(cmd.path(word))):
        return False
    cmd.inspection.effort.spend(16)
    return not disk.has_ref(_top_level(cmd), word)


def _rm(cmd: Invocation, arguments: Arguments) -> None:
    # Without force, git removes only what it can bring back.
    forced = arguments.abbreviates("-f", "--force")
    if forced and not arguments.has("--cached", "-n") and not arguments.only_describes():
        cmd.touch(Access.DELETE_TREE if arguments.has("-r") else Access.DELETE, arguments.operands)


HANDLERS: Handlers = {"git": _git, "hub": lambda cmd: cmd.run(["git", *cmd.args])}
