"""The stand-up report: by day and repository, what came of the work and then what was asked."""

from collections import Counter
from collections.abc import Iterable, Iterator

from hookd.store.journal import summary
from hookd.store.journal.entries import Turn
from hookd.store.journal.markdown import as_code, as_link, as_text
from hookd.store.journal.selection import name_of, repository_of
from hookd.support import timestamps
from hookd.support.text import counted, shortened

_MAX_LISTED = 15
_MAX_FILES = 8
_MAX_REPLY = 160

Work = list[tuple[Turn, str]]
"""Each turn with its topic, which is empty for a mere "go on"."""


def report(turns: Iterable[tuple[Turn, str]]) -> Iterator[str]:
    days: dict[str, dict[str, Work]] = {}
    for turn, topic in turns:
        day = days.setdefault(f"{timestamps.local(turn.started):%Y-%m-%d, %A}", {})
        day.setdefault(repository_of(turn), []).append((turn, topic))
    for date, repositories in sorted(days.items()):
        yield f"## {date}\n"
        names = Counter(map(name_of, repositories))
        for path, work in repositories.items():
            yield f"### {as_text(name_of(path) if names[name_of(path)] == 1 else path)}\n"
            yield from _outcomes([turn for turn, _ in work])
            yield from _topics(work)
            yield f"- {_totals([turn for turn, _ in work])}\n"


def _outcomes(turns: list[Turn]) -> Iterator[str]:
    subjects = (f"Committed: {as_text(each)}" for turn in turns for each in turn.commits)
    links = (f"Opened {as_link(each)}" for turn in turns for each in turn.pull_requests)
    for each in (*_first(subjects, _MAX_LISTED), *_first(links, _MAX_LISTED)):
        yield f"- {each}"
    if files := dict.fromkeys(path for turn in turns for path in turn.files_changed):
        lines = summary.lines_changed(
            sum(turn.lines_added or 0 for turn in turns),
            sum(turn.lines_removed or 0 for turn in turns),
        )
        if lines and any(turn.files_changed and turn.lines_added is None for turn in turns):
            lines = f"at least {lines}"
        names = ", ".join(_first(map(as_code, files), _MAX_FILES))
        yield f"- Changed {names}" + (f" ({lines})" if lines else "")


def _topics(work: Work) -> Iterator[str]:
    """Each with the agent's last word on it, which may have come after a "go on"."""
    replies: dict[str, str] = {}
    latest: dict[str, str] = {}
    for turn, topic in work:
        reply = shortened(summary.gist(turn.reply), _MAX_REPLY)
        is_aside = not topic and not turn.did_something
        if topic := topic or latest.get(turn.session_id, ""):
            latest[turn.session_id] = topic
            earlier = replies.get(topic, "")
            replies[topic] = (earlier or reply) if is_aside else (reply or earlier)
        elif reply:
            replies[reply] = ""
    listed = (
        f"{as_text(topic)}\n  - {as_text(reply)}" if reply else as_text(topic)
        for topic, reply in replies.items()
    )
    return (f"- {each}" for each in _first(listed, _MAX_LISTED))


def _totals(turns: list[Turn]) -> str:
    states = [command.state for turn in turns for command in turn.commands]
    calls = sum(use.calls for turn in turns for use in turn.tools if not use.routine)
    trees = {turn.project for turn in turns}
    return summary.joined(
        counted(len({(turn.session_id, turn.turn) for turn in turns}), "turn")
        + (f" in {len(trees)} work trees" if len(trees) > 1 else ""),
        summary.commands(len(states), Counter(filter(None, states))),
        counted(calls, "tool call") if calls else "",
        summary.interventions(sum(len(turn.interventions) for turn in turns)),
    )


def _first(items: Iterable[str], count: int) -> list[str]:
    listed = list(items)
    return listed if len(listed) <= count else [*listed[:count], f"and {len(listed) - count} more"]
