"""Every setting in `hooks.yaml`, with its default."""

from typing import Annotated

from msgspec import Meta, Struct

from hookd.config.security import SecuritySettings

Days = Annotated[int, Meta(ge=0)]
"""0 keeps everything."""


class ContextSettings(Struct, frozen=True):
    enabled: bool = True
    telos_path: str = ""
    max_bytes: Annotated[int, Meta(ge=1000, le=1_000_000)] = 64_000
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    rank: tuple[str, ...] = ()


class BackupSettings(Struct, frozen=True):
    enabled: bool = True
    backup_retention: Days = 30
    backup_path: str = ""


class TitleSettings(Struct, frozen=True):
    enabled: bool = True
    strategy: str = "summary"
    template: str = "{project}: {summary}"
    markers: bool = True


class JournalSettings(Struct, frozen=True):
    enabled: bool = True
    format: str = "jsonl"
    destination: str = ""
    retention: Days = 365
    recap: bool = False


class HookSettings(Struct, frozen=True):
    load_context: ContextSettings = ContextSettings()
    security_validator: SecuritySettings = SecuritySettings()
    telos_auto_update: BackupSettings = BackupSettings()
    update_tab_title: TitleSettings = TitleSettings()
    work_capture: JournalSettings = JournalSettings()


class Settings(Struct, frozen=True):
    hooks: HookSettings = HookSettings()
    private_folders: tuple[str, ...] = ()
    log_path: str = ""
