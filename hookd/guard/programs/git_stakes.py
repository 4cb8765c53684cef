"""What a git command that a rule asks about would throw away, and what it does to later ones."""

import re

from msgspec.structs import replace

from hookd.guard.arguments import Arguments, names
from hookd.guard.invocation import Invocation
from hookd.guard.marks import EVERY, SOME, UNKNOWN
from hookd.guard.paths.places import Places
from hookd.guard.programs.git_effects import forced_branch, only_reads
from hookd.guard.rules.options import GIT_VALUED, git_arguments
from hookd.guard.stakes import GitWork, Stake
from hookd.guard.trail import Git

_WEIGHED = names("""
    git.reset-hard git.checkout-files git.restore git.restore-worktree git.force-switch git.clean
    git.stash-drop git.branch-delete git.branch-reset git.delete-ref
""")
# With any other option, the command may reach further than is worked out here.
_UNDERSTOOD = {
    action: names(f"-q --quiet {options}")
    for action, options in {
        "reset": "--hard --merge",
        "checkout": "-f --force -b -B --detach -t --track --no-track --ours --theirs",
        "switch": "-f --force --discard-changes -c -C --create --force-create --detach -t --track",
        "restore": "-s --source -S --staged -W --worktree --ours --theirs",
        "clean": "-f --force -d -x -X -e --exclude",
        "stash": "",
        "branch": "-d -D --delete -f --force -r --remotes -m -M --move -C -t --track --no-track",
        "update-ref": "-d",
        "worktree": "-f --force -B",
    }.items()
}
_PLAIN_REF = re.compile(r"\w[\w./+#-]*")
_STASH = re.compile(r"(?:(?:refs/)?stash@\{)?(\d{1,6})\}?")
_CHANGE_NOTHING_WEIGHED = names("push config")


def stake_of(cmd: Invocation, rule_id: str) -> Stake | None:
    """None if the command's text does not tell."""
    if rule_id not in _WEIGHED or cmd.program != "git" or cmd.scope.is_remote:
        return None
    given = Arguments(cmd.args, GIT_VALUED, in_order=True)
    for folder in given.values("-C"):
        cmd = cmd.elsewhere(folder)
    action, *words = given.operands
    arguments = git_arguments(action, words)
    # A cluster such as `-fd` is recorded whole as well as by its letters.
    options = {each for each in arguments.options if len(each) == 2 or each[1] == "-"}
    is_unknown = {UNKNOWN, SOME, EVERY}.intersection(cmd.scope.folder + "".join(words))
    if is_unknown or points_elsewhere(cmd, given) or not options <= _UNDERSTOOD.get(action, set()):
        return None
    if not (work := _work(cmd, action, words, arguments)):
        return None
    trail = cmd.inspection.trail
    work = replace(work, gone=tuple(trail.deleted_refs))
    if Git.UNSTAGED in trail.git and (work.unstaged or work.untracked):
        work = replace(work, unstaged=True, staged=True)
    if Git.ADDED in trail.git and (work.staged or work.may_start_with_source):
        work = replace(work, untracked=True)
    if Git.DISCARDED in trail.git and work.untracked:
        work = replace(work, follows_a_discard=True)
    if Git.DROPPED in trail.git and work.stashes:  # They have other numbers by then.
        work = replace(work, stashes=None)
    # These commands mostly lose nothing, so they are asked about only on the evidence.
    return Stake(work, is_certain=rule_id == "git.branch-reset" or _is_certain(cmd, work))


def points_elsewhere(cmd: Invocation, options: Arguments) -> bool:
    """Whether git's own options or variables may change what it works on."""
    moved = map(cmd.scope.text, ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"))
    return bool(options.options.keys() - {"-C", "--no-pager", "-P"}) or any(moved)


def leave_trail(cmd: Invocation, action: str, words: list[str]) -> None:
    arguments, trail = git_arguments(action, words), cmd.inspection.trail
    if only_reads(action, Arguments(words)) or action in _CHANGE_NOTHING_WEIGHED:
        return
    if action == "branch" and arguments.abbreviates("-d", "-D", "--delete"):
        trail.deleted_refs += _branches(arguments)
    elif (done := _what_it_does(cmd, action, arguments)) is None:
        trail.is_lost = True
    else:
        trail.git |= done


def _what_it_does(cmd: Invocation, action: str, arguments: Arguments) -> Git | None:
    first = "".join(arguments.operands[:1])
    keeps_head = action == "reset" and (
        first == "HEAD"
        or arguments.after_dashes
        or cmd.inspection.disk.exists(cmd.path(first or "."))
    )
    match action:
        case "add" if not arguments.abbreviates("-f", "--force"):
            return Git.ADDED
        case "restore" | "clean":
            unstaged = Git.UNSTAGED if arguments.has("-S", "--staged") else Git.NOTHING
            other_files = Git.MOVED_HEAD if arguments.has("-s", "--source") else Git.NOTHING
            return Git.DISCARDED | unstaged | other_files
        case "reset" if keeps_head and len(arguments.operands) - len(arguments.after_dashes) < 3:
            return Git.DISCARDED if arguments.has("--hard") else Git.UNSTAGED
        case "checkout" if first in ("HEAD", ".", *arguments.after_dashes):
            return Git.DISCARDED
        case "checkout" | "switch" if not arguments.has("-B", "-C", "--force-create", "-m"):
            return Git.MOVED_HEAD | Git.DISCARDED
        case "fetch" | "pull" if ":" not in "".join(arguments.operands[1:]):
            cmd.inspection.trail.deleted_refs += ["refs/remotes/"] * arguments.has("-p", "--prune")
            return Git.FETCHED if action == "fetch" else Git.FETCHED | Git.MOVED_HEAD
        case "stash" if first in ("drop", "clear"):
            return Git.DROPPED
        case "stash" if first in ("", "push", "save"):
            return Git.STASHED | Git.DISCARDED
    return None


def _is_certain(cmd: Invocation, work: GitWork) -> bool:
    inspection, upsetting = cmd.inspection, Git.NOTHING
    if work.untracked or work.ignored or work.leaves_head or "HEAD" in work.refs:
        upsetting |= Git.MOVED_HEAD
    if work.source or work.target or work.may_start_with_source:
        upsetting |= Git.FETCHED
    if work.stashes != ():
        upsetting |= Git.STASHED | Git.DISCARDED | Git.MOVED_HEAD
    top = Places(inspection.places.home, work.folder, inspection.disk).project
    paths = [top if each.startswith(":") else cmd.path(each) for each in work.paths] or [top]
    only_refs = work.refs and not work.unstaged
    paths = [f"{top}/.git"] if only_refs else [*paths, *map(inspection.disk.real_path, paths)]
    is_changed = any(map(inspection.trail.has_changed, paths))
    return not (is_changed or inspection.findings.guessed or upsetting & inspection.trail.git)


def _work(cmd: Invocation, action: str, words: list[str], arguments: Arguments) -> GitWork | None:
    here, operands = GitWork(folder=cmd.scope.folder), arguments.operands
    match action, operands:
        case "reset", [] | ["HEAD"]:
            return replace(here, unstaged=True, staged=True)
        case "reset", [commit]:
            moved = replace(here, refs=["HEAD"], target=commit, source=commit)
            return replace(moved, unstaged=True, staged=True)
        case "restore", [_, *_]:
            source, staged = arguments.value("-s", "--source"), arguments.has("-S", "--staged")
            return replace(here, paths=operands, unstaged=True, staged=staged, source=source)
        case "clean", _ if _only_spares(arguments):
            ignored, untracked = arguments.has("-x", "-X"), not arguments.has("-X")
            return replace(here, paths=operands or ["."], untracked=untracked, ignored=ignored)
        case "stash", ["clear"]:
            return replace(here, stashes=None)
        case "stash", ["drop", *which] if found := _STASH.fullmatch("".join(which) or "0"):
            return replace(here, stashes=[int(found[1])])
        case "update-ref", [ref] if ref.startswith("refs/heads/") and arguments.has("-d"):
            return replace(here, refs=[ref])
        case "worktree", ["remove", folder]:
            everything = dict.fromkeys(("unstaged", "staged", "untracked", "ignored"), True)
            is_tree = cmd.inspection.disk.is_file(cmd.path(f"{folder}/.git"))
            there = replace(here, folder=cmd.path(folder), leaves_head=True, **everything)
            return there if is_tree else None
        case "branch", _ if arguments.has("-d", "-D", "--delete"):
            is_plain = all(map(_PLAIN_REF.fullmatch, operands))
            return replace(here, refs=_branches(arguments)) if is_plain else None
        case "checkout" | "switch" | "branch" | "worktree" | "update-ref", _:
            return _switch(here, action, words, arguments)
    return None


def _switch(work: GitWork, action: str, words: list[str], arguments: Arguments) -> GitWork | None:
    branch, start = forced_branch(action, words)
    if branch:
        work = replace(work, refs=[f"refs/heads/{branch}"], target=start)
    operands, paths = arguments.operands, arguments.after_dashes
    before = operands[: len(operands) - len(paths)]
    if action not in ("checkout", "switch"):
        return work if branch else None
    is_forced = arguments.has("-f", "--force", "--discard-changes")
    if paths and len(before) < 2:
        source = "".join(before)
        return replace(work, paths=paths, unstaged=True, staged=bool(source), source=source)
    if action == "checkout" and operands and not arguments.has("-b", "-B", "--detach", "-t"):
        maybe = replace(work, paths=operands, may_start_with_source=True)
        return replace(maybe, unstaged=True, leaves_head=is_forced)
    if is_forced:
        source = "".join(before[:1])
        return replace(work, unstaged=True, staged=True, source=source, leaves_head=bool(source))
    return work if branch else None


def _only_spares(clean: Arguments) -> bool:
    """With `-X` or a `!`, a pattern adds to what goes."""
    patterns = clean.values("-e", "--exclude")
    return not any(clean.has("-X") or each.startswith("!") for each in patterns)


def _branches(arguments: Arguments) -> list[str]:
    kind = "remotes" if arguments.has("-r", "--remotes") else "heads"
    return [f"refs/{kind}/{name}" for name in arguments.operands]
