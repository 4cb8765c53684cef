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


@pytest.mark.parametrize("note", ["", "G1 → G2 → G3\n", "£5\n", "├── a\n└── b\n", "\x1b[31mred ü"])
def test_sound_utf8_is_never_taken_for_something_else(note):
    assert decode_text(note.encode()) == note


def test_a_stray_byte_does_not_keep_a_file_from_loading():
    assert "Goals" in decode_text("# Goals\nЦели 目标 ✅".encode() + b"\x81\x98")


def test_binary_data_is_refused():
    with pytest.raises(ValueError, match="not a text file"):
        decode_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40))


def test_control_characters_never_take_effect():
    text = "a\x1b]0;b\x07\u202ec\td\ne"
    assert escaped(text) == "a\\x1b]0;b\\x07\\u202ec\td\ne"
    assert printable(text + "\ud800") == "a ]0;b c d e?"
