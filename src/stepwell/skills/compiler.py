"""One source, compiled for one host. The result depends on nothing but the source, the mapping and the names."""

from __future__ import annotations

import json
import re
from collections import Counter

from stepwell.model.errors import Problem
from stepwell.model.record import Record
from stepwell.model.text import clip
from stepwell.skills.lint import MAX_DESCRIPTION, find_doubts
from stepwell.skills.mapping import Mapping
from stepwell.skills.markers import Body
from stepwell.skills.prose import Names, Writer
from stepwell.skills.sources import Source
from stepwell.store.records.markdown import without_fences

_MENTION = re.compile(r"(?<![\w/.~}>-])/([a-z][a-z0-9]*+(?>[-:][a-z0-9]++)*+)(?![\w/]|\.\w)")
# The keys of the Agent Skills standard, less `metadata`, with the longest value of each.
_STANDARD_KEYS = {"name": 64, "description": MAX_DESCRIPTION, "license": 1024, "compatibility": 500}
_USER_ONLY = "\nUse this skill only when the user asks for it by name.\n"
_ARGUMENTS = "(what the user gave with this skill)"


class Built(Record):
    source: Source
    name: str  # as the host knows it
    text: str
    markers: dict[str, int]
    warnings: list[Problem]


def compile_source(source: Source, mapping: Mapping, names: Names) -> Built:
    page = source.page
    name = (names.skills if source.kind == "skill" else names.agents).get(source.name, source.name)
    body = Body(page.body, page.path, page.body_line, mapping.marker_names)
    text = _with_mentions(Writer(mapping, names).write(body.parts), mapping, names).rstrip("\n") + "\n"
    # A plugin's host adds the plugin's name itself. `cdocs:review` must not call itself `review`.
    header_name = source.name if name.endswith(f":{source.name}") else name.replace(":", "-")
    if mapping.format == "claude":
        edited = page.text if page.fields.get("name") == header_name else page.edited({"name": header_name})
        text = f"{edited[: len(edited) - len(page.body)].strip()}\n{text}"
    else:
        text = _portable_header(source, header_name) + _USER_ONLY * source.user_only + text
        text = text.replace("$ARGUMENTS", _ARGUMENTS)
    return Built(
        source=source,
        name=name,
        text=text,
        markers=dict(sorted(Counter(marker.name for marker in body.markers()).items())),
        warnings=find_doubts(source, body, mapping),
    )


def _with_mentions(text: str, mapping: Mapping, names: Names) -> str:
    """`/name` in a source stands for that skill, whatever it is called in this build. Fenced code stays as it is."""
    prose = without_fences(text)

    def rename(found: re.Match[str]) -> str:
        name = found[1].replace(":", "-")
        if name not in names.skills or prose[found.start()] != "/":
            return found[0]
        return mapping.left_out.get(name) or mapping.mention.replace("{name}", names.skills[name])

    return _MENTION.sub(rename, text)


def _portable_header(source: Source, name: str) -> str:
    """The standard allows few keys, and only text as values. The others move under `metadata`."""
    fields = {**source.page.fields, "name": name, "description": source.description or name}
    lines = [
        f"{key}: {_quoted(clip(_as_text(value), limit))}"
        for key, limit in _STANDARD_KEYS.items()
        if (value := fields.pop(key, None))
    ]
    if tools := fields.pop("allowed-tools", None):
        lines.append(f"allowed-tools: {_quoted(' '.join(map(str, tools)) if isinstance(tools, list) else str(tools))}")
    nested = fields.pop("metadata") if isinstance(fields.get("metadata"), dict) else {}
    if metadata := {**fields, **nested}:
        lines += ["metadata:", *(f"  {_quoted(str(key))}: {_quoted(_as_text(each))}" for key, each in metadata.items())]
    return "\n".join(["---", *lines, "---", ""])


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _quoted(text: str) -> str:
    # Some readers end the frontmatter at any `---`, even one inside a value.
    if re.fullmatch(r"[A-Za-z]\w*(?:-\w+)*", text) and text.lower() not in ("true", "false", "null", "yes", "no"):
        return text
    return json.dumps(text, ensure_ascii=False).replace("---", "-\\u002d-")
