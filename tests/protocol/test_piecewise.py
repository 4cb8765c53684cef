import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.protocol import lenient, piecewise

AWKWARD = ["\\", '"', "\n", "é", "✓", "😀", "\ud83d", "u", "\\ud83d", "plain words"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=60).map("".join)
values = st.recursive(texts | st.integers(0, 9), lambda v: st.lists(v) | st.dictionaries(texts, v))


@settings(max_examples=300)
@given(values, st.booleans(), st.integers(24, 60))
def test_it_decodes_as_one_call_would(value, ascii_only, piece_size):
    data = json.dumps(value, ensure_ascii=ascii_only).encode(errors="surrogatepass")
    assert piecewise.decode(data, piece_size) == lenient.decode(data)


@pytest.mark.parametrize("data", [b'"' + b"x" * 200, b'["' + b"\\x" * 200 + b'"]', b"x" * 200])
def test_what_is_not_json_is_refused(data):
    with pytest.raises(ValueError, match="not JSON"):
        piecewise.decode(data, 32)
