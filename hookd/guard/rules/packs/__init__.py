"""The shipped rules: one YAML file per pack, whose name starts the id of each of its rules.

Parsing them all would take longer than the rest of the guard's start, so a pack is parsed when a
command first names one of its programs.
"""

import os
import re
from functools import cache

import yaml
from msgspec import Struct

from hookd.config.document import parse
from hookd.config.security import Rule
from hookd.events import Tier
from hookd.guard.rules.matching import Index, Matcher, lazy_search

_FOLDER = os.path.dirname(__file__)
_PROGRAMS = re.compile(r"\n    program: (\[[^\]]*|.*)")
_PROGRAM = re.compile(r"[^\s,\[]+")
_LISTS = ("program", "subcommand", "flags", "unless_flags")


class Pack(Struct, frozen=True):
    title: str
    rules: tuple[Rule, ...]
    valued_options: tuple[str, ...] = ()
    """Where a pack can list every option that takes a value, no operand is mistaken for one."""


def read_pack(name: str) -> Pack:
    """A whole pack with its examples, checked as strictly as a user's rules are."""
    return parse(_text(name), Pack, f"{name}.yaml")


@cache
def pack_names() -> tuple[str, ...]:
    files = sorted(os.listdir(_FOLDER))
    return tuple(file.removesuffix(".yaml") for file in files if file.endswith(".yaml"))


@cache
def packs_by_program() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in pack_names():
        for program in set(_PROGRAM.findall(" ".join(_PROGRAMS.findall(_text(name))))):
            found.setdefault(program, []).append(name)
    return found


def shipped_rule(rule_id: str) -> Rule | None:
    name = rule_id.partition(".")[0]
    return _rules(name).get(rule_id) if name in pack_names() else None


@cache
def pack_index(name: str) -> Index:
    index = Index(frozenset(_loaded(name).valued_options))
    for rule in _loaded(name).rules:
        index.add(Matcher(rule, lazy_search))
    return index


@cache
def _rules(name: str) -> dict[str, Rule]:
    return {rule.id: rule for rule in _loaded(name).rules}


@cache
def _loaded(name: str) -> Pack:
    """A pack as it stays in memory: no examples, and no checks, which the tests have made."""
    text = re.sub(r"\n    examples:(?:\n      .*)+", "", _text(name))
    pack = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    for rule in pack["rules"]:
        rule["tier"] = Tier[rule["tier"].upper()]
        for key in rule.keys() & _LISTS:
            rule[key] = (rule[key],) if isinstance(rule[key], str) else tuple(rule[key])
    rules = tuple(Rule(**rule) for rule in pack["rules"])
    return Pack(pack["title"], rules, tuple(pack.get("valued_options", ())))


def _text(name: str) -> str:
    with open(f"{_FOLDER}/{name}.yaml", encoding="utf-8") as file:
        return file.read()
