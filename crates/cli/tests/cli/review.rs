//! `explain`, `tools`, `who-can`, `diff`, and the warnings of `check`.

use serde_json::{Value, json};

use crate::{Desk, ROOT, Ran, grantline};

fn example(words: &str) -> Ran {
    let mut command = grantline(words);
    let output = command
        .current_dir(format!("{ROOT}/examples/review"))
        .output();
    output.unwrap().into()
}

fn diff(old: Value, new: Value, options: &str) -> Ran {
    let desk = Desk::new()
        .with("a.json", old.to_string())
        .with("b.json", new.to_string());
    desk.run(&format!("diff a.json b.json {options}"))
}

/// Names from `{stem}0` on, each with its value.
fn many(stem: &str, count: usize, value: impl Fn(usize) -> Value) -> Value {
    (0..count)
        .map(|i| (format!("{stem}{i}"), value(i)))
        .collect()
}

#[test]
fn warnings_fail_a_check_only_on_request() {
    example("check proposed.yaml").exits(0).says("warning: ");
    example("check proposed.yaml --deny-warnings").exits(1);
    example("check main.yaml --deny-warnings").exits(0);
    let report = example("check proposed.yaml --json").json();
    assert!(report["warnings"][0]["line"].is_u64());
}

#[test]
fn explain_takes_the_whole_call() {
    let code = |call: &str| {
        let explanation = example(&format!("explain main.yaml --json {call}"))
            .exits(0)
            .json();
        explanation["denial"]["code"]
            .as_str()
            .unwrap_or("")
            .to_owned()
    };
    for (call, expected) in [
        ("--agent admin delete_repo", "APPROVAL_REQUIRED"),
        ("--agent admin delete_repo --approved", ""),
        (
            "--agent admin create_issue --read-tool",
            "TOOL_NOT_READ_ONLY",
        ),
        (
            "--agent admin create_issue --url /?readonly=1",
            "TOOL_NOT_IN_TOOLSET",
        ),
        ("--agent scout create_issue", "ARGUMENT_NOT_ALLOWED"),
        (
            r#"--agent scout create_issue --arguments {"owner":"acme"}"#,
            "",
        ),
        (
            "--credential scout-laptop list_issues --now 2029-12-31T23:59:59Z",
            "",
        ),
        (
            "--credential scout-laptop list_issues --now 4070908800",
            "CALLER_EXPIRED",
        ),
    ] {
        assert_eq!(code(call), expected, "{call}");
    }
}

#[test]
fn a_wrong_call_exits_with_2() {
    for call in [
        "explain main.yaml list_issues",
        "explain main.yaml --agent admin --credential scout-ci list_issues",
        "explain main.yaml --agent admin list_issues --arguments [1]",
        "tools main.yaml --agent admin --now 1893456000000",
        "tools main.yaml --agent admin --now 2030-01-01",
        "diff main.yaml gone.yaml",
    ] {
        example(call).exits(2);
    }
}

#[test]
fn a_mistyped_name_is_an_error_and_never_an_empty_list() {
    example("who-can main.yaml delte_repo")
        .exits(1)
        .says("did you mean \"delete_repo\"?");
    example("tools main.yaml --agent scuot")
        .exits(1)
        .says("did you mean \"scout\"?");
    example("tools main.yaml --agent scout --url /my/kit")
        .exits(1)
        .says("MCP_URL_NOT_FOUND");
}

#[test]
fn lists_are_json_on_request() {
    let tools = example("tools main.yaml --agent scout --json").json();
    assert_eq!(tools["tools"][1]["best_price"], "0.02 USD");
    let callers = json!([{"agent": "admin", "url": "/", "providers": []}]);
    assert_eq!(
        example("who-can main.yaml delete_repo --json").json()["callers"],
        callers
    );
}

#[test]
fn only_a_widening_fails_a_diff_and_only_on_request() {
    let policy = |agent| json!({"format": 1, "tools": {"t": {}}, "agents": {"a": agent}});
    let open = policy(json!({}));
    for narrow in [
        json!({"access": {"mode": "RESTRICTED"}}),
        json!({"calls_per_hour": 5}),
    ] {
        for options in ["--fail-on-widening", "--fail-on-widening --json"] {
            diff(policy(narrow.clone()), open.clone(), options).exits(1);
            diff(open.clone(), policy(narrow.clone()), options).exits(0);
        }
        let report = diff(policy(narrow), open.clone(), "--json").exits(0).json();
        assert_eq!(report["widens"], true);
    }
    assert_eq!(diff(open.clone(), open, "").out, "No changes.\n");
}

#[test]
fn a_diff_fails_even_if_its_reader_has_gone() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = grantline("diff main.yaml proposed.yaml --fail-on-widening");
    command
        .current_dir(format!("{ROOT}/examples/review"))
        .stdout(writer);
    assert_eq!(command.status().unwrap().code(), Some(1));
}

#[test]
fn callers_are_grouped_only_if_they_change_alike() {
    // The two sets of callers have one size and one start.
    let agents = many("a", 30, |i| match i {
        8 => json!({"access": {"mode": "ALL", "deny": ["x*"]}}),
        9 => json!({"access": {"mode": "ALL", "deny": ["y*"]}}),
        _ => json!({}),
    });
    let old = json!({"format": 1, "agents": agents});
    let new = json!({"format": 1, "agents": agents, "tools": {"x1": {}, "x2": {}, "y": {}}});
    let ran = diff(old.clone(), new.clone(), "").says("for 30 callers");
    ran.says("and 19 more\n    + x1\n    + x2\n  agent a0,")
        .says("and 19 more\n    + y\n\n");
    assert_eq!(
        diff(old, new, "--json").json()["changes"]
            .as_array()
            .unwrap()
            .len(),
        87
    );
}

#[test]
fn a_diff_too_large_to_hold_loses_no_change_and_keeps_widenings_first() {
    let policy = |pattern| {
        let mut tools = many("t", 100_001, |_| json!({}));
        tools["new"] = json!({});
        let agent = json!({"access": {"mode": "RESTRICTED", "tools": [pattern]}});
        json!({"format": 1, "tools": tools, "agents": {"a": agent, "b": agent}})
    };
    let ran = diff(policy("t*"), policy("new"), "").exits(0);
    assert!(
        ran.out
            .starts_with("Widenings\n  agent a, agent b\n    + new\n")
    );
    assert_eq!(ran.out.matches("Narrowings").count(), 1);
    assert_eq!(ran.out.matches("    - t").count(), 2 * 100_001);
}

#[test]
fn a_diff_shows_a_rewritten_version_and_where_long_values_differ() {
    let policy = |end: &str, tools| {
        json!({
            "format": 1,
            "tools": {"t": {"description": "x".repeat(9000) + end}},
            "toolsets": {"kit": {"versions": {"1": {"tools": tools}}}},
        })
    };
    let ran = diff(policy("old", json!([])), policy("new", json!(["t"])), "");
    let ran = ran
        .says("Published versions")
        .says("xold\" -> …x")
        .says("xnew\"");
    assert!(ran.out.len() < 1000);
}

#[cfg(unix)]
#[test]
fn only_a_terminal_gets_progress() {
    let policy = |tools| json!({"format": 1, "agents": {"a": {}}, "tools": tools}).to_string();
    let desk = Desk::new()
        .with("a.json", policy(json!({})))
        .with("b.json", policy(json!({"t": {}})));
    let terminal = crate::terminal::Terminal::start(&desk, "diff a.json b.json");
    terminal.finish("").says("comparing callers").says("+ t");
    assert_eq!(desk.run("diff a.json b.json").err, "");
}

#[test]
fn explain_names_the_operators_slip() {
    let policy = "format: 1\ntools: {t: }\norgs: {acme: }\nagents: {a: {org: acme}}\n\
                  toolsets: {acme/notes: {draft: [t]}, hidden: {draft: [t]}}\n\
                  credentials: {key: {agent: a, expires_at: 2020-01-01T00:00:00Z}}";
    let desk = Desk::new().with("p.yaml", policy);
    for (words, advice) in [
        ("--agent key t", "call as the credential of that name"),
        ("--credential a t", "call as the agent of that name"),
        ("--credential key t", "it has expired  "),
        ("--agent a run_tool", "a meta tool needs no grant"),
        ("--agent a t --url /my/note", "did you mean \"/my/notes\""),
        (
            "--agent a t --url /my/hiden",
            "a toolset of the caller's org",
        ),
        ("--agent a t --url /my/notes@2", "has to be published"),
        ("--agent a t --url /api/v1/mcp", "follows the mount point"),
    ] {
        let ran = desk.run(&format!("explain p.yaml {words}"));
        ran.exits(0).says(advice);
    }
}
