"""A turn in one line, with what came of it first."""

import re
from collections import Counter
from collections.abc import Iterable

from hookd.store.journal.entries import UNFINISHED_WORDS, ToolUse, Turn
from hookd.support.text import counted, printable, shortened

_MAX_SUBJECT = 60
_TOOLS_NAMED = 3


def summary(turn: Turn) -> str:
    files = counted(len(turn.files_changed), "file")
    lines = lines_changed(turn.lines_added, turn.lines_removed)
    states = [command.state for command in turn.commands]
    said = joined(
        _commits(turn.commits),
        _pull_requests(turn.pull_requests),
        f"{lines} in {files}" if lines else "",
        commands(len(states), Counter(filter(None, states))),
        f"{files} changed" if turn.files_changed and not lines else "",
        _tools([each for each in turn.tools if not each.routine or each.unfinished]),
        interventions(len(turn.interventions)),
    )
    said = said or _tools(turn.tools) or "no tools used"
    return said[0].upper() + said[1:]


def no_prompt(turn: Turn | None) -> str:
    """What stands in for a prompt that there is not."""
    return "(continued)" if turn and turn.continued else "(no prompt)"


def joined(*facts: str) -> str:
    return ", ".join(filter(None, facts))


def lines_changed(added: int | None, removed: int | None) -> str:
    return f"+{added:,} -{removed:,} lines" if added or removed else ""


def commands(count: int, states: Counter[str]) -> str:
    """`states` counts those that failed, were interrupted and so on."""
    notes = joined(*(f"{number:,} {state}" for state, number in states.items() if number))
    return counted(count, "command") + (f" ({notes})" if notes else "") if count else ""


def interventions(count: int) -> str:
    return counted(count, "guard intervention") if count else ""


def tool(use: ToolUse) -> str:
    notes = joined(
        counted(use.calls, "call") if use.calls > 1 else "",
        f"{use.failed:,} failed" if use.failed else "",
        UNFINISHED_WORDS[use.unfinished],
    )
    return use.name + (f" ({notes})" if notes else "")


def _commits(subjects: tuple[str, ...]) -> str:
    if not subjects:
        return ""
    more = f" and {len(subjects) - 1:,} more" if subjects[1:] else ""
    return f'committed "{shortened(subjects[0], _MAX_SUBJECT)}"{more}'


def _pull_requests(links: tuple[str, ...]) -> str:
    if len(links) != 1:
        return f"opened {counted(len(links), 'pull request')}" if links else ""
    kind = "merge request !" if "/merge_requests/" in links[0] else "pull request #"
    return f"opened {kind}{links[0].rpartition('/')[2]}"


def _tools(uses: Iterable[ToolUse]) -> str:
    names = list(map(tool, uses))
    if more := names[_TOOLS_NAMED:]:
        return f"used {joined(*names[:_TOOLS_NAMED])} and {counted(len(more), 'more tool')}"
    return f"used {joined(*names)}" if names else ""


def gist(reply: str) -> str:
    """Its first paragraph of prose. Agents write Markdown, whose marks only clutter one line."""
    prose = re.sub(r"(?m)^ {0,3}(?:#{1,6} .*|```.*)$", "", reply).strip() or reply
    first = re.split(r"\n(?:\s*\n|(?=\s*(?:[-*]|\d+\.) ))", prose, maxsplit=1)[0]
    return printable(re.sub(r"^[-*] |\*\*(?=\w)|(?<=[\w:.])\*\*|`", "", first))
