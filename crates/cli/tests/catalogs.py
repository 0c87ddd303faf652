#!/usr/bin/env python3
"""Import, check and replay real tool catalogs: catalogs.py BINARY DATA_FOLDER."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

CATALOGS = {
    "github-tools.json": "github-toolsets.json",
    "large-catalog.json": "large-toolsets.json",
}


def run(binary: str, *words: str | Path, steps: str = "") -> str:
    """Return a command's output, or end the script with its errors."""
    command = [binary, *map(str, words)]
    done = subprocess.run(
        command, input=steps, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def callable_tools(binary: str, imported: str, file: Path) -> list[list[str]]:
    """Return what an agent, and then its read-only credential, can call."""
    policy = json.loads(imported)
    policy["agents"] = {"agent": {}}
    policy["credentials"] = {"reader": {"agent": "agent", "read_only": True}}
    file.write_text(json.dumps(policy), encoding="utf-8")
    steps = '{"agent": "agent", "list": "callable"}\n{"credential": "reader", "list": "callable"}\n'
    answers = run(binary, "replay", file, steps=steps).rstrip("\n").split("\n")
    return [sorted(json.loads(answer)["tools"]) for answer in answers]


def verify(binary: str, catalog: Path, toolsets: Path, file: Path) -> None:
    """End the script unless the catalog's policy allows what its hints say."""
    tools = json.loads(catalog.read_text(encoding="utf-8"))["tools"]
    names = sorted(tool["name"] for tool in tools)
    hinted = sorted(
        tool["name"]
        for tool in tools
        if (tool.get("annotations") or {}).get("readOnlyHint") is True
    )
    for trust, readable in (([], []), (["--trust-annotations"], hinted)):
        words: list[str | Path] = ["import", catalog, "--toolsets", toolsets, *trust]
        imported = run(binary, *words)
        file.write_text(imported, encoding="utf-8")
        run(binary, "check", file)
        if run(binary, *words, "--into", file) != imported:
            sys.exit(
                f"{catalog.name} {trust}: a sync with the same catalog changed the policy"
            )
        if callable_tools(binary, imported, file) != [names, readable]:
            sys.exit(
                f"{catalog.name} {trust}: the callable tools are not those of the catalog"
            )
    print(f"{catalog.name}: {len(names)} tools, {len(hinted)} read-only")


def main() -> None:
    """Verify each catalog."""
    match sys.argv[1:]:
        case [binary, data]:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "policy.json")
                for catalog, toolsets in CATALOGS.items():
                    verify(binary, Path(data, catalog), Path(data, toolsets), file)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
