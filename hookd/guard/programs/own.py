"""Commands aimed at hookd itself: its process, its package and its socket."""

import re

from hookd.guard.arguments import Arguments, names
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import DAEMON, UNKNOWN
from hookd.support.consent import APPROVAL, codes_in

# As a process, a pattern or a file of its own, but not as part of another name like hookd-demo.
_DAEMON = re.compile(
    r"(?<![\w-])hookd(?:-shim|\.(?:lock|sock|pid|service|daemon)\b|(?![\w/-]))|^\^?hook\.?\*?$"
)
_PACKAGE = re.compile(r"hookd(?![\w.-])")
_OWNER_OPTIONS = ("-u", "--user", "--euid")
_HOLD_THE_DESKTOP = "WindowServer", "loginwindow"  # On macOS, every app ends with them.
_REMOVES = names("uninstall remove rm")
_ONLY_SHOWS = names("""
    : [ test echo printf cat tee head tail less more wc sort uniq cut tr sed awk jq diff grep egrep
    fgrep zgrep rg ag ack find fd git gh pytest hookctl
""")


def names_the_daemon(word: str) -> bool:
    # `[h]ookd` is how grep is kept from finding itself.
    return "ook" in word and bool(_DAEMON.search(word.replace("[", "").replace("]", "").lower()))


def check_uninstall(cmd: Invocation) -> None:
    removes = not _REMOVES.isdisjoint(cmd.args) and any(map(_PACKAGE.match, cmd.args))
    if removes and not Arguments(cmd.args).only_describes():
        cmd.report("self.uninstall")
    elif _removes_every_tool(cmd) and not Arguments(cmd.args).only_describes():
        cmd.report("self.uninstall-all")


def _removes_every_tool(cmd: Invocation) -> bool:
    if cmd.program == "pipx":
        return "uninstall-all" in cmd.args and "hookd" not in cmd.args  # `--skip hookd`
    return cmd.program == "uv" and {"tool", "uninstall", "--all"}.issubset(cmd.args)


def check_approval(cmd: Invocation, words: list[str]) -> None:
    """A program that is handed `approve CODE` may type it into the chat, or be hookctl."""
    if cmd.program in _ONLY_SHOWS:
        return
    given, piped = " ".join(words).lower(), cmd.stdin.lower()
    # Input may be a whole document, where only a line of its own could become a prompt.
    if ("approve" in given and re.search(APPROVAL, given, re.IGNORECASE)) or (
        "approve" in piped
        and any(codes_in(each) for each in (piped, *piped.splitlines()) if "approve" in each)
    ):
        cmd.report("self.control")


def check_socket(cmd: Invocation) -> None:
    socket = cmd.inspection.policy.own.socket
    if any(socket in word or "hookd.sock" in word for word in cmd.args):
        asks_status = '"status"' in cmd.stdin and "dispatch" not in cmd.stdin
        if not asks_status:
            cmd.report("self.forge-event")


def _shim(cmd: Invocation) -> None:
    if cmd.stdin or cmd.args not in (["--help"], ["--version"]):
        cmd.report("self.shim")


def _find_process(cmd: Invocation) -> str:
    found = cmd.program == "hookctl" or any(map(names_the_daemon, cmd.args))
    return UNKNOWN + (DAEMON if found else "")


def _launchctl(cmd: Invocation) -> str:
    if cmd.args[:1] in (["asuser"], ["bsexec"]):
        return cmd.run(cmd.args[2:])
    if cmd.args[:1] == ["submit"] and "--" in cmd.args:
        return cmd.run(cmd.args[cmd.args.index("--") + 1 :])
    return _find_process(cmd)


def _hits_every_process(cmd: Invocation) -> bool:
    words = cmd.args
    if cmd.program not in ("pkill", "killall"):
        ends_init = words[-1:] == ["1"] and words[0] not in ("-HUP", "-USR1", "-USR2")
        return cmd.program == "kill" and (words[1:][-1:] == ["-1"] or ends_init)
    arguments = Arguments([word for word in words if not word[1:].isupper()], _OWNER_OPTIONS)
    if not arguments.operands:
        return arguments.has(*_OWNER_OPTIONS)
    return arguments.operands[-1] in ("", ".", ".*", *_HOLD_THE_DESKTOP)


def _kill(cmd: Invocation) -> str:
    if cmd.args[:1] in (["-0"], ["-l"]) or (cmd.program == "fuser" and "-k" not in cmd.args):
        return _find_process(cmd)
    if any(DAEMON in word or names_the_daemon(word) for word in cmd.args):
        cmd.report("self.kill")
    elif _hits_every_process(cmd):
        cmd.report("system.kill-all")
    return ""


HANDLERS: Handlers = {
    "pgrep pidof lsof ps hookctl systemctl": _find_process,
    "launchctl": _launchctl,
    "hookd-shim": _shim,
    "killall5": lambda cmd: cmd.report("system.kill-all"),
    "kill pkill killall skill fuser": _kill,
}
