"""config."""

import msgspec
import typer
import yaml

from hookd.cli.options import Json
from hookd.cli.output import complain, print_json, say_verbatim
from hookd.dispatch.configuration import load_configuration
from hookd.errors import HookdError
from hookd.events import Tier
from hookd.paths import Paths

app = typer.Typer()


@app.command(epilog="Example: hookctl config --json")
def config(as_json: Json = False) -> None:
    """Print the settings in force, with defaults and includes. Exits 1 if a file is broken."""
    paths = Paths()
    source = load_configuration(paths)
    settings = source.current.settings
    shown = msgspec.json.decode(msgspec.json.encode(settings))
    shown["hooks"]["load_context"]["telos_path"] = str(settings.telos_folder(paths))
    shown["hooks"]["telos_auto_update"]["backup_path"] = str(settings.backup_folder(paths))
    guard = shown["hooks"]["security_validator"]
    guard["tiers"] = {rule: str(Tier(tier)) for rule, tier in guard["tiers"].items()}
    guard["rules"] = [rule | {"tier": str(Tier(rule["tier"]))} for rule in guard["rules"]]
    if as_json:
        print_json(shown)
    else:
        origin = "" if source.origin == "file" else f" ({source.origin})"
        say_verbatim(f"# {paths.settings}{origin}")
        say_verbatim(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True).rstrip())
    for each in source.current.policies.ignored:
        complain(f"hookctl: {each}")
    if source.error:
        raise HookdError(source.error)
