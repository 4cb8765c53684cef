"""The `hookctl` executable: the list of commands, and the one error handler."""

import io
import os
import sys
from typing import Annotated

import typer

from hookd.cli import audit, config, daemon, guard, install, journal, sessions, telos
from hookd.cli.output import complain
from hookd.errors import HookdError, describe
from hookd.version import __version__

app = typer.Typer(
    help="Steer hookd, the daemon that answers your coding agent's hooks.",
    epilog="Example: hookctl status",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (daemon, guard, audit, telos, journal, sessions, config, install):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hookctl {__version__}")
        raise typer.Exit


@app.callback()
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
            app(prog_name="hookctl")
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
