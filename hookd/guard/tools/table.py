"""The table of well-known tools."""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct, field

from hookd.config.document import Document
from hookd.guard.tool_names import ToolName

Keys = tuple[str, ...]


class Meaning(Struct, frozen=True):
    """What a tool's arguments are, by their keys."""

    tool: tuple[str, ...] = ()
    built_in: bool = False
    """It is an agent's own, so a server's tool whose name ends the same is another."""
    when: dict[str, str] = field(default_factory=dict)
    """Arguments that must have these values; `a|b` is either. A listed tool that fits none of its
    entries does nothing that is judged."""
    command: Keys = ()
    runs: str = ""
    """The command that does the same. `{key}` and `{key|other}` are arguments as words, `{*key}` is
    one as shell text, and `{key?-f}` is `-f` if it is true."""
    remote: bool = False
    sql: Keys = ()
    code: Keys = ()
    reads: Keys = ()
    searches: Keys = ()
    among: Keys = ()
    """Globs for the files below those that it `searches`."""
    writes: Keys = ()
    edits: Keys = ()
    deletes: Keys = ()
    deletes_much: bool = False
    """It deletes a repository, a project, a database or the like."""

    def applies_to(self, arguments: Mapping[str, object]) -> bool:
        return all(str(arguments.get(k)).lower() in v.split("|") for k, v in self.when.items())


@cache
def table() -> tuple[Meaning, ...]:
    path = Path(__file__).with_name("table.yaml")
    return Document(path.read_text(encoding="utf-8"), path.name).read(tuple[Meaning, ...])


@lru_cache(256)
def listed(name: ToolName) -> tuple[Meaning, ...]:
    fitting = (each for each in table() if name.fits(each.tool))
    return tuple(each for each in fitting if not each.built_in or name.whole in each.tool)
