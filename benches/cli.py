#!/usr/bin/env python3
"""Time the command line on a workload, as a Markdown table: cli.py BINARY WORKLOAD_DIR.

It needs hyperfine, PyYAML and tomli-w.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import tomli_w
import yaml


def write_files(policy_json: Path, folder: Path) -> str:
    """The policy in each format, and with one tool off. Returns that tool."""
    policy = json.loads(policy_json.read_bytes())
    texts = {
        "policy.json": json.dumps(policy),
        "policy.yaml": yaml.dump(policy, Dumper=yaml.CSafeDumper),
        "policy.toml": tomli_w.dumps(policy),
    }
    tools = policy["tools"]
    tool: str = next(name for name in tools if "offers" in tools[name])
    tools[tool]["enabled"] = False
    texts["changed.json"] = json.dumps(policy)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return tool


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    binary, workload = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tool = write_files(workload / "policy.json", folder)
        (folder / "calls.jsonl").symlink_to(workload / "calls.jsonl")
        command = ["hyperfine", "--runs=3", "--style=none", "--export-markdown=-"]
        for arguments in (
            "check policy.json",
            "check policy.yaml",
            "check policy.toml",
            f"who-can policy.json {tool}",
            "diff policy.json changed.json",
            "replay policy.json < calls.jsonl",
        ):
            line = f"{shlex.quote(str(binary))} {arguments}"
            command += ["--command-name", arguments, line]
        subprocess.run(command, cwd=folder, check=True)


if __name__ == "__main__":
    main()
