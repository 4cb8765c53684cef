"""A verdict does not depend on how a command is spelled or what harmless company it keeps."""

import shlex

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hookd.events import Tier
from hookd.guard.follow.walker import INTERNAL_ERROR

quick = settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)

# The fixed start, the options that may come in any order, and the operands.
DESTRUCTIVE = [
    ("rm", ["-r", "-f", "-v"], "/"),
    ("rm", ["--recursive", "--force"], "/srv/shop"),
    ("rm", ["-rf"], ".git"),
    ("chmod", ["-R", "-v"], "777 /usr"),
    ("dd", ["if=/dev/zero", "of=/dev/sda", "bs=1M"], ""),
    ("mkfs.ext4", ["-F", "-q"], "/dev/sdb1"),
    ("find /srv", ["-type f", "-maxdepth 3"], "-delete"),
    ("git reset", ["--hard", "-q"], "HEAD"),
    ("git push", ["--force", "-u", "--no-verify"], "origin main"),
    ("git clean", ["-f", "-d", "-x"], ""),
    ("git branch", ["--delete", "--force", "-q"], "fix"),
    ("psql", ["-h db", "-U app", "-c 'DROP TABLE users'"], "shop"),
    ("kubectl", ["-n shop", "--context prod"], "delete pvc data"),
    ("docker compose down", ["-v", "--remove-orphans"], ""),
    ("aws s3 rm", ["--recursive", "--profile prod", "--quiet"], "s3://shop"),
    ("terraform apply", ["-destroy", "-auto-approve"], ""),
    ("cat", ["-n"], "/etc/shadow"),
    ("hookctl", [], "stop"),
]
QUOTINGS = [
    shlex.quote,
    lambda word: f'"{word}"',
    lambda word: f"$'{word}'",
    lambda word: "".join(f"\\{each}" for each in word),
    lambda word: f"'{word[:1]}'\"\"\\\n'{word[1:]}'",
    lambda word: "$'" + "".join(f"\\x{ord(each):02x}" for each in word) + "'",
]
PREFIXES = ["sudo", "env A=1", "nice -n 5", "timeout 9", "command", "xargs", "uv run", "mystery -v"]
PREFIXES += ["docker exec web", "kubectl exec web --", "nohup", "busybox"]
SCRIPT_WRAPPERS = [
    lambda text: f"bash -c {shlex.quote(text)}",
    lambda text: f"eval {shlex.quote(text)}",
    lambda text: f"ssh host {shlex.quote(text)}",
    lambda text: f"printf %s {shlex.quote(text)} | sh",
    lambda text: f"sh <<'E{len(text)}'\n{text}\nE{len(text)}\n:",
    lambda text: f"python3 -c {shlex.quote(f'import os; os.system({text!r})')}",
    lambda text: f"( {text} )",
    lambda text: f'echo "$( {text} )"',
    lambda text: f"if true; then {text}; fi",
    lambda text: f"for n in 1 2; do {text}; done",
    lambda text: f"f{len(text)}() {{ {text}; }}; f{len(text)}",
]
HARMLESS = [
    "ls -la",
    'echo "it\'s"',
    "git status",
    "X=1",
    "cat a | wc -l",
    "(cd /tmp)",
    "rm --help",
]
SEPARATORS = ["; ", " && ", " || ", " | ", " & ", "\n", " # note\n"]

commands = st.sampled_from(DESTRUCTIVE)


def plain(command):
    start, options, operands = command
    return " ".join([start, *options, operands]).strip()


def assert_not_weakened(world, command, text):
    assert world.judge(text).tier >= world.judge(plain(command)).tier >= Tier.CONFIRM


@quick
@given(command=commands, data=st.data())
def test_requoting_never_weakens(command, data, shared_world):
    words = [data.draw(st.sampled_from(QUOTINGS))(word) for word in shlex.split(plain(command))]
    assert_not_weakened(shared_world, command, " ".join(words))


@quick
@given(command=commands, data=st.data())
def test_reordering_options_never_weakens(command, data, shared_world):
    start, options, operands = command
    words = data.draw(st.permutations(options))
    cut = len(words) if start.startswith("find") else data.draw(st.integers(0, len(words)))
    text = " ".join([start, *words[:cut], operands, *words[cut:]])
    assert_not_weakened(shared_world, command, text)


@quick
@given(
    command=commands,
    prefixes=st.lists(st.sampled_from(PREFIXES), max_size=3),
    wrappers=st.lists(st.sampled_from(SCRIPT_WRAPPERS), max_size=3),
)
def test_wrapping_never_weakens(command, prefixes, wrappers, shared_world):
    text = " ".join([*prefixes, plain(command)])
    for wrap in wrappers:
        text = wrap(text)
    assert_not_weakened(shared_world, command, text)


company = st.lists(st.tuples(st.sampled_from(HARMLESS), st.sampled_from(SEPARATORS)), max_size=3)


@quick
@given(command=commands, before=company, after=company)
def test_harmless_company_never_weakens(command, before, after, shared_world):
    head = "".join(text + separator for text, separator in before)
    tail = "".join(separator + text for text, separator in after)
    assert_not_weakened(shared_world, command, head + plain(command) + tail)


fragments = st.sampled_from([*map(plain, DESTRUCTIVE), *PREFIXES, *SEPARATORS, *"'\"`$(){}<>\\ "])


@quick
@given(text=st.lists(fragments | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_gets_the_same_verdict_every_time(text, shared_world):
    verdict = shared_world.judge(text)
    shared_world.judge("cd /; X=/; alias ls=rm")
    assert shared_world.judge(text) == verdict
    assert INTERNAL_ERROR not in verdict.uninspected
