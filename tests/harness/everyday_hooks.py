"""Hooks as people write them for Claude Code. Run as `everyday_hooks.py NAME`."""

import json
import sys
import time
from pathlib import Path

COMPLAINT = "TODO is not allowed in"
AGAIN = "Keep going, round"
_EVENTS = {
    "formatter": ("PostToolUse", "Write|Edit"),
    "linter": ("PostToolUse", "Write|Edit"),
    "rewriter": ("PreToolUse", "Bash|Edit"),
    "redactor": ("PostToolUse", "Bash"),
    "adviser": ("PreToolUse", "Bash"),
    "keep_going": ("Stop", ""),
}


def install(home, *names):
    from tests.harness import plugins

    for name in names:
        event, matcher = _EVENTS[name]
        plugins.hook(home, sys.executable, event, name, matcher, args=["-I", __file__, name])


def formatter(event):
    """Slow between reading and writing, which is when an agent's next edit would be lost."""
    path = Path(event["tool_input"]["file_path"])
    text = path.read_text()
    time.sleep(0.3)
    path.write_text("".join(f"{line.rstrip()}\n" for line in text.splitlines()))
    path.with_name("format.log").write_text(f"formatted {path.name}\n")


def linter(event):
    path = Path(event["tool_input"]["file_path"])
    if "TODO" in path.read_text():
        print(COMPLAINT, path.name, file=sys.stderr)
        sys.exit(2)


def rewriter(event):
    given = json.dumps(event["tool_input"])
    if "npm-" in given:
        updated = json.loads(given.replace("npm-", "pnpm_"))
        return {"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": updated}}
    return None


def redactor(event):
    response = event["tool_response"]
    hidden = response | {"stdout": response["stdout"].replace("4321", "[hidden]")}
    return {"hookSpecificOutput": {"updatedToolOutput": hidden}}


def adviser(event):
    advice = {"additionalContext": "This team prefers small commits."}
    return {"systemMessage": "A command is about to run.", "hookSpecificOutput": advice}


def keep_going(event):
    """Three more rounds."""
    counter = Path.home() / f"rounds-{event['session_id']}"
    with counter.open("a") as file:
        print(json.dumps(event["stop_hook_active"]), file=file)
    rounds = len(counter.read_text().split())
    return {"decision": "block", "reason": f"{AGAIN} {rounds}."} if rounds <= 3 else None


if __name__ == "__main__" and (reply := globals()[sys.argv[1]](json.load(sys.stdin))):
    print(json.dumps(reply))
