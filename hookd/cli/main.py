"""The `hookctl` executable: the list of commands, and the one error handler."""

import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from hookd.cli.output import complain
from hookd.errors import HookdError, describe
from hookd.version import __version__

GROUPS = {
    "daemon": ("status", "reload", "start", "stop", "restart"),
    "guard": ("check", "rules"),
    "audit": ("audit", "approve"),
    "telos": ("context", "telos"),
    "journal": ("journal",),
    "sessions": ("sessions", "tail"),
    "config": ("config",),
    "install": ("install", "uninstall"),
}
"""Each module of this package that has an `app`, with the commands that it adds."""


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """Only the group that `arguments` call for is loaded; help and completion take them all."""
    app = typer.Typer(
        help="Steer hookd, the daemon that answers your coding agent's hooks.",
        epilog="Example: hookctl status",
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    called = [group for group, commands in GROUPS.items() if set(arguments[:1]) & set(commands)]
    for group in called or GROUPS:
        app.add_typer(importlib.import_module(f"hookd.cli.{group}").app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hookctl {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for any locale, and any file name
    try:
        try:
            build_app(sys.argv[1:])(prog_name="hookctl")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os._exit(0)
    except (HookdError, OSError) as error:
        complain(f"hookctl: {describe(error)}")
        sys.exit(1)
    except Exception as error:
        from hookd.log import log
        from hookd.paths import Paths

        log.write_to(Paths().log)
        log.error("hookctl failed", error=error)
        complain(f"hookctl: unexpected {describe(error)}\nThis is a bug; see {Paths().log}")
        sys.exit(1)
