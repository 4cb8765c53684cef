import re
import tomllib

from tests.harness.home import REPOSITORY


def test_the_architecture_page_shows_the_layers_that_are_checked():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    checked = project["tool"]["importlinter"]["contracts"][0]["layers"]
    table = (REPOSITORY / "docs/architecture.md").read_text().split("| Layer | Job |")[1]
    rows = table.split("\n\n")[0].splitlines()[2:]
    assert [" | ".join(re.findall(r"`(\w+)`", row.split("|")[1])) for row in rows] == checked
