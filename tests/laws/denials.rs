//! What a denial tells the agent, and what it keeps for the operator.

use grantline::{Call, Caller, Denial, Door, Engine, Source, meter::Tally};
use serde_json::{Value, json};

use crate::checks::{keys, load};
use crate::{ADMIN, SCOUT, SCOUT_CI, SURVEYOR, at, sample};

fn deny(caller: Caller<'_>, url: &str, tool: &str) -> Denial {
    sample()
        .decide(caller, url, Call::new(tool).at(at(0)))
        .unwrap_err()
}

/// Each way in which a denial could reach an agent by accident.
fn shown(denial: &Denial) -> String {
    format!("{denial} {denial:?} {denial:#?} {}", json!(denial))
}

#[test]
fn what_is_hidden_reads_as_what_does_not_exist() {
    let missing = deny(ADMIN, "/", "nothing");
    for (url, tool) in [
        ("/", "ledger"),
        ("/", "old_report"),
        ("/@hub/code", "get_weather"),
        ("/?tools=", "push_files"),
    ] {
        let hidden = deny(ADMIN, url, tool);
        assert_eq!(shown(&hidden), shown(&missing));
        assert_ne!(hidden.detail(), missing.detail());
    }
    for url in ["/@acme/research", "/@hub/code@2.0.0-rc.1", "/my/research"] {
        assert_eq!(
            shown(&deny(ADMIN, url, "t")),
            shown(&deny(ADMIN, "/@no/such", "t"))
        );
    }
}

#[test]
fn display_debug_and_serialize_reveal_no_operator_detail() {
    for (denial, detail) in [
        (
            deny(SCOUT, "/", "wipe_disk"),
            "TOOL_NOT_ALLOWED by ORG: a deny pattern matches the tool",
        ),
        (
            deny(SCOUT, "/", "get_weather"),
            "TOOL_NOT_ALLOWED by AGENT: no grant allows the tool",
        ),
        (
            deny(ADMIN, "/", "ledger"),
            "TOOL_NOT_IN_TOOLSET: the tool is private to another org",
        ),
        (
            deny(SURVEYOR, "/?free", "get_weather"),
            "NO_PROVIDER_MATCHES_RULES: \"shady\" EXCLUDED by ORG, \"cheapwx\" ABOVE_MAX_PRICE by REQUEST, \
             \"skycast\" ABOVE_MAX_PRICE by REQUEST",
        ),
    ] {
        assert_eq!(denial.detail().to_string(), detail);
        let shown = shown(&denial).to_lowercase();
        for secret in [
            "denied", "deny", "grant", "private", "acme", "shady", "skycast", "exclude", "price",
        ] {
            assert!(!shown.contains(secret), "{shown}");
        }
        assert!(keys(&json!(denial)).eq(["code", "message"]));
    }
}

#[test]
fn a_denial_says_what_to_do_next() {
    let engine = sample();
    let call = engine.decide_unmetered(SURVEYOR, "/", "ledger").unwrap();
    let full = call
        .settle(Tally::Full {
            by: Source::Org,
            retry_after: 7,
        })
        .unwrap_err();
    assert_eq!(json!(full)["retry_after"], 7);
    for denial in [&full, &Denial::UnknownCaller] {
        let text = serde_json::to_string(denial).unwrap();
        assert_eq!(text.parse::<Value>().unwrap(), json!(denial));
    }
    let paid = Call::new("get_weather").through(Door::ReadTool);
    let city = json!({ "city": "Oslo" });
    let ruled = Call::new("get_weather").arguments(&city).at(at(0));
    for (denial, advice, detail) in [
        (full, "Try again in 7 seconds", "by ORG for 7 s"),
        (
            deny(ADMIN, "/?read_only=1", "t"),
            "parameter \"read_only\"",
            ": \"read_only\"",
        ),
        (
            deny(ADMIN, "/", "nothing"),
            "List or search the tools",
            "no such tool",
        ),
        (
            deny(SCOUT, "/", "push_files"),
            "\"repo\" is missing",
            "by AGENT: \"repo\"",
        ),
        (
            engine.decide(SURVEYOR, "/", paid).unwrap_err(),
            "Try run_tool",
            "by REQUEST",
        ),
        (
            engine
                .decide(SCOUT_CI, "/my/research@1", ruled)
                .unwrap_err(),
            "ask the operator",
            "by CREDENTIAL",
        ),
    ] {
        assert!(denial.to_string().contains(advice), "{denial}");
        assert!(
            denial.detail().to_string().contains(detail),
            "{}",
            denial.detail()
        );
    }
}

fn argument_denial(rules: Value, given: Value) -> Option<String> {
    let agent = json!({ "conditions": [{ "arguments": rules }] });
    let engine = Engine::new(load(
        &json!({ "format": 1, "tools": { "t": {} }, "agents": { "scout": agent } }),
    ));
    let denial = engine
        .decide(SCOUT, "/", Call::new("t").arguments(&given))
        .err()?;
    assert!(!format!("{} {:?}", shown(&denial), denial.detail()).contains("hunter2"));
    Some(denial.to_string())
}

#[test]
fn an_argument_denial_names_the_closest_fault_and_what_is_allowed_but_never_the_value() {
    let rules = json!([
        { "branch": { "matches": ["release/*"] }, "repo": { "one_of": ["api", 7, true] } },
        { "/size/files": { "min": 1, "max": 20, "optional": true }, "repo": { "one_of": ["docs"] } },
    ]);
    let allowed = "Allowed: \"branch\" matches one of [\"release/*\"] without \"..\", and \"repo\" is one of \
        [\"api\", 7, true]; or else \"/size/files\" (if given) is at least 1 and is at most 20, and \"repo\" is one of [\"docs\"].";
    for (given, fault) in [
        (
            json!({ "repo": "api", "branch": "hunter2" }),
            "\"branch\" has a value that is not allowed",
        ),
        (
            json!({ "repo": "api", "branch": "release/../x" }),
            "\"branch\" has a value that is not allowed",
        ),
        (
            json!({ "repo": "api", "branch": [] }),
            "\"branch\" is missing or empty",
        ),
        (
            json!({ "repo": "docs", "size": "hunter2" }),
            "\"/size/files\" must be inside an object",
        ),
        (
            json!({ "repo": "docs", "ſize": {} }),
            "\"/size/files\" may be given only in exactly that letter case",
        ),
    ] {
        let message = argument_denial(rules.clone(), given).unwrap();
        assert_eq!(message, format!("The argument {fault}. {allowed}"));
    }
    assert_eq!(
        argument_denial(
            rules,
            json!({ "repo": "docs", "size": { "files": [1, 20.0] } })
        ),
        None
    );
}

#[test]
fn a_long_list_of_allowed_values_is_cut_short() {
    for (count, ending) in [(20, "18, 19]."), (23, "19, 3 more].")] {
        let rules = json!({ "n": { "one_of": Vec::from_iter(0..count) } });
        let message = argument_denial(rules, json!({})).unwrap();
        assert!(message.ends_with(ending), "{message}");
    }
}

#[test]
fn debug_shows_what_a_log_needs_and_no_arguments_value() {
    let (engine, given) = (sample(), json!({ "repo": "hunter2" }));
    let call = |tool| Call::new(tool).arguments(&given).at(at(0));
    let decide = |caller, url, tool| format!("{:?}", engine.decide(caller, url, call(tool)));
    let unmetered = engine.decide_unmetered(SURVEYOR, "/", call("ledger"));
    let permit = engine.decide(ADMIN, "/", "get_weather").unwrap();
    for (shown, part) in [
        (
            format!("{SCOUT}, {SCOUT_CI}"),
            "agent scout, credential scout-ci",
        ),
        (format!("{:?}", call("ledger")), "Arguments { .. }"),
        (format!("{unmetered:?}"), "calls_per_hour: 600"),
        (format!("{:?}", permit.tool()), "get_weather"),
        (format!("{permit:?}"), "Route(\"cheapwx\""),
        (
            decide(SCOUT, "/", "push_files"),
            "ArgumentFailure(\"repo\")",
        ),
        (decide(SCOUT, "/", "wipe_disk"), "cause: .."),
        (decide(SURVEYOR, "/?free", "get_weather"), "rejected: .."),
    ] {
        assert!(
            shown.contains(part) && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}
