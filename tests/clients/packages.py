"""The real agents, at the versions that the adapters were written against."""

import json
import subprocess

from tests.harness.home import REPOSITORY

PINNED = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@github/copilot": "1.0.102",
    "@google/gemini-cli": "0.72.0",
    "@openai/codex": "0.177.3",
    "opencode-ai": "1.19.5",
}
FOLDER = REPOSITORY / ".clients"
MODULES = FOLDER / "node_modules"
PROGRAMS = MODULES / ".bin"


def install():
    finished = FOLDER / "installed.json"
    if finished.exists() and json.loads(finished.read_text()) == PINNED:
        return
    FOLDER.mkdir(exist_ok=True)
    flags = ["--no-save", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    wanted = [f"{name}@{version}" for name, version in PINNED.items()]
    subprocess.run(["npm", "install", "--prefix", FOLDER, *flags, *wanted], check=True)
    # The two install scripts that are needed: each links a binary into place.
    claude = MODULES / "@anthropic-ai" / "claude-code"
    subprocess.run(["node", "-e", "require('./install.cjs')"], cwd=claude, check=True)
    subprocess.run(["node", "postinstall.mjs"], cwd=MODULES / "opencode-ai", check=True)
    finished.write_text(json.dumps(PINNED))


def node():
    """The interpreter itself, because a version manager's wrapper needs the real home."""
    return subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
