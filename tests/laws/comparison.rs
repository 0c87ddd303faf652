//! How far the comparison with the model reaches.

use serde_json::Value;

use crate::checks::compare::{Comparison, Seen};
use crate::model::generate::{self, Dice};

/// The length of the longest list under this key, at any depth.
fn most(value: &Value, key: &str) -> usize {
    let inner: Vec<&Value> = match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => return 0,
    };
    let here = value[key].as_array().map_or(0, Vec::len);
    let below = inner.into_iter().map(|inner| most(inner, key));
    below.fold(here, usize::max)
}

#[test]
fn the_comparison_reaches_every_denial_and_a_fallback() {
    let mut seen = Seen::default();
    for seed in 0..100 {
        let dice = &mut Dice::from_seed(seed);
        let mut comparison = Comparison::new(&generate::small_policy(dice));
        (0..60).for_each(|_| comparison.request(dice, &mut seen));
    }
    let plain = "fallback UNKNOWN_CALLER CALLER_EXPIRED MCP_URL_INVALID MCP_URL_NOT_FOUND \
        TOOL_NOT_IN_TOOLSET TOOL_NOT_READ_ONLY NO_PROVIDER_AVAILABLE NO_PROVIDER_MATCHES_RULES \
        NOT_IN_ALLOWED_PROVIDERS EXCLUDED PRICE_NOT_COMPARABLE BELOW_MIN_TIER BELOW_MIN_QUALITY";
    let mut wanted = Vec::from_iter(plain.split(' ').map(String::from));
    for code in [
        "TOOL_NOT_ALLOWED",
        "ARGUMENT_NOT_ALLOWED",
        "APPROVAL_REQUIRED",
        "RATE_LIMITED",
        "ABOVE_MAX_PRICE",
    ] {
        wanted.extend(["ORG", "AGENT", "CREDENTIAL"].map(|source| format!("{code} {source}")));
    }
    wanted.extend(["TOOLSET", "REQUEST"].map(|source| format!("ABOVE_MAX_PRICE {source}")));
    wanted.retain(|outcome| !seen.outcomes.contains(outcome));
    assert!(wanted.is_empty(), "never met: {wanted:?}");
}

#[test]
fn the_comparison_goes_past_64_offers_providers_and_grants() {
    let (mut seen, mut unmet) = (Seen::default(), vec!["offers", "tools", "toolsets"]);
    for seed in 0..1000 {
        let dice = &mut Dice::from_seed(seed);
        let document = generate::policy(dice);
        let is_past = |key: &&str| {
            let section = if *key == "offers" { "tools" } else { "agents" };
            most(&document[section], key) > 64
        };
        if unmet.iter().any(is_past) {
            let mut comparison = Comparison::new(&document);
            (0..40).for_each(|_| comparison.request(dice, &mut seen));
            unmet.retain(|key| !is_past(key) || *key == "offers" && seen.most_routes <= 64);
        }
        if unmet.is_empty() {
            return;
        }
    }
    panic!("never more than 64 of {unmet:?}");
}

/// Run it with `cargo test --release --test laws -- --ignored --nocapture`.
#[test]
#[ignore = "takes minutes"]
fn ten_million_decisions_are_the_models() {
    let (mut seen, mut policies) = (Seen::default(), 0);
    while seen.decisions < 10_000_000 {
        let dice = &mut Dice::from_seed(policies);
        let mut comparison = Comparison::new(&generate::policy(dice));
        for _ in 0..40 {
            comparison.step(dice, &mut seen);
            (0..6).for_each(|_| comparison.request(dice, &mut seen));
        }
        policies += 1;
    }
    println!("{} decisions on {policies} policies", seen.decisions);
}
