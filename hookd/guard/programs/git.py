"""The parts of git that need the work tree or run other commands. The rest is in its pack."""

import os
import re

from hookd.guard.arguments import Arguments, names
from hookd.guard.call import Call, Handlers, handlers
from hookd.guard.marks import EVERY, SOME, UNKNOWN, UNTRACKED
from hookd.guard.paths.places import is_glob
from hookd.guard.programs.disposable import GIT_VALUED, only_hits_disposable
from hookd.guard.programs.shells import run_words
from hookd.guard.verdict import Access
from hookd.worktree.git import has_ref

_CLONE_VALUED = names("-b -B --branch --depth -o --origin -c --config --reference --filter -j")
_CHECKOUT_VALUED = names("-b -B --orphan --conflict")
_OVER_FILES = ("--ours", "--theirs", "--pathspec-from-file", "-p", "--patch")
# `v1.2` and `release/1.x` are refs; `app.py`, `.env` and `src/` cannot be, or rarely are.
_LOOKS_LIKE_A_PATH = re.compile(
    rf"^[./:~]|/$|/\.|[{SOME}{EVERY}]|(?<![\d.])\.(?!x$)[A-Za-z]\w{{0,7}}$|\d\.(?:py|js|md|txt)$"
    r"|(?:^|/)(?:(?:Make|Docker|Gem)file|README|LICENSE|CHANGELOG)$|^src/"
)


def _git(call: Call) -> str | None:
    arguments = Arguments(call.args, GIT_VALUED, in_order=True)
    if not arguments.operands:
        return None
    action, *words = arguments.operands
    if action == "checkout" and only_hits_disposable(call, "git.checkout-files"):
        return None
    for folder in arguments.values("-C"):
        call = call.elsewhere(folder)
    settings = dict(each.partition("=")[::2] for each in arguments.values("-c"))
    if alias := settings.get(f"alias.{action}") or call.inspection.git_aliases.get(action):
        script = alias[1:] if alias.startswith("!") else f"git {alias}"
        return call.run_script(" ".join([script, *words]))
    match action:
        case "config" if len(words) > 1 and words[-2].startswith("alias."):
            _define_alias(call, words[-2].removeprefix("alias."), words[-1])
        case "checkout":
            _checkout(call, Arguments(words, _CHECKOUT_VALUED))
        case "clone" | "init" | "worktree":
            _create(call, action, Arguments(words, _CLONE_VALUED).operands)
        case "rm":
            _rm(call, Arguments(words))
        case "submodule" if "foreach" in words:
            command = Arguments(words[words.index("foreach") + 1 :], in_order=True).operands
            run_words(call.elsewhere(SOME), command)
        case "bisect" if words[:1] == ["run"]:
            call.run(words[1:])
        case "rebase":
            for script in Arguments(words, ("-x", "--exec")).values("-x", "--exec"):
                call.run_script(script)
        case "rev-parse" if "--show-toplevel" in words:
            return f"{_top_level(call)}\n"
        case "rev-parse" if "--git-dir" in words:
            return f"{_top_level(call)}/.git\n"
        case "ls-files":
            listing = Arguments(words, ("-x", "--exclude"))
            picks = [f"{SOME}/{each}" if is_glob(each) else each for each in listing.operands]
            only_new = listing.has("-o", "--others") and not listing.has("-c", "--cached")
            every = UNTRACKED + EVERY if only_new else EVERY
            return "\n".join(picks or [SOME if listing.has("-d", "--deleted") else every]) + "\n"
        case "diff" | "grep" if {"--name-only", "-l"}.intersection(words):
            return f"{SOME}\n"
    return None


def _create(call: Call, action: str, operands: list[str]) -> None:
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
    call.touch(Access.APPEND, [f"{folder}/.git"])
    call.inspection.policy.made.add(call.path(folder))


def _define_alias(call: Call, name: str, value: str) -> None:
    # Git ignores an alias for one of its own commands, such as `log = log --oneline`.
    if value.split()[:1] != [name]:
        call.inspection.git_aliases[name] = value


def _top_level(call: Call) -> str:
    places = call.inspection.places
    return places.project if places.in_project(call.scope.folder) else call.scope.folder


def _checkout(call: Call, arguments: Arguments) -> None:
    operands = arguments.operands
    if arguments.only_describes() or arguments.has("-h"):
        return
    if (
        arguments.has("--ours", "--theirs")
        and operands
        and all(_is_file(call, each) for each in operands)
    ):
        return  # It resolves a conflict, and both sides stay in their commits.
    if arguments.after_dashes or arguments.has(*_OVER_FILES):
        call.report("git.checkout-files")
    elif arguments.has("-b", "-B", "--orphan", "-t", "--track", "--detach"):
        return
    elif len(operands) > 1 or (operands and _is_path(call, operands[0])):
        call.report("git.checkout-files")


def _is_file(call: Call, word: str) -> bool:
    many = "*" in word or EVERY in word or word.startswith(":")
    return not (many or word in (".", "..") or call.is_folder(word))


def _is_path(call: Call, word: str) -> bool:
    """Git takes a word as a branch if there is one by that name, and else as a path."""
    if word == "-" or UNKNOWN in word or re.match(r"v?\d+\.\d+[\w.+-]*$", word):
        return False
    if not (_LOOKS_LIKE_A_PATH.search(word) or "*" in word or os.path.lexists(call.path(word))):
        return False
    call.inspection.effort.spend(16)
    return not has_ref(_top_level(call), word)


def _rm(call: Call, arguments: Arguments) -> None:
    # Without force, git removes only what it can bring back.
    forced = arguments.abbreviates("-f", "--force")
    if forced and not arguments.has("--cached", "-n") and not arguments.only_describes():
        call.touch(Access.DELETE_TREE if arguments.has("-r") else Access.DELETE, arguments.operands)


HANDLERS: Handlers = handlers({"git": _git, "hub": lambda call: call.run(["git", *call.args])})
