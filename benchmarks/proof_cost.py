"""What `done` costs beside the test suite alone: `uv run benchmarks/proof_cost.py [RUNNER]...`.

The suite takes at least ten seconds. The task adds a function and its test, and an agent closes it.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from shops import KITS, Shop
from timing import run, table

SLOW_FILES = 20
BUDGETS = {"pytest": (1.3, 2.4)}


def measure(kit, rounds):
    """Seconds for the suite, and for `done` with and without the starting outcomes. Each has content of its own."""
    seconds = {"suite": [], "known": [], "unknown": []}
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder), kit, map(kit.slow_test, range(SLOW_FILES)))
        source = next(name for name in kit.files if name.startswith(("shop.", "src/")))
        for number, case in enumerate([*seconds] * rounds):
            for name, text in kit.files.items():
                shop.write(name, text)
            # Or Go would take the result from its cache.
            mark = {"py": "N{0} = {0}", "go": "var N = {0}"}.get(source.rpartition(".")[2], "// {0}")
            shop.write(source, f"{shop.read(source)}\n{mark.format(number)}\n")
            shop.commit()
            if case != "suite":
                shop.begin()
            if case == "known":
                shop.stepwell("check")
            kit.feature(shop)
            kit.test(shop)
            if case == "suite":
                seconds[case].append(run(shop.command("sh", "-c", kit.check)).wall)
                continue
            started = time.perf_counter()
            reply = shop.stepwell("done")
            seconds[case].append(time.perf_counter() - started)
            if not reply.get("proof", {}).get("proven") or reply["proof"]["flags"]:
                sys.exit(f"The task was not simply proven: {reply}")
    return [statistics.median(each) for each in seconds.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runners", nargs="*", metavar="RUNNER", help=", ".join(KITS))
    parser.add_argument("--rounds", type=int, default=3, help="runs of each case; the median counts")
    options = parser.parse_args()
    rows, missed = [], False
    for runner in options.runners or KITS:
        suite, *done = measure(KITS[runner], options.rounds)
        ratios = [each / suite for each in done]
        missed |= any(ratio > budget for ratio, budget in zip(ratios, BUDGETS.get(runner, ()), strict=False))
        rows.append((runner, f"{suite:.1f} s", *(f"{ratio:.2f}" for ratio in ratios)))
    print(table(["Runner", "Suite", "`done`, start known", "`done`, start unknown"], rows))
    sys.exit(missed)


if __name__ == "__main__":
    main()
