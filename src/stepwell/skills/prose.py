"""Turning markers into a host's words. What a template does not name is listed after it, so nothing is lost."""

from __future__ import annotations

import re

from stepwell.model.record import Record
from stepwell.model.text import one_line
from stepwell.skills.mapping import Mapping, Role
from stepwell.skills.markers import Element, tidy

_FIELD = re.compile(r"\{([a-z][\w-]*)\}")
# They steer the compiler, and tell the model nothing.
_STEERING = {"id", "type", "action", "default", "subagent", "role", "model", "status", "phase"}
_CONTAINERS = ("option", "options")


class Names(Record):
    """What skills and agents are called in one build. A name that is not here stays as it is."""

    skills: dict[str, str] = {}
    agents: dict[str, str] = {}
    absent_agents: dict[str, str] = {}  # those that the host will not have, with their instructions


class Option(Record):
    key: str
    label: str
    description: str = ""
    recommended: bool = False
    needs_approval: bool = False


def options_of(gate: Element) -> list[Option]:
    options = []
    for each in gate.descendants():
        if each.name == "option":
            fields = {**each.attributes, **{child.name: one_line(child.text) for child in each.children}}
            label = fields.get("label") or one_line(each.text) or fields.get("key", "")
            options.append(
                Option(
                    key=fields.get("key", label),
                    label=label,
                    description=fields.get("description", ""),
                    recommended=fields.get("recommended", "").lower() == "true",
                    needs_approval=fields.get("approval", "").lower() == "required",
                )
            )
    listed = filter(None, map(str.strip, gate.attributes.get("options", "").split(",")))
    return options or [Option(key=key, label=key, recommended=key == gate.attributes.get("default")) for key in listed]


def role_of(delegate: Element, mapping: Mapping) -> tuple[str, Role | None]:
    """The role's name, and who plays it; None when the mapping does not say."""
    name, agent = delegate.attributes.get("role", ""), delegate.attributes.get("subagent", "")
    if not name and (mapping.role(agent) or " " in agent.strip()):
        name, agent = agent, ""
    known = mapping.role(name) or next((role for role in mapping.roles.values() if role.agent == agent), None)
    if not (known or agent):
        return name, None
    model = delegate.attributes.get("model") or (known.model if known else "")
    return name, Role(agent=agent or (known.agent if known else ""), model=model)


class Writer:
    """Writes one body."""

    def __init__(self, mapping: Mapping, names: Names) -> None:
        self.mapping, self.names = mapping, names
        self._markers = mapping.marker_names
        self._labels: dict[str, str] = {}  # of the gates so far, by key

    def write(self, parts: list[str | Element]) -> str:
        written, lead = [], ""
        for part in parts:
            if isinstance(part, str):
                text = part
            elif part.name in self._markers:
                # Later lines keep the marker's place in a list or a quotation.
                margin = re.match(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?", lead)
                indent = re.sub(r"[^\t>]", " ", margin[0] if margin else "")
                text = re.sub(r"\n(?=.)", f"\n{indent}", self._marker(part))
            else:
                continue
            written.append(text)
            lead = text.rpartition("\n")[2][:80] if "\n" in text else (lead + text)[:80]
        return "".join(written)

    def _marker(self, marker: Element) -> str:
        fields = self._fields(marker)
        variant = ""
        if marker.name == "workflow-gate":
            variant = self._gate(marker, fields)
        elif marker.name == "workflow-chain":
            variant = self._chain(fields)
        elif marker.name == "agent-delegate":
            variant = self._delegate(marker, fields)
        elif marker.name == "state-checkpoint" and fields.get("phase"):
            variant = fields.get("status", "").lower()
        template = self.mapping.template(marker.name, variant)
        if not template:
            return ""
        told = {*_FIELD.findall(template), *(_STEERING if marker.name in self.mapping.markers else ["id"])}
        rest = [_item(name, value) for name, value in fields.items() if value and name not in told]
        return "\n".join(filter(None, [_fill(template, fields), *rest, tidy(self.write(marker.content))]))

    def _fields(self, marker: Element) -> dict[str, str]:
        fields = dict(marker.attributes)
        for child in marker.children:
            # Stepwell keeps a workflow's state itself, so the file and memory that other tools use are left out.
            own_state = any("workflow-state" in value for value in child.attributes.values())
            if not (child.name in self._markers or child.name in _CONTAINERS or own_state):
                fields[child.name] = "; ".join(filter(None, (fields.get(child.name), self._detail(child))))
        return fields

    def _detail(self, element: Element) -> str:
        details = ", ".join(f"{name}: {value}" for name, value in self._fields(element).items())
        text = tidy(self.write(element.content))
        return f"{text} ({details})" if text and details else text or details

    def _gate(self, gate: Element, fields: dict[str, str]) -> str:
        options = options_of(gate)
        self._labels |= {option.key: option.label for option in options}
        template = self.mapping.template("option")
        fields["options"] = "\n".join(
            _fill(
                template,
                {
                    "key": option.key,
                    "label": option.label + " (Recommended)" * option.recommended,
                    "description": option.description,
                    "approval": "Never pick this one for the user." * option.needs_approval,
                },
            )
            for option in options
        )
        fields.setdefault("question", fields.pop("prompt", ""))
        fields["several"] = "true" * fields.get("type", "").lower().startswith("multi")
        return ""

    def _chain(self, fields: dict[str, str]) -> str:
        skill = fields.pop("skill", "") or fields.pop("next", "")
        answer, condition = fields.pop("on", ""), fields.pop("condition", "")
        cases = [f'the answer is "{self._labels[answer]}"' if answer in self._labels else answer, condition]
        fields["when"] = f"If {' and '.join(filter(None, cases))}" if any(cases) else "Next"
        if fields.get("action", "").lower() == "end":
            return "end"
        fields["skill"] = self.names.skills.get(skill, skill)
        return "" if skill else "described"

    def _delegate(self, delegate: Element, fields: dict[str, str]) -> str:
        fields["role"], role = role_of(delegate, self.mapping)
        if role is None:
            return "unnamed"
        fields["model"] = role.model
        if role.agent in self.names.absent_agents:
            fields["instructions"] = one_line(self.names.absent_agents[role.agent])
            return "unnamed"
        fields["subagent"] = self.names.agents.get(role.agent, role.agent)
        return ""


def _fill(template: str, fields: dict[str, str]) -> str:
    """A line is left out when it names a field that is empty. One that ends in a backslash is joined to the next."""
    filled = ""
    for line in template.strip("\n").split("\n"):
        joins = line.endswith("\\")
        if all(fields.get(name) for name in _FIELD.findall(line)):
            filled += _FIELD.sub(lambda found: fields[found[1]], line.removesuffix("\\"))
        if not (joins or filled.endswith("\n")):
            filled += "\n"
    return filled.strip("\n")


def _item(name: str, value: str) -> str:
    return f"- {name.replace('-', ' ').capitalize()}: {value}".replace("\n", "\n  ")
