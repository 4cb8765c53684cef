import pytest
from rich.cells import cell_len

from hookd.cli.columns import print_fitted
from hookd.cli.output import table

COLUMNS = {
    "TIME": ["2026-01-31 14:00:00", "2026-01-31 14:00:05"],
    "TIER": ["confirm", "pass"],
    "RULE": ["git.push-force", ""],
    "CHAT": ["0a1b2c3d-4e5f", "0a1b2c3d-4e5f"],
    "COMMAND": ["git push --force origin feature/importer-rewrite", "echo 日本語の [bold]題[/]"],
}


@pytest.fixture
def shown(capsys, monkeypatch):
    def show(width, columns=COLUMNS, optional=("CHAT", "RULE", "TIME")):
        monkeypatch.setenv("COLUMNS", str(width))
        print_fitted(columns, optional)
        return capsys.readouterr().out

    return show


@pytest.mark.parametrize("width", range(35, 125, 5))
def test_columns_go_before_any_word_is_cut(shown, width):
    text = shown(width)
    assert max(map(cell_len, text.splitlines())) <= width
    grid, _, note = text.partition("No room for")
    for heading, cells in COLUMNS.items():
        if heading in grid:
            assert set(" ".join(cells).split()) <= set(grid.split())
        else:
            assert heading in note


def test_no_more_columns_go_than_must(shown):
    assert shown(120).split()[:5] == list(COLUMNS)
    assert shown(80).split()[:4] == ["TIME", "TIER", "RULE", "COMMAND"]
    assert "No room" not in shown(120)


def test_a_word_that_cannot_fit_is_marked_as_cut(shown):
    text = shown(40, {"TIER": ["confirm"], "COMMAND": [f"curl https://{'a' * 90}/b.sh"]}, ())
    assert "confirm" in text
    assert "https://aa…aaaaaaaaaaaaaaa/b.sh" in text


def test_in_a_pipe_a_row_is_one_line(capsys):
    table(("RULE", "WHY"), [("team.deploy", "Ask first.\nIt is live.\n")])
    assert capsys.readouterr().out.splitlines()[1:] == ["team.deploy  Ask first. It is live."]
