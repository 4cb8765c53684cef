"""The `hooks` of an agent's file, taken apart into single hooks and put together again.

It is one flat list, or a list for each event, whose items are hooks or groups of hooks.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hookd.hosts import entries
from hookd.hosts.registration import JsonObject


class ListedHook(NamedTuple):
    event: str | None
    """None in a flat list."""
    group: JsonObject | None
    """The keys that it shares with its neighbours, such as `matcher`."""
    keys: Any

    @property
    def command(self) -> str:
        """Empty if it runs none."""
        action = self.keys.get("action", self.keys) if isinstance(self.keys, dict) else None
        return str(action.get("command") or "") if isinstance(action, dict) else ""

    @property
    def is_hookds(self) -> bool:
        return any(entries.commands(self.keys))


def hooks_in(document: JsonObject) -> list[ListedHook]:
    """Raises ValueError if `hooks` has none of the shapes."""
    return [
        hook
        for event, items in _lists(document).items()
        for item in items
        for hook in _ungrouped(event, item)
    ]


def adding(document: JsonObject, hooks: Iterable[ListedHook]) -> JsonObject:
    """With those that it lacks at the end. Raises ValueError if their shapes do not mix."""
    for hook in hooks:
        if hook in hooks_in(document):
            continue
        lists = _lists(document)
        items, item = list(lists.get(hook.event, ())), hook.keys
        if hook.group is not None:
            joins = items and any(each.group == hook.group for each in _ungrouped(None, items[-1]))
            joins = joins and not any(entries.commands(items[-1]))
            item = {**hook.group, "hooks": [*(items.pop()["hooks"] if joins else ()), item]}
        document = _with_lists(document, lists | {hook.event: [*items, item]})
    return document


def removing(document: JsonObject, hooks: list[ListedHook]) -> JsonObject:
    """A group or a list that held nothing else goes too."""

    def kept(event: str | None, items: list[Any]) -> Iterator[Any]:
        for item in items:
            inside = _ungrouped(event, item)
            left = [hook.keys for hook in inside if hook not in hooks]
            if len(left) == len(inside):
                yield item
            elif left:
                yield {**item, "hooks": left}

    before = _lists(document)
    after = {event: list(kept(event, items)) for event, items in before.items()}
    return _with_lists(document, {e: items for e, items in after.items() if items or not before[e]})


def _lists(document: JsonObject) -> dict[str | None, list[Any]]:
    hooks = document.get("hooks") or {}
    lists = {None: hooks} if isinstance(hooks, list) else hooks
    if not isinstance(lists, dict) or not all(isinstance(each, list) for each in lists.values()):
        raise ValueError("`hooks` does not have the shape that the agent documents")
    return lists


def _with_lists(document: JsonObject, lists: dict[str | None, list[Any]]) -> JsonObject:
    if not lists:
        return {key: value for key, value in document.items() if key != "hooks"}
    if None in lists and len(lists) > 1:
        raise ValueError("`hooks` is one list in one file, and a list for each event in the other")
    return {**document, "hooks": lists.get(None, lists)}


def _ungrouped(event: str | None, item: Any) -> list[ListedHook]:
    if not (isinstance(item, dict) and isinstance(item.get("hooks"), list)):
        return [ListedHook(event, None, item)]
    group = {key: value for key, value in item.items() if key != "hooks"}
    return [ListedHook(event, group, keys) for keys in item["hooks"]]
