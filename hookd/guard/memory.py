"""Verdicts on commands that run long scripts, kept while the disk says what it said."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, cast

from msgspec.structs import replace

from hookd.events import Tool
from hookd.guard.disk import Disk
from hookd.guard.verdict import Verdict
from hookd.support import files

T = TypeVar("T")
Looks = dict[tuple[Any, ...], object]
"""By method of `Disk` and its arguments: what it answered."""

_MAX_VERDICTS = 16
_MAX_LOOKS = 500
_MAX_COMMAND = 4096


class RecordedDisk(Disk):
    def __init__(self) -> None:
        super().__init__()
        self.looks: Looks = {}

    def exists(self, path: str) -> bool:
        return self._record(Disk.exists, path)

    def is_file(self, path: str) -> bool:
        return self._record(Disk.is_file, path)

    def is_folder(self, path: str) -> bool:
        return self._record(Disk.is_folder, path) if self.exists(path) else path in self.folders

    def is_link(self, path: str) -> bool:
        return self.exists(path) and self._record(Disk.is_link, path)

    def is_same(self, path: str, other: str) -> bool:
        return self._record(Disk.is_same, path, other)

    def real_path(self, path: str) -> str:
        return self._record(Disk.real_path, path)

    def has_ref(self, work_tree: str, name: str) -> bool:
        return self._record(Disk.has_ref, work_tree, name)

    def stamp(self, path: str) -> files.Stamp | None:
        found = super().stamp(path)
        self.looks[Disk.stamp, path] = files.trusted(found)
        return found

    def read(self, path: str, limit: int) -> bytes:
        self.stamp(path)
        return super().read(path, limit)

    def _record(self, method: Callable[..., T], *arguments: str) -> T:
        """A script asks the same again and again, and the verdict rests on one answer."""
        if (look := (method, *arguments)) not in self.looks:
            self.looks[look] = method(self, *arguments)
        return cast(T, self.looks[look])


class _Kept(NamedTuple):
    setting: tuple[object, ...]
    looks: Looks
    verdict: Verdict


class Memory:
    def __init__(self) -> None:
        self._kept: dict[tuple[str | None, str], _Kept] = {}

    def recall(self, tool: Tool, cwd: str, env: Mapping[str, str]) -> Verdict | None:
        kept = self._kept.get((tool.command, cwd))
        if not kept or kept.setting != _setting(tool, env):
            return None
        disk = Disk()
        looks = (method(disk, *rest) == found for (method, *rest), found in kept.looks.items())
        return kept.verdict if all(looks) else None

    def keep(
        self, tool: Tool, cwd: str, env: Mapping[str, str], looks: Looks, verdict: Verdict
    ) -> None:
        """Without the list of commands, which is long and only for `hookctl check`."""
        if tool.command and len(tool.command) <= _MAX_COMMAND and len(looks) <= _MAX_LOOKS:
            if len(self._kept) >= _MAX_VERDICTS:
                self._kept.clear()
            brief = replace(verdict, commands=())
            self._kept[tool.command, cwd] = _Kept(_setting(tool, env), looks, brief)


def _setting(tool: Tool, env: Mapping[str, str]) -> tuple[object, ...]:
    """A description is worded anew for each call."""
    return tool.host_name, tool.cwd, {**tool.input, "description": ""}, hash(tuple(env.items()))
