"""Every setting in `hooks.yaml`, with its default."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from hookd.config.plugins import PluginSettings
from hookd.config.security import SecuritySettings
from hookd.paths import Paths

Days = Annotated[int, Meta(ge=0)]
"""0 keeps everything."""
Count = Annotated[int, Meta(ge=1)]
Status = Literal["working", "waiting", "done", "idle", "stale"]
"""A chat's state as users see it."""


class ContextSettings(Struct, frozen=True):
    enabled: bool = True
    telos_path: str = ""
    max_bytes: Annotated[int, Meta(ge=1000, le=1_000_000)] = 64_000
    steering: bool = True
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    rank: tuple[str, ...] = ()


class BackupSettings(Struct, frozen=True):
    enabled: bool = True
    backup_retention: Days = 30
    backup_path: str = ""


class TitleSettings(Struct, frozen=True):
    enabled: bool = True
    strategy: Literal["summary", "project", "template", "plugin"] = "summary"
    template: str = "{project}: {summary}"
    markers: bool = True


class JournalSettings(Struct, frozen=True):
    enabled: bool = True
    format: Literal["jsonl", "markdown"] = "jsonl"
    destination: str = ""
    markdown_path: str = ""
    retention: Days = 365
    rotate_bytes: Annotated[int, Meta(ge=1000)] = 4_000_000
    recap: bool = False


class UndoSettings(Struct, frozen=True):
    enabled: bool = True
    exclude: tuple[str, ...] = ()
    max_file_bytes: Count = 32 << 20
    max_files: Count = 200_000
    max_total_bytes: Count = 2 << 30
    min_free_bytes: Annotated[int, Meta(ge=0)] = 2 << 30
    retention: Days = 14


class HookSettings(Struct, frozen=True):
    load_context: ContextSettings = ContextSettings()
    security_validator: SecuritySettings = SecuritySettings()
    telos_auto_update: BackupSettings = BackupSettings()
    update_tab_title: TitleSettings = TitleSettings()
    work_capture: JournalSettings = JournalSettings()
    undo: UndoSettings = UndoSettings()


class NotifySettings(Struct, frozen=True):
    enabled: bool = True
    method: Literal["auto", "bell", "osc9", "osc777", "osc99"] = "auto"
    states: tuple[Literal["waiting", "done", "idle", "stale"], ...] = ("waiting", "done")


class Settings(Struct, frozen=True):
    hooks: HookSettings = HookSettings()
    plugins: PluginSettings = PluginSettings()
    private_folders: tuple[str, ...] = ()
    idle_minutes: Annotated[float, Meta(gt=0)] = 720
    log_path: str = ""
    stale_minutes: Annotated[float, Meta(gt=0)] = 5
    notify: bool | NotifySettings = False

    def telos_folder(self, paths: Paths) -> Path:
        return paths.setting(self.hooks.load_context.telos_path or str(paths.telos))

    def backup_folder(self, paths: Paths) -> Path:
        return paths.setting(self.hooks.telos_auto_update.backup_path or str(paths.backups))

    def journal_file(self, paths: Paths) -> Path:
        """The JSON record, which other formats are written in addition to."""
        path = paths.setting(self.hooks.work_capture.destination or str(paths.journal))
        return path if path.suffix == ".jsonl" else path / "work.jsonl"

    def markdown_folder(self, paths: Paths) -> Path:
        chosen = self.hooks.work_capture.markdown_path
        return paths.setting(chosen) if chosen else self.journal_file(paths).parent

    def log_file(self, paths: Paths) -> Path:
        path = paths.setting(self.log_path or str(paths.log))
        return path if path.suffix else path / paths.log.name
