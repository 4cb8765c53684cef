"""Programs that only macOS has: what they run, read and write."""

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import SOME

_PLUTIL_CHANGES = names("-convert -insert -replace -remove -create")


def _arch(cmd: Invocation) -> str:
    """Its options are whole words: `-arm64e` does not end in `-e`."""
    words = cmd.args
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in ("-arch", "-d", "-e") else 1 :]
    return cmd.run(words) if words else "name\n"


def _xcrun(cmd: Invocation) -> str | None:
    arguments = Arguments(cmd.args, names("--sdk -sdk --toolchain -toolchain"), in_order=True)
    if arguments.has("-f", "--find") or not arguments.operands:
        return None
    return cmd.run(arguments.operands)


def _ditto(cmd: Invocation) -> None:
    """It copies what a folder holds, and not the folder."""
    *sources, target = Arguments(cmd.args, names("--arch --bom")).operands or [""]
    cmd.touch(Access.READ, sources)
    cmd.touch(Access.WRITE, [f"{target}/{SOME}" if cmd.is_folder(target) else target])


def _plutil(cmd: Invocation) -> None:
    """Its options are whole words too, and the file comes last, or just before `-o`."""
    words, output = cmd.args, []
    if "-o" in words:
        at = words.index("-o")
        words, output = words[:at] + words[at + 2 :], words[at + 1 : at + 2]
    files = words[-1:]
    cmd.touch(Access.READ, files)
    cmd.touch(Access.WRITE, output or ([] if _PLUTIL_CHANGES.isdisjoint(words) else files))


def _plist_buddy(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, ("-c",))
    only_prints = all(each.lower().startswith("print") for each in arguments.values("-c"))
    cmd.touch(Access.READ if only_prints else Access.WRITE, arguments.operands)


def _defaults(cmd: Invocation) -> None:
    """A path in place of a domain names a file, with or without its suffix."""
    match Arguments(cmd.args, ("-host",)).operands:
        case [action, path, *_] if path.startswith("/"):
            access = Access.READ if action.startswith(("read", "export")) else Access.WRITE
            cmd.touch(access, [path.removesuffix(".plist") + ".plist"])


def _hdiutil(cmd: Invocation) -> str | None:
    """A new disk in memory goes by its address, so that erasing it can be told from the rest."""
    return next((f"{word}\n" for word in cmd.args if word.startswith("ram://")), None)


HANDLERS: Handlers = {
    "arch": _arch,
    "xcrun": _xcrun,
    "ditto": _ditto,
    "mkfile": lambda cmd: cmd.touch(Access.WRITE, Arguments(cmd.args).operands[1:]),
    "plutil": _plutil,
    "plistbuddy": _plist_buddy,
    "defaults": _defaults,
    "hdiutil": _hdiutil,
}
