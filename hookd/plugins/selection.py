"""Choosing the hooks for an event, at a cost that does not grow with those that do not want it."""

import asyncio
import contextlib
from functools import lru_cache
from typing import NamedTuple

from hookd.events import Event, EventKind
from hookd.guard.rules.matching import Search
from hookd.guard.rules.patterns import Pattern
from hookd.hosts.hook_formats import Names, possible_names
from hookd.plugins.matching import input_texts, names_of
from hookd.plugins.user_hook import UserHook

_INLINE_CHARACTERS = 64 << 10


class _Candidates(NamedTuple):
    hooks: list[UserHook]
    without_pattern: list[UserHook]
    any_pattern: Search | None
    """One search that tells when none of their patterns can match."""


class Selector:
    def __init__(self, hooks: list[UserHook]) -> None:
        self.hooks = hooks
        foreign = (hook.filter for hook in hooks if hook.dialect or hook.filter.second_reading)
        self._translated = {kind for each in foreign for kind in each.kinds}
        self._candidates = lru_cache(maxsize=256)(self._find_candidates)

    async def select(self, event: Event) -> list[UserHook]:
        tool = event.tool
        translated = possible_names(tool) if tool and event.kind in self._translated else ()
        candidates = self._candidates(event.kind, names_of(event), translated)
        if not candidates.hooks:
            return []
        has_patterns = len(candidates.without_pattern) < len(candidates.hooks)
        texts = input_texts(event) if has_patterns else []
        if sum(map(len, texts)) > _INLINE_CHARACTERS:
            return await asyncio.to_thread(_by_input, candidates, event, texts)
        return _by_input(candidates, event, texts)

    def _find_candidates(
        self, kind: EventKind, names: tuple[str, ...], translated: tuple[Names, ...]
    ) -> _Candidates:
        hooks = [h for h in self.hooks if h.hears(kind) and h.filter.fits_names(names, translated)]
        patterns = [f"(?:{hook.filter.pattern})" for hook in hooks if hook.filter.pattern]
        any_pattern = None
        if len(patterns) > 1:
            with contextlib.suppress(ValueError):  # too large together: each is tried alone
                any_pattern = Pattern("|".join(patterns))
        return _Candidates(hooks, [hook for hook in hooks if not hook.filter.pattern], any_pattern)


def _by_input(candidates: _Candidates, event: Event, texts: list[str]) -> list[UserHook]:
    hooks = candidates.hooks
    if candidates.any_pattern and not any(map(candidates.any_pattern, texts)):
        hooks = candidates.without_pattern
    return [hook for hook in hooks if hook.filter.fits_input(event, texts)]
