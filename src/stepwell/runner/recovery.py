"""Going on with a job that another version of Stepwell or of DBOS began, from the last step that it recorded."""

from __future__ import annotations

from typing import Any, get_args

from stepwell.runner.attempt import Attempt, Step

# The first release named each step after its function, and its attempts did not say what comes next.
_RELEASED_STEPS = {"run_agent": "agent", "close_phase": "close-phase"}


def attempt_after(job: str, step_name: str, output: Any) -> Attempt | None:
    """None if that record cannot be understood."""
    if not (isinstance(output, dict) and output.get("task") == job):
        return None
    attempt = Attempt(**{key: value for key, value in output.items() if key in Attempt.field_names})
    if "step" in output:
        return attempt if attempt.step in get_args(Step) and attempt.step != "over" else None
    taken = _RELEASED_STEPS.get(step_name, step_name)
    if taken not in get_args(Step) or taken == "finish":
        return None
    return attempt.replace(step=taken, setbacks=["failed"] if attempt.earlier_failure else []).onward()
