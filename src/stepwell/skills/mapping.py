"""A host's mapping: the words that each marker becomes there, and the agent and model of each role."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Literal

import msgspec

from stepwell.model.errors import BadFile
from stepwell.model.text import one_line
from stepwell.skills.sources import OWN_SKILLS
from stepwell.store.records.config_parser import line_of_key, parse_toml
from stepwell.system import files

_SHIPPED = Path(__file__).with_name("mappings")


class Role(msgspec.Struct, forbid_unknown_fields=True):
    agent: str
    model: str = ""


class Mapping(msgspec.Struct, forbid_unknown_fields=True):
    """The keys are explained in `mappings/portable.toml`."""

    format: Literal["claude", "portable"]
    mention: str
    reserved: list[str]
    left_out: dict[str, str]
    roles: dict[str, Role]
    markers: dict[str, str]
    extensions: dict[str, str]

    def role(self, name: str) -> Role | None:
        return self.roles.get(one_line(name).lower())

    def template(self, marker: str, variant: str = "") -> str:
        return self.markers.get(f"{marker}:{variant}") or self.markers.get(marker, self.extensions.get(marker, ""))

    @property
    def marker_names(self) -> set[str]:
        return {name for name in (*self.markers, *self.extensions) if ":" not in name} - {"option"}


def load_mapping(host: str, root: str | None = None, override: str | None = None) -> Mapping:
    """Each file is laid over those before it: the portable one, the host's, the project's, then `override`."""
    layers = [(str(_SHIPPED / f"{name}.toml"),) * 2 for name in dict.fromkeys(("portable", host))]
    own = f"{OWN_SKILLS}/{host}.toml"
    layers += [(f"{root}/{own}", own)] if root and Path(root, own).exists() else []
    layers += [(override, override)] if override else []
    values: dict[str, Any] = {}
    for path, shown in layers:
        text = files.read_text(path, shown)
        for key, value in parse_toml(text, shown).items():
            merges = isinstance(value, dict) and isinstance(values.get(key), dict)
            values[key] = {**values[key], **value} if merges else value
        try:
            mapping = msgspec.convert(values, Mapping)
        except msgspec.ValidationError as error:
            # "... unknown field `inner` - at `$.outer`"
            keys = tuple(reversed(re.findall(r"(?:unknown field `|`\$\.)([\w-]+)", str(error))))
            raise BadFile(shown, line_of_key(text, keys), str(error)) from None
    mapping.roles = {one_line(name).lower(): role for name, role in mapping.roles.items()}
    return mapping
