//! The roles of `examples/code-hosting.yaml` do what its comments say.

use serde_json::{Value, json};

use crate::Desk;

/// The last second before `ci-token` expires.
const NOW: i64 = 4_070_908_799;

fn desk() -> Desk {
    let policy = include_str!("../../../../examples/code-hosting.yaml");
    Desk::new().with("policy.yaml", policy)
}

fn ask(step: Value) -> Value {
    let ran = desk().feed("replay policy.yaml", step.to_string());
    ran.exits(0).json()
}

/// `PERMIT`, or the denial's code. The call is for `acme/api` unless `more` says otherwise.
fn outcome(token: &str, tool: &str, more: Value, approved: bool) -> String {
    let mut arguments = json!({"owner": "acme", "repo": "api"});
    (arguments.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
    let answer = ask(json!({
        "credential": token, "call": tool, "arguments": arguments, "approved": approved, "now": NOW,
    }));
    match answer["allow"].as_bool().unwrap() {
        true => "PERMIT".into(),
        false => answer["code"].as_str().unwrap().into(),
    }
}

fn callable(token: &str, now: i64) -> Value {
    ask(json!({"credential": token, "list": "callable", "now": now}))
}

#[test]
fn it_has_no_warnings() {
    let check = format!("check policy.yaml --deny-warnings --now {NOW}");
    desk().run(&check).exits(0);
}

#[test]
fn the_triage_bot_sorts_issues_and_touches_no_code() {
    let tools = [
        "close_issue",
        "comment_on_issue",
        "get_issue",
        "label_issue",
        "list_issues",
    ];
    assert_eq!(callable("triage-token", NOW)["tools"], json!(tools));
    for (arguments, expected) in [
        (json!({"labels": ["bug", "area/ui"]}), "PERMIT"),
        (
            json!({"labels": ["bug", "ship-it"]}),
            "ARGUMENT_NOT_ALLOWED",
        ),
        (
            json!({"labels": ["bug"], "owner": "rival"}),
            "ARGUMENT_NOT_ALLOWED",
        ),
    ] {
        assert_eq!(
            outcome("triage-token", "label_issue", arguments, false),
            expected
        );
    }
}

#[test]
fn the_ci_token_only_reads_and_expires() {
    let tools = [
        "get_file",
        "get_issue",
        "get_job_logs",
        "list_issues",
        "list_pull_requests",
    ];
    assert_eq!(callable("ci-token", NOW)["tools"], json!(tools));
    assert_eq!(callable("ci-token", NOW + 1)["code"], "CALLER_EXPIRED");
}

#[test]
fn the_release_bot_keeps_to_its_repositories_and_branches() {
    let refused = "ARGUMENT_NOT_ALLOWED";
    for (tool, arguments, expected) in [
        ("push_files", json!({"branch": "release/2.0"}), "PERMIT"),
        (
            "push_files",
            json!({"branch": "release/2.0", "repo": "web"}),
            "PERMIT",
        ),
        (
            "push_files",
            json!({"branch": "release/2.0", "repo": "infra"}),
            refused,
        ),
        ("push_files", json!({"branch": "main"}), refused),
        ("push_files", json!({}), refused),
        (
            "create_branch",
            json!({"branch": "release/../main"}),
            refused,
        ),
        (
            "create_pull_request",
            json!({"head": "release/2.0"}),
            "PERMIT",
        ),
        ("create_pull_request", json!({"head": "feature"}), refused),
        ("delete_repository", json!({}), "TOOL_NOT_ALLOWED"),
    ] {
        let outcome = outcome("release-token", tool, arguments.clone(), false);
        assert_eq!(outcome, expected, "{tool} {arguments}");
    }
}

#[test]
fn a_merge_needs_approval_and_approval_lifts_no_other_rule() {
    let merge = |repo: &str, approved| {
        outcome(
            "release-token",
            "merge_pull_request",
            json!({"repo": repo}),
            approved,
        )
    };
    assert_eq!(merge("api", false), "APPROVAL_REQUIRED");
    assert_eq!(merge("api", true), "PERMIT");
    assert_eq!(merge("infra", true), "ARGUMENT_NOT_ALLOWED");
}
