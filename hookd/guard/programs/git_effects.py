"""What each git command changes. Which of them lose work is for the git pack to say."""

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.globs import is_glob
from hookd.guard.invocation import Invocation
from hookd.guard.marks import SOME
from hookd.guard.paths.places import Places
from hookd.guard.rules.options import git_arguments

_READS = names("""
    status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list describe shortlog
    cat-file merge-base show-ref for-each-ref diff-tree check-ignore version
""")
_LISTING = names("-l --list --contains --merged --no-merged --points-at --get --get-regexp")
_ONLY_SHAPE_A_LIST = names("-a --all -r --remotes -v -vv -av -n --show-current --sort --format")
_VALUED = names("-s --source -e --exclude -m --message")
_FILES, _INDEX, _REFS = Access.WRITE, Access.GIT_INDEX, Access.GIT_REFS
_CHANGES: dict[str, tuple[Access, ...]] = {
    "add": (_INDEX,),
    "clean": (Access.DELETE_TREE,),
    "rm": (_INDEX, Access.DELETE_TREE),
    "stash": (Access.GIT_STASH, _INDEX, _FILES),
    **dict.fromkeys(names("mv restore apply"), (_INDEX, _FILES)),
    **dict.fromkeys(names("branch tag fetch"), (_REFS,)),
    **dict.fromkeys(names("checkout switch reset"), (_REFS, _INDEX, _FILES)),
    # These run the repository's hooks, which often change files.
    "commit": (_REFS, _INDEX, Access.UNKNOWN),
    "push": (_REFS, Access.UNKNOWN),
    **dict.fromkeys(
        names("merge rebase pull cherry-pick revert am"), (_REFS, _INDEX, _FILES, Access.UNKNOWN)
    ),
}


def note_effects(cmd: Invocation, action: str, words: list[str]) -> None:
    arguments = Arguments(words, _VALUED if action in _CHANGES else ())
    if only_reads(action, arguments):
        return
    if action == "worktree" and arguments.operands[:1] == ["remove"]:
        cmd.note(Access.DELETE_TREE, arguments.operands[1:])
    places = cmd.inspection.places
    if cmd.scope.folder != places.project:
        places = Places(places.home, cmd.scope.folder, cmd.inspection.disk)
    top = places.project or cmd.scope.folder
    named = arguments.operands if action in ("restore", "rm", "clean") else []
    named = arguments.after_dashes if action == "checkout" else named
    # Git's globs and `:/` reach further than the shell's. `clean` takes only some of a folder.
    if not named or any(is_glob(each) or each.startswith(":") for each in named):
        named = [f"{top}/{SOME}"]
    elif action in ("clean", "checkout", "restore"):
        named = [f"{each}/{SOME}" if cmd.is_folder(each) else each for each in named]
    for access in _CHANGES.get(action, (Access.UNKNOWN,)):
        if access not in (_FILES, Access.DELETE_TREE):
            cmd.note(access, [top])
        elif not _spares_files(action, arguments):
            cmd.note(access, named)


def forced_branch(action: str, words: list[str]) -> tuple[str, str]:
    """The branch that a command sets, whatever it held, and the commit that it sets it to."""
    arguments = git_arguments(action, words)
    operands = arguments.operands
    if action == "worktree":
        return arguments.value("-B"), [*operands[2:], "HEAD"][0]
    if action == "update-ref":
        is_set = len(operands) == 2 and operands[0].startswith("refs/heads/")
        return (operands[0].split("/", 2)[2], operands[1]) if is_set else ("", "")
    if action != "branch":
        forcing = ("-B",) if action == "checkout" else ("-C", "--force-create")
        return arguments.value(*forcing), [*operands, "HEAD"][0]
    is_forced = arguments.abbreviates("-f", "--force", "-M", "-C")
    if not (is_forced and operands) or arguments.abbreviates("-d", "-D", "--delete"):
        return "", ""
    if arguments.has("-m", "-M", "--move", "-c", "-C", "--copy"):
        return operands[-1], ["HEAD", *operands][-2]
    return operands[0], [*operands, "HEAD"][1]


def only_reads(action: str, arguments: Arguments) -> bool:
    first = "".join(arguments.operands[: len(arguments.operands) - len(arguments.after_dashes)][:1])
    if action in ("branch", "tag", "config"):
        is_bare = not arguments.operands and arguments.options.keys() <= _ONLY_SHAPE_A_LIST
        return is_bare or arguments.has(*_LISTING)
    if action in ("stash", "worktree", "remote", "reflog"):
        return first in ("list", "show", "get-url") or (not first and action != "stash")
    if action in ("clean", "rm", "add"):
        return arguments.has("-n", "--dry-run")
    return action in _READS and not arguments.has("--output")


def _spares_files(action: str, arguments: Arguments) -> bool:
    if action == "reset":
        return not arguments.abbreviates("--hard", "--merge", "--keep")
    if action == "restore":
        return arguments.has("-S", "--staged") and not arguments.has("-W", "--worktree")
    return arguments.has("--cached") or (action == "stash" and "drop" in arguments.operands[:1])
