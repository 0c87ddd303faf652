//! The advertised list, the meta tools, pages and the scorer.

use std::sync::{Arc, Mutex};

use grantline::discover::{Dispatch, Search};
use grantline::paging::{Page, keep_fields};
use grantline::{Call, Caller, DiscoveryMode, Engine};
use serde_json::{Value, json};

use crate::checks::names;
use crate::{ADMIN, SCOUT, SURVEYOR, apply, at, sample};

/// The answer, or the denial as the agent gets it.
fn ask(caller: Caller<'_>, tool: &str, arguments: Value) -> Value {
    let mut session = sample().session(caller, "/", at(0)).unwrap();
    match session.dispatch(Call::new(tool).arguments(&arguments).at(at(0))) {
        Ok(Dispatch::Answer(answer)) => answer,
        Ok(Dispatch::Run { permit, .. }) => permit.tool().name().into(),
        Err(denial) => json!(denial),
    }
}

#[test]
fn the_fingerprint_changes_exactly_when_the_advertised_list_does() {
    let engine = sample();
    let mut session = engine.session(ADMIN, "/?discovery=full", None).unwrap();
    let mut read = || {
        let list = session.advertised(None).unwrap();
        (json!(list), list.fingerprint())
    };
    for (tool, fields, changes) in [
        ("push_files", json!({ "description": "Push." }), true),
        (
            "push_files",
            json!({ "input_schema": { "required": ["repo"] } }),
            true,
        ),
        ("push_files", json!({ "extra": { "title": "Push" } }), true),
        ("push_files", json!({ "kind": "spend" }), false),
        ("push_files", json!({ "kind": "read" }), true),
        ("push_files", json!({ "category": "code" }), false),
        ("push_files", json!({ "enabled": false }), true),
        (
            "get_weather",
            json!({ "offers": [{ "provider": "shady", "price": 9 }] }),
            false,
        ),
        ("ledger", json!({ "description": "Another org's." }), false),
    ] {
        let before = read();
        apply(
            &engine,
            json!([{ "patch": "tools", "name": tool, "value": fields }]),
        )
        .unwrap();
        let after = read();
        assert_eq!(
            (after.0 != before.0, after.1 != before.1),
            (changes, changes),
            "{fields}"
        );
    }
}

#[test]
fn an_advertised_tool_is_a_whole_definition_whose_hints_come_from_its_kind() {
    let engine = sample();
    let extra =
        json!({ "title": "Push", "annotations": { "readOnlyHint": true, "openWorldHint": true } });
    apply(
        &engine,
        json!([{ "put": "tools", "name": "push_files", "value": { "extra": extra } }]),
    )
    .unwrap();
    let mut session = engine
        .session(
            ADMIN,
            "/?tools=push_files&toolsets=code,acme/research",
            None,
        )
        .unwrap();
    let list = session.advertised(None).unwrap();
    assert_eq!(
        (list.mode(), list.ignored_toolsets()),
        (DiscoveryMode::Search, &["acme/research"][..])
    );
    let hints = json!({ "readOnlyHint": false, "destructiveHint": true, "openWorldHint": true });
    let definition = json!({ "name": "push_files", "title": "Push", "inputSchema": { "type": "object" }, "annotations": hints });
    assert_eq!(json!(list.tools()[5..]), json!([definition]));
    assert_eq!(json!(list.tools()[3])["annotations"]["readOnlyHint"], true);
}

#[test]
fn the_meta_tools_show_the_callers_own_toolsets_price_and_conditions() {
    let toolsets = ask(SURVEYOR, "list_toolsets", json!(null))["toolsets"].take();
    let research =
        json!({ "name": "acme/research", "tools": 2, "description": "Tools for field research." });
    assert_eq!(
        toolsets,
        json!([research, { "name": "hub/code", "tools": 3 }])
    );
    let describe = |caller, name: &str| ask(caller, "describe_tool", json!({ "name": name }));
    for (caller, price, door) in [
        (ADMIN, "0 USD", "read_tool"),
        (SURVEYOR, "0.004 USD", "run_tool"),
    ] {
        let weather = describe(caller, "get_weather");
        assert_eq!(
            (&weather["best_price"], &weather["run_with"]),
            (&json!(price), &json!(door))
        );
    }
    assert_eq!(describe(SCOUT, "delete_repo")["needs_approval"], true);
    assert_eq!(describe(SCOUT, "delete_draft")["needs_approval"], false);
    assert_eq!(
        describe(SCOUT, "push_files")["conditions"][0]["arguments"][1]["repo"],
        json!({ "one_of": ["docs"] })
    );
    assert_eq!(describe(ADMIN, "push_files").get("conditions"), None);
}

#[test]
fn wrong_arguments_get_the_fault_and_an_example() {
    for (tool, arguments, fault) in [
        ("list_toolsets", json!({ "all": true }), "it takes none"),
        (
            "search_tools",
            json!({ "querry": "x" }),
            "did you mean \"query\"",
        ),
        (
            "search_tools",
            json!({ "query": 7 }),
            "\"query\" must be a string",
        ),
        ("search_tools", json!({ "limit": 0 }), "1 or more"),
        ("search_tools", json!({ "offset": 1.5 }), "a whole number"),
        (
            "search_tools",
            json!({ "fields": ["price"] }),
            "no column \"price\"",
        ),
        ("describe_tool", json!({}), "\"name\" is missing"),
        (
            "read_tool",
            json!({ "name": "ledger", "arguments": "{}" }),
            "not JSON in a string",
        ),
        (
            "run_tool",
            json!({ "name": "delete_repo", "approved": true }),
            "\"approved\" is unknown",
        ),
    ] {
        let denial = ask(SCOUT, tool, arguments);
        let message = denial["message"].as_str().unwrap();
        assert_eq!(denial["code"], "INVALID_ARGUMENTS");
        assert!(
            message.contains(fault) && message.contains(&format!("Call {tool} like this")),
            "{message}"
        );
    }
    assert_eq!(
        ask(ADMIN, "push_files", json!([]))["code"],
        "INVALID_ARGUMENTS"
    );
}

#[test]
fn a_slip_is_answered_with_callable_names_only() {
    let hint = |caller, tool| ask(caller, tool, json!({}))["message"].to_string();
    assert!(hint(SCOUT, "ledgr").contains("Did you mean \\\"ledger"));
    assert!(hint(SCOUT, "search_tool").contains("search_tools"));
    assert_eq!(hint(ADMIN, "ledgr"), hint(ADMIN, "nothing"));
    assert_eq!(hint(SCOUT, "wipe_dis"), hint(SCOUT, "nothing"));
    let nested = json!({ "name": "run_tool", "arguments": { "name": "ledger" } });
    assert_eq!(
        ask(SCOUT, "read_tool", nested)["code"],
        "TOOL_NOT_IN_TOOLSET"
    );
}

#[test]
fn search_pages_and_keeps_the_fields_asked_for() {
    let page = |offset| {
        ask(
            ADMIN,
            "search_tools",
            json!({ "offset": offset, "limit": 2.0, "fields": ["name"] }),
        )
    };
    let rows = json!([{ "name": "get_weather" }, { "name": "list_domains" }]);
    assert_eq!(
        page(2),
        json!({ "tools": rows, "total": 6, "paging": { "has_more": true, "next_offset": 4 } })
    );
    assert_eq!(page(4).get("paging"), None);
    assert_eq!(page(u64::MAX), json!({ "tools": [], "total": 6 }));
}

#[test]
fn a_page_has_25_rows_and_at_most_500() {
    for (limit, rows) in [(None, 25), (Some(500), 500), (Some(501), 500)] {
        let page = Page::new(None, limit).of(0..1000);
        assert_eq!(
            (page.rows.len(), page.total, page.next_offset),
            (rows, 1000, Some(rows))
        );
    }
    let mut rows = [json!({ "id": 1, "body": "" })];
    assert!(keep_fields(&mut rows, &["id", "bdy"], &["id", "body"]).is_err());
    assert_eq!(rows, [json!({ "id": 1, "body": "" })]);
}

fn found(engine: &Engine, search: Search<'_>) -> String {
    let mut session = engine.session(SCOUT, "/", at(0)).unwrap();
    names(&session.search(search, at(0)).unwrap().rows).join(" ")
}

#[test]
fn an_exact_name_ranks_first_and_a_query_that_matches_nothing_finds_nothing() {
    let engine = sample();
    assert!(found(&engine, "delete_repo".into()).starts_with("delete_repo"));
    assert_eq!(found(&engine, "xylophone".into()), "");
    #[cfg(feature = "search")]
    assert_eq!(found(&engine, "pushing to branches".into()), "push_files");
}

#[test]
fn a_scorer_is_shown_callable_tools_only_and_cannot_add_one() {
    let shown = Arc::new(Mutex::new(String::new()));
    let log = Arc::clone(&shown);
    let engine = sample().scoring(move |_, tools| {
        *log.lock().unwrap() = names(tools).join(" ");
        vec![f32::NAN, 1.0, 2.0, -1.0, 0.0, 9.0, 9.0, 9.0]
    });
    assert_eq!(found(&engine, "xylophone".into()), "ledger delete_repo");
    assert_eq!(
        *shown.lock().unwrap(),
        "delete_draft delete_repo ledger list_domains push_files"
    );
    assert_eq!(
        found(&engine, Search::new("xylophone").toolset("code")),
        "push_files delete_repo"
    );
    assert_eq!(
        *shown.lock().unwrap(),
        "delete_draft delete_repo push_files"
    );
    assert!(found(&engine, "list_domains".into()).starts_with("list_domains ledger"));
}
