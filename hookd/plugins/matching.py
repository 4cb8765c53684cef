"""Whether a hook wants an event."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

import msgspec

from hookd.config.plugins import Declaration
from hookd.errors import HookdError
from hookd.events import Event, EventKind, Tool
from hookd.guard.rules.matching import Search
from hookd.guard.rules.patterns import Pattern
from hookd.hosts.dialect import TOOL_EVENTS, text
from hookd.hosts.hook_formats import Names, Translator

# On events without a tool, the payload key that a matcher is tried on, and its usual value.
SUBJECTS = {
    EventKind.SESSION_START: ("source", "startup"),
    EventKind.SESSION_END: ("reason", "other"),
    EventKind.PRE_COMPACT: ("trigger", "auto"),
    EventKind.NOTIFICATION: ("notification_type", ""),
    EventKind.SUBAGENT_STOP: ("agent_type", ""),
    EventKind.STATE_CHANGE: ("state", ""),
}
_MAX_NAME = 200
_LIST_OF_NAMES = re.compile(r"[\w\- ,|]+")
_PERMISSION_RULE = re.compile(r"([\w\-*]+)(?:\((.*)\))?", re.DOTALL)
_RULE_AS_MATCHER = re.compile(r"(?:Bash|Read|Write|Edit)\([^|?]+\)")  # as Arawn's rewrite has it
_COMMAND_SEPARATOR = re.compile(r"[;&|\n()`]+")
_ASSIGNMENTS = re.compile(r"\A\s*(?:\w+=\S*\s+)+")
_ARAWN_NAMES = {"Bash": "shell", "Write": "file_write", "Read": "file_read"}


def names_of(event: Event) -> tuple[str, ...]:
    """What a matcher is tried on. Empty where the event has nothing of the kind."""
    if event.tool:
        return event.tool.name[:_MAX_NAME], event.tool.host_name[:_MAX_NAME]
    if event.kind not in SUBJECTS:
        return ()
    key, usual = SUBJECTS[event.kind]
    value = text(event.payload, key)
    return (usual if value in ("", event.kind) else value[:_MAX_NAME],)


def input_texts(event: Event) -> list[str]:
    """What a `match_pattern` is tried on: the prompt, or each spelling of the tool's input."""
    if (tool := event.tool) is None:
        return [event.prompt]
    inputs = [tool.input]
    if (original := event.payload.get("tool_input")) and original != tool.input:
        inputs.append(original)
    # In JSON a line break is `\n`, which would hide the start of the next command.
    return [tool.subject, *(msgspec.json.encode(each).decode() for each in inputs)]


class Filter:
    """A hook's conditions, all of which must hold. Raises HookdError if one is invalid."""

    def __init__(
        self, kind: EventKind, declared: Declaration, dialect: str = "", file_dialect: str = ""
    ) -> None:
        """A hook that reads the common payload may yet be in a file with an agent's matchers."""
        for key, value in (("tool_match", declared.tool_match), ("if", declared.condition)):
            if value and kind not in TOOL_EVENTS:
                raise HookdError(f"`{key}` can never match, as {kind} has no tool; remove it")
        matcher, rule = declared.matcher.strip(), declared.condition.strip()
        translator = Translator(dialect, kind, declared.event, matcher) if dialect else None
        self.translator, self.second_reading = translator, None
        if file_dialect and matcher and not dialect:
            self.second_reading = Translator(file_dialect, kind, declared.event, matcher)
        self.kinds = translator.kinds if translator else frozenset({kind})
        if translator and kind not in SUBJECTS:
            matcher = ""  # it is in that agent's syntax, and the translator has it
        elif not rule and _RULE_AS_MATCHER.fullmatch(matcher):
            matcher, rule = "", matcher
        self._matcher = _matcher(matcher)
        self._globs = _globs(declared.tool_match)
        self._rule = _permission_rule(rule)
        self.pattern = declared.match_pattern
        self._search = _pattern(kind, self.pattern)

    def fits_names(self, names: tuple[str, ...], translated: tuple[Names, ...] = ()) -> bool:
        """The part of the decision that is the same for every call of a tool."""
        is_unmatched = self._matcher and names and not any(map(self._matcher, names))
        if is_unmatched and not (self.second_reading and self.second_reading.may_want(translated)):
            return False
        if self.translator and translated and not self.translator.may_want(translated):
            return False
        names += tuple(_ARAWN_NAMES[name] for name in names if name in _ARAWN_NAMES)
        return all(
            any(fnmatchcase(name, glob) for name in names for glob in globs)
            for globs in (self._globs, self._rule[:1])
            if globs
        )

    def fits_input(self, event: Event, texts: Iterable[str]) -> bool:
        if self.translator and not self.translator.wants(event):
            return False
        if self._search and not any(map(self._search, texts)):
            return False
        return not (event.tool and self._rule[1:]) or _fits_rule(event.tool, self._rule[1])


def _matcher(matcher: str) -> Callable[[str], object] | None:
    """Claude Code's rule: plain words are exact names, and anything else is a regex."""
    if matcher in ("", "*"):
        return None
    if _LIST_OF_NAMES.fullmatch(matcher):
        return {name.strip() for name in re.split("[,|]", matcher)}.__contains__
    try:
        # Not RE2: matchers are written with look-ahead, and see only short names.
        return re.compile(matcher).search
    except (re.error, OverflowError, RecursionError) as error:
        raise HookdError(
            f"`matcher` is not a valid regular expression ({error}); for a glob, use `tool_match`"
        ) from None


def _globs(tool_match: str) -> tuple[str, ...]:
    if re.search(r"\[[^\]]*\Z", tool_match):
        raise HookdError("`tool_match` is not a valid glob; close its `[`")
    return tuple(glob.strip() for glob in tool_match.split("|")) if tool_match else ()


def _pattern(kind: EventKind, pattern: str) -> Search | None:
    if not pattern:
        return None
    if kind not in TOOL_EVENTS and kind is not EventKind.USER_PROMPT_SUBMIT:
        raise HookdError(f"`match_pattern` can never match, as {kind} has no input; remove it")
    try:
        return Pattern(pattern)
    except ValueError as error:
        raise HookdError(f"`match_pattern` is {error}") from None


def _permission_rule(rule: str) -> tuple[str, ...]:
    """`Bash(git *)` as the tool's name and the glob, `Bash` as the name alone."""
    if not rule:
        return ()
    if not (found := _PERMISSION_RULE.fullmatch(rule)):
        raise HookdError("`if` is not a permission rule; write it like `Bash(git *)`")
    name, glob = found.groups()
    return (name, re.sub(r":\*\Z", "*", glob)) if glob else (name,)


def _fits_rule(tool: Tool, glob: str) -> bool:
    if tool.command is not None:
        commands = [tool.command, *_COMMAND_SEPARATOR.split(tool.command)]
        commands += [_ASSIGNMENTS.sub("", command) for command in commands]
        return any(fnmatchcase(command.strip(), glob) for command in commands)
    paths = (*tool.writes, *tool.deletes, *tool.reads)
    glob = re.sub(r"\A[~.]?/+", "", glob)  # from whichever folder: to run too often is safer
    return any(fnmatchcase(path, glob) or fnmatchcase(path, f"*/{glob}") for path in paths)
