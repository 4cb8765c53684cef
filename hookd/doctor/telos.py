"""Whether each agent gets the TELOS that it is meant to."""

from collections.abc import Iterator

from hookd.doctor.setup import Setup
from hookd.support.diagnosis import Diagnosis, note, ok
from hookd.telos.preview import delay, dialect_named, preview

_NAMES_SHOWN = 5


def context(setup: Setup) -> Iterator[Diagnosis]:
    paths, settings = setup.paths, setup.source.current.settings
    for host in setup.hosts:
        report = preview(paths, settings, dialect_named(host.name, paths), setup.cwd)
        if report["off"]:
            yield note("context", f"none is sent: {report['off']}")
            return
        if not report["text"]:
            fix = "hookctl telos init, then fill in the files"
            yield note("context", f"there is no TELOS text in {report['folder']}", fix)
            return
        short = [file for file in report["files"] if file["state"] != "whole"]
        whole = len(report["files"]) - len(short)
        late = delay(report)
        how = "in the end" if late else "in full"
        message = f"{host.title} gets {whole} of {len(report['files'])} TELOS files {how}"
        if late:
            fix = "switch that setting off, or put what matters first with `rank`"
            yield note("context", f"{host.title} gets only the start of TELOS at once. {late}", fix)
        elif not short:
            yield ok("context", message)
        if not short:
            continue
        named = [f"{file['name']} ({file['note']})" for file in short[:_NAMES_SHOWN]]
        more = ", ..." if len(short) > _NAMES_SHOWN else ""
        fix = f"see hookctl context --host {host.name}; `rank`, `include` and `exclude` choose"
        yield note("context", f"{message}; not {', '.join(named)}{more}", fix)
