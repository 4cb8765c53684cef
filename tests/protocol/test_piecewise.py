import gc
import json
import threading

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.protocol import bulky, lenient, piecewise
from tests.harness import kiro, plugins
from tests.harness.home import wait_for

AWKWARD = ["\\", '"', "\n", "é", "✓", "😀", "\ud83d", "u", "\\ud83d", "plain words", *",[]{}:"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=60).map("".join)
values = st.recursive(texts | st.integers(0, 9), lambda v: st.lists(v) | st.dictionaries(texts, v))
piece_sizes = st.integers(24, 60)
SHAPES = {
    "numbers": list(range(100_000)),
    "records": [{"id": n, "tags": ["a,b", "]"], "owner": {"name": None}} for n in range(10_000)],
    "keys": {f"key {n}": [] for n in range(40_000)},
    "rows": [[n] * 10_000 for n in range(20)],
    "values around a long string": [*range(50_000), 'a "line",\n' * 50_000, *range(50_000)],
}


def outcome(decode, *arguments):
    """As text, so that the order of keys counts."""
    try:
        return json.dumps(decode(*arguments))
    except ValueError as error:
        return str(error)


def assert_same(data, piece_size):
    data += b" " * 4 * piece_size  # or it might be too short to be cut
    assert outcome(piecewise.decode, data, piece_size) == outcome(lenient.decode, data)


@settings(max_examples=150)
@given(values, st.booleans(), st.sampled_from([None, 1]), piece_sizes)
def test_it_decodes_as_one_call_would(value, ascii_only, indent, piece_size):
    text = json.dumps(value, ensure_ascii=ascii_only, indent=indent)
    assert_same(text.encode(errors="surrogatepass"), piece_size)


@pytest.mark.parametrize("slip", [b"", b",", b"]", b"[", b"}", b"{", b'"', b":", b"1"])
def test_a_slip_at_any_place_has_the_effect_that_it_has_on_one_call(slip):
    data = b'{"a":[1,[2,{"b":[],"c":"x,]"}],{},3],"d":{"e":[4,5],"f":6},"g":[[7],[8,9]]}'
    for at in range(len(data) + 1):
        for piece_size in (24, 29):
            assert_same(data[:at] + slip + data[at + (not slip) :], piece_size)


@pytest.mark.parametrize("earlier", [b"1", b"[]", b"[1]", b'{"a":[2]}'])
def test_of_a_repeated_key_the_last_counts(earlier):
    for piece_size in range(24, 40):
        assert_same(b'{"a":0,"b":%s,"a":{"a":[%s1]},"c":2}' % (earlier, b"1," * 50), piece_size)


@pytest.mark.parametrize("depth", [150, 300, 5000])
@pytest.mark.parametrize("opening", [b"[", b"[1,"])
def test_deep_nesting_hides_nothing_after_it(depth, opening):
    assert_same(b'{"deep":%s1%s,"command":"ls"}' % (opening * depth, b"]" * depth), 500)


def test_a_byte_order_mark_is_skipped():
    assert piecewise.decode(json.dumps([1] * 200).encode("utf-8-sig"), 32) == [1] * 200


@pytest.mark.parametrize("data", [b'"' + b"x" * 200, b'["' + b"\\x" * 200 + b'"]', b"x" * 200])
def test_what_is_not_json_is_refused(data):
    with pytest.raises(ValueError, match="not JSON"):
        piecewise.decode(data, 32)


@pytest.mark.parametrize("shape", SHAPES)
def test_no_step_decodes_much(shape, monkeypatch):
    sizes, decode = [], lenient.decode
    monkeypatch.setattr(lenient, "decode", lambda data: sizes.append(len(data)) or decode(data))
    payload = {"tool_input": SHAPES[shape], "cwd": "/app"}
    assert piecewise.decode(json.dumps(payload).encode()) == payload
    assert max(sizes) < piecewise.LARGE < sum(sizes) / 5


@pytest.mark.parametrize("shape", SHAPES)
def test_a_result_encodes_to_what_was_sent(shape):
    payload = {"tool_response": {"rows": SHAPES[shape], "status": 1}, "after": SHAPES["numbers"]}
    decoded = piecewise.decode(json.dumps(payload).encode())
    assert msgspec.json.encode(decoded) == msgspec.json.encode(payload)
    assert (decoded["tool_response"]["status"], decoded["after"]) == (1, SHAPES["numbers"])


def test_of_a_long_list_in_a_result_only_the_start_is_unpacked():
    rows = SHAPES["records"]
    decoded = piecewise.decode(json.dumps({"tool_response": rows}).encode())["tool_response"]
    assert decoded[:100] == rows[:100]
    assert len(decoded) < len(rows) / 10


def test_plugins_of_both_kinds_get_all_of_a_long_result(home):
    heard = plugins.recorder(home, "PostToolUse")
    source = """
        @hookd.on("PostToolUse")
        def count(event):
            with open(os.environ["HOME"] + "/ids", "w") as file:
                print(*(row["id"] for row in event.tool.response["rows"]), file=file)
    """
    plugins.python(home, source)
    home.start()
    result, ids = {"rows": SHAPES["records"]}, home.root / "ids"
    home.shim(kiro.after(kiro.tool("@db/query", {}), result))
    assert heard(1)[0]["tool_response"] == result
    wait_for(lambda: ids.exists() and ids.read_text().split() == list(map(str, range(10_000))))


class Member:
    def __init__(self, freed_by):
        self._freed_by = freed_by

    def __del__(self):
        self._freed_by.append(threading.current_thread())


@pytest.mark.parametrize("shape", ["numbers", "keys"])
def test_another_thread_frees_it_and_spares_what_is_still_held(shape):
    payload = piecewise.decode(json.dumps({"a": SHAPES[shape], "b": SHAPES[shape]}).encode())
    freed_by, held = [], payload["b"]
    payload["a"][0] = Member(freed_by)
    del payload
    assert wait_for(lambda: freed_by) != [threading.current_thread()]
    assert held == SHAPES[shape]


def test_the_collector_rests_only_while_it_is_held():
    wait_for(gc.isenabled, 60)
    payload = piecewise.decode(json.dumps(SHAPES["records"]).encode())
    assert not gc.isenabled()
    del payload
    wait_for(gc.isenabled, 60)


def test_one_in_a_cycle_does_not_stop_the_collector_for_ever(monkeypatch):
    wait_for(gc.isenabled, 60)
    monkeypatch.setattr(bulky, "_LONGEST_REST", 0.1)
    payload, freed_by = piecewise.decode(json.dumps(SHAPES["numbers"]).encode()), []
    payload += [payload, Member(freed_by)]
    del payload
    wait_for(gc.isenabled)
    gc.collect()
    wait_for(lambda: freed_by)
