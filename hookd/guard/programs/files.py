"""Programs that delete, move, copy or overwrite files."""

import os
import re

from hookd.guard.arguments import Arguments, names
from hookd.guard.call import Call, Handlers, handlers
from hookd.guard.marks import EVERY, SOME, UNKNOWN
from hookd.guard.verdict import Access

_COPY_VALUED = names("-t --target-directory -S --suffix")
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
_REMOTE = re.compile(r"[^/]+?::?")


def _rm(call: Call) -> str:
    arguments = Arguments(call.args)
    recursive = arguments.abbreviates("-r", "-R", "--recursive")
    call.touch(Access.DELETE_TREE if recursive else Access.DELETE, arguments.operands)
    if call.context.privileged and arguments.operands:
        call.report("shell.sudo-rm")
    return ""


def _rimraf(call: Call) -> None:
    arguments = Arguments(call.args)
    if not arguments.only_describes():
        call.touch(Access.DELETE_TREE, arguments.operands)


def _trash(call: Call) -> None:
    call.touch(Access.MOVE, Arguments(call.args).operands)


def _shred(call: Call) -> None:
    call.touch(Access.WRITE, Arguments(call.args, names("-n --iterations -s --size")).operands)


def _landing_places(call: Call, sources: list[str], target: str, *, into: bool) -> list[str]:
    if into or len(sources) > 1 or call.is_folder(target):
        # What a glob brings is not known, and is not everything that the target holds.
        arrivals = (os.path.basename(source.rstrip("/")).replace("*", SOME) for source in sources)
        return [f"{target}/{name}" for name in arrivals]
    return [target]


def _copy(call: Call) -> str:
    """cp, mv, ln and install."""
    arguments = Arguments(call.args, _INSTALL_VALUED if call.program == "install" else _COPY_VALUED)
    folder = arguments.value("-t", "--target-directory")
    *sources, target = [*arguments.operands, folder] if folder else arguments.operands or [""]
    if not sources or (call.program == "install" and arguments.has("-d")):
        return ""
    if call.program == "mv":
        call.touch(Access.DELETE_TREE if target == "/dev/null" else Access.MOVE, sources)
        if target == "/dev/null":
            call.report("files.system")
    elif call.program != "ln":
        call.touch(Access.READ, sources)
    keeps = arguments.has("-n", "--no-clobber")
    if call.program == "ln":
        keeps = not arguments.abbreviates("-f", "--force")
    places = _landing_places(call, sources, target, into=bool(folder))
    call.touch(Access.APPEND if keeps else Access.WRITE, places)
    if (content := call.content(sources[0])) is not None:
        call.inspection.written[call.path(places[0])] = content
    return ""


def _on_any_host(spelling: str) -> str:
    """`host:path` as a local path, which starts at the home if it is relative."""
    host = _REMOTE.match(spelling)
    return os.path.join("~", spelling[host.end() :]).replace("~/~", "~") if host else spelling


def _rsync(call: Call) -> None:
    rsync = call.program == "rsync"
    arguments = Arguments(call.args, _RSYNC_VALUED if rsync else _SCP_VALUED)
    if len(arguments.operands) < 2 or arguments.has("-n") or arguments.only_describes():
        return
    *sources, target = map(_on_any_host, arguments.operands)
    call.touch(Access.READ, sources)
    contents = rsync and any(source.endswith(("/", "/.")) or source == "." for source in sources)
    places = (
        [f"{target}/{SOME}"] if contents else _landing_places(call, sources, target, into=False)
    )
    call.touch(Access.WRITE, places)
    if any(
        option.startswith("--del") and option != "--delay-updates" for option in arguments.options
    ):
        mirrored = (
            [f"{target}/*"] if contents else _landing_places(call, sources, target, into=True)
        )
        call.touch(Access.DELETE_TREE, mirrored)
    if arguments.has("--remove-source-files"):
        call.touch(Access.MOVE, sources)


def _chmod(call: Call) -> str:
    # A mode such as -x looks like an option.
    words = ["a" + word if _MINUS_MODE.fullmatch(word) else word for word in call.args]
    arguments = Arguments(words, names("-m -x --modify --reference"))
    operands = arguments.operands
    unnamed = arguments.has("--reference") or call.program in ("setfacl", "chattr")
    targets = operands if unnamed else operands[1:]
    recursive = arguments.abbreviates("-R", "--recursive")
    harmless = call.program == "chmod" and targets and _STAYS_RUNNABLE.fullmatch(operands[0])
    spared = "self.program" if harmless and not unnamed else ""
    call.touch(Access.CHMOD_TREE if recursive else Access.CHMOD, targets, spared)
    if call.program == "chmod" and targets and _WORLD_WRITABLE.fullmatch(operands[0]):
        call.report("files.chmod-777")
    return ""


def _dd(call: Call) -> None:
    settings = dict(word.split("=", 1) for word in call.args if "=" in word)
    target = settings.get("of", "")
    call.touch(Access.READ, [settings.get("if", "")])
    call.touch(Access.WRITE, [target])
    if target == UNKNOWN:
        call.report("disk.write-unknown")


def _tee(call: Call) -> str:
    arguments = Arguments(call.args)
    appends = arguments.has("-a", "--append")
    call.touch(Access.APPEND if appends else Access.WRITE, arguments.operands)
    for operand in arguments.operands:
        call.inspection.written[call.path(operand)] = call.stdin
    return call.stdin


def _truncate(call: Call) -> None:
    arguments = Arguments(call.args, names("-s --size -r --reference"))
    call.touch(Access.WRITE, arguments.operands)
    if arguments.value("-s", "--size") == "0":  # Emptying every file is as bad as deleting them.
        call.touch(
            Access.DELETE, [each for each in arguments.operands if each.endswith(("*", EVERY))]
        )


def _touch(call: Call) -> str:
    call.touch(Access.APPEND, Arguments(call.args, names("-d -t -r")).operands)
    return ""


def _edit(call: Call) -> None:
    """Editors that scripts drive, and `patch`."""
    call.touch(Access.WRITE, Arguments(call.args, names("-c -i -p -d")).operands)


def _open_in_editor(call: Call) -> None:
    arguments = Arguments(call.args, names("-c --cmd -u --eval"))
    for command in arguments.values("-c", "--cmd"):
        if command.startswith(("!", ":!")):
            call.run_script(command.lstrip(":!"))
    files = arguments.operands
    call.touch(Access.READ, files)
    call.touch(Access.APPEND, files)


def _zip(call: Call) -> None:
    arguments = Arguments(call.args)
    call.touch(Access.READ, arguments.operands[1:])
    if arguments.has("-m", "--move"):
        call.touch(
            Access.DELETE_TREE if arguments.has("-r") else Access.MOVE, arguments.operands[1:]
        )


def _unzip(call: Call) -> None:
    if folder := Arguments(call.args, ("-d",)).value("-d"):
        call.touch(Access.APPEND, [f"{folder}/{SOME}"])


def _tar(call: Call) -> None:
    words = list(call.args)
    if words and not words[0].startswith("-"):  # The old style: `tar czf archive ...`.
        words[0] = "-" + words[0].replace("f", "") + ("f" if "f" in words[0] else "")
    arguments = Arguments(words, _TAR_VALUED)
    inside = call.elsewhere(arguments.value("-C", "--directory"))
    if arguments.has("-x", "--extract"):
        inside.touch(Access.APPEND, [SOME])
    elif arguments.has("-c", "--create", "-r", "-u"):
        call.touch(Access.WRITE, arguments.values("-f", "--file"))
        inside.touch(Access.READ, arguments.operands)
        if arguments.has("--remove-files"):
            inside.touch(Access.DELETE_TREE, arguments.operands)


def _compress(call: Call) -> None:
    """gzip and its kin replace the file that they are given."""
    arguments = Arguments(call.args)
    keeps = arguments.has("-c", "--stdout", "-k", "--keep", "-l", "-t")
    call.touch(Access.READ if keeps else Access.MOVE, arguments.operands)


def _ssh_keygen(call: Call) -> None:
    arguments = Arguments(call.args, names("-f -t -b -C -N -P -R -F"))
    if arguments.has("-y", "-l", "-R", "-F", "-e", "-p"):
        return
    # It asks before it overwrites a key, so it only does that when an answer is piped in.
    if call.stdin:
        call.touch(Access.WRITE, arguments.values("-f"))
    call.inspection.policy.made.update(map(call.path, arguments.values("-f")))


HANDLERS: Handlers = handlers(
    {
        "rm unlink srm": _rm,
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
        "ed ex patch": _edit,
        "vi vim nvim nano emacs": _open_in_editor,
        "zip": _zip,
        "ddrescue": lambda call: call.touch(Access.WRITE, Arguments(call.args).operands[1:2]),
        "unzip": _unzip,
        "tar gtar bsdtar": _tar,
        "gzip bzip2 xz": _compress,
        "ssh-keygen": _ssh_keygen,
    }
)
