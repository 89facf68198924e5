"""What the source can report and advise, read from its text, so that a new finding cannot go without a test."""

import ast
import re
from pathlib import Path

import stepwell

_SOURCE = Path(stepwell.__file__).parent
_REPORTERS = [*(_SOURCE / "audit").glob("*.py"), _SOURCE / "install/wiring_faults.py", _SOURCE / "model/finding.py"]
_ERRORS = ("Refused", "GitFailed")
_COMMAND = re.compile(r"(?:stepwell|git|rm|mv|cp|npx) ")


def _texts(path):
    """Each string with the node that holds it. A `*` stands for what an f-string fills in."""
    for parent in ast.walk(ast.parse(path.read_text())):
        for node in () if isinstance(parent, ast.JoinedStr | ast.Expr) else ast.iter_child_nodes(parent):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value, parent
            elif isinstance(node, ast.JoinedStr):
                yield "".join(part.value if isinstance(part, ast.Constant) else "*" for part in node.values), parent


def kinds():
    """Hyphenated words, other than those given to git, to a cache or to an error."""
    found = set()
    for path in _REPORTERS:
        for text, parent in _texts(path):
            callee = ast.unparse(parent.func) if isinstance(parent, ast.Call) else ""
            if callee == "_about_state" and parent.args[0].value == text:
                found.add(f"state-md-{text}")
            elif re.fullmatch(r"[a-z]+(-[a-z]+)+", text) and "." not in callee and callee not in _ERRORS:
                found.add(text)
    return found


def commands():
    paths = [*_REPORTERS, _SOURCE / "install/locations.py"]
    return {text for path in paths for text, _ in _texts(path) if _COMMAND.match(text) and "hook" not in text}


def places_where_doctor_advises_a_command():
    calls = (node for node in ast.walk(ast.parse((_SOURCE / "install/doctor.py").read_text())))
    made = (ast.unparse(node) for node in calls if isinstance(node, ast.Call) and isinstance(node.func, ast.Name))
    return sum(bool(re.match(r"(Diagnosis|Refused)\(.*(_INIT|_UPGRADE|Run `)", text)) for text in made)
