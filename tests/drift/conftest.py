from support.drifting import _planned, project  # noqa: F401
