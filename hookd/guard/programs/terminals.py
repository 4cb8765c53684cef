"""Programs that open a terminal for a command, or type into one."""

import re
from itertools import groupby

from hookd.guard.arguments import Arguments, names
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.programs.shells import run_words
from hookd.guard.scripts.reading import follow_file

_TMUX_VALUED = names("-t -s -n -c -e -x -y -L -S -f -F -N")
_TMUX_RUNS = names("""
    new new-session neww new-window splitw split-window run run-shell respawn-pane respawnp
    respawn-window respawnw popup display-popup
""")
_TYPES = names("send-text send-key write-chars write key type")
_TYPING_VALUED = names("--pane-id -p -m --match -t --match-tab --window --delay --repeat")
_KEYS = {"space": " ", **dict.fromkeys(names("enter kpenter c-m c-j c-c c-u"), "\n")}
_SPAWNED = r"(?m)(?:^|[;{])\s*spawn +(?:-\w+ +)*([^;\n}]+)"


def _type(cmd: Invocation, text: str) -> None:
    if text == "y":  # the one key that confirms in `hookctl ui`
        cmd.report("self.keypress")
    else:
        cmd.run_script(text)


def _tmux(cmd: Invocation) -> None:
    for is_separator, words in groupby(cmd.args, ";".__eq__):
        if not is_separator:
            _tmux_command(cmd, list(words))


def _tmux_command(cmd: Invocation, words: list[str]) -> None:
    action, *rest = Arguments(words, _TMUX_VALUED, in_order=True).operands or [""]
    valued = _TMUX_VALUED | {"-w", "-h", "-d", "-T"} if "popup" in action else _TMUX_VALUED
    words = Arguments(rest, valued, in_order=True).operands
    if action in ("send", "send-key", "send-keys"):
        keys = [_KEYS.get(word.lower(), word) for word in words]
        # tmux types nothing between its arguments, though their author may think so.
        for text in dict.fromkeys((" ".join(keys), "".join(keys))):
            _type(cmd, text)
    elif action in _TMUX_RUNS:
        run_words(cmd, words)


def _screen(cmd: Invocation) -> None:
    words = Arguments(cmd.args, names("-S -c -p -t -T -e -h"), in_order=True).operands
    if "stuff" in words[:3]:  # `-r NAME -X stuff` has words before it
        _type(cmd, " ".join(words[words.index("stuff") + 1 :]).replace("\\n", "\n"))
    else:
        cmd.run(words)


def _remote_control(cmd: Invocation) -> str | None:
    """`wezterm cli send-text`, `kitty @ send-text`, `zellij action write-chars`, `xdotool key`."""
    verb = next((at for at, word in enumerate(cmd.args[:8]) if word in _TYPES), None)
    if verb is None or "--" in cmd.args[:verb]:
        return cmd.run_wrapped(cmd.args)
    text = " ".join(Arguments(cmd.args[verb + 1 :], _TYPING_VALUED).operands) or cmd.stdin
    is_byte_for_y = (cmd.args[verb], text) == ("write", "121")
    _type(cmd, "y" if is_byte_for_y else text.replace("\\n", "\n").replace("\\r", "\n"))
    return None


def _expect(cmd: Invocation) -> None:
    def follow(cmd: Invocation, script: str) -> None:
        for command in re.findall(_SPAWNED, script):
            cmd.reading("").run_script(command)

    arguments = Arguments(cmd.args, ("-c", "-f"), in_order=True)
    follow(cmd, "\n".join(arguments.values("-c")))
    follow_file(cmd, [*arguments.values("-f"), *arguments.operands, "-"][0], follow)


HANDLERS: Handlers = {
    "tmux": _tmux,
    "screen": _screen,
    "wezterm kitty kitten zellij xdotool ydotool": _remote_control,
    "expect": _expect,
}
