//! Meta tools, with any arguments.

use grantline::discover::Dispatch;
use grantline::meter::Tally;
use grantline::{Call, Caller, Door, Engine, Policy, Session};
use serde_json::{Value, json};

use super::{SAMPLE, assert_tame, keys, names, text, time, verdict};
use crate::model::START;
use crate::model::generate::Dice;

/// Each meta tool, with the keys that it takes.
const META_TOOLS: [(&str, &[&str]); 5] = [
    ("list_toolsets", &[]),
    (
        "search_tools",
        &["query", "toolset", "offset", "limit", "fields"],
    ),
    ("describe_tool", &["name"]),
    ("read_tool", &["name", "arguments"]),
    ("run_tool", &["name", "arguments"]),
];
const WORDS: [&str; 16] = [
    "get_weather",
    "push_files",
    "delete_repo",
    "ledger",
    "wipe_disk",
    "list_domains",
    "run_tool",
    "old_repor",
    "research",
    "hub/code",
    "kind",
    "api",
    "docs",
    "release/",
    "..",
    " ",
];
const KEYS: [&str; 9] = [
    "repo",
    "Repo",
    "branch",
    "size",
    "files",
    "city",
    "name",
    "arguments",
    "approved",
];

fn any_value(dice: &mut Dice, depth: usize) -> Value {
    match dice.below(if depth == 0 { 6 } else { 8 }) {
        0..3 => dice.pick(&WORDS).into(),
        3 => text(dice, &WORDS, 6).into(),
        4 => dice.pick(&[
            json!(null),
            json!(true),
            json!(-1),
            json!(2.0),
            json!(0.5),
            json!(1e300),
            json!(u64::MAX),
        ]),
        5 => dice.below(24).into(),
        6 => dice.several(0, 3, |d| any_value(d, depth - 1)).into(),
        _ => object(dice, depth - 1),
    }
}

fn object(dice: &mut Dice, depth: usize) -> Value {
    Value::from_iter(dice.several(0, 3, |d| (d.pick(&KEYS), any_value(d, depth))))
}

fn arguments(dice: &mut Dice, known: &[&str]) -> Value {
    let mut arguments = if dice.chance(8) {
        object(dice, 1)
    } else {
        json!({})
    };
    for &key in known {
        let percent = if key == "name" { 95 } else { 55 };
        dice.maybe(percent, &mut arguments, key, |dice| match key {
            _ if dice.chance(15) => any_value(dice, 2),
            "arguments" => object(dice, 2),
            "offset" | "limit" => dice.below(4).into(),
            "fields" => dice.some(50, ["name", "kind", "run_with"]).into(),
            "query" => text(dice, &WORDS, 5).into(),
            _ => dice.pick(&WORDS).into(),
        });
    }
    if dice.chance(3) {
        any_value(dice, 1)
    } else {
        arguments
    }
}

/// Whatever an agent sends, it runs only what a plain call would, and sees only callable tools.
pub fn a_meta_tool_is_no_way_around_the_decision(dice: &mut Dice) {
    let engine = Engine::new(Policy::from_json(SAMPLE).unwrap());
    let caller = dice.pick(&[
        Caller::Agent("scout"),
        Caller::Agent("admin"),
        Caller::Credential("scout-ci"),
    ]);
    let url = dice.pick(&["/", "/?readonly", "/@hub/code"]);
    let mut session = engine.session(caller, url, time(START)).unwrap();
    for _ in 0..12 {
        let (tool, known) = dice.pick(&META_TOOLS);
        dispatch(&mut session, tool, known, &arguments(dice, known));
    }
}

fn dispatch(session: &mut Session, tool: &str, known: &[&str], given: &Value) {
    let (now, mut plain) = (time(START), session.clone());
    let callable = json!(names(&plain.callable(now).unwrap()));
    let is_callable = |name: &Value| callable.as_array().unwrap().contains(name);
    let name = given["name"].as_str().unwrap_or_default();
    let door = if tool == "read_tool" {
        Door::ReadTool
    } else {
        Door::Direct
    };
    let inner = Call::new(name)
        .arguments(&given["arguments"])
        .at(now)
        .through(door);
    let want = verdict(
        plain
            .decide_unmetered(inner)
            .and_then(|call| call.settle(Tally::Counted)),
    );

    let call = Call::new(tool).arguments(given).at(now);
    let outcome = session.dispatch_unmetered(call);
    if keys(given).any(|key| !known.contains(&key)) {
        assert_eq!(outcome.as_ref().unwrap_err().code(), "INVALID_ARGUMENTS");
    }
    match outcome {
        Ok(Dispatch::Run { permit, arguments }) => {
            assert_eq!(arguments, given["arguments"].as_object());
            assert_eq!(call.target(), Some((name, arguments)));
            let permit = permit.settle(Tally::Counted).unwrap();
            assert_eq!(permit.tool().name(), name);
            assert_eq!(verdict(Ok(permit)), want, "{tool} {given}");
        }
        Ok(Dispatch::Answer(answer)) => {
            assert_eq!(call.target(), None);
            let rows = answer["tools"]
                .as_array()
                .into_iter()
                .flatten()
                .chain([&answer]);
            assert!(
                rows.filter_map(|row| row.get("name")).all(is_callable),
                "{answer}"
            );
        }
        Err(denial) => {
            assert_tame(&denial.to_string());
            if let grantline::Denial::ToolNotInToolset { similar, .. } = &denial {
                assert!(similar.iter().all(|name| is_callable(&json!(name))));
            }
            if call.target().is_some() {
                assert_eq!(verdict(Err(denial)), want, "{tool} {given}");
            }
        }
    }
}
