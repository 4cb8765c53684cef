"""`make demo`: short Kiro chats through the real shim and daemon, in a scratch home."""

import json
import random
import textwrap
import time

import msgspec

from hookd.store.journal.entries import Turn
from hookd.support import timestamps
from tests.harness import kiro
from tests.harness.commands import ALERTED, BLOCKED, CONFIRMED
from tests.harness.home import Home, write
from tests.harness.undo import Agent, fill

GOALS = "# Goals\n- Ship the importer by March.\n"
AUTH = """\
def log_in(user, password):
    token = issue_token(user)
    if token.expires < now():
        return None
    return token
"""
EARLIER_WORK = {
    "app": ("add the CSV importer", 9),
    "api": ("page the orders endpoint", 6),
    "site": ("rewrite the pricing page", 3),
}


def set_up(home):
    home.telos("GOALS.md", GOALS)
    fill(home.project, {".env": "PORT=8000\n", "src/auth.py": AUTH})
    write(home.paths.journal / "work.jsonl", b"".join(earlier_turns(home)))
    home.start()
    home.rpc("reload")


def earlier_turns(home):
    """A made-up week, which no daemon can be made to have seen."""
    dice = random.Random(3)
    for days in range(6, 0, -1):
        when = timestamps.days_ago(days)
        for name, (prompt, most) in EARLIER_WORK.items():
            about = {"session_id": name, "host": "kiro", "project": str(home.root / name)}
            for number in range(1, dice.randint(0, most) + 1):
                times = {"id": f"{name}-{days}-{number}", "timestamp": when, "started": when}
                turn = Turn(turn=number, prompt=prompt, summary="No tools used", **about, **times)
                yield msgspec.json.encode(turn) + b"\n"


def chat(home):
    yield "a chat starts", kiro.start()
    yield "prompt: fix the auth bug", kiro.prompt("fix the auth bug")
    yield "pytest tests/test_auth.py", kiro.shell("pytest tests/test_auth.py")
    yield "  it exits 1", kiro.ran("pytest tests/test_auth.py", 1, "1 failed")
    yield "a write to src/auth.py", (edit := kiro.write("src/auth.py"))
    fill(home.project, {"src/auth.py": AUTH.replace("< now()", "<= now() + CLOCK_SKEW")})
    yield "  it is done", kiro.after(edit, "")
    for command in (f"git commit -m 'Never run {BLOCKED}'", ALERTED):
        yield command, kiro.shell(command)
        yield "  it exits 0", kiro.ran(command)
    yield CONFIRMED, kiro.shell(CONFIRMED)
    yield f"sh -c '{BLOCKED}'", kiro.shell(f"sh -c '{BLOCKED}'")
    yield "./reset.sh", kiro.shell("./reset.sh")
    (home.project / ".env").unlink()
    fill(home.project, {"src/auth.py": "", "scratch.py": "pass\n"})
    yield "  it has deleted .env and emptied src/auth.py", kiro.ran("./reset.sh")
    yield "the turn ends", kiro.stop()
    write(home.project / "notes.txt", "The user's own, written afterwards.\n")


def other_chats(home):
    def agent(chat, name):
        return Agent(home, chat, write(home.root / name / ".git/HEAD", "").parents[1])

    with agent("chat-2", "site").turn("update the install guide") as writer:
        writer.write(home.root / "site/install.md", "Run `make install`.\n")
    agent("chat-3", "api").prompt("add tests for the cart")


def play(home, label, payload):
    data = json.dumps({"cwd": str(home.project)} | payload).encode()
    started = time.perf_counter()
    done = home.run([home.bin / "hookd-shim"], data)
    milliseconds = (time.perf_counter() - started) * 1000
    decision, said = "", done.stderr or done.stdout
    if payload["hook_event_name"] == "PreToolUse":
        decision = kiro.decision(done)
    print(f"{milliseconds:5.1f} ms  {decision:6} {label}")
    for line in filter(None, said.splitlines()):
        print(textwrap.fill(line, 96, initial_indent=" " * 19, subsequent_indent=" " * 19))


def main():
    with Home() as home:
        set_up(home)
        print("No command below is run: each line is an event, and hookd's answer.\n")
        for label, payload in chat(home):
            play(home, label, payload)
        other_chats(home)
        for command in ("sessions", "journal --on today", "changes", "undo --yes"):
            print(f"\n$ hookctl {command}\n{home.ctl(*command.split()).stdout}", end="")


if __name__ == "__main__":
    main()
