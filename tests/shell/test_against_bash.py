"""Bash is the oracle: whatever it runs, the reader must have found, with the same words.

The scripts call one harmless function, `rec`, which records its arguments. PATH is empty.
"""

import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hookd.shell.parser import read
from hookd.shell.syntax import Bare, commands

BASH = shutil.which("bash")
# One write per call, so that the records of parallel commands do not mix.
PRELUDE = r"""rec() { local IFS=$'\1' all; all="$*"; printf '%s\2' "${all//$'\n'/$'\3'}" >&9; }
exec 9>&1 >/dev/null
"""


def escaped(text, special):
    return "".join("\\" + each if each in special else each for each in text)


QUOTINGS = [
    lambda text: "'" + text.replace("'", "'\\''") + "'",
    lambda text: '"' + escaped(text, '"\\$`') + '"',
    lambda text: "$'" + escaped(text, "'\\").replace("\n", "\\n").replace("a", "\\x61") + "'",
    lambda text: "".join("'\n'" if each == "\n" else "\\" + each for each in text) or "''",
]
texts = st.text("ab -#;&|<>(){}[]$`'\"\\*~=!\n\té", max_size=5)
pieces = st.one_of(
    st.sampled_from(["a", "-rf", "x=1", "a#b", "done", "fi", "a\\\nb", "./a,b", "2a", "%"]),
    st.builds(lambda quote, text: quote(text), st.sampled_from(QUOTINGS), texts),
)
words = st.lists(pieces, min_size=1, max_size=3).map("".join)
calls = st.builds(
    lambda before, name, gap, arguments, after: before + gap.join([name, *arguments]) + after,
    st.sampled_from(["", "", "A=1 ", "A='x y' B=\"$A\" ", "2>/dev/null "]),
    st.sampled_from(["rec", "\\rec", "'rec'", 'r"e"c', "re\\\nc"]),
    st.sampled_from([" ", "\t", " \\\n ", " 2>&1 "]),
    st.lists(words, max_size=3),
    st.sampled_from(["", "", " >/dev/null", " </dev/null", " <<<'rec no'", " &>/dev/null"]),
)
SHAPES = [
    "{ @1; @2; }",
    "{ @1 && @2; }",
    "{ ! { @1; } ||\n @2; }",
    "{ @1 | @2; }",
    "{ @1 & @2; wait; }",
    "{ @1 # it's a comment )\n@2\n}",
    "( @1 )",
    "( (@1\n) ; @2)",
    "if @1; then @2; fi",
    "if false; then :; elif @1\nthen @2; else :; fi",
    "if false\nthen :\nelse @1; fi 2>&1",
    "for v in a 'b c'; do @1; done",
    "for ((i = 0; i < 1; i++)); do @1; done",
    'for v in "$( @1 )"\ndo @2\ndone',
    "while @1; do @2; break; done",
    "until false; do @1; break; done </dev/null",
    "case a in b) :;; a|c) @1;; esac",
    "case $( @1 ) in\n(*) @2\nesac",
    "{ f@N() { @1; }; f@N; }",
    "{ function f@N { @1; }\nf@N; }",
    ": $( @1 )",
    ': "a $( @1 ) b"',
    ": @B",
    'V=$( @1 ) W="$( @2 )"',
    '{ V=(a "$( @1 )"\n b); }',
    'export V="$( @1 )"',
    ": ${U:-$( @1 )}",
    ': "${U:-"$( @1 )"}"',
    ": $((1 + (2) $( @1 )))",
    ": <( @1 )",
    "[[ a < b && -z $( @1 ) ]]",
    "{ time { @1; }; }",
    "{ : <<E@N; @1\nit's \"data\nE@N\n@2; }",
    "{ : <<'E@N' 2>&1 | @1\n$(rec no) `\nE@N\n}",
    "{ : <<-E@N\n\t' $( rec in document )\n\tE@N\n@1; }",
]


def compose(shape, first, second):
    # A name unique to its level, so that no function calls itself and documents can nest.
    shape = shape.replace("@N", str(len(first) + len(second)))
    backquoted = "`" + escaped(first, "\\`$") + " `"
    return shape.replace("@B", backquoted).replace("@1", first).replace("@2", second)


scripts = st.recursive(
    calls, lambda inner: st.builds(compose, st.sampled_from(SHAPES), inner, inner), max_leaves=6
)


def literal(word):
    if isinstance(word, str):
        return word
    return "".join(part.text if isinstance(part, Bare) else str(part) for part in word)


def found_by_reader(script):
    found = [[literal(word) for word in command.words] for command in commands(read(script).body)]
    return {"\1".join(each[1:]) for each in found if each[:1] == ["rec"]}


def run_by_bash(script, folder):
    result = subprocess.run(
        [BASH, "--norc", "-c", PRELUDE + script],
        env={"PATH": "/nonexistent"},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return set(result.stdout.decode().replace("\3", "\n").split("\2")[:-1])


pytestmark = pytest.mark.skipif(
    BASH is None or subprocess.run([BASH, "-c", "((BASH_VERSINFO < 5))"]).returncode == 0,
    reason="needs bash 5; the 3.2 of macOS cannot parse every shape",
)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_runs_exactly_what_the_reader_finds(shape, tmp_path):
    script = compose(shape, "rec 'one two'", "rec three")
    assert run_by_bash(script, tmp_path) == found_by_reader(script) != set()


@settings(
    max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(script=scripts)
def test_the_reader_finds_every_command_that_bash_runs(script, tmp_path):
    assert run_by_bash(script, tmp_path) <= found_by_reader(script)
