"""Writing plugins into a scratch home."""

import json
import shlex
import shutil
import textwrap

from tests.harness.home import REPOSITORY, wait_for, write


def plugin(home, document, name="mine"):
    return write(home.paths.plugins / name / "hooks/hooks.json", json.dumps(document))


def hook(home, command, event="PreToolUse", name="mine", matcher="", **keys):
    handler = {"type": "command", "command": command, **keys}
    return plugin(home, {"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}}, name)


def python(home, source, name="warm"):
    source = "import hookd, os, time\n" + textwrap.dedent(source)
    return write(home.paths.plugins / name / "plugin.py", source)


def prints(value):
    return f"echo {shlex.quote(json.dumps(value))}"


def gate(home):
    """A command that waits until the returned function is called."""
    return 'until [ -e "$HOME/gate" ]; do sleep 0.01; done', (home.root / "gate").touch


def example(home, name):
    shutil.copytree(REPOSITORY / "docs/examples" / name, home.paths.plugins / name)


def recorder(home, *events):
    """Installs a hook that keeps its stdin. Returns a function that waits for so many."""
    folder = home.root / "heard"
    folder.mkdir()
    handler = {"command": 'cat > "$HOME/heard/$$" && mv "$HOME/heard/$$" "$HOME/heard/$$.json"'}
    plugin(home, {event: [{"hooks": [handler]}] for event in events}, "recorder")

    def heard(count):
        wait_for(lambda: len(list(folder.glob("*.json"))) >= count)
        return [json.loads(path.read_text()) for path in folder.glob("*.json")]

    return heard


def pid_in(path):
    return int(wait_for(lambda: path.exists() and path.read_text().strip()))
