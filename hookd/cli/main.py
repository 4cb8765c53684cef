"""The `hookctl` executable: the list of commands, and the one error handler."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from hookd.cli.output import complain
from hookd.errors import HookdError, describe
from hookd.version import __version__

if TYPE_CHECKING:
    import typer

GROUPS = {
    "daemon": ("status", "reload", "start", "stop", "restart"),
    "guard": ("check", "rules"),
    "allow": ("allow",),
    "pause": ("pause", "resume"),
    "audit": ("audit",),
    "approve": ("approve",),
    "undo": ("changes", "diff", "undo", "redo", "checkpoint", "forget"),
    "telos": ("context", "telos"),
    "journal": ("journal",),
    "chats": ("sessions",),
    "ui": ("ui",),
    "tail": ("tail",),
    "importing": ("plugins",),  # it adds `import` to the `app` of plugins.py
    "config": ("config",),
    "install": ("install", "uninstall"),
    "doctor": ("doctor",),
}
"""Each module of this package that has an `app`, with the commands that it adds."""


def build_app(arguments: Sequence[str] = ()) -> "typer.Typer":
    """Only the group that `arguments` call for is loaded; help and completion take them all."""
    import typer

    app = typer.Typer(
        help="Steer hookd, the daemon that answers your coding agent's hooks.",
        epilog="Example: hookctl status",
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    version_option = typer.Option(
        "--version", callback=_print_version, is_eager=True, help="Show the version."
    )

    @app.callback()
    def options(version: Annotated[bool, version_option] = False) -> None:
        pass

    called = [group for group, commands in GROUPS.items() if set(arguments[:1]) & set(commands)]
    for group in called or GROUPS:
        app.add_typer(importlib.import_module(f"hookd.cli.{group}").app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hookctl {__version__}")
        sys.exit(0)


def _run(arguments: list[str]) -> None:
    if arguments in (["status"], ["status", "--json"]):  # scripts and prompts poll it
        from hookd.cli.status import show_status

        sys.exit(show_status(as_json="--json" in arguments))
    gc.disable()  # what the imports make lives to the end, so no collection need visit it
    app = build_app(arguments)
    gc.freeze()
    gc.enable()
    app(prog_name="hookctl")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for any locale, and any file name
    try:
        try:
            _run(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os._exit(0)
    except (HookdError, OSError) as error:
        complain(f"hookctl: {describe(error)}")
        sys.exit(1)
    except Exception as error:
        from hookd.paths import Paths
        from hookd.support.log import log

        log.write_to(Paths().log)
        log.error("hookctl failed", error=error)
        complain(f"hookctl: unexpected {describe(error)}\nThis is a bug; see {Paths().log}")
        sys.exit(1)
