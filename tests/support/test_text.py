import pytest

from hookd.support.text import decode_text, escaped, printable

NOTES = {
    "cp1252": "# Mission\nIch möchte größere Häuser für ältere Bürger bauen – bald.\n",
    "cp1251": "# Цели\n- Закончить проект к весне\n",
    "cp932": "# 使命\n私の使命は人を助けることです。\n",
    "gb18030": "# 目标\n- 在春天之前完成项目\n",
    "cp949": "# 목표\n- 봄까지 프로젝트를 끝내기\n",
}
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


@pytest.mark.parametrize(("code_page", "note"), NOTES.items(), ids=NOTES)
def test_a_note_reads_the_same_in_its_code_page_and_in_any_unicode(code_page, note):
    for encoding in (code_page, *UNICODE):
        assert decode_text(note.replace("\n", "\r\n").encode(encoding)) == note, encoding


@pytest.mark.parametrize(
    "note", ["", "G1 → G2 → G3\n", "£5\n", "G1 → \ufffd", "├── a\n└── b\n", "\x1b[31mred ü"]
)
def test_sound_utf8_is_never_taken_for_something_else(note):
    assert decode_text(note.encode()) == note


@pytest.mark.parametrize("note", ["Don’t quit.", "£500", "Zoë’s café", "private_folders: [~/Büro]"])
@pytest.mark.parametrize("plain_lines", [0, 3, 300])
def test_a_note_from_windows_keeps_its_letters(note, plain_lines):
    note = "- Ship the shop by spring.\n" * plain_lines + note
    assert decode_text(note.encode("cp1252")) == note


def test_a_stray_byte_costs_only_itself():
    assert decode_text("# Goals\nЦели на год".encode()[:-1]) == "# Goals\nЦели на го\ufffd"
    assert decode_text("Goals".encode("utf-16") + b"\n") == "Goals\ufffd"


def test_binary_data_is_refused():
    with pytest.raises(ValueError, match="not a text file"):
        decode_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40))


def test_control_characters_never_take_effect():
    text = "a\x1b]0;b\x07\u202ec\td\ne"
    assert escaped(text) == "a\\x1b]0;b\\x07\\u202ec\td\ne"
    assert printable(text + "\ud800") == "a ]0;b c d e?"
