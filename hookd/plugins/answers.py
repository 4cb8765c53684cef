"""What the hooks' results for one event come to on one host, and what that host leaves undone."""

import json
from collections import defaultdict
from functools import cached_property

from msgspec.structs import replace

from hookd.dispatch.call import Ruling
from hookd.events import AFTER_TOOL, TAKES_CONTEXT, Decision, Event, EventKind, Outcome, paragraphs
from hookd.hosts.dialect import TURN_ENDS, Dialect
from hookd.hosts.rewrites import NoSuchKey, rewrite
from hookd.paths import Paths
from hookd.plugins import shortfalls
from hookd.plugins.command.message import shown_path
from hookd.plugins.user_hook import Result, UserHook
from hookd.store.approvals import fingerprint
from hookd.store.inbox import Note
from hookd.support import redact
from hookd.support.text import encodable, shortened

_MAX_OCCASION = 120
_MAX_NOTICE = 4000
_MAX_DEPTH = 64


class Answers:
    """Takes results in the hooks' order, so that the same answers always give the same ruling."""

    def __init__(self, dialect: Dialect, event: Event, paths: Paths, ruling: Ruling) -> None:
        self._dialect, self._event, self._paths = dialect, event, paths
        self.ruling = ruling
        self.shortfalls: defaultdict[UserHook, list[str]] = defaultdict(list)

    def take(self, hook: UserHook, result: Result) -> None:
        """Of a hook that the agent has waited for."""
        dialect, kind, said = self._dialect, self._event.kind, result.outcome
        decided = shortfalls.decision_for(dialect, kind, said)
        if said.decision is Decision.BLOCK and decided.allowed:
            self._note_objection(hook, said.reason)
        elif said.decision is Decision.BLOCK and self.ruling.blocked and kind in TURN_ENDS:
            self._note(hook, said.reason)  # the agent is to hear every objection
        if kind in TAKES_CONTEXT:
            decided = replace(decided, context=said.context)
        elif not result.is_plain:
            self._note(hook, said.context, is_urgent=True)
        if said.notice != said.reason or dialect.notice_events:  # else the model has it twice
            self._note(hook, said.notice, is_for_user=True)
        self.ruling = self.ruling.joined(decided)
        if kind in AFTER_TOOL and not result.failure:
            self.ruling = replace(self.ruling, topics=self.ruling.topics | {self._topic(hook)})
        try:  # a reply that cannot be encoded must not cost the other hooks theirs
            self.shortfalls[hook] += shortfalls.of(dialect, self._event, result)
            if said.updated_input is not None and shortfalls.takes_input(dialect, kind):
                self._rewrite_input(hook, dict(said.updated_input))
            elif said.updated_output is not None:
                self._rewrite_output(hook, said)
        except NoSuchKey as error:
            self.shortfalls[hook].append(
                f"`{error}` cannot be rewritten, so the call runs as it was"
            )
        except (ValueError, RecursionError):
            self.shortfalls[hook].append("its rewrite is not applied, as it is not plain JSON")

    def take_late(self, hook: UserHook, result: Result) -> None:
        """Of a hook that ended after the agent had its answer."""
        said, declared = result.outcome, hook.declared
        self.shortfalls[hook] += shortfalls.of_late(hook, result)
        has_run_on = declared.is_awaited and hook.event in shortfalls.MAY_OUTLAST
        if said.decision is Decision.BLOCK and (declared.rewake or has_run_on):
            reason = paragraphs(declared.rewake_message, said.reason)
            self._note(hook, reason, is_urgent=True)
        # A start's context is waited for, unless it takes too long.
        if not result.is_plain or (declared.is_awaited and self._event.kind in TAKES_CONTEXT):
            self._note(hook, said.context, is_urgent=declared.rewake)
        self._note(hook, said.notice, is_for_user=True)

    def _note_objection(self, hook: UserHook, reason: str) -> None:
        """One that stops nothing. If it is to the agent's work, the agent can still mend that."""
        if self._event.kind in shortfalls.ABOUT_WORK:
            self._note(hook, reason, is_urgent=True, topic=self._topic(hook))
        else:
            self._note(hook, reason, is_for_user=True)

    def _rewrite_input(self, hook: UserHook, wanted: dict[str, object]) -> None:
        tool = self._event.tool
        assert tool
        shown = shown_path(tool, self._event.cwd, self._paths)
        if shown and wanted.get("file_path") == shown:
            wanted["file_path"] = tool.input["file_path"]  # only made absolute, and by hookd
        changed = rewrite(self._dialect, self._event, wanted)
        _check_json(changed.arguments)
        self.shortfalls[hook] += [f"{tool.host_name} takes no `{key}`" for key in changed.left_out]
        if changed.tool.input in (tool.input, (self.ruling.rewritten or tool).input):
            return
        if self.ruling.rewritten:
            self._gave_way(hook, "call")
        else:
            joined = self.ruling.joined(Outcome(updated_input=changed.arguments))
            self.ruling = replace(joined, rewritten=changed.tool)

    def _rewrite_output(self, hook: UserHook, said: Outcome) -> None:
        if (output := shortfalls.output_for(self._dialect, self._event, said)) is None:
            return
        _check_json(output)
        if self.ruling.outcome.updated_output not in (None, output):
            self._gave_way(hook, "result")
        self.ruling = self.ruling.joined(Outcome(updated_output=output))

    def _gave_way(self, hook: UserHook, what: str) -> None:
        said = f"its version of the {what} gave way to an earlier hook's"
        self.shortfalls[hook].append(said)
        told = encodable(f"The plugin {hook.plugin} was overruled: {said}.")
        note = Note(text=told, plugin="", occasion=self._occasion, is_for_user=True)
        self.ruling = replace(self.ruling, notes=(*self.ruling.notes, note))

    def _note(
        self,
        hook: UserHook,
        text: str,
        *,
        is_for_user: bool = False,
        is_urgent: bool = False,
        topic: str = "",
    ) -> None:
        if text := encodable(shortened(text.strip(), _MAX_NOTICE) if is_for_user else text.strip()):
            note = Note(
                text=text,
                plugin=encodable(hook.plugin),
                occasion=self._occasion,
                is_for_user=is_for_user,
                is_urgent=is_urgent,
                topic=topic,
            )
            self.ruling = replace(self.ruling, notes=(*self.ruling.notes, note))

    def _topic(self, hook: UserHook) -> str:
        return fingerprint(ascii((hook.plugin, hook.name, self._occasion)))

    @cached_property
    def _occasion(self) -> str:
        kind, tool = self._event.kind, self._event.tool
        if not tool:
            return "at the end of a turn" if kind is EventKind.STOP else f"on {kind}"
        subject = redact.tail(tool.subject or tool.host_name, _MAX_OCCASION)
        what = f"`{subject}`" if tool.command or not tool.writes else f"a change to {subject}"
        return encodable(f"{'after' if kind in AFTER_TOOL else 'before'} {what}")


def _check_json(value: object) -> None:
    """Raises ValueError. A host that cannot read one part of a reply ignores its ask too."""
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    level = [value]
    for _ in range(_MAX_DEPTH):
        groups = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        level = [inner for group in groups for inner in group]
    if level:
        raise ValueError
