from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from hookd.undo.lines import changed_lines

texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"c\r\n", b"\n", b"d\n"]), max_size=14)


@given(texts, texts)
def test_the_count_is_that_of_the_shortest_diff(old, new):
    @cache
    def kept(i, j):
        if i == len(old) or j == len(new):
            return 0
        return 1 + kept(i + 1, j + 1) if old[i] == new[j] else max(kept(i + 1, j), kept(i, j + 1))

    same = kept(0, 0)
    assert changed_lines(b"".join(old), b"".join(new)) == (len(new) - same, len(old) - same)


def test_a_long_file_is_counted_unless_much_of_it_was_shuffled():
    lines = [b"%d\n" % number for number in range(20_000)]
    assert changed_lines(b"".join(lines), b"".join([b"new\n", *lines[:-2]])) == (1, 2)
    assert changed_lines(b"".join(lines), b"".join(reversed(lines))) is None
