//! Hourly limits.

use std::assert_matches;

use grantline::discover::Dispatch;
use grantline::{Call, Engine, Source, meter::Tally};
use serde_json::json;

use crate::{SCOUT_CI, SURVEYOR, apply, at, sample};

fn wait(engine: &Engine, now: i64) -> Option<u64> {
    let decision = engine.decide(SCOUT_CI, "/", Call::new("list_domains").at(at(now)));
    decision.err().map(|denial| denial.retry_after().unwrap())
}

#[test]
fn a_limit_fills_for_its_clock_hour_and_a_clock_that_steps_back_gives_no_room() {
    let engine = sample();
    let waits = [0, 10, 10, 3599, 3600, 0, 0, 7200].map(|now| wait(&engine, now));
    assert_eq!(
        waits,
        [
            None,
            None,
            Some(3590),
            Some(1),
            None,
            None,
            Some(7200),
            None
        ]
    );
}

#[test]
fn a_call_counts_once_against_each_limit_and_nothing_else_counts() {
    let engine = sample();
    let mut session = engine.session(SCOUT_CI, "/", at(0)).unwrap();
    let (named, call) = (json!({ "name": "list_domains" }), |tool| {
        Call::new(tool).at(at(600))
    });
    assert_matches!(
        session.dispatch(call("read_tool").arguments(&named)),
        Ok(Dispatch::Run { .. })
    );
    assert!(
        session
            .dispatch(call("describe_tool").arguments(&named))
            .is_ok()
    );
    assert!(session.decide(call("wipe_disk")).is_err());
    assert!(session.decide_unmetered(call("list_domains")).is_ok());
    // Asking in a later hour does not start that hour.
    assert!(
        engine
            .explain(SCOUT_CI, "/", call("list_domains").at(at(3600)))
            .allow
    );
    let left = session.allowances(at(600)).unwrap();
    let left = Vec::from_iter(
        left.iter()
            .map(|a| (a.limit.name, a.remaining, a.resets_in)),
    );
    assert_eq!(
        left,
        [
            ("acme", 599, 3000),
            ("scout", 99, 3000),
            ("scout-ci", 1, 3000)
        ]
    );
}

#[test]
fn counts_belong_to_names_in_one_engine_and_outlive_edits() {
    let engine = sample();
    assert_eq!([wait(&engine, 0), wait(&engine, 0)], [None; 2]);
    let put = |name: String| json!({ "put": "credentials", "name": name, "value": { "agent": "scout", "calls_per_hour": 2 } });
    apply(
        &engine,
        json!([{ "remove": "credentials", "name": "scout-ci" }]),
    )
    .unwrap();
    // Enough new counters for the idle ones to be swept.
    apply(&engine, (0..300).map(|n| put(n.to_string())).collect()).unwrap();
    apply(&engine, json!([put("scout-ci".into())])).unwrap();
    assert_eq!(wait(&engine.clone(), 0), Some(3600));
    assert_eq!(wait(&Engine::new(engine.policy()), 0), None);
}

#[test]
fn a_limited_caller_gets_no_permit_without_a_time_or_a_count() {
    let engine = sample();
    let denial = engine.decide(SURVEYOR, "/", "list_domains").unwrap_err();
    assert_eq!(denial.code(), "TIME_REQUIRED");
    let full = Tally::Full {
        by: Source::Org,
        retry_after: 7,
    };
    for (tally, code) in [
        (full, "RATE_LIMITED"),
        (Tally::Unavailable, "METER_UNAVAILABLE"),
    ] {
        let call = engine
            .decide_unmetered(SURVEYOR, "/", "list_domains")
            .unwrap()
            .into_owned();
        let limits = json!(Vec::from_iter(call.limits()));
        assert_eq!(
            limits,
            json!([{ "source": "ORG", "name": "acme", "calls_per_hour": 600 }])
        );
        assert_eq!(call.settle(tally).unwrap_err().code(), code);
    }
}
