//! The stated limits: what is just within one works, and what is past it is refused clearly.

use grantline::{Caller, Engine, Policy, limits};
use grantline_replay::{Replay, STEP_BYTES};
use serde_json::{Value, json};

use crate::checks::{SAMPLE, load, names, time};
use crate::model::START;

fn refusal(document: &Value) -> String {
    Policy::from_json(&document.to_string())
        .unwrap_err()
        .to_string()
}

#[test]
fn a_pattern_may_be_far_longer_than_a_name() {
    let document = |stars: usize| {
        let access = json!({ "mode": "ALL", "deny": ["a".to_owned() + &"*".repeat(stars)] });
        json!({ "format": 1, "tools": { "a": {} }, "agents": { "scout": { "access": access } } })
    };
    let engine = Engine::new(load(&document(limits::PATTERN_CHARS - 1)));
    assert!(engine.decide(Caller::Agent("scout"), "/", "a").is_err());
    let error = refusal(&document(limits::PATTERN_CHARS));
    assert!(error.contains(&format!("at most {}", limits::PATTERN_CHARS)));
}

#[test]
fn a_schema_may_nest_to_the_limit_and_no_text_overflows_the_stack() {
    let document = |depth: usize| {
        let schema = (1..depth).fold(json!({}), |inner, _| json!({ "items": inner }));
        json!({ "format": 1, "tools": { "deep": { "input_schema": schema } } })
    };
    let policy = load(&document(limits::SCHEMA_DEPTH));
    load(&json!(policy.to_document()));
    let error = refusal(&document(limits::SCHEMA_DEPTH + 1));
    assert!(
        error.starts_with("tools.deep.input_schema: nested more than"),
        "{error}"
    );
    let abyss =
        r#"{"format": 1, "tools": {"t": {"extra": {"a": "#.to_owned() + &"[".repeat(100_000);
    assert!(Policy::from_json(&abyss).is_err());
}

#[test]
fn text_past_the_document_limit_is_refused_unread() {
    // Zeroed pages that nothing writes to take no memory.
    let text = String::from_utf8(vec![0; limits::DOCUMENT_BYTES + 1]).unwrap();
    let error = Policy::from_json(&text).unwrap_err().to_string();
    assert!(error.contains("over 512 MiB"), "{error}");
}

#[test]
fn a_url_works_up_to_its_limit() {
    let engine = crate::sample();
    let (admin, start) = (Caller::Agent("admin"), "/?tools=list_domains,");
    let longest = start.to_owned() + &"x".repeat(limits::URL_BYTES - start.len());
    assert!(engine.decide(admin, &longest, "list_domains").is_ok());
    let over = longest + "x";
    let from_strings = engine.decide(admin, &over, "list_domains").unwrap_err();
    for denial in [
        from_strings,
        engine.session(admin, &over, None).unwrap_err(),
    ] {
        assert_eq!(denial.code(), "MCP_URL_INVALID");
        assert!(denial.to_string().contains("256 KiB"));
    }
}

#[test]
fn a_search_of_20_000_characters_works_and_one_past_the_limit_is_refused() {
    let engine = crate::sample();
    let mut session = engine.session(Caller::Agent("admin"), "/", None).unwrap();
    let query = String::from_iter((0..4000).map(|n| format!("q{n:03} "))) + "weather";
    let found = session.search(&*query, time(START)).unwrap();
    assert_eq!(names(&found.rows), ["get_weather"]);
    let blank = " ".repeat(limits::QUERY_BYTES + 1);
    assert!(session.search(&blank[1..], None).is_ok());
    let denial = session.search(&*blank, None).unwrap_err();
    assert!(denial.to_string().contains("over 256 KiB"), "{denial}");
}

#[test]
fn problems_past_the_limit_are_counted() {
    let core = Vec::from_iter((0..limits::PROBLEMS + 7).map(|n| format!("t{n}")));
    let document = json!({ "format": 1, "discovery": { "core": core } });
    let error = Policy::from_json(&document.to_string()).unwrap_err();
    assert_eq!(
        (error.problems().len(), error.omitted()),
        (limits::PROBLEMS, 7)
    );
    assert!(error.to_string().ends_with("and 7 more"));
}

#[test]
fn a_line_that_is_no_step_gets_an_error_and_the_replay_goes_on() {
    let mut replay = Replay::new(Policy::from_json(SAMPLE).unwrap());
    let mut answer = |line: &[u8]| {
        let mut out = Vec::new();
        replay.answer(line, || Some(time(START)), &mut out);
        String::from_utf8(out).unwrap()
    };
    let lines: [&[u8]; 9] = [
        &vec![b'{'; STEP_BYTES + 1],
        b"[]",
        b"{\"call\": \"\xff\"}",
        br#"{"call": "ledger"}"#,
        br#"{"call": "ledger", "agent": "scout", "credential": "scout-ci"}"#,
        br#"{"call": "ledger", "agent": "scout", "list": "callable"}"#,
        br#"{"call": "ledger", "agent": "scout", "aproved": true}"#,
        br#"{"call": "ledger", "agent": "scout", "now": 1800000000000}"#,
        br#"{"who_can": "ledger", "url": "/"}"#,
    ];
    for line in lines {
        assert!(answer(line).starts_with("{\"error\":"));
    }
    assert_eq!(answer(b" \r\n"), "");
    let marked = "\u{feff}{\"call\": \"ledger\", \"agent\": \"scout\"}\r\n";
    assert!(answer(marked.as_bytes()).starts_with("{\"allow\":true"));
}
