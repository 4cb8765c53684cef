"""`make demo`: a short Kiro chat through the real shim and daemon, in a scratch home."""

import json
import textwrap
import time

from tests.harness import kiro
from tests.harness.commands import ALERTED, BLOCKED, CONFIRMED
from tests.harness.home import Home, write
from tests.harness.undo import fill

GOALS = "# Goals\n- Ship the importer by March.\n"


def chat(home):
    yield "a chat starts", kiro.start()
    yield "prompt: fix the auth bug", kiro.prompt("fix the auth bug")
    yield "pytest tests/test_auth.py", kiro.shell("pytest tests/test_auth.py")
    yield "  it exits 1", kiro.ran("pytest tests/test_auth.py", 1, "1 failed")
    for command in (f"git commit -m 'Never run {BLOCKED}'", ALERTED, CONFIRMED):
        yield command, kiro.shell(command)
    yield f"sh -c '{BLOCKED}'", kiro.shell(f"sh -c '{BLOCKED}'")
    yield "./reset.sh", kiro.shell("./reset.sh")
    (home.project / ".env").unlink()
    fill(home.project, {"src/auth.py": "", "scratch.py": "pass\n"})
    yield "  it has deleted .env and emptied src/auth.py", kiro.ran("./reset.sh")
    yield "the turn ends", kiro.stop()
    write(home.project / "notes.txt", "The user's own, written afterwards.\n")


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
        home.telos("GOALS.md", GOALS)
        fill(home.project, {".env": "PORT=8000\n", "src/auth.py": "def log_in():\n    ...\n"})
        home.start()
        home.rpc("reload")
        print("No command below is run: each line is an event, and hookd's answer.\n")
        for label, payload in chat(home):
            play(home, label, payload)
        for arguments in (["sessions"], ["journal"], ["changes"], ["undo", "--yes"]):
            print(f"\n$ hookctl {' '.join(arguments)}\n{home.ctl(*arguments).stdout}", end="")


if __name__ == "__main__":
    main()
