"""YAML into typed structs, with errors that name the file, the line and the key.

The expected type decides how a scalar reads, not YAML's guess: `yes`, `"30"` and `010` mean what
their author meant, a pattern like `1.10` stays text, and a repeated key is an error.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar, cast

import yaml
from msgspec import inspect as types

from hookd.errors import DocumentError, SettingError
from hookd.support.text import decode_text

T = TypeVar("T")
KeyPath = tuple[str | int, ...]

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_DEPTH = 32
# Aliases can make a small file enormous.
_MAX_NODES = 400_000
_NODES_PER_CHARACTER = 2
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0"), False),
}
_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d*)?")
_MISREAD_BACKSLASH = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # as in "\bword"
_LAYOUT = re.compile(r"(?m)^[ \xa0-]*(?:[\w.-]+:[ \xa0]*)?")
_type_info: Callable[[Any], types.Type] = cache(types.type_info)


class Document:
    """A parsed YAML file that remembers where each key stands."""

    def __init__(self, text: str, source: str) -> None:
        self.source = source
        self.root = self._compose(with_plain_layout(text))
        self._budget = min(_MAX_NODES, _NODES_PER_CHARACTER * len(text) + 100)

    @classmethod
    def decode(cls, data: bytes, source: str) -> "Document":
        try:
            return cls(decode_text(data), source)
        except ValueError as error:
            raise DocumentError(f"{source}: {error}; save it as UTF-8") from None

    @property
    def is_empty(self) -> bool:
        """It has at most blank lines, comments and a null."""
        return not self.root.tag

    def has(self, key: str) -> bool:
        """Whether that key stands at the top."""
        is_mapping = isinstance(self.root, yaml.MappingNode)
        return is_mapping and any(name.value == key for name, _ in self.root.value)

    def read(self, kind: type[T]) -> T:
        return cast(T, self._convert(self.root, _type_info(kind), ()))

    def explain(self, error: SettingError) -> DocumentError:
        """The same error, with the file and the line of its key."""
        node = self.root
        for step in error.key:
            if isinstance(node, yaml.MappingNode):
                node = next((value for key, value in node.value if key.value == step), node)
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step] if step < len(node.value) else node
        return self._error(node, error.key, str(error))

    def _compose(self, text: str) -> yaml.Node:
        try:
            self._refuse_deep_nesting(text)
            roots = [root for root in yaml.compose_all(text, _Loader) if not _is_null(root)]
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(text, error) from None
        except yaml.YAMLError as error:
            raise DocumentError(f"{self.source}: {str(error).splitlines()[0]}") from None
        if len(roots) > 1:
            raise self._error(roots[1], (), "a second YAML document; remove the `---` above it")
        return roots[0] if roots else yaml.MappingNode("", [])

    def _refuse_deep_nesting(self, text: str) -> None:
        # libyaml's composer recurses in C, where running out of stack kills the process.
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                line = _line(event)
                raise DocumentError(f"{self.source}:{line}: nested over {_MAX_DEPTH} levels deep")

    def _syntax_error(self, text: str, error: yaml.MarkedYAMLError) -> DocumentError:
        unclosed = "flow" in (error.context or "") or "end of stream" in (error.problem or "")
        mark = (unclosed and error.context_mark) or error.problem_mark
        lines = text.split("\n")
        number = min(mark.line if mark else 0, len(lines) - 1)
        if "\t" in lines[number][: len(lines[number]) - len(lines[number].lstrip())]:
            fix = "indent with spaces, not tabs"
        elif lines[number].lstrip().startswith("```"):
            fix = "remove the ``` lines around it"
        elif "escape" in (error.problem or ""):
            fix = "put text with backslashes in 'single quotes'"
        elif "alias" in f"{error.context} {error.problem}":
            fix = "put a glob that starts with * in 'single quotes'"
        else:
            fix = "check the indentation, quotes and brackets"
        return DocumentError(f"{self.source}:{number + 1}: not valid YAML ({error.problem}); {fix}")

    def _spend(self, node: yaml.Node, key: KeyPath) -> None:
        self._budget -= 1
        if self._budget < 0 or len(key) > _MAX_DEPTH:
            raise self._error(node, key, "aliases make this file too large")

    def _convert(self, node: yaml.Node, kind: types.Type, key: KeyPath) -> Any:
        self._spend(node, key)
        match kind:
            case types.StructType():
                return self._struct(node, kind, key)
            case types.DictType():
                return {
                    name: self._convert(value, kind.value_type, (*key, name))
                    for name, (_, value) in self._entries(node, key).items()
                }
            case types.ListType() | types.VarTupleType():
                # One item needs no brackets.
                nodes = node.value if isinstance(node, yaml.SequenceNode) else [node]
                items = [
                    self._convert(item, kind.item_type, (*key, index))
                    for index, item in enumerate(nodes)
                    if not _is_null(item)
                ]
                return items if isinstance(kind, types.ListType) else tuple(items)
            case types.UnionType():
                if _is_null(node) and kind.includes_none:
                    return None
                return self._convert(node, _fitting(kind.types, node), key)
            case types.Metadata():
                return self._convert(node, kind.type, key)
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, key, "expected a single value; quote it if it is text")
        try:
            return _scalar(node.value, kind)
        except ValueError as error:
            raise self._error(node, key, str(error)) from None

    def _struct(self, node: yaml.Node, kind: types.StructType, key: KeyPath) -> Any:
        fields = {field.encode_name: field for field in kind.fields}
        values = {}
        for name, (name_node, value) in self._entries(node, key).items():
            if name not in fields:
                raise self._error(name_node, (*key, name), f"unknown key; {suggest(name, fields)}")
            if not _is_null(value):
                values[fields[name].name] = self._convert(value, fields[name].type, (*key, name))
        for name, field in fields.items():
            if field.required and field.name not in values:
                raise self._error(node, key, f"`{name}` is missing")
        try:
            return kind.cls(**values)
        except SettingError as error:
            raise self.explain(SettingError((*key, *error.key), str(error))) from None

    def _entries(
        self, node: yaml.Node, key: KeyPath, depth: int = 0
    ) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode) or depth > _MAX_DEPTH:
            raise self._error(node, key, "expected `key: value` lines here")
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for name, value in node.value:
            self._spend(name, key)
            if not isinstance(name, yaml.ScalarNode):
                raise self._error(name, key, "a key must be a plain word")
            if name.tag.endswith(":merge"):
                merged |= self._entries(value, key, depth + 1)
            elif name.value in own:
                first = _line(own[name.value][0])
                fix = f"also set on line {first}; merge the two into one"
                raise self._error(name, (*key, name.value), fix)
            else:
                own[name.value] = name, value
        return merged | own

    def _error(self, node: yaml.Node, key: KeyPath, message: str) -> DocumentError:
        dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key)
        parts = (f"{self.source}:{_line(node)}", dotted.removeprefix("."), message)
        return DocumentError(": ".join(filter(None, parts)))


def with_plain_layout(text: str) -> str:
    """Text from a web page is laid out with no-break spaces, which YAML takes for letters."""
    if "\xa0" not in text:
        return text
    return _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), text)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest of `choices`, or all of them when none is near."""
    from difflib import get_close_matches  # only mistakes pay for this import

    names = list(choices)
    close = get_close_matches(word.lower(), names, n=1) or get_close_matches(word, names, n=1)
    return f"did you mean `{close[0]}`?" if close else f"use one of: {', '.join(names)}"


def _scalar(text: str, kind: types.Type) -> Any:
    word = text.strip()
    match kind:
        case types.BoolType():
            if word.lower() not in _BOOLEANS:
                raise ValueError(f"expected true or false, not {text!r}")
            return _BOOLEANS[word.lower()]
        case types.IntType() | types.FloatType():
            return _number(word, kind)
        case types.LiteralType():
            return _choice(word, {str(value): value for value in kind.values})
        case types.EnumType():
            return _choice(word, {str(member): member for member in kind.cls})
    if _MISREAD_BACKSLASH.search(text):
        raise ValueError("holds a control character; put text with backslashes in 'single quotes'")
    return text


def _number(word: str, kind: types.IntType | types.FloatType) -> float:
    whole = isinstance(kind, types.IntType)
    digits = word.replace("_", "")
    if not _NUMBER.fullmatch(digits) or (whole and not float(digits).is_integer()):
        raise ValueError(f"expected a {'whole ' if whole else ''}number, not {word!r}")
    number = int(float(digits)) if whole else float(digits)
    if kind.ge is not None and number < kind.ge:
        raise ValueError(f"must be at least {kind.ge}")
    if kind.gt is not None and number <= kind.gt:
        raise ValueError(f"must be more than {kind.gt}")
    if kind.le is not None and number > kind.le:
        raise ValueError(f"must be at most {kind.le}")
    return number


def _choice(word: str, choices: dict[str, Any]) -> Any:
    for name, value in choices.items():
        if name.lower() == word.lower():
            return value
    raise ValueError(f"unknown value {word!r}; {suggest(word, choices)}")


def _fitting(options: tuple[types.Type, ...], node: yaml.Node) -> types.Type:
    """The member of a union that has the node's shape."""
    shapes: dict[type[types.Type], type[yaml.Node]] = {
        types.StructType: yaml.MappingNode,
        types.DictType: yaml.MappingNode,
        types.ListType: yaml.SequenceNode,
        types.VarTupleType: yaml.SequenceNode,
    }
    real = [option for option in options if not isinstance(option, types.NoneType)]
    fits = (each for each in real if isinstance(node, shapes.get(type(each), yaml.ScalarNode)))
    return next(fits, real[0])


def _is_null(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")


def _line(node: yaml.Node | yaml.Event) -> int:
    return int(node.start_mark.line) + 1 if node.start_mark else 1
