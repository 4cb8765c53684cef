"""A chat that never pauses and changes no project. Its commands are data, and none is run."""

import itertools
import time

from tests.harness import kiro
from tests.harness.commands import BLOCKED, CONFIRMED

# The tosses are left to chance, so the daemon's answer and the fallback's often differ.
COMMAND_HOOKS = """
plugins:
  hooks:
    - {event: Stop, command: cat}
    - {event: PreToolUse, match_pattern: ^deploy, command: 'echo no >&2; exit 2', on_failure: block}
    - event: PreToolUse
      match_pattern: ^echo toss
      command: 'echo no >&2; exit $(($$ % 2 * 2))'
"""
WARM_PLUGIN = """
    @hookd.on("PreToolUse", match_pattern="^publish", on_failure="block")
    def forbid(event):
        return hookd.block("no")

    @hookd.on("PreToolUse", match_pattern="^echo spin")
    def spin(event):
        return hookd.block("no") if os.urandom(1)[0] % 2 else None

    @hookd.on("PostToolUse", match_pattern="tidy")
    def listen(event):
        pass
"""
_READ = "/usr/share/doc/page-{}.txt"
_EITHER = "allow", "block"
# Each with its weight, the answers that it may get, and whether it needs the warm plugin.
_CALLS = (
    (770, _READ, ("allow",), False),
    (160, "echo {}", ("allow",), False),
    (40, f"echo {{}}; {BLOCKED}", ("block",), False),
    (2, f"echo {{}}; {CONFIRMED}", ("block",), False),
    (4, "deploy {}", ("block",), False),
    (4, "echo toss {}", _EITHER, False),
    (10, "publish {}", ("block",), True),
    (10, "echo spin {}", _EITHER, True),
)
_WEIGHTS = [weight for weight, *_ in _CALLS]
_CALLS_IN_A_TURN = 50
_TURNS_IN_A_CHAT = 40


class Talker:
    def __init__(self, traffic, number, chance):
        self._traffic, self._number, self._chance = traffic, number, chance
        self._turns = itertools.count()

    def round(self):
        """One turn."""
        traffic, turn, number = self._traffic, next(self._turns), self._number
        keys = {
            "session": f"talker-{number}-{turn // _TURNS_IN_A_CHAT}",
            "engine": ("v3", "v2")[number % 2],
            "cwd": str(traffic.home.project),
        }
        traffic.send(kiro.prompt(f"do step {turn}", **keys))
        if turn % 10 == 0:
            self._write_telos(turn, keys)
        calls = self._chance.choices(_CALLS, _WEIGHTS, k=_CALLS_IN_A_TURN)
        for index, (_, words, expected, needs_plugin) in enumerate(calls):
            if traffic.should_stop(self):
                break
            if needs_plugin and not traffic.has_plugins:
                continue
            subject = words.format(f"{turn}-{index}")
            if words is _READ:
                before = kiro.tool("read_file", {"path": subject}, **keys)
                after = kiro.after(before, "text")
            else:
                before, after = kiro.shell(subject, **keys), kiro.ran(subject, **keys)
            if traffic.send(before, expected) == "allow":
                traffic.send(after)
            if "allow" not in expected:
                traffic.count("forbidden calls")
        if turn % 3:
            traffic.send(kiro.stop(**keys))

    def close(self):
        pass

    def _write_telos(self, turn, keys):
        name = f"notes-{self._number}-{turn % _TURNS_IN_A_CHAT}.md"
        file = self._traffic.home.paths.telos.resolve() / name
        file.write_bytes(version := f"version {turn} of {self._number}\n".encode())
        began = time.monotonic()
        if self._traffic.send(before := kiro.write(file, **keys)):
            self._traffic.versions[version] = began, time.monotonic()
            self._traffic.send(kiro.after(before, "done"))


class SecondTalker(Talker):
    """It sits out most plain kills, since each call that one cuts off starts a Python process."""
