"""The flat keys of the first implementation, moved to where they stand now."""

import yaml

_MOVED = {
    "telos_path": ("hooks", "load_context", "telos_path"),
    "backup_path": ("hooks", "telos_auto_update", "backup_path"),
    "journal_path": ("hooks", "work_capture", "destination"),
    "security": ("hooks", "security_validator"),
    "security.enabled": ("hooks", "security_validator", "enabled"),
}


def move_flat_keys(root: yaml.Node) -> None:
    """Rewrite the tree in place. A setting given both ways then reads as a repeated key."""
    if not isinstance(root, yaml.MappingNode):
        return
    for name, value in list(root.value):
        if isinstance(name, yaml.ScalarNode) and name.value in _MOVED:
            root.value.remove((name, value))
            _insert(root, _MOVED[name.value], name, value)


def _insert(
    mapping: yaml.MappingNode, key: tuple[str, ...], origin: yaml.Node, value: yaml.Node
) -> None:
    step, rest = key[0], key[1:]
    existing = next((node for name, node in mapping.value if name.value == step), None)
    if isinstance(existing, yaml.MappingNode) and rest:
        _insert(existing, rest, origin, value)
    elif isinstance(existing, yaml.MappingNode) and isinstance(value, yaml.MappingNode):
        existing.value += value.value
    else:
        if existing is not None and existing.tag.endswith(":null"):
            mapping.value = [entry for entry in mapping.value if entry[1] is not existing]
        child = yaml.MappingNode("", [], origin.start_mark) if rest else value
        mapping.value.append((yaml.ScalarNode("", step, origin.start_mark), child))
        if rest and isinstance(child, yaml.MappingNode):
            _insert(child, rest, origin, value)
