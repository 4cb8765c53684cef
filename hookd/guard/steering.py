"""The commands that may choose another's target. In doubt one does, which costs one more ask."""

import os
import re
from collections.abc import Sequence

from hookd.guard.arguments import names
from hookd.guard.marks import UNKNOWN
from hookd.guard.naming import name_of

_NEUTRAL = names("time timeout nice nohup command exec sh bash zsh dash")
_NEUTRAL_IF_BARE = names("""
    env npx pnpx bunx npm pnpm yarn bun bundle uv uvx poetry pdm make gmake just
""")
_IDLE = names("-- -y --yes -s --silent")
_SWITCHERS = names("source . eval kubectx kubens kubie assume")
_SWITCHES = names("""
    use use-context set-context select switch activate login link target project environment
    workspace update-kubeconfig get-credentials git:remote
""")
_SETS = ["config", "set"], ["account", "set"]
_TAKE_ANY_WORDS = names("git echo printf grep rg ls cd mkdir [ test")
_ACTIVATES = re.compile(r"(?:^|/)\.?v?env/bin/activate$")


def is_neutral(program: str, own_words: Sequence[str]) -> bool:
    """Whether a wrapper leaves the target to the command that it runs."""
    if program not in _NEUTRAL_IF_BARE:
        return program in _NEUTRAL
    return not any(
        word.startswith(("-", "workspace")) or ("=" in word and program != "env")
        for word in own_words
        if word not in _IDLE
    )


def switches_context(words: Sequence[str]) -> bool:
    """As `source prod.env` and `kubectl config use-context prod` do, for what follows them."""
    program = name_of(words[0])
    if program == "export":
        return UNKNOWN in "".join(words)
    if program in ("source", ".") and _ACTIVATES.search(words[-1]):
        return False
    if program in ("cp", "ln", "mv"):
        return os.path.basename(words[-1]).startswith(".env")
    operands = [word for word in words[1:12] if not word.startswith("-")][:4]
    is_switch = operands[:2] in _SETS or not _SWITCHES.isdisjoint(operands)
    return program in _SWITCHERS or (is_switch and program not in _TAKE_ANY_WORDS)
