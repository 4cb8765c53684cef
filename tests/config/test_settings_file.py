import codecs
import re

import pytest

from hookd.config.allow import Allowed
from hookd.config.settings_file import SettingsFile
from hookd.errors import DocumentError
from hookd.paths import Paths
from hookd.support.text import decode_text, escaped
from tests.harness.home import REPOSITORY, write

ENTRY = Allowed("a.b", "git push -f 'né: #1'", project="~/shop")
SHIPPED = (REPOSITORY / "hookd/install/hooks.yaml").read_text()
GUARD = "hooks:\n  security_validator:\n"
# Taking the entry out again gives these back byte for byte.
RESTORED = [
    "",
    "# only a comment\n",
    "---\n# a marker\n",
    SHIPPED,
    "hooks:\n    undo:\n        enabled: no # four\n\n# the end\n",
    f"{GUARD}    allow:\n      commands:\n      - make a  # why\n      # - make b\n",
    f"{GUARD}    allow:\n      rules:\n      - rule: x  # why\n\n    enabled: true\n",
    f"{GUARD}    allow:\n      rules:\n        - rule: x\n          command: |\n            a\n",
    f"{GUARD}    allow: {{paths: [~/a]}}  # flow\n",
    f"{GUARD}    patterns:\n      alert: &mine [a]\n      confirm: *mine\n",
    "hooks: &all\n  undo: {enabled: no}\t# a tab\n",
    "hooks: {security_validator: {enabled: yes}}\n",
    '{\n  "hooks": {\n    "undo": {"enabled": false} # JSON\n  }\n}\n',
    "security:\n  allow:\n    paths: ~/a\n",
    "hooks:\n\xa0 undo:\n\xa0 \xa0 enabled:\xa0no\n",
]
TIDIED = [
    "# no last newline",
    "hooks:\n  undo:\n    enabled: no",
    "{}",
    "hooks:  # nothing yet\n",
    "hooks: ~\n",
    "hooks: {security_validator: }\n",
    "hooks: {undo: {enabled: no},}\n",
    f"{GUARD}    allow: {{}} # none\n    enabled: true\n",
    f"{GUARD}    allow:\n      rules: []  # none\n",
    f"{GUARD}    allow:\n      rules: [ # none\n      ]\n",
    f"{GUARD}    allow:\n      rules:\n        # - rule: x\n      paths: []\n",
    f"{GUARD}    allow:\n      rules: {{rule: x}}\n",
    f"{GUARD}    allow:\n      rules:\n        rule: x # one\n        path: a\n",
]
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "cp1252": lambda text: f"# café\n{text}".encode("cp1252"),
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    paths = Paths({"HOME": str(tmp_path_factory.mktemp("settings"))})

    def load(content):
        write(paths.settings, content)
        return SettingsFile(paths, lambda _: None)

    return load


def comments(data):
    return re.findall("# .*", decode_text(data))


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_an_entry_comes_and_goes_and_all_else_stays(load, save):
    for text in RESTORED + TIDIED:
        before = load(save(text))
        added = load(before.adding([ENTRY]))
        assert added.allow.rules == (*before.allow.rules, ENTRY), text
        assert b"\r" not in before.data or not re.search(rb"(?<!\r)\n", added.data), text
        removed = load(added.removing("rules", len(before.allow.rules)))
        assert comments(before.data) == comments(added.data) == comments(removed.data), text
        assert removed.settings == before.settings, text
        assert text in TIDIED or removed.data == before.data, text


def test_the_entry_is_written_as_a_person_would(load):
    added = load(f"{GUARD}    enabled: true  # on\n\n  # Next.\n  undo: {{}}\n").adding([ENTRY])
    assert added.decode().splitlines()[2:] == [
        "    enabled: true  # on",
        "    allow:",
        "      rules:",
        "        - rule: a.b",
        "          command: \"git push -f 'né: #1'\"",
        "          project: ~/shop",
        "",
        "  # Next.",
        "  undo: {}",
    ]


@pytest.mark.parametrize(
    "listed",
    [
        "[a, b, c] # x",
        "[\n        a, # x\n        b, # y\n        c # z\n      ]",
        "\n      # w\n      - a # x\n      -\n        # y\n        b\n      - >\n        c\n",
    ],
)
def test_any_item_can_be_removed_and_no_comment_goes_with_it(load, listed):
    file = load(f"{GUARD}    allow:\n      commands: {listed}\n    enabled: true\n")
    for index in range(3):
        after = load(file.removing("commands", index))
        assert "".join(after.allow.commands).strip() == "abc".replace("abc"[index], "")
        assert comments(after.data) == comments(file.data)


@pytest.mark.parametrize(
    "text", ["null", "~", "a: b", "[a]", "a, b", "a #b", "1.0", "'\"\\b", "a\n\tb ", "\u2028😀\x1b"]
)
def test_any_text_reads_back(load, text):
    entry = Allowed("a", escaped(text))
    for start in ("", "{hooks: {undo: {}}}"):
        assert load(load(start).adding([entry])).allow.rules == (entry,)


def test_an_edit_that_would_change_another_setting_is_refused(load):
    file = load(f"{GUARD}    <<: {{allow: {{paths: [~/a]}}}}\n")
    with pytest.raises(DocumentError, match="by hand"):
        file.adding([ENTRY])
