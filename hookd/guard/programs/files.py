"""Programs that delete, move, copy or overwrite files."""

import os
import re
from collections.abc import Iterable

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import EVERY, SECRET, SOME, UNKNOWN
from hookd.guard.programs.leaks import check_sent
from hookd.support.spelling import folded

_COPY_VALUED = names("-t --target-directory -S --suffix")
_LANDS_ELSEWHERE = names("-b --backup -S --suffix --parents -T --no-target-directory")
_INSTALL_VALUED = _COPY_VALUED | names("-m --mode -o --owner -g --group")
_RSYNC_VALUED = names("""
    -e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --chmod
    --chown --port --rsync-path --link-dest --backup-dir --bwlimit --timeout --log-file
""")
_SCP_VALUED = names("-i -P -o -F -J -l -c -S")
_TAR_VALUED = names("-f --file -C --directory --exclude -T -X")
_WORLD_WRITABLE = re.compile(r"0*777|(?:a|ugo)[+=](?:rwx|rxw|wrx|wxr|xrw|xwr)|u=rwx,g=rwx,o=rwx")
_STAYS_RUNNABLE = re.compile(r"[ugoa]*\+[rxX]+|0?7[05][05]")
_MINUS_MODE = re.compile(r"-[rwxXst]+")
_MAX_LINKS = 32
_REMOTE = re.compile(r"[^/]+?::?")


def _rm(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args)
    recursive = arguments.abbreviates("-r", "-R", "--recursive")
    cmd.touch(Access.DELETE_TREE if recursive else Access.DELETE, arguments.operands)
    if cmd.context.privileged and arguments.operands:
        cmd.report("shell.sudo-rm")
    return ""


def _mkdir(cmd: Invocation) -> str:
    folders = Arguments(cmd.args, names("-m --mode")).operands
    cmd.note(Access.CREATE, folders)
    cmd.inspection.disk.folders.update(map(cmd.path, folders))
    return ""


def _rimraf(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args)
    if not arguments.only_describes():
        cmd.touch(Access.DELETE_TREE, arguments.operands)


def _trash(cmd: Invocation) -> None:
    cmd.touch(Access.MOVE, Arguments(cmd.args).operands)


def _shred(cmd: Invocation) -> None:
    cmd.touch(Access.WRITE, Arguments(cmd.args, names("-n --iterations -s --size")).operands)


def _landing_places(cmd: Invocation, sources: list[str], target: str, *, into: bool) -> list[str]:
    if into or len(sources) > 1 or cmd.is_folder(target):
        # What a glob brings is not known, and is not everything that the target holds.
        arrivals = (os.path.basename(source.rstrip("/")).replace("*", SOME) for source in sources)
        return [f"{target}/{name}" for name in arrivals]
    return [target]


def _only_respells(cmd: Invocation, source: str, target: str) -> bool:
    """As `mv readme.md README.md` does on a disk that ignores letter case."""
    is_alike = folded(source) == folded(target)
    return is_alike and cmd.inspection.disk.is_same(cmd.path(source), cmd.path(target))


def _copy(cmd: Invocation) -> str:
    """cp, mv, ln and install."""
    arguments = Arguments(cmd.args, _INSTALL_VALUED if cmd.program == "install" else _COPY_VALUED)
    folder = arguments.value("-t", "--target-directory")
    *sources, target = [*arguments.operands, folder] if folder else arguments.operands or [""]
    if not sources or arguments.has(*_LANDS_ELSEWHERE):
        cmd.may_change_anything()
    if not sources or (cmd.program == "install" and arguments.has("-d")):
        return ""
    if cmd.program == "mv":
        cmd.touch(Access.DELETE_TREE if target == "/dev/null" else Access.MOVE, sources)
        if target == "/dev/null":
            cmd.report("files.system")
    elif cmd.program != "ln":
        cmd.touch(Access.READ, sources)
    keeps = arguments.has("-n", "--no-clobber")
    if cmd.program == "ln":
        keeps = not arguments.abbreviates("-f", "--force")
    places = _landing_places(cmd, sources, target, into=bool(folder))
    if cmd.program == "mv" and _only_respells(cmd, sources[0], target):
        places, keeps = [target] * len(sources), True
    cmd.touch(Access.APPEND if keeps else Access.WRITE, places)
    disk = cmd.inspection.disk
    for source, place in zip(sources, places, strict=True) if not cmd.scope.is_remote else ():
        disk.origins[cmd.path(place)] = cmd.path(source)
        if cmd.program == "mv":
            cmd.inspection.trail.add_move(cmd.path(source), cmd.path(place))
        elif cmd.program == "ln" and arguments.has("-s") and len(disk.links) < _MAX_LINKS:
            link = cmd.path(place)
            disk.links[link] = cmd.inspection.resolve(source, os.path.dirname(link), cmd.scope)
    if cmd.inspection.policy.holds_secrets(cmd.path(sources[0])):
        cmd.inspection.write(places[0], UNKNOWN + SECRET, cmd.scope)
    if sources[0] in ("-", "/dev/stdin"):
        cmd.inspection.write(places[0], cmd.stdin, cmd.scope, append=keeps)
    for source, place in zip(sources, places, strict=True) if disk.texts else ():
        cmd.inspection.effort.spend(sum(1 + len(text) // 4096 for text in disk.texts.values()))
        may_keep = keeps or arguments.has("-i", "-u", "--update")
        disk.copy(cmd.path(source), cmd.path(place), may_keep=may_keep)
    return ""


def _on_its_host(cmd: Invocation, spelling: str) -> tuple[Invocation, str]:
    """`host:path` is a path there, which starts at the home if it is relative."""
    host = _REMOTE.match(spelling)
    return (cmd.remotely("~"), spelling[host.end() :] or ".") if host else (cmd, spelling)


def _rsync(cmd: Invocation) -> None:
    rsync = cmd.program == "rsync"
    arguments = Arguments(cmd.args, _RSYNC_VALUED if rsync else _SCP_VALUED)
    operands = arguments.operands
    if len(operands) < 2 or arguments.has("-n", "--list-only") or arguments.only_describes():
        return
    *origins, (there, target) = (_on_its_host(cmd, each) for each in operands)
    for here, source in origins:
        if here is cmd and there is not cmd:
            check_sent(cmd, operands[-1:], [], [source])
        else:
            here.touch(Access.READ, [source])
        if arguments.has("--remove-source-files"):
            here.touch(Access.MOVE, [source])
    sources, cmd = [source for _, source in origins], there
    contents = rsync and any(source.endswith(("/", "/.")) or source == "." for source in sources)
    places = [f"{target}/{SOME}"] if contents else _landing_places(cmd, sources, target, into=False)
    cmd.touch(Access.WRITE, places)
    if any(each.startswith("--del") for each in arguments.options.keys() - {"--delay-updates"}):
        mirrored = [f"{target}/*"] if contents else _landing_places(cmd, sources, target, into=True)
        cmd.touch(Access.DELETE_TREE, mirrored)


def _chmod(cmd: Invocation) -> str:
    # A mode such as -x looks like an option.
    words = ["a" + word if _MINUS_MODE.fullmatch(word) else word for word in cmd.args]
    arguments = Arguments(words, names("-m -x --modify --reference"))
    operands = arguments.operands
    unnamed = arguments.has("--reference", "-N") or cmd.program in ("setfacl", "chattr")
    targets = operands if unnamed else operands[1:]
    recursive = arguments.abbreviates("-R", "--recursive")
    harmless = cmd.program == "chmod" and targets and _STAYS_RUNNABLE.fullmatch(operands[0])
    spared = "self.program" if harmless and not unnamed else ""
    cmd.touch(Access.CHMOD_TREE if recursive else Access.CHMOD, targets, spared)
    if cmd.program == "chmod" and targets and _WORLD_WRITABLE.fullmatch(operands[0]):
        cmd.report("files.chmod-777")
    return ""


def _dd(cmd: Invocation) -> None:
    settings = dict(word.split("=", 1) for word in cmd.args if "=" in word)
    target = settings.get("of", "")
    cmd.touch(Access.READ, [settings.get("if", "")])
    cmd.touch(Access.WRITE, [target])
    if target and "if" not in settings:
        cmd.inspection.write(target, cmd.stdin, cmd.scope, append="conv" in settings)
    if target == UNKNOWN:
        cmd.report("disk.write-unknown")


def _tee(cmd: Invocation) -> str:
    arguments = Arguments(cmd.args)
    appends = arguments.has("-a", "--append")
    cmd.touch(Access.APPEND if appends else Access.WRITE, arguments.operands)
    for operand in arguments.operands:
        cmd.inspection.write(operand, cmd.stdin, cmd.scope, append=appends)
    return cmd.stdin


def _truncate(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, names("-s --size -r --reference"))
    cmd.touch(Access.WRITE, arguments.operands)
    if arguments.value("-s", "--size") == "0":  # Emptying every file is as bad as deleting them.
        every = [each for each in arguments.operands if each.endswith(("*", EVERY))]
        cmd.touch(Access.DELETE, every)


def _touch(cmd: Invocation) -> str:
    cmd.touch(Access.APPEND, Arguments(cmd.args, names("-d -t -r")).operands)
    return ""


def _edit(cmd: Invocation) -> None:
    """Editors that scripts drive."""
    cmd.touch(Access.WRITE, Arguments(cmd.args, names("-c -i -p -d")).operands)


def _open_in_editor(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, names("-c --cmd -u --eval"))
    for command in arguments.values("-c", "--cmd"):
        if command.startswith(("!", ":!")):
            cmd.run_script(command.lstrip(":!"))
    files = arguments.operands
    cmd.touch(Access.READ, files)
    cmd.touch(Access.APPEND, files)


def _pack(cmd: Invocation, files: list[str], archives: Iterable[str]) -> None:
    secrets = cmd.inspection.secrets_read
    cmd.touch(Access.READ, files)
    for archive in archives if cmd.inspection.secrets_read > secrets else ():
        cmd.inspection.write(archive, UNKNOWN + SECRET, cmd.scope)


def _zip(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args)
    _pack(cmd, packed := arguments.operands[1:], arguments.operands[:1])
    if arguments.has("-m", "--move"):
        cmd.touch(Access.DELETE_TREE if arguments.has("-r") else Access.MOVE, packed)


def _unzip(cmd: Invocation) -> None:
    if folder := Arguments(cmd.args, ("-d",)).value("-d"):
        cmd.touch(Access.APPEND, [f"{folder}/{SOME}"])


def _tar(cmd: Invocation) -> None:
    words = list(cmd.args)
    if words and not words[0].startswith("-"):  # The old style: `tar czf archive ...`.
        words[0] = "-" + words[0].replace("f", "") + ("f" if "f" in words[0] else "")
    arguments = Arguments(words, _TAR_VALUED)
    inside = cmd.elsewhere(arguments.value("-C", "--directory"))
    if arguments.has("-x", "--extract"):
        inside.touch(Access.APPEND, [SOME])
    elif arguments.has("-c", "--create", "-r", "-u"):
        cmd.touch(Access.WRITE, archives := arguments.values("-f", "--file"))
        _pack(inside, arguments.operands, map(cmd.path, archives))
        if arguments.has("--remove-files"):
            inside.touch(Access.DELETE_TREE, arguments.operands)


def _compress(cmd: Invocation) -> None:
    """gzip and its kin replace the file that they are given."""
    arguments = Arguments(cmd.args)
    keeps = arguments.has("-c", "--stdout", "-k", "--keep", "-l", "-t")
    cmd.touch(Access.READ if keeps else Access.MOVE, arguments.operands)


def _ssh_keygen(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, names("-f -t -b -C -N -P -R -F"))
    if arguments.has("-y", "-l", "-R", "-F", "-e", "-p"):
        return
    # It asks before it overwrites a key, so it only does that when an answer is piped in.
    if cmd.stdin:
        cmd.touch(Access.WRITE, arguments.values("-f"))
    cmd.inspection.disk.made.update(map(cmd.path, arguments.values("-f")))


HANDLERS: Handlers = {
    "rm unlink srm": _rm,
    "mkdir": _mkdir,
    "rmdir": lambda cmd: cmd.note(Access.DELETE, Arguments(cmd.args).operands),
    "rimraf del-cli": _rimraf,
    "trash trash-put": _trash,
    "shred": _shred,
    "cp mv ln install": _copy,
    "rsync scp": _rsync,
    "chmod chown chgrp chattr chflags setfacl": _chmod,
    "dd dcfldd": _dd,
    "tee sponge": _tee,
    "truncate": _truncate,
    "touch": _touch,
    "ed ex": _edit,
    "vi vim nvim nano emacs": _open_in_editor,
    "zip": _zip,
    "ddrescue": lambda cmd: cmd.touch(Access.WRITE, Arguments(cmd.args).operands[1:2]),
    "unzip": _unzip,
    "tar gtar bsdtar": _tar,
    "gzip bzip2 xz": _compress,
    "ssh-keygen": _ssh_keygen,
}
