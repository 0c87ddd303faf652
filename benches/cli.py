#!/usr/bin/env python3
"""Time the command line on a workload, as a Markdown table.

usage: cli.py BINARY WORKLOAD_DIR [WORD...]

With words, only the commands that hold one are run. The first run writes other forms
of the policy into the folder. It needs GNU time, PyYAML and tomli-w.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w
import yaml
from tables import shown

Policy = dict[str, Any]

RUNS = 3
# A command is not run again once it has taken this many seconds.
PATIENCE = 10


def first(policy: Policy, section: str) -> str:
    name: str = next(iter(policy[section]))
    return name


def disable_first(section: str) -> Callable[[Policy], str]:
    def write(policy: Policy) -> str:
        policy[section][first(policy, section)]["enabled"] = False
        return json.dumps(policy)

    return write


def deny_in_every_org(policy: Policy) -> str:
    for org in policy["orgs"].values():
        org["access"] = {"mode": "ALL", "deny": ["seo_get_report_1*"]}
    return json.dumps(policy)


FORMS: dict[str, Callable[[Policy], str]] = {
    "policy.yaml": lambda policy: yaml.dump(policy, Dumper=yaml.CSafeDumper),
    "policy.toml": tomli_w.dumps,
    "tool-off.json": disable_first("tools"),
    "provider-off.json": disable_first("providers"),
    "every-org-denies.json": deny_in_every_org,
}


def measure(command: list[str | Path], folder: Path) -> tuple[int, int]:
    """One run's nanoseconds, and its peak memory in KiB."""
    peak = folder / "peak"
    # A child's own peak would include what Python held when it forked.
    timed = ["time", "--format=%M", f"--output={peak}", *command]
    with (folder / "calls.jsonl").open("rb") as steps:
        start = time.perf_counter_ns()
        subprocess.run(
            timed,
            cwd=folder,
            stdin=steps,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=True,
        )
        return time.perf_counter_ns() - start, int(peak.read_text())


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    binary, folder = (Path(argument).resolve() for argument in sys.argv[1:3])
    source = folder / "policy.json"
    for name, write in FORMS.items():
        file = folder / name
        if not file.exists() or file.stat().st_mtime < source.stat().st_mtime:
            file.write_text(write(json.loads(source.read_bytes())), encoding="utf-8")
    tool = first(json.loads(source.read_bytes()), "tools")

    print("| Command | Time | Peak memory |\n|---|--:|--:|")
    for line in (
        "check policy.json",
        "check policy.yaml",
        "check policy.toml",
        f"explain policy.json --agent agent-0 {tool}",
        f"who-can policy.json {tool}",
        "replay policy.json",
        "diff policy.json tool-off.json",
        "diff policy.json provider-off.json",
        "diff policy.json every-org-denies.json",
    ):
        if not any(word in line for word in sys.argv[3:] or [""]):
            continue
        runs: list[tuple[int, int]] = []
        try:
            while len(runs) < RUNS and sum(run[0] for run in runs) < PATIENCE * 1e9:
                runs.append(measure([binary, *line.split()], folder))
        except subprocess.CalledProcessError as failure:
            # The large workload is past the size limit for TOML.
            said = failure.stderr.decode().partition("\n")[0]
            print(f"| `{line}` | {said} | |")
            continue
        nanoseconds, kibibytes = min(runs)
        print(f"| `{line}` | {shown(nanoseconds)} | {kibibytes >> 10} MiB |")


if __name__ == "__main__":
    main()
