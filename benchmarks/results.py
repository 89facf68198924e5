"""The figures of one run of the benchmarks, and whether each is within its budget."""

import os
import platform
import statistics
import sys

from timing import measure, table


class Results:
    """A table with a column for each project, which shows `figure / budget`. A missed budget is in bold."""

    def __init__(self, pairs, clock):
        self.pairs, self.clock = pairs, clock
        self.column = ""
        self.missed = []
        self._cells = {}
        self._bare_seconds = []

    def note(self, case, value, budget=None, digits=1):
        cell = f"{value:,.{digits}f}"
        if budget is not None and round(value, digits) > budget:
            self.missed.append(f"{case} ({self.column})")
            cell = f"**{cell}**"
        cell += "" if budget is None else f" / {budget:,}"
        self._cells.setdefault(case, {})[self.column] = cell
        print(f"  {case}: {cell}", file=sys.stderr, flush=True)

    def time(self, case, budget, command, *, expect="", before=lambda: None, most_pairs=None):
        """With no `expect`, the command must be silent: an objection would be another case."""
        figure = measure(command, pairs=min(self.pairs, most_pairs or self.pairs), clock=self.clock, before=before)
        if expect not in figure.output or (figure.output and not expect):
            sys.exit(f"{case}: unexpected output:\n{figure.output}")
        self._bare_seconds.append(figure.bare_seconds)
        self.note(case, figure.multiple, budget, 2 if (budget or 3) < 3 else 1)

    def __str__(self):
        columns = list(dict.fromkeys(column for cells in self._cells.values() for column in cells))
        rows = [[case, *(cells.get(column, "") for column in columns)] for case, cells in self._cells.items()]
        bare = statistics.median(self._bare_seconds or [0]) * 1000
        return (
            f"{table(['Case', *columns], rows)}\n\n"
            f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[1]:.1f}, "
            f"Python {platform.python_version()}; {self.clock} time, median of {self.pairs} pairs."
            + (f" A bare start took {bare:.0f} ms." if bare else "")
        )
