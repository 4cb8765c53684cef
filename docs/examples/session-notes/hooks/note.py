"""Adds a line to ~/.kiro/hookd/plugin-data/session-notes/sessions.md when a chat ends."""

import json
import os
import sys
import time
from pathlib import Path

event = json.load(sys.stdin)
project = Path(os.environ["CLAUDE_PROJECT_DIR"]).name
with open(Path(os.environ["CLAUDE_PLUGIN_DATA"], "sessions.md"), "a") as notes:
    turns = event["turn_count"]
    print(f"- {time.strftime('%F %R')} {project}: {turns} turns with {event['host']}", file=notes)
