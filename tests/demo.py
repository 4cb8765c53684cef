"""`make demo`: a short Kiro chat through the real shim and daemon, in a scratch home."""

import json
import textwrap
import time

from tests.harness import kiro
from tests.harness.commands import ALERTED, BLOCKED, CONFIRMED
from tests.harness.home import Home

GOALS = "# Goals\n- Ship the importer by March.\n"


def chat(home):
    goals = home.paths.telos / "GOALS.md"
    yield "a chat starts", kiro.start()
    yield "prompt: fix the auth bug", kiro.prompt("fix the auth bug")
    yield "pytest tests/test_auth.py", kiro.shell("pytest tests/test_auth.py")
    yield "  it exits 1", kiro.ran("pytest tests/test_auth.py", 1, "1 failed")
    for command in (f"git commit -m 'Never run {BLOCKED}'", ALERTED, CONFIRMED):
        yield command, kiro.shell(command)
    yield f"sh -c '{BLOCKED}'", kiro.shell(f"sh -c '{BLOCKED}'")
    yield "the agent overwrites GOALS.md", kiro.write(goals)
    goals.write_text("Oops.\n")
    yield "  it has done so", kiro.after(kiro.write(goals), "Written")
    yield "the turn ends", kiro.stop()


def play(home, label, payload):
    data = json.dumps({"cwd": str(home.project)} | payload).encode()
    started = time.perf_counter()
    done = home.run([home.bin / "hookd-shim"], data)
    milliseconds = (time.perf_counter() - started) * 1000
    decision, said = "", done.stderr or done.stdout
    if payload["hook_event_name"] == "PreToolUse":
        decision = kiro.decision(done)
    if decision == "ask":
        said = json.loads(said)["hookSpecificOutput"]["permissionDecisionReason"]
    print(f"{milliseconds:5.1f} ms  {decision:6} {label}")
    for line in filter(None, said.splitlines()):
        print(textwrap.fill(line, 96, initial_indent=" " * 19, subsequent_indent=" " * 19))


def main():
    with Home() as home:
        home.telos("GOALS.md", GOALS)
        home.start()
        home.rpc("reload")
        print("Nothing below is executed: each line is an event, and hookd's answer.\n")
        for label, payload in chat(home):
            play(home, label, payload)
        for arguments in (["sessions"], ["journal"], ["telos", "restore", "GOALS.md"]):
            print(f"\n$ hookctl {' '.join(arguments)}\n{home.ctl(*arguments).stdout}", end="")


if __name__ == "__main__":
    main()
