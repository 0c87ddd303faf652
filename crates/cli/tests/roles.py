#!/usr/bin/env python3
"""Try three roles on the real tools of GitHub's MCP server: roles.py BINARY DATA_FOLDER.

They are the roles of examples/code-hosting.yaml, whose tools are made up.
"""

import json
import sys
import tempfile
from pathlib import Path

from catalogs import run

Json = dict[str, object]

OURS = {"owner": {"one_of": ["acme"]}}
RELEASE = {"matches": ["release/*"]}
BRANCH_TOOLS = ["create_branch", "create_or_update_file", "push_files"]
TRIAGE_TOOLS = ["add_issue_comment", "issue_read", "issue_write", "list_issues"]
RELEASE_TOOLS = [
    *BRANCH_TOOLS,
    "create_pull_request",
    "get_file_contents",
    "list_releases",
    "merge_pull_request",
]
SECRET_TOOLS = ["get_secret_scanning_alert", "list_secret_scanning_alerts"]

ROLES: Json = {
    "agents": {
        "triage-bot": {
            "access": {"mode": "RESTRICTED", "tools": TRIAGE_TOOLS},
            "conditions": [
                {"arguments": OURS},
                # One tool both creates and updates; its `method` tells which.
                {
                    "tools": ["issue_write"],
                    "arguments": {
                        "method": {"one_of": ["update"]},
                        "labels": {"matches": ["bug", "area/*"], "optional": True},
                    },
                },
            ],
        },
        "ci": {"access": {"mode": "ALL", "deny": ["*secret_scanning*"]}},
        "release-bot": {
            "access": {"mode": "RESTRICTED", "tools": RELEASE_TOOLS},
            "conditions": [
                {"arguments": {**OURS, "repo": {"one_of": ["api", "web"]}}},
                {"tools": BRANCH_TOOLS, "arguments": {"branch": RELEASE}},
                {"tools": ["create_pull_request"], "arguments": {"head": RELEASE}},
                {"tools": ["merge_pull_request"], "approval": True},
            ],
        },
    },
    "credentials": {
        "triage": {"agent": "triage-bot"},
        "ci": {"agent": "ci", "read_only": True},
        "release": {"agent": "release-bot"},
    },
}

PERMIT, TOOL, ARGUMENT = None, "TOOL_NOT_ALLOWED", "ARGUMENT_NOT_ALLOWED"

# The credential, the tool, its arguments besides acme/api, and the denial.
CALLS: list[tuple[str, str, Json, str | None]] = [
    ("triage", "add_issue_comment", {"issue_number": 1, "body": "Thanks"}, PERMIT),
    ("triage", "add_issue_comment", {"owner": "rival"}, ARGUMENT),
    ("triage", "issue_write", {"method": "update", "state": "closed"}, PERMIT),
    ("triage", "issue_write", {"method": "update", "labels": ["area/ui"]}, PERMIT),
    ("triage", "issue_write", {"method": "update", "labels": ["bug", "p0"]}, ARGUMENT),
    ("triage", "issue_write", {"method": "create"}, ARGUMENT),
    ("triage", "push_files", {"branch": "main"}, TOOL),
    ("ci", "get_job_logs", {"job_id": 1}, PERMIT),
    ("ci", "get_secret_scanning_alert", {"alertNumber": 1}, TOOL),
    ("ci", "actions_run_trigger", {"method": "run_workflow"}, TOOL),
    ("release", "push_files", {"branch": "release/2.0"}, PERMIT),
    ("release", "push_files", {"branch": "release/2.0", "repo": "web"}, PERMIT),
    ("release", "push_files", {"branch": "release/2.0", "repo": "infra"}, ARGUMENT),
    ("release", "push_files", {"branch": "release/../main"}, ARGUMENT),
    ("release", "push_files", {"branch": "main"}, ARGUMENT),
    ("release", "create_or_update_file", {}, ARGUMENT),
    ("release", "create_pull_request", {"head": "release/2", "base": "main"}, PERMIT),
    ("release", "create_pull_request", {"head": "fork:release/2"}, ARGUMENT),
    ("release", "merge_pull_request", {"pullNumber": 1}, "APPROVAL_REQUIRED"),
    ("release", "merge_pull_request", {"pullNumber": 1, "repo": "infra"}, ARGUMENT),
    ("release", "delete_repository", {}, TOOL),
]


def expectations(reads: set[str]) -> list[tuple[Json, str, object]]:
    """Return replay steps, each with a key of its answer and that key's value."""
    lists = {
        "triage": set(TRIAGE_TOOLS),
        "ci": reads - set(SECRET_TOOLS),
        "release": set(RELEASE_TOOLS),
    }
    expected: list[tuple[Json, str, object]] = [
        ({"credential": credential, "list": "callable"}, "tools", sorted(tools))
        for credential, tools in lists.items()
    ]
    for credential, tool, arguments, code in CALLS:
        arguments = {"owner": "acme", "repo": "api", **arguments}
        step: Json = {"credential": credential, "call": tool, "arguments": arguments}
        expected.append((step, "code", code) if code else (step, "allow", True))
        if code == "APPROVAL_REQUIRED":
            expected.append(({**step, "approved": True}, "allow", True))
    return expected


def verify(binary: str, catalog: Path, file: Path) -> None:
    """End the script unless the roles load without a warning and decide as expected."""
    imported = json.loads(run(binary, "import", catalog, "--trust-annotations"))
    file.write_text(json.dumps(imported | ROLES), encoding="utf-8")
    run(binary, "check", file, "--deny-warnings")

    tools = imported["tools"].items()
    reads = {name for name, tool in tools if tool.get("kind") == "read"}
    expected = expectations(reads)
    steps = "".join(json.dumps(step) + "\n" for step, _, _ in expected)
    answers = run(binary, "replay", file, steps=steps).splitlines()
    for (step, key, value), answer in zip(expected, answers, strict=True):
        if json.loads(answer).get(key) != value:
            sys.exit(f"{json.dumps(step)} should have {key} {value}, but got {answer}")
    print(f"{catalog.name}: three roles give all {len(expected)} expected answers")


def main() -> None:
    """Verify the roles on the catalog in the folder."""
    match sys.argv[1:]:
        case [binary, data]:
            with tempfile.TemporaryDirectory() as folder:
                catalog = Path(data, "github-tools.json")
                verify(binary, catalog, Path(folder, "policy.json"))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
