"""Adds to a step what git's files say of it: its repository, and the commits that its call made."""

from collections import deque

from msgspec.structs import replace

from hookd.store.journal.ledger import Ledger
from hookd.store.journal.steps import Step
from hookd.store.journal.turns import MAX_OUTCOMES
from hookd.support import redact
from hookd.worktree import git, reflog
from hookd.worktree.reflog import Commit

MAX_SUBJECT = 200


class Witness:
    def __init__(self) -> None:
        self._claimed: deque[str] = deque(maxlen=256)
        """So that a commit is not also put down to a longer command that ran at the same time."""

    def complete(self, step: Step, ledger: Ledger) -> Step:
        """Before the ledger takes it."""
        chat = ledger.chats.get(step.session_id)
        known = chat.last.repository if chat and chat.last.project == step.project else ""
        step = replace(step, repository=step.repository or known or git.repository(step.project))
        if not chat:
            return step
        if step.ends_turn:
            found = [each for begun in chat.steps if begun.begins for each in _named_in(begun)]
        elif step.ends:
            place = ledger.start_of(step)
            found = _made_by(step, chat.steps if place is None else [chat.steps[place]])
        else:
            return step
        news = (each for each in found[:MAX_OUTCOMES] if each.id not in self._claimed)
        return replace(step, commits=tuple(news))

    def remember(self, step: Step) -> None:
        """Once the ledger has taken it."""
        self._claimed.extend(commit.id for commit in step.commits)


def _made_by(end: Step, earlier: list[Step]) -> list[Commit]:
    """What the reflogs gained since the last look. Else what the call was seen to print."""
    starts = {tree: length for step in earlier for tree, length in step.reflogs.items()}
    trees = (tree for tree in starts if tree in end.reflogs)
    logged = [each for tree in trees for each in _logged(tree, starts[tree], end.reflogs[tree])]
    return logged or list(end.commits)


def _named_in(begun: Step) -> list[Commit]:
    """A call that never ended has no end to tell its commits from the user's later ones."""
    trees = begun.reflogs if "commit" in begun.subject else {}
    logged = (each for tree in trees for each in _logged(tree, trees[tree], reflog.length(tree)))
    return [each for each in logged if each.subject in begun.subject]


def _logged(tree: str, start: int, end: int) -> list[Commit]:
    found = reflog.commits(tree, start, end)
    return [
        replace(each, subject=redact.head(each.subject, MAX_SUBJECT))
        for each in found[:MAX_OUTCOMES]
    ]
