"""Loading the config. What was validated is cached, so that hooks never import a TOML parser."""

from __future__ import annotations

from stepwell.model.config import Check, Config
from stepwell.store.layout import CONFIG
from stepwell.store.state import hook_state, paths
from stepwell.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stepwell.store.layout import Layout


def load_config(layout: Layout) -> Config:
    text = files.read_text(layout.at(CONFIG), CONFIG)
    cache = paths.config_cache(layout)
    cached = hook_state.read_json(cache)
    if cached and cached.get("text") == text:
        return config_of(cached["values"])
    from stepwell.store.records.config_parser import parse_config

    values = parse_config(text)
    try:
        hook_state.write_json(cache, {"text": text, "values": values})
    except OSError:
        pass  # a full or read-only disk must not stop reading
    return config_of(values)


def config_in(layout: Layout, text: str) -> Config:
    """Of another version of the config, such as a commit's. That is usually the same, and then needs no parser."""
    cached = hook_state.read_json(paths.config_cache(layout))
    if cached and cached.get("text") == text:
        return config_of(cached["values"])
    from stepwell.store.records.config_parser import parse_config

    return config_of(parse_config(text))


def config_of(values: dict[str, Any]) -> Config:
    sections = {
        name: getattr(Config, name).replace(**keys)
        for name, keys in values.items()
        if name not in ("checks", "shortcuts")
    }
    checks = [Check(name=name, **keys) for name, keys in values.get("checks", {}).items()]
    return Config(checks=checks, shortcuts=values.get("shortcuts", {}), **sections)
