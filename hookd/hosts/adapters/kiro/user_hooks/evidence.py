"""Telling from a hook's code which dialect it was written for, where its file does not say."""

import re
from typing import NamedTuple

from hookd.hosts.adapters.kiro.user_hooks.names import V1, V2, V3
from hookd.hosts.adapters.kiro.user_hooks.translator import V1_OR_V2

COMMON = "claude"
DIALECTS = COMMON, V1, V2, V3


class Candidates(NamedTuple):
    usual: str = COMMON
    """Where nothing tells."""
    possible: tuple[str, ...] = ()
    """Those that the code may speak for. Of two that it knows equally well, the first wins."""


class Choice(NamedTuple):
    dialect: str
    doubt: str = ""
    """Why a hook that tests a tool's name may be misled."""


def _value(words: str) -> str:
    """Words as a script tests for them, not as prose has them: quoted, compared, or as a case."""
    quoted = rf"""["'|(^/*](?:{words})\\?["'|)$/*]"""
    bare = rf"(?:[=~|] *|\b(?:in|eq) +|^[ \t]*|grep +(?:-\w+ +)*)(?:{words}) *(?:[)|\];&]|$)"
    return f"{quoted}|{bare}"


def _key(words: str) -> str:
    return rf"""\.(?:{words})\b(?!\()|["'](?:{words})\\?["']"""


def _within(outer: str, words: str) -> str:
    return rf"(?:{outer})\W{{1,8}}(?:get\W{{1,4}})?(?:{words})\b"


_TOOLS = frozenset({"shell", "write", "read"})
_PATH = _within("[iI]nput|args", "path")
_NEWER_EVENT = _value("SessionStart|UserPromptSubmit|PreToolUse|PostToolUse|Stop")
_OLDER = {
    "path": _PATH,
    "event": _value("agentSpawn|userPromptSubmit|preToolUse|postToolUse"),
    "reply": _key("assistant_response"),
    "result": _key("exit_status"),
}
# For each thing that a hook may look at, how each dialect's hooks spell it.
_SIGNS = {
    COMMON: {
        "shell": _value("Bash"),
        "write": _value("Write|Edit|MultiEdit"),
        "read": _value("Read"),
        "path": _key("file_paths?"),
        "text": _key("content|old_string|new_string"),
        "event": _NEWER_EVENT,
        "reply": _key("last_assistant_message"),
        "result": _within("tool_response", "stdout|stderr|exit_code"),
        "more": _key(
            "params|tool|host|source|response|turn_count|stop_hook_active|transcript_path"
        ),
    },
    V1: {
        "shell": _value("execute_bash"),
        "write": _value("fs_write"),
        "read": _value("fs_read"),
        "text": _key("file_text|old_str|new_str"),
        **_OLDER,
    },
    V2: {
        "shell": _value("shell"),
        "write": _value("write"),
        "read": _value("read"),
        "text": _key("content|oldStr|newStr"),
        **_OLDER,
    },
    V3: {
        "shell": _value("execute_bash"),
        "write": _value("fs_write"),
        "read": _value("read_file"),
        "path": _PATH,
        "text": _within("[iI]nput|args", "text|oldStr|newStr"),
        "event": _NEWER_EVENT,
        "result": "Exit Code:",
        "own": _value("fs_append|delete_file") + "|targetFile",
    },
}
_ASKS_HOOKD_FOR_THE_HOSTS = _key("host_tool_name|original")
_COMMON_MATCHER = r"(?<![\w@/\\-])[A-Z][a-z]|mcp__"
_COMMENT = r"(?m)(?:^[ \t]*//|(?<!\S)#(?!\{)).*"
_WHAT_TO_DO = f"say which it expects with `dialect`: {', '.join(DIALECTS)}"


def choose(candidates: Candidates, matcher: str, code: str) -> Choice:
    """The code comes before the matcher, which on V1 and V2 takes either engine's names."""
    usual, possible = candidates
    code = re.sub(_COMMENT, "", code)
    if usual == V3:
        unmet = (_known(V2, code) - _known(V3, code)) & {"shell", "write"}
        doubt = f"it tests for V2's tools, but gets V3's names; {_WHAT_TO_DO}"
        return Choice(V3, doubt if unmet else "")
    if not possible or (COMMON in possible and re.search(_COMMON_MATCHER, matcher)):
        doubt = f"it tests for Kiro's tools, but gets Claude Code's names; {_WHAT_TO_DO}"
        return Choice(COMMON, doubt if _is_misled_by_common_names(code) else "")
    if COMMON in possible and re.search(_ASKS_HOOKD_FOR_THE_HOSTS, code):
        return Choice(COMMON)
    known = {dialect: _known(dialect, code) for dialect in possible}
    best = [one for one in possible if not any(known[one] < other for other in known.values())]
    everything = frozenset().union(*known.values())
    if tested := everything & _TOOLS:
        chosen = next(one for one in best if known[one] & _TOOLS)
        doubt = f"it mixes the tool names of several dialects, and gets {chosen}'s; {_WHAT_TO_DO}"
        return Choice(chosen, doubt if tested - known[chosen] else "")
    if everything and known.get(COMMON) == everything:
        return Choice(COMMON)
    if len(kiros := [one for one in best if one != COMMON]) == 1:
        return Choice(kiros[0])
    if re.search(r"execute_|fs_", matcher) or re.search("execute_bash|fs_write", code):
        return Choice(V1)
    if re.search(r"(?<![\w@/-])(?:shell|write|read)\b", matcher):
        return Choice(V2)
    if matcher.startswith("@") and matcher != "@builtin":  # which both engines spell alike
        return Choice(V1_OR_V2)
    doubt = f"nothing shows which tool names it expects; {_WHAT_TO_DO}"
    return Choice(V1_OR_V2 if everything else usual, doubt)


def _known(dialect: str, code: str) -> frozenset[str]:
    signs = _SIGNS[dialect].items()
    return frozenset(topic for topic, sign in signs if re.search(sign, code, re.MULTILINE))


def _is_misled_by_common_names(code: str) -> bool:
    """Every plugin's code passes through here, so a cheap test comes first."""
    if not any(word in code for word in ("execute_bash", "fs_write")):
        return False
    unmet = (_known(V1, code) - _known(COMMON, code)) & _TOOLS
    return bool(unmet) and not re.search(_ASKS_HOOKD_FOR_THE_HOSTS, code)
