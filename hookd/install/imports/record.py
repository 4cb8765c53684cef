"""What `hookctl plugins import` has brought in, and from where."""

import json

import msgspec
from msgspec import Struct, field

from hookd.errors import DocumentError
from hookd.hosts.hook_lists import ListedHook
from hookd.hosts.registration import JsonObject
from hookd.install.plan import Plan
from hookd.paths import Paths
from hookd.support.jsonfile import JsonFile


class Origin(Struct, kw_only=True):
    """An agent's file that hooks were taken from."""

    host: str
    plugin: str
    text: str
    """The whole file, before the first of them was taken."""
    mode: int
    is_agent: bool = False
    holds_only_hooks: bool = False
    shared: list[tuple[str, ListedHook]] = field(default_factory=list)
    """Those that another file had too, each with the plugin that runs it for both."""

    @property
    def document(self) -> JsonObject:
        return dict(json.loads(self.text.encode()))


class Record(Struct):
    v: int = 1
    origins: dict[str, Origin] = field(default_factory=dict)
    """By the file's path."""
    drafts: dict[str, str] = field(default_factory=dict)
    """For each plugin that was copied in, the path that it came from."""

    @classmethod
    def load(cls, paths: Paths) -> "Record":
        """Raises DocumentError: to take it for empty would strand the hooks that it lists."""
        fix = "Mend it, or remove it and copy the imported hooks back yourself"
        try:
            return msgspec.convert(JsonFile(paths.imported).document, cls)
        except DocumentError as error:
            raise DocumentError(f"{error}. {fix}") from None
        except msgspec.ValidationError as error:
            raise DocumentError(f"{paths.imported}: {error}. {fix}") from None

    def encode(self) -> bytes:
        # Not msgspec, which refuses a path that is not UTF-8.
        return json.dumps(msgspec.to_builtins(self), indent=2).encode()

    def save_with(self, plan: Plan) -> None:
        plan.move(JsonFile(plan.paths.imported), None if self == Record() else self.encode())
