#!/usr/bin/env python3
"""Draw the output of peers/run.sh, on workloads named small and large: chart.py < RUN > SVG."""

import sys

MEASURES = {
    "decision ns": "A decision from strings",
    "session ns": "A decision in a session",
    "list ALL us": "Listing every tool",
}
WORKLOADS = {"small": "300 tools", "large": "100,000 tools"}
ENGINES = {
    "grantline": ("Grantline", "#1a7f64"),
    "hand": ("hand-written", "#8c959f"),
    "cedar": ("Cedar", "#c4c9cf"),
}
COLUMN, LABEL, BAR, ROW = 400, 90, 230, 20


def text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}"{style}>{words}</text>'


def panel(x: int, y: int, title: str, unit: str, times: dict[str, float]) -> list[str]:
    """One bar for each engine, on a linear scale that the slowest fills."""
    parts = [text(x, y, title, ' font-weight="bold"')]
    for row, (engine, time) in enumerate(times.items(), 1):
        (name, colour), line = ENGINES[engine], y + row * ROW
        width = max(1.0, BAR * time / max(times.values()))
        size = f'width="{width:.0f}" height="14" fill="{colour}"'
        shown = f"{time:,.0f}" if time >= 10 else f"{time:.1f}"
        parts += [
            text(x, line, name),
            f'<rect x="{x + LABEL}" y="{line - 11}" {size}/>',
            text(x + LABEL + width + 6, line, f"{shown} {unit}"),
        ]
    return parts


def main() -> None:
    rows = (line.rsplit(maxsplit=2) for line in sys.stdin if line.strip())
    best = {label: float(time) for label, time, _ in rows}
    parts, y = [], 26
    for measure, title in MEASURES.items():
        unit = measure.split()[-1].replace("us", "µs")
        for column, (workload, size) in enumerate(WORKLOADS.items()):
            labels = {engine: f"{workload} {engine}: {measure}" for engine in ENGINES}
            times = {e: best[label] for e, label in labels.items() if label in best}
            if not times:
                sys.exit(f"the run has no {measure!r} for a workload named {workload}")
            parts += panel(14 + column * COLUMN, y, f"{title}, {size}", unit, times)
        y += (len(times) + 2) * ROW
    size = f'width="{2 * COLUMN + 28}" height="{y - ROW}"'
    font = 'font-family="sans-serif" font-size="13" fill="#1f2328"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>')
    print(f'<rect {size} fill="#fff"/>', *parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
