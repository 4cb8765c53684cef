"""One record for each request, of the several that the log may hold.

A decision is recorded before it is delivered, and the delivery can fail. The fallback answers only
once the shim has given up on the daemon, and a call runs unguarded only once it has given up on
both. So the later in that order was heard, in whichever order they were written.
"""

from collections import OrderedDict
from collections.abc import Container

from msgspec.structs import replace

from hookd.events import ANSWERS
from hookd.store.audit.format import Link, Record

REACH = 20_000
"""How many records back a correction is looked for."""
_UNANSWERED = "no answer reached the agent"


class Requests:
    """The records as they stand, by request and in order."""

    def __init__(self, unanswered: Container[str]) -> None:
        self.records: OrderedDict[str, Record] = OrderedDict()
        self._unanswered = unanswered

    def add(self, link: Link) -> None:
        new = link.record
        if link.only_corrects and new.answer:
            if asked := self._asked(new):
                self.add(Link(replace(asked, answer=new.answer)))
            return
        old = self.records.get(new.id)
        if old is None and link.only_corrects:
            return
        if new.id in self._unanswered:
            new = as_unanswered(old or new)
        self.records[new.id] = _standing(old, new) if old else new

    def _asked(self, after: Record) -> Record | None:
        """The question about the call that an after-tool event has ended."""
        calls = (each for each in reversed(self.records.values()) if is_same_call(each, after))
        latest = next(calls, None)
        return latest if latest and latest.decision == "ask" else None


def is_same_call(before: Record, after: Record) -> bool:
    if after.call_id:
        return before.call_id == after.call_id
    is_alike = before.tool == after.tool and after.command in ("", before.command)
    return is_alike and before.session_id == after.session_id


def as_unanswered(record: Record) -> Record:
    if record.decision == "approve":
        return record  # the user gave the code, whatever the agent heard
    return replace(
        record,
        tier="pass",
        decision="allow",
        rule="",
        approved=False,
        paused=False,
        remedies=(),
        not_inspected=_UNANSWERED,
        no_rule_applies=False,
        answer="",
        corrected=True,
    )


def _standing(old: Record, new: Record) -> Record:
    if old.decision == "approve":
        return old  # the grant stands, whatever the agent heard
    if _verdict(old) != _verdict(new):
        return replace(new, corrected=True) if _rank(new) > _rank(old) else old
    is_surer = ANSWERS.index(new.answer) > ANSWERS.index(old.answer)
    return replace(old, answer=new.answer) if is_surer else old


def _verdict(record: Record) -> tuple[object, ...]:
    return record.decision, record.tier, record.rule, record.approved, record.not_inspected


def _rank(record: Record) -> tuple[bool, bool]:
    return record.not_inspected == _UNANSWERED, record.fallback
