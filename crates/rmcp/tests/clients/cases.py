"""Print the cases that both clients run: cases.py CATALOG DATA_FOLDER.

The real catalogs are left out where the folder does not hold them.
"""

import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def policy_of(listing: Path) -> Json:
    """Return a policy over an MCP server's tools, with a writer and a reader."""
    tools = {}
    for tool in json.loads(listing.read_bytes())["tools"]:
        name = tool.pop("name")
        reads = (tool.get("annotations") or {}).get("readOnlyHint") is True
        tools[name] = {
            "kind": "read" if reads else "write",
            "description": tool.pop("description", None),
            "input_schema": tool.pop("inputSchema", None),
            "extra": tool,
        }
    credentials = {
        "writer": {"agent": "scout"},
        "reader": {"agent": "scout", "read_only": True},
    }
    return {
        "format": 1,
        "tools": tools,
        "agents": {"scout": {}},
        "credentials": credentials,
    }


def cases(catalog: Path, data: Path) -> Json:
    """Return catalogs to work with, and policies that are only listed."""
    notes = {
        "policy": json.loads(catalog.read_bytes()),
        "listed": ["get_note", "list_notes"],
        "query": "read a note by its title",
        "read": {"name": "get_note", "arguments": {"title": "Plan"}},
        "write": {"name": "create_note", "arguments": {"title": "Plan"}},
    }
    work, listed = {"notes": notes}, {"notes": notes["policy"]}
    if (data / "github-tools.json").exists():
        listed["github"] = policy_of(data / "github-tools.json")
        listed["large"] = policy_of(data / "large-catalog.json")
        repo = {"owner": "acme", "repo": "api"}
        work["github"] = {
            "policy": listed["github"],
            "listed": [
                "list_toolsets",
                "search_tools",
                "describe_tool",
                "read_tool",
                "run_tool",
            ],
            "query": "list the branches of a repository",
            "read": {"name": "list_branches", "arguments": repo},
            "write": {"name": "create_branch", "arguments": {**repo, "branch": "x"}},
        }
    return {"work": work, "listed": listed}


if __name__ == "__main__":
    json.dump(cases(Path(sys.argv[1]), Path(sys.argv[2])), sys.stdout)
