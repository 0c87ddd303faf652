#!/usr/bin/env python3
"""Print the last criterion results as Markdown tables: tables.py [TABLE...]."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

Table = dict[str, dict[str, str]]


def shown(nanoseconds: float) -> str:
    """Three significant digits, in the unit that suits them."""
    value = float(f"{nanoseconds:.3g}")
    for unit in ("ns", "µs", "ms"):
        if value < 1000:
            return f"{value:g} {unit}"
        value /= 1000
    return f"{value:g} s"


def read(results: Path) -> dict[str, Table]:
    """Each median, per element, in the order in which the benches ran.

    Of runs that were kept with --save-baseline, the best counts.
    """
    tables: dict[str, Table] = defaultdict(lambda: defaultdict(dict))
    best: dict[str, float] = {}
    for file in sorted(results.glob("**/benchmark.json"), key=os.path.getmtime):
        bench = json.loads(file.read_bytes())
        median = json.loads(file.with_name("estimates.json").read_bytes())["median"]
        elements = (bench["throughput"] or {}).get("Elements", 1)
        row = tables[bench["group_id"]][bench["function_id"]]
        time = median["point_estimate"] / elements
        best[bench["full_id"]] = min(time, best.get(bench["full_id"], time))
        row[bench["value_str"] or "time"] = shown(best[bench["full_id"]])
    return tables


def main() -> None:
    target = os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent.parent / "target")
    tables = read(Path(target) / "criterion")
    for name in sys.argv[1:] or list(tables):
        if name not in tables:
            sys.exit(f"no results for {name!r}; run cargo bench first")
        rows = tables[name]
        columns = list({column: None for row in rows.values() for column in row})
        print(f"| {name} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
        for label, row in rows.items():
            cells = (row.get(column, "") for column in columns)
            print(f"| {label} | {' | '.join(cells)} |")
        print()


if __name__ == "__main__":
    main()
