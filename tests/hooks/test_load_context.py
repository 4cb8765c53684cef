import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.config.schema import ContextSettings
from hookd.hosts.dialect import Cap
from hookd.telos import samples
from hookd.telos.compose import compose
from hookd.telos.folder import FolderReader, Note
from tests.harness import kiro
from tests.harness.commands import BLOCKED
from tests.harness.home import wait_for, write


def lines(word, count):
    return "".join(f"- {word} {number:04} is a line of the user's own\n" for number in range(count))


def read(home, **options):
    return FolderReader(str(home.paths.telos), ContextSettings(**options)).read()


def names(home, **options):
    return [note.name for note in read(home, **options).notes]


line_lists = st.lists(
    st.text("aé😀 ", min_size=1, max_size=90).map("x".__add__), min_size=1, max_size=8
)
notes = st.lists(
    st.tuples(line_lists, st.sampled_from([1, 1, 40]), st.booleans()), min_size=1, max_size=40
)


@settings(max_examples=60)
@given(notes, st.integers(0, 12_000), st.sampled_from(["bytes", "characters"]))
def test_every_file_is_included_or_named_within_the_cap(drawn, room, unit):
    cap = Cap(room, unit)
    given_notes = [
        Note(f"file-{index}.md", "\n".join(text * repeats), leads)
        for index, (text, repeats, leads) in enumerate(drawn)
    ]
    page = compose("/telos", given_notes, cap, room, "Title")
    assert page == compose("/telos", given_notes, cap, room, "Title")
    assert cap.measure(page.text) <= room
    for note in given_notes:
        shown = page.shown.get(note.name, "")
        assert not shown or (note.text + "\n").startswith(shown + "\n")
        assert shown in page.text
        if room >= 700:
            assert note.name in page.text


def test_when_even_the_names_do_not_fit_it_gives_the_folder_and_a_count():
    many = [Note(f"a-long-name-{number}.md", "text") for number in range(900)]
    page = compose("/telos", many, Cap(3000, "characters"), 3000, "Title")
    assert f"{900 - len(page.shown)} more files" in page.text
    assert "/telos/" in page.text


@pytest.mark.parametrize(("engine", "cap"), [("v1", 10_240), ("v2", 10_240), ("v3", 3000)])
def test_the_leading_files_come_first_and_a_huge_one_starves_nobody(warm, engine, cap):
    warm.telos("GOALS.md", lines("goal é", 900))
    for name in ("AAA.md", "PROJECTS.md", "mission.MD"):
        warm.telos(name, f"text of {name}")
    text = warm.shim(kiro.start(engine)).stdout
    assert cap * 0.9 < len(text if engine == "v3" else text.encode()) <= cap
    order = [text.index(part) for part in ("of mission", "goal é 0000", "of PROJECTS", "of AAA")]
    assert order == sorted(order)
    assert f"own\n[continues in {warm.paths.telos}/GOALS.md]" in text
    assert warm.shim(kiro.start(engine)).stdout == text
    assert warm.ctl("context", "--host", f"kiro-{engine}").stdout == text + "\n"


def test_it_is_fresh_after_any_edit_and_a_missing_folder_is_no_error(warm):
    assert warm.shim(kiro.start()).stdout == ""
    for number in range(5):
        warm.telos("GOALS.md", f"goal {number}")
        assert f"goal {number}" in warm.shim(kiro.start()).stdout
    warm.telos("new/IDEAS.md", "an idea")
    (warm.paths.telos / "GOALS.md").unlink()
    text = warm.shim(kiro.start()).stdout
    assert "an idea" in text and "goal 4" not in text


def test_the_fallback_gives_context_too(home):
    home.telos("GOALS.md", "my goal")
    with home.without_daemon():
        assert "my goal" in home.shim(kiro.start()).stdout


def test_what_is_left_out_and_why(home):
    kept = ["GOALS.md", "backup-plan.md", "review-2026-01-05.md", "work/GOALS.md"]
    left_out = ["README.md", "Updates.md", "CHANGELOG.md", "Backups/GOALS.md", "GOALS.backup.md"]
    left_out += ["GOALS-20260101-120000.md", "GOALS_2026-01-01.md", "TRAUMAS.md", ".hidden.md"]
    for name in (*kept, *left_out, ".git/x.md", "notes.txt"):
        home.telos(name, f"text of {name}")
    home.telos("secret.md", "---\nclassification: 'Private'\n---\nmine")
    home.telos("stub.md", "# Ideas\n\n- \n")
    home.telos("binary.md", b"\0\1\2\xff" * 9)
    home.telos("huge.md", "x\n" * 3_000_000)
    os.mkfifo(home.paths.telos / "fifo.md")
    (home.paths.telos / "loop").symlink_to(home.paths.telos)
    (home.paths.telos / "zlink.md").symlink_to("GOALS.md")
    (home.paths.telos / "broken.md").symlink_to("nowhere")

    folder = read(home)
    assert sorted(note.name for note in folder.notes) == kept
    odd = {"secret.md", "stub.md", "binary.md", "huge.md", "fifo.md", "zlink.md", "broken.md"}
    assert folder.omitted.keys() == {*left_out, *odd}
    chosen = names(home, include=("traumas", "secret.md"), exclude=("work",), rank=("review-*",))
    assert chosen == [
        "review-2026-01-05.md",
        "GOALS.md",
        "backup-plan.md",
        "secret.md",
        "TRAUMAS.md",
    ]
    assert "not a regular file" in home.ctl("context").stderr


def test_a_note_is_private_however_its_front_matter_says_so(home):
    private = [
        "---\nclassification: [private]\n---",
        "---\nClassification : ['work', \"PRIVATE\"]  # keep\n---",
        "---\nclassification:\n- work\n\n# and\n- private\ntags: []\n---",
        "---\nclassification: >-\n  private (family only)\n---",
        "---\n\n# properties\ndate created: today: noon\n\nclassification: '#private'\n---",
        '<!-- from a template -->\n---\n{"title": "x", "classification": "private"}\n---',
        "---\nmeta:\n  visibility: confidential\n...",
        '+++\nclassification = "private"\n+++',
        "\ufeff---\r\nprivate: true\r\n---",
        "---\nclassification: private",
        "classification:: private",
        '+++\nclassification = [\n"private"\n]\n+++',
        "---\nmeta: {a: b, is_private: true}\n---",
        "---\ndata_classification：confidential\n---",
        "---\nmeta:\n  private: false\n  classification: confidential\n---",
        '---\n{"private": false, "classification": "private"}\n---',
    ]
    public = [
        "---\nclassification: public # was private\ntitle: private equity\n---",
        "---\nclassification: not private\nprivate: false\n---",
        "---\nclassification:\ntags:\n- private-equity\n---\nclassification: private",
        "# Goals\nPrivacy: run my own private cloud by June",
        "# How to hide a note\n\nclassification: private",
    ]
    for number, header in enumerate(private + public):
        home.telos(f"{number}.md", f"{header}\n\nmy words")
    sent = [(private + public)[int(name.removesuffix(".md"))] for name in names(home)]
    assert sent == public


def test_of_a_large_vault_the_first_files_are_read_and_the_rest_counted(home, ctl, monkeypatch):
    for name in (*"abcdefghi", "z/GOALS"):
        home.telos(f"{name}.md", lines(name, 50))
    monkeypatch.setattr("hookd.telos.folder.MAX_READ_BYTES", 800)
    assert names(home) == ["z/GOALS.md", *(f"{name}.md" for name in "abcdefg")]
    assert "2 further files" in ctl("context")
    monkeypatch.setattr("hookd.telos.folder.MAX_READ_FILES", 3)
    assert names(home, rank=("i.md",)) == ["i.md", "z/GOALS.md", "a.md"]


def test_the_folder_and_its_parts_may_be_links(home):
    write(home.root / "repo" / "GOALS.md", "goal")
    write(home.root / "other" / "IDEAS.md", "idea")
    (home.root / "repo" / "more").symlink_to(home.root / "other")
    home.paths.telos.parent.mkdir(parents=True)
    home.paths.telos.symlink_to(home.root / "repo")
    assert names(home) == ["GOALS.md", "more/IDEAS.md"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings_and_line_ends(home, encoding):
    home.telos(
        "GOALS.md", "---\r\nlast_updated: x\r\n---\r\nOpen a café\r\n– soon\r\n".encode(encoding)
    )
    assert read(home).notes[0].text == "Open a café\n– soon"


@pytest.mark.parametrize(
    "sample",
    [
        "- Example: Run a marathon",
        "- **Example:** Run a marathon",
        "<!-- Write your\ngoals here -->",
        "### Example\nAn invented memory\n\n**Impact:** invented too\n",
        "## Example: Losing a job\n\n- invented\n- also invented\n",
        "[Describe your goal here]",
        "- **G1:** [Your first goal]",
        "Deadline: [When will it be done?]",
        "| [Project] | [Status] |",
        "- G0: (sample) Learn to sail",
        "> **SAMPLE TEMPLATE**\n> Replace this with your own.",
    ],
)
def test_template_text_goes_and_the_users_lines_stay(sample):
    text = samples.separate(f"# Goals\nmine before\n{sample}\nmine after").own
    assert text == "# Goals\nmine before\nmine after"
    assert samples.separate(f"# Goals\n{sample}\n").own == ""


@pytest.mark.parametrize(
    "own",
    [
        "For example: I run every day",
        "Example: the time I shipped on a Friday",
        "## Examples of my work\n- the importer",
        "- [ ] call the bank\n- [x]  file taxes",
        "[my site](https://example.invalid)\n[[Wiki link]]\n[^1]",
        "- Importer: [blocked on legal]",
        "```html\n<!-- code -->\n\n\n[Your name]\n```",
        "an unclosed <!-- comment\nand more",
        "---\nA rule, not front matter\n---",
        "# Goals\n## Run a marathon by May",
    ],
)
def test_the_users_own_lines_are_never_touched(own):
    assert samples.separate(own).own == own


def test_a_template_flag_does_not_hide_the_users_lines(home):
    flag = "---\nprovenance: template\n---\n"
    home.telos("GOALS.md", f"{flag}- (sample) invented\n- mine")
    home.telos("IDEAS.md", f"{flag}unmarked")
    assert [(note.name, note.text) for note in read(home).notes] == [
        ("GOALS.md", "- mine"),
        ("IDEAS.md", ""),
    ]


def test_steering_carries_the_rest_with_nothing_sent_twice(warm, ctl):
    warm.telos("GOALS.md", lines("goal", 600))
    warm.telos("IDEAS.md", lines("idea", 300) + "#[[file:secrets.txt]]\n")
    assert "HOOKD_PRIVATE" in warm.ctl("install", "--no-service").stdout
    wanted = (lines("goal", 600) + lines("idea", 300)).splitlines()

    def delivered(*texts):
        return sorted(line for text in texts for line in text.splitlines() if line in set(wanted))

    steering = warm.paths.steering.read_text()
    assert "#[[file:" not in steering
    assert delivered(warm.shim(kiro.start()).stdout, steering) == wanted
    agent = "--via", "agent", "--context-limit", "131072"
    assert delivered(warm.shim(kiro.start("v2"), *agent).stdout, steering) == wanted
    assert delivered(warm.shim(kiro.start("v1"), *agent).stdout) == wanted
    assert str(warm.paths.steering) in ctl("context", env={"HOOKD_PRIVATE": "1"})

    warm.telos("IDEAS.md", lines("fresh", 3000))
    wait_for(lambda: "fresh 0100" in warm.paths.steering.read_text(), seconds=10)
    assert warm.paths.steering.stat().st_size <= 64_000

    warm.configure("private_folders: [~/clients]")
    wait_for(lambda: not warm.paths.steering.exists())
    assert "goal 0500" in warm.shim(kiro.start("v2"), *agent).stdout
    warm.configure("")
    wait_for(warm.paths.steering.exists)
    warm.ctl("uninstall")
    assert not warm.paths.steering.exists()


def test_a_private_chat_gets_no_context_but_is_still_guarded(warm):
    warm.telos("GOALS.md", "my goal")
    warm.configure("private_folders: [~/clients]")
    client = str(warm.root / "clients" / "acme")
    assert warm.shim(kiro.start(session="a", cwd=client)).stdout == ""
    assert warm.shim(kiro.start(session="b"), env={"HOOKD_PRIVATE": "1"}).stdout == ""
    assert warm.shim(kiro.shell(BLOCKED, session="b")).returncode == 2
    assert "my goal" in warm.shim(kiro.start(session="c", cwd=f"{warm.root}/clients-old")).stdout


def test_init_writes_a_starter_that_is_not_taken_for_the_users_text(home):
    assert "hookctl telos init" in home.ctl("context").stderr
    home.telos("goals.md", "mine")
    home.ctl("telos", "init")
    assert sorted(os.listdir(home.paths.telos)) == ["MISSION.md", "PROJECTS.md", "goals.md"]
    states = {file["name"]: file["state"] for file in home.ctl_json("context")["files"]}
    assert states == {"goals.md": "whole", "MISSION.md": "omitted", "PROJECTS.md": "omitted"}
