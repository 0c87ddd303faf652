//! The engine keeps short lists inline and packs versions and providers into bits. These policies
//! and calls go past each such capacity, which random ones seldom do.

use grantline::{Call, Caller, Engine, Policy};
use serde_json::{Value, json};

use crate::checks::compare::{Comparison, Seen};
use crate::checks::keys;
use crate::model::START;
use crate::{at, holds};

/// Compares each call of the agent `a` on these URLs.
fn compare_all(document: &Value, urls: &[String]) -> Seen {
    let (mut comparison, mut seen) = (Comparison::new(document), Seen::default());
    for url in urls {
        for tool in keys(&document["tools"]) {
            let step = json!({ "agent": "a", "url": url, "call": tool, "now": START });
            comparison.take(step, &mut seen);
        }
    }
    seen
}

#[test]
fn a_grant_on_one_of_many_versions_allows_that_one_alone() {
    const TOOLS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
    holds(30, |dice| {
        let (kits, versions) = (dice.between(1, 5), dice.between(1, 40));
        let mut document = json!({ "format": 1, "orgs": { "hub": {} } });
        document["tools"] = TOOLS.iter().map(|&tool| (tool, json!({}))).collect();
        for (kit, version) in (0..kits).flat_map(|kit| (0..versions).map(move |v| (kit, v))) {
            // The first tools are in few lists, and the last in most.
            let held = TOOLS.iter().enumerate().filter_map(|(rank, &tool)| {
                let entry = json!({ "max_price": dice.pick(&[1, 1, 1, 2]) });
                dice.chance(1 + rank * rank).then_some((tool, entry))
            });
            let published = json!({ "tools": Value::from_iter(held), "public": dice.chance(90) });
            let toolset = &mut document["toolsets"][format!("hub/k{kit}")];
            toolset["public"] = true.into();
            toolset["versions"][format!("{version}.0.0")] = published;
        }
        let lists = dice.several(8, 8, |dice| (dice.below(kits), dice.below(versions)));
        let grants = lists[..dice.between(1, 7)].iter().map(|(kit, version)| {
            let mut grant = json!({ "toolset": format!("hub/k{kit}"), "version": version });
            dice.maybe(20, &mut grant, "via_url_only", |_| true);
            dice.maybe(15, &mut grant, "expires_at", |_| json!(at(0)));
            grant
        });
        let access = json!({ "mode": "RESTRICTED", "toolsets": Value::from_iter(grants) });
        document["agents"]["a"] =
            json!({ "org": dice.pick(&["default", "hub"]), "access": access });
        let urls = lists.iter().map(|(kit, v)| format!("/@hub/k{kit}@{v}"));
        compare_all(&document, &Vec::from_iter(urls.chain(["/".into()])));
    });
}

#[test]
fn the_last_of_any_number_of_grants_counts() {
    let names = Vec::from_iter((0..20).map(|n| format!("n{n}")));
    for list in ["tools", "toolsets"] {
        for count in 0..names.len() {
            let document = json!({
                "format": 1,
                "tools": Value::from_iter(names.iter().map(|n| (n, json!({})))),
                "toolsets": Value::from_iter(names.iter().map(|n| (n, json!({ "draft": [n] })))),
                "agents": { "a": { "access": { "mode": "RESTRICTED", list: names[..count] } } },
            });
            compare_all(&document, &["/".into()]);
        }
    }
}

#[test]
fn an_exclusion_holds_among_any_number_of_providers() {
    let providers = Vec::from_iter((0..130).map(|n| format!("p{n}")));
    let offers = Vec::from_iter((providers.iter()).map(|p| json!({ "provider": p, "price": 1 })));
    for excluded in [1, 64, 65, 128] {
        let document = json!({
            "format": 1,
            "providers": Value::from_iter(providers.iter().map(|p| (p, json!({})))),
            "tools": { "t": { "offers": offers } },
            "agents": { "a": { "provider_rules": { "exclude": providers[..excluded] } } },
        });
        let seen = compare_all(&document, &["/".into()]);
        assert_eq!(seen.most_routes, providers.len() - excluded);
    }
}

#[test]
fn a_rule_finds_its_argument_and_another_spelling_among_any_number() {
    let condition = json!({ "arguments": { "repo": { "one_of": ["docs"] } } });
    let agent = json!({ "conditions": [condition, condition] });
    let document = json!({ "format": 1, "tools": { "t": {} }, "agents": { "a": agent } });
    let engine = Engine::new(Policy::from_json(&document.to_string()).unwrap());
    for others in 0..40 {
        let permits = |given: &[(&str, &str)]| {
            let mut arguments = Value::from_iter((0..others).map(|n| (format!("A{n}"), n)));
            for &(key, value) in given {
                arguments[key] = value.into();
            }
            let call = Call::new("t").arguments(&arguments);
            engine.decide(Caller::Agent("a"), "/", call).is_ok()
        };
        assert!(permits(&[("repo", "docs")]), "{others}");
        assert!(!permits(&[]) && !permits(&[("repo", "keys")]), "{others}");
        assert!(!permits(&[("repo", "docs"), ("Repo", "keys")]), "{others}");
    }
}
