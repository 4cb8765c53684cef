import re
import tomllib

import pytest
import typer

from hookd.cli.main import build_app
from hookd.config.source import load_settings
from hookd.events import EventKind
from hookd.hosts import DIALECTS
from hookd.hosts.dialect import keep_output
from tests.harness.home import REPOSITORY

README = REPOSITORY / "README.md"
PAGES = sorted((REPOSITORY / "docs").glob("*.md"))
RULES = REPOSITORY / "docs/rules.md"
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text())


def blocks(page, *languages):
    return [text for language, text in FENCED.findall(page.read_text()) if language in languages]


def links(page):
    """The file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub("`[^`]*`", "", prose(page))):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def hookctl_lines(page):
    """The words after each `hookctl` that the page gives to be typed."""
    typed = re.findall(r"`([^`]+)`", prose(page))
    typed += "".join(blocks(page, "sh")).splitlines()
    typed += re.findall(r"^\$ (.+)", "".join(blocks(page, "console")), re.MULTILINE)
    for line in typed:
        bare = re.sub(r"""'[^']*'|"[^"]*"|#.*""", "TEXT", line)
        for words in map(str.split, re.split("[&|;]", bare)):
            if words[:1] == ["hookctl"] and words[1:]:
                yield words[1:]


@each_page
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == set()


@pytest.fixture(scope="module")
def hookctl():
    return typer.main.get_command(build_app())


# The examples of rules are text for the guard to judge, and not for typing.
@pytest.mark.parametrize("page", sorted({README, *PAGES} - {RULES}), ids=lambda page: page.name)
def test_every_command_and_option_that_is_shown_exists(page, hookctl):
    for words in hookctl_lines(page):
        command = hookctl
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        options = {word for word in words if word.startswith("--")}
        known = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert command is not hookctl or words[0] in options, words
        assert options <= {*known, "--help"}, (command.name, words)


@each_page
def test_every_example_of_settings_loads(page):
    for text in blocks(page, "yaml"):
        if re.search(r"^(hooks|plugins|notify):", text, re.MULTILINE):
            load_settings(text.encode(), page.name, lambda settings: settings)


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
