"""Which file of a crate holds a test, by the `mod` declarations that lead to it."""

from __future__ import annotations

import os
import re
from functools import cache

from stepwell.model.lazy_pattern import lazy_pattern

_MODULE = lazy_pattern(r'(?:#\[path *= *"([^"]+)"\]\s*(?:#\[.*\]\s*)*(?:pub\S* +)?)?\bmod +(?:r#)?(\w+)\s*([;{])')


def file_of(test: str, crate_root: str) -> str:
    file, folder, inline = crate_root, os.path.dirname(crate_root), False
    for module in (part.removeprefix("r#") for part in test.split("::")[:-1]):
        # A macro may declare a module, so one that is not written counts if its file is there.
        path, end = _modules_of(file).get(module, ("", ";"))
        if path and end == ";":
            file = os.path.normpath(os.path.join(folder if inline else os.path.dirname(file), path))
            folder, inline = os.path.dirname(file), False
        else:
            folder = f"{folder}/{path or module}"
            own = next(filter(os.path.isfile, (f"{folder}.rs", f"{folder}/mod.rs") if end == ";" else ()), None)
            file, inline = own or file, own is None
    return file if os.path.isfile(file) else ""


@cache
def _modules_of(file: str) -> dict[str, tuple[str, str]]:
    """The `#[path]` of each, and whether `;` or `{` follows its name."""
    from pathlib import Path

    text = Path(file).read_text(encoding="utf-8", errors="replace") if os.path.isfile(file) else ""
    return {name: (path, end) for path, name, end in _MODULE.findall(re.sub(r"(?m)^[ \t]*//.*", "", text))}
