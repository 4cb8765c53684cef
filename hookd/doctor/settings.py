"""What the user has written: settings and plugins."""

from collections.abc import Iterator

from hookd.doctor.setup import Setup, Status
from hookd.plugins.loading.catalog import discover
from hookd.store.problems import Problems
from hookd.support.diagnosis import Diagnosis, ok, problem


def files(setup: Setup) -> Iterator[Diagnosis]:
    source, path = setup.source, setup.paths.settings
    if source.error:
        in_force = "the defaults" if source.origin == "defaults" else "the last good settings"
        yield problem("settings", source.error, f"mend that; until then {in_force} apply")
    else:
        yield ok("settings", str(path) if source.origin == "file" else "the defaults")
    if error := source.current.guard.rules_at(setup.cwd).problem:
        yield problem("settings", error, "mend that; until then the project's rules do not apply")


def plugins(setup: Setup) -> Iterator[Diagnosis]:
    catalog = discover(setup.paths, setup.source.current.settings)
    for error in catalog.problems:
        yield problem("plugins", error, "mend that; until then the hook is off, or as last loaded")
    if not catalog.problems:
        names = [plugin.name for plugin in catalog.plugins if plugin.hooks or plugin.python]
        yield ok("plugins", f"no mistakes in {', '.join(names)}" if names else "none")


def recorded_failures(setup: Setup, status: Status | None) -> Iterator[Diagnosis]:
    """What `hookctl status` shows, but for what the other checks have just said."""
    said = [setup.source.error, *discover(setup.paths, setup.source.current.settings).problems]
    log = setup.source.current.settings.log_file(setup.paths)
    for failure in status["problems"] if status else Problems(setup.paths).current():
        if not any(error and " ".join(error.split())[:200] in failure for error in said):
            fix = f"remove the cause (see {log}), then: hookctl reload"
            yield problem("failures", failure, fix)
