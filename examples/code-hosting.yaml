# Three roles on a code-hosting server. Try them:
#
#   grantline tools examples/code-hosting.yaml --agent release-bot
#   grantline explain examples/code-hosting.yaml --credential ci-token merge_pull_request
format: 1

# A tool's kind says what it does to the world. One without a kind counts as destructive.
tools:
  get_file: { kind: read, description: Read a file at a branch or a commit. }
  get_issue: { kind: read, description: Read an issue and its comments. }
  get_job_logs: { kind: read, description: Read the output of a CI job. }
  list_issues: { kind: read, description: List a repository's issues. }
  list_pull_requests: { kind: read, description: List a repository's pull requests. }
  list_secret_alerts: { kind: read, description: List the secrets that were found in the code. }
  comment_on_issue: { kind: write, description: Add a comment to an issue. }
  label_issue: { kind: write, description: Set an issue's labels. }
  close_issue: { kind: write, description: Close an issue. }
  create_branch: { kind: write, description: Start a branch. }
  push_files: { kind: write, description: Commit files to a branch. }
  create_pull_request: { kind: write, description: Propose to merge a head branch into a base. }
  merge_pull_request: { kind: destructive, description: Merge a pull request. }
  delete_repository: { kind: destructive, description: Delete a repository for good. }

# The org's layer binds every agent below, and any that is added later.
orgs:
  default:
    access:
      mode: ALL
      deny: [delete_repository]
    conditions:
      # No `tools` here, so every call has to name this owner.
      - arguments:
          owner: { one_of: [acme] }

agents:
  # Sorts the issues of any repository, and cannot touch code.
  triage-bot:
    access:
      mode: RESTRICTED
      tools: [list_issues, "*_issue"] # YAML needs quotes around a leading *
    conditions:
      # `labels` is a list, and each of its items has to pass.
      - tools: [label_issue]
        arguments:
          labels: { matches: [bug, question, area/*] }
    calls_per_hour: 600 # ends a runaway loop

  # Reads code and logs, and reports on issues.
  ci:
    access:
      mode: RESTRICTED
      tools: [get_*, list_*, comment_on_issue]
      deny: [list_secret_alerts] # a read can leak too, and a deny beats any grant

  # Prepares releases in two repositories, and asks before it merges.
  release-bot:
    access:
      mode: RESTRICTED
      tools:
        - get_file
        - list_pull_requests
        - create_branch
        - push_files
        - create_pull_request
        - merge_pull_request
    conditions:
      - arguments:
          repo: { one_of: [api, web] }
      - tools: [create_branch, push_files]
        arguments:
          branch: { matches: [release/*] }
      - tools: [create_pull_request]
        arguments:
          head: { matches: [release/*] }
      # A merge names only a number, so no rule can see its branch. A person checks that.
      - tools: [merge_pull_request]
        approval: true

# These are ids, never secrets. The host checks a token, and then names its credential.
credentials:
  triage-token: { agent: triage-bot }
  release-token: { agent: release-bot }
  ci-token:
    agent: ci
    read_only: true # so it cannot comment, though its agent may
    expires_at: 2099-01-01T00:00:00Z
