import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.protocol import frame, lenient
from hookd.protocol.frame import Environment, Reply, Request

words = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
names = st.text("AB_", min_size=1, max_size=3)


@given(st.lists(words, max_size=3), words, st.dictionaries(names, words), st.binary(), st.binary())
def test_a_request_arrives_whole_bytewise_or_with_more_behind(arguments, cwd, env, payload, more):
    sent = Request(frame.new_id(), tuple(arguments), cwd, Environment.of(env), payload)
    data = frame.encode_request(sent)
    assert all(frame.decode_request(data[:size]) is None for size in range(len(data)))
    received = frame.decode_request(data + more)
    assert received == sent
    assert dict(received.env) == env
    assert received.env.get("C") is None


@given(st.sampled_from([0, 2]), st.binary(), st.binary(), st.integers(0, 3))
def test_a_reply_arrives_after_any_signs_of_life(code, stdout, stderr, signs):
    data = frame.STILL_WORKING * signs + frame.encode_reply(Reply(code, stdout, stderr))
    assert all(frame.decode_reply(data[:size]) is None for size in range(len(data)))
    assert frame.decode_reply(data) == (code, stdout, stderr)


@pytest.mark.parametrize("data", [b"\0X", b"\0HKD\x02", b"\0HKD\x01" + b"\xff" * 35])
def test_foreign_and_oversize_frames_are_refused_at_once(data):
    with pytest.raises(frame.FrameError):
        frame.decode_request(data)


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (
            rb'["\ud83d", "\ud83d\ude00", "\\ud83d", "\uDC00"]',
            ["\ufffd", "😀", r"\ud83d", "\ufffd"],
        ),
        (b'\xef\xbb\xbf{"a": 1}', {"a": 1}),
        (b'"caf\xe9"', "caf\ufffd"),
    ],
)
def test_flawed_json_is_repaired(data, value):
    assert lenient.decode(data) == value


def test_only_the_depths_of_deep_json_are_dropped():
    data = b'{"deep": %s"]["%s, "after": [1]}' % (b"[" * 1_000_000, b"]" * 1_000_000)
    value = lenient.decode(data)
    assert value["after"] == [1]
    assert json.dumps(value["deep"]).count("[") == lenient.MAX_DEPTH - 1
