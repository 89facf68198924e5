"""Adding and listing phases."""

from __future__ import annotations

from stepwell.model.phase import tag_name as tag_name
