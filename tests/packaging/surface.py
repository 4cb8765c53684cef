"""Prints what the hookd of the running Python offers, one fact a line, for comparing versions."""

import enum
import inspect

import typer
from msgspec import inspect as types

import hookd
import hookd.client
from hookd.cli.main import build_app
from hookd.config import Settings


def parameters(name, function):
    """A later version may add optional ones, but no required one, and may move none."""
    found = inspect.signature(function).parameters.values()
    yield name, "needs", *(each.name for each in found if each.default is each.empty)
    for place, each in enumerate(found):
        by_place = place if each.kind is each.POSITIONAL_OR_KEYWORD else each.kind.name
        yield name, "takes", each.name, by_place, repr(each.default)


def python_names(module):
    for short in module.__all__:
        name, value = f"{module.__name__}.{short}", getattr(module, short)
        yield (name,)
        if isinstance(value, enum.EnumType):
            yield from ((name, each.name, each.value) for each in value)
        elif callable(value):
            yield from parameters(name, value)
        for key, member in inspect.getmembers(value) if inspect.isclass(value) else ():
            if not key.startswith("_"):
                yield name, key
                if inspect.isfunction(member):
                    yield from parameters(f"{name}.{key}", member)


def commands(name, command):
    arguments = [each for each in command.params if not each.opts[0].startswith("-")]
    options = [each for each in command.params if each not in arguments]
    most = sum(3 if each.nargs < 0 else each.nargs for each in arguments)
    for count in range(sum(each.required for each in arguments), most + 1):
        yield name, "takes", count, "arguments"
    yield name, "needs", *(each.opts[0] for each in options if each.required)
    for each in options:
        for spelling in (*each.opts, *each.secondary_opts):
            yield name, spelling, "alone" if each.is_flag else "with a value", each.multiple
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", below)


def settings(name, kind):
    yield (name,)
    for field in getattr(kind, "fields", ()):
        key = f"{name}.{field.encode_name}"
        yield from settings(key, field.type)
        if isinstance(field.default, str | int | float):
            yield key, "is", repr(field.default)
    for inner in getattr(kind, "types", ()) or filter(None, [getattr(kind, "item_type", None)]):
        yield from settings(name, inner)
    yield from ((name, "may be", value) for value in getattr(kind, "values", ()))


if __name__ == "__main__":
    for fact in (
        *python_names(hookd),
        *python_names(hookd.client),
        *commands("hookctl", typer.main.get_command(build_app())),
        *settings("settings", types.type_info(Settings)),
    ):
        print(*fact)
