"""What a call would destroy, as far as its text tells. `losses` looks at what is really there."""

from collections.abc import Sequence

from msgspec import Struct

from hookd.config.security import Rule
from hookd.events import Tier
from hookd.guard.effects import Access
from hookd.guard.rules.remedy import Remedy


class Hit(Struct, frozen=True):
    """A rule that has fired, at the tier in force."""

    rule: Rule
    tier: Tier
    subject: str = ""
    stake: str = ""
    script: str = ""
    """The file in which it fired."""
    remedy: Remedy | None = None
    """If it asks: the narrowest allowance that would keep it from asking."""
    stands: bool = False
    """It guards hookd itself, so neither an allowance nor a pause lifts it."""


NO_HIT = Hit(Rule("", Tier.PASS, ""), Tier.PASS)


class Search(Struct, frozen=True):
    """A `find` that only tests files, so that it can be asked which ones it picks."""

    folder: str
    words: Sequence[str]


class Files(Struct, frozen=True):
    """Those that are deleted or overwritten. The path may hold globs and marks."""

    access: Access
    path: str
    search: Search | None = None


class GitWork(Struct, frozen=True, kw_only=True):
    """What a git command throws away."""

    folder: str
    paths: Sequence[str] = ()
    """Pathspecs. None at all means the whole work tree."""
    may_start_with_source: bool = False
    unstaged: bool = False
    staged: bool = False
    untracked: bool = False
    ignored: bool = False
    follows_a_discard: bool = False
    """What git ignores by then depends on whether a `.gitignore` was among what went."""
    source: str = ""
    """The commit whose files take their place."""
    refs: Sequence[str] = ()
    """Those that are deleted or set to `target`. `HEAD` is the current branch, if there is one."""
    target: str = ""
    leaves_head: bool = False
    """If HEAD is on no branch, its commits are left behind."""
    gone: Sequence[str] = ()
    """Refs that an earlier part of the command has deleted. A final `/` means all below."""
    stashes: Sequence[int] | None = ()
    """None means all of them."""


class Stake(Struct, frozen=True):
    target: Files | GitWork
    hit: Hit = NO_HIT
    """The rule that asks about it. Without one, it passes unless the weighing says otherwise."""
    is_certain: bool = False
    """The state that counts is the one that can be read now, so `hit` may be lowered."""
    if_unsaved: Hit = NO_HIT
    if_saved: Hit = NO_HIT
    """What it comes to if no rule asks, and it is someone else's work."""
