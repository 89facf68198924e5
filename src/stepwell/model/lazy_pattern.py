"""Regular expressions that are compiled at their first use. `done` imports about a hundred, and uses few."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    lazy_pattern = re.compile
else:

    class lazy_pattern:
        """As `re.compile`. Call its methods: the functions of `re` do not take it."""

        def __init__(self, pattern, flags=0):
            self._source = pattern, flags

        def __getattr__(self, name):
            found = self.__dict__[name] = getattr(re.compile(*self._source), name)
            return found
