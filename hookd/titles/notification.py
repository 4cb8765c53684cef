"""The escape sequences with which a terminal raises a notification of its own."""

import os
from collections.abc import Mapping

from hookd.support.text import printable, shortened

_BELL = "\x07"
_MAX_TEXT = 200
# By the start of TERM_PROGRAM or of TERM.
_BY_NAME = {
    "xterm-kitty": "osc99",
    **dict.fromkeys(("iterm", "warp"), "osc9"),
    **dict.fromkeys(("ghostty", "xterm-ghostty", "wezterm", "foot"), "osc777"),
    "alacritty": "bell",
}
# tmux and ssh replace those two, and leave some of these.
_BY_VARIABLE = {
    "KITTY_WINDOW_ID": "osc99",
    "GHOSTTY_RESOURCES_DIR": "osc777",
    "WEZTERM_PANE": "osc777",
    "ITERM_SESSION_ID": "osc9",
}


def method_for(env: Mapping[str, str]) -> str:
    """The bell, unless the terminal is known to do better."""
    if env.get("STY") or env.get("ZELLIJ"):  # these multiplexers pass on nothing else
        return "bell"
    program = (env.get("TERM_PROGRAM") or "").lower()
    if program not in ("", "tmux"):  # any other variable may come from the terminal that began it
        return _named(program) or "bell"
    left_over = (method for name, method in _BY_VARIABLE.items() if env.get(name))
    named = _named(env.get("TERM") or "") or _named(env.get("LC_TERMINAL") or "")
    return named or next(left_over, "bell")


def _named(name: str) -> str:
    return next((way for start, way in _BY_NAME.items() if name.lower().startswith(start)), "")


def sequence(method: str, heading: str, body: str, *, in_tmux: bool) -> bytes:
    """`heading` must start with a word: after OSC 9, a number is one of ConEmu's commands."""
    # A semicolon would end the field, so its full-width twin stands in.
    heading, body = (
        shortened(printable(text), _MAX_TEXT).replace(";", "\uff1b") for text in (heading, body)
    )
    name = os.urandom(4).hex()  # a notification replaces an earlier one of the same name
    raised = {
        "osc9": f"\x1b]9;{heading} - {body}\x07",
        "osc777": f"\x1b]777;notify;{heading};{body}\x07",
        "osc99": f"\x1b]99;i={name}:d=0;{heading}\x1b\\\x1b]99;i={name}:p=body;{body}\x1b\\",
    }.get(method)
    if raised and in_tmux:  # which drops this unless told otherwise, but always heeds the bell
        raised = "\x1bPtmux;" + raised.replace("\x1b", "\x1b\x1b") + "\x1b\\" + _BELL
    return (raised or _BELL).encode()
