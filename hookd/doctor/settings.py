"""What the user has written: settings and plugins."""

from collections.abc import Iterator

from hookd.doctor.setup import Setup, Status
from hookd.guard.rules.includes import Policies
from hookd.plugins.loading.catalog import discover
from hookd.store.problems import Problems
from hookd.support.diagnosis import Diagnosis, note, ok, problem

_IF_IGNORED = "remove that, or move it to your own settings; the file's other rules apply"
_IF_OFF = "mend that; no rules apply at present, as security_validator is switched off"
_IF_BROKEN = (
    "mend that; meanwhile only a daemon that has read a good version of the file keeps those rules,"
    " until it restarts or reloads"
)


def files(setup: Setup) -> Iterator[Diagnosis]:
    source, path = setup.source, setup.paths.settings
    if source.refusal:
        in_force = "the defaults" if source.origin == "defaults" else "the last good settings"
        yield problem("settings", source.refusal, f"mend that; until then {in_force} apply")
    else:
        yield ok("settings", str(path) if source.origin == "file" else "the defaults")
    yield from _includes(source.current.policies)
    is_on = setup.settings.hooks.security_validator.enabled
    for fault in source.current.guard.rules_at(setup.cwd).faults:
        fix = _IF_BROKEN if fault.is_broken else _IF_IGNORED
        yield problem("settings", fault.message, fix if is_on else _IF_OFF)


def _includes(policies: Policies) -> Iterator[Diagnosis]:
    for error in policies.errors:
        yield problem("settings", error, "mend that; the rest of your settings apply")
    for ignored in policies.ignored:
        yield note("settings", ignored, "set that yourself if you want it; the rest of it applies")
    included = [layer.path for layer in policies.layers if layer.kind == "include"]
    if included and not policies.errors:
        yield ok("settings", f"includes {', '.join(included)}")


def plugins(setup: Setup) -> Iterator[Diagnosis]:
    catalog = discover(setup.paths, setup.settings)
    for error in catalog.problems:
        yield problem("plugins", error, "mend that; until then the hook is off, or as last loaded")
    if not catalog.problems:
        names = [plugin.name for plugin in catalog.plugins if plugin.hooks or plugin.python]
        yield ok("plugins", f"no mistakes in {', '.join(names)}" if names else "none")


def recorded_failures(setup: Setup, status: Status | None) -> Iterator[Diagnosis]:
    """What `hookctl status` shows, but for what the other checks have just said."""
    said = setup.source.error.splitlines()
    said += discover(setup.paths, setup.settings).problems
    log = setup.settings.log_file(setup.paths)
    problems = Problems(setup.paths)
    of_the_disk, unguarded = problems.of_the_disk(), setup.paths.unguarded
    for failure in status["problems"] if status else problems.current():
        if any(error and " ".join(error.split())[:200] in failure for error in said):
            continue
        if failure in of_the_disk:
            fix = f"see that {setup.paths.kiro} has room and may be written to"
        elif str(unguarded) in failure:
            fix = f"read the causes in {unguarded}, then delete it"
        else:
            fix = f"remove the cause (see {log}), then: hookctl reload"
        yield problem("failures", failure, fix)
