import re
import tomllib

from hookd.events import EventKind
from hookd.hosts import DIALECTS
from hookd.hosts.dialect import keep_output
from tests.harness.home import REPOSITORY


def test_the_architecture_page_shows_the_layers_that_are_checked():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    checked = project["tool"]["importlinter"]["contracts"][0]["layers"]
    table = (REPOSITORY / "docs/architecture.md").read_text().split("| Layer | Job |")[1]
    rows = table.split("\n\n")[0].splitlines()[2:]
    assert [" | ".join(re.findall(r"`(\w+)`", row.split("|")[1])) for row in rows] == checked


def test_the_table_of_replies_says_what_the_adapters_do():
    at_once = {
        "Refuse a tool": lambda d: EventKind.PRE_TOOL_USE in d.blockable,
        "Refuse a prompt": lambda d: EventKind.USER_PROMPT_SUBMIT in d.blockable,
        "Refuse a request for permission": lambda d: EventKind.PERMISSION_REQUEST in d.blockable,
        "Context before a tool": lambda d: EventKind.PRE_TOOL_USE in d.context_events,
        "Context or an objection after a tool": lambda d: "PostToolUse" in d.context_events,
        "`systemMessage`": lambda d: bool(d.notice_events),
        "`updatedInput`": lambda d: d.rewrites_input,
        "`updatedToolOutput`": lambda d: d.write_output is not keep_output,
        "Keep the agent going": lambda d: EventKind.STOP in d.blockable,
        "Send a subagent back": lambda d: EventKind.SUBAGENT_STOP in d.blockable,
        "End the turn at a tool": lambda d: bool(d.halt_events),
    }
    columns = "kiro-v2 kiro-v3 claude codex gemini cursor copilot opencode"
    table = (REPOSITORY / "docs/plugins.md").read_text().split("| Reply |")[1].split("\n\n")[0]
    rows = [row.strip("| ").split(" | ") for row in table.splitlines()[2:]]
    assert {reply: [cell[0] == "●" for cell in cells] for reply, *cells in rows} == {
        reply: [has(DIALECTS[name]) for name in columns.split()] for reply, has in at_once.items()
    }
