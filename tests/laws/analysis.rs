//! `who_can` and the diff, against trying every caller, URL and tool.

use std::collections::{BTreeMap, BTreeSet};

use grantline::analyze::{Diff, Effect};
use grantline::{Approval, Call, Caller, Engine, Policy, Time, meter::Tally};
use grantline_replay::Replay;
use serde_json::{Value, json};

use crate::checks::document::pointers;
use crate::checks::{SAMPLE, World, keys, load, replayed};
use crate::model::generate::{self, Dice};
use crate::model::{Model, START, covers};
use crate::{at, holds};

#[test]
fn who_can_and_the_diff_equal_brute_force() {
    holds(25, |dice| {
        let mut world = World::small(dice);
        let mut replay = Replay::new(world.engine.policy());
        let tools = keys(&world.model.document()["tools"]).take(4);
        let mut steps = Vec::from_iter(tools.map(|tool| json!({ "who_can": tool })));
        steps.extend(dice.several(
            3,
            3,
            |d| json!({ "diff": generate::edits(d, &world.model) }),
        ));
        for mut step in steps {
            step["now"] = (START + dice.pick(&[0, 600, 7200])).into();
            let (got, want) = (replayed(&mut replay, &step), world.model.answer(&step));
            assert!(covers(&got, &want), "{step}\n got {got}\nwant {want}");
        }
    });
}

#[test]
fn who_can_names_a_url_on_which_the_tool_is_callable() {
    holds(25, |dice| {
        let world = World::small(dice);
        let policy = world.engine.policy();
        for tool in keys(&world.model.document()["tools"]) {
            for reach in policy.who_can(tool, at(0)).unwrap() {
                let session = world
                    .engine
                    .session(reach.caller, reach.url.as_str(), at(0));
                assert!(session.unwrap().describe(tool, at(0)).is_ok(), "{reach:?}");
            }
        }
    });
}

/// Drops one setting, or gives it the value that a setting of its name has elsewhere.
fn nudged(dice: &mut Dice, document: &Value) -> Option<(Value, Policy)> {
    let (mut all, mut next) = (Vec::new(), document.clone());
    pointers(document, "", &mut all);
    let pointer = dice.pick(&all);
    let (parent, key) = pointer.rsplit_once('/')?;
    let namesake = dice.one(
        all.iter()
            .filter(|other| other.ends_with(&pointer[parent.len()..])),
    )?;
    match next.pointer_mut(parent)? {
        _ if dice.chance(40) => *next.pointer_mut(&pointer)? = document.pointer(namesake)?.clone(),
        Value::Array(items) => drop(items.remove(key.parse().ok()?)),
        fields => drop(fields.as_object_mut()?.remove(key)),
    }
    let policy = Policy::from_json(&next.to_string()).ok()?;
    Some((next, policy))
}

#[test]
fn an_empty_diff_means_equal_decisions() {
    holds(15, |dice| {
        let world = World::small(dice);
        let old = world.engine.policy();
        for _ in 0..12 {
            let Some((_, new)) = nudged(dice, world.model.document()) else {
                continue;
            };
            let diff = old.diff(&new, at(0));
            if diff.is_empty() {
                assert!(diff.callers().all(|caller| caller.changes.is_empty()));
                world.assert_alike(dice, &Engine::new(new.clone()), 15);
            }
        }
    });
}

fn is_flagged(diff: &Diff<'_>) -> bool {
    let mut changes = diff.callers().flat_map(|caller| caller.changes);
    diff.settings()
        .iter()
        .any(|setting| setting.effect == Effect::MayWiden)
        || changes.any(|change| change.widens())
}

/// For each call that some URL allows, and each provider of it: the lowest hourly limit.
fn rights(document: &Value, times: &BTreeSet<Time>, arguments: &[Value]) -> BTreeMap<String, u64> {
    let (engine, urls) = (
        Engine::new(load(document)),
        Model::new(document).unwrap().urls(),
    );
    let agents = keys(&document["agents"]).map(Caller::Agent);
    let mut rights = BTreeMap::new();
    for caller in agents.chain(keys(&document["credentials"]).map(Caller::Credential)) {
        for (url, &now) in urls
            .iter()
            .flat_map(|url| times.iter().map(move |now| (url, now)))
        {
            let Ok(mut session) = engine.session(caller, url, now) else {
                continue;
            };
            let mut asker = session.clone();
            for tool in session.callable(now).unwrap() {
                for (n, (given, approval)) in arguments
                    .iter()
                    .flat_map(|a| [(a, Approval::Absent), (a, Approval::Given)])
                    .enumerate()
                {
                    let call = Call::new(tool.name())
                        .arguments(given)
                        .approval(approval)
                        .at(now);
                    let Ok(call) = asker.decide_unmetered(call) else {
                        continue;
                    };
                    let limit = call.limits().map(|limit| limit.calls_per_hour).min();
                    let permit = call.settle(Tally::Counted).unwrap();
                    let providers = permit.routes().map(|route| route.provider());
                    for by in providers.chain(permit.best().is_none().then_some("the server")) {
                        let right = format!(
                            "{caller} {tool:?} by {by} at {} as call {n}",
                            now.unix_seconds()
                        );
                        rights.insert(right, limit.unwrap_or(u64::MAX));
                    }
                }
            }
        }
    }
    rights
}

/// Now, and each later instant at which something in the document expires.
fn turning_points(document: &Value) -> BTreeSet<Time> {
    let mut all = Vec::new();
    pointers(document, "", &mut all);
    let expiries = all
        .iter()
        .filter(|pointer| pointer.ends_with("/expires_at"));
    let expiries = expiries.filter_map(|pointer| document.pointer(pointer)?.as_str()?.parse().ok());
    expiries
        .chain([at(0)])
        .filter(|&time| time >= at(0))
        .collect()
}

#[test]
fn a_diff_that_flags_nothing_allows_no_call_that_was_refused_then_or_later() {
    holds(8, |dice| {
        let old = World::small(dice).engine.policy();
        let document = json!(old.to_document());
        let arguments = dice.several(3, 3, generate::arguments);
        let times = turning_points(&document);
        let before = rights(&document, &times, &arguments);
        for _ in 0..8 {
            let Some((next, new)) = nudged(dice, &document) else {
                continue;
            };
            let diff = old.diff(&new, at(0));
            if diff.is_empty() || is_flagged(&diff) {
                continue;
            }
            for (right, limit) in rights(&next, &times, &arguments) {
                let was_held = before.get(&right).is_some_and(|&old| limit <= old);
                assert!(was_held, "{right} is new after {diff:?} of {document}");
            }
        }
    });
}

/// The path and the effect of each setting that differs after one replacement in the stored policy.
fn effects(from: &str, to: &str) -> Vec<(String, Effect)> {
    assert!(SAMPLE.contains(from), "{from}");
    let [old, new] =
        [SAMPLE, &SAMPLE.replacen(from, to, 1)].map(|text| Policy::from_json(text).unwrap());
    let diff = old.diff(&new, at(0));
    let settings = diff.settings().iter();
    settings
        .map(|setting| (setting.path.to_string(), setting.effect))
        .collect()
}

#[test]
fn a_setting_may_widen_unless_it_is_shown_to_bind_as_tightly() {
    for (loose, tight, path) in [
        ("601", "599", ("600", "orgs.acme.calls_per_hour")),
        (
            "T12:00",
            "T10:30",
            ("T11:00", "credentials.scout-ci.expires_at"),
        ),
        ("T09:30", "T08:30", ("T09:00", "agents.scout.access.tools")),
        (
            "T10:30",
            "T09:30",
            ("T10:00", "agents.scout.access.toolsets"),
        ),
        (
            "\"max\": 21",
            "\"max\": 19",
            ("\"max\": 20", "agents.scout.conditions"),
        ),
        (
            "rel*",
            "release/1*",
            ("release/*", "agents.scout.conditions"),
        ),
        (
            "[\"spend\"]",
            "[\"spend\", \"destructive\"]",
            ("[\"destructive\"]", "orgs.acme.conditions"),
        ),
        ("7, 8, true", "true", ("7, true", "agents.scout.conditions")),
        (
            "[\"delete_*\"]",
            "[]",
            ("[\"delete_draft\"]", "orgs.acme.conditions"),
        ),
    ] {
        let (from, path) = path;
        assert_eq!(effects(from, loose), [(path.into(), Effect::MayWiden)]);
        assert_eq!(effects(from, tight), [(path.into(), Effect::Plain)]);
    }
    let unapproved = effects(
        "\"description\": \"Delete",
        "\"kind\": \"write\", \"description\": \"Delete",
    );
    assert_eq!(
        unapproved,
        [("tools.delete_repo.kind".into(), Effect::MayWiden)]
    );
    let rewritten = effects("\"delete_repo\", \"push_files\"]", "\"delete_repo\"]");
    let path = "toolsets.hub/code.versions.1.0.0.tools.push_files";
    assert_eq!(rewritten, [(path.into(), Effect::RewritesVersion)]);
}

#[test]
fn a_widening_that_a_grant_hides_until_it_expires_is_flagged() {
    let offers = json!([{ "provider": "good", "price": 1 }, { "provider": "bad", "price": 9 }]);
    let tight = json!({
        "format": 1,
        "providers": { "good": { "tier": "TRUSTED" }, "bad": { "tier": "NEW" } },
        "tools": { "t": { "offers": offers }, "u": { "offers": offers } },
        "toolsets": {
            "kit": { "draft": { "t": { "max_price": 1 }, "u": { "min_tier": "TRUSTED" } } },
            "open": { "draft": ["t", "u"] },
        },
        "agents": { "a": { "access": {
            "mode": "RESTRICTED",
            "tools": [{ "tool": "*", "expires_at": at(600) }],
            "toolsets": [{ "toolset": "kit", "via_url_only": true }],
        } } },
    });
    for (pointer, value) in [
        ("/toolsets/kit/draft/t", json!({})),
        ("/tools/t/offers/1/price", json!(1)),
        ("/providers/bad/tier", json!("TRUSTED")),
        ("/agents/a/access/toolsets/0/toolset", json!("open")),
    ] {
        let mut loose = tight.clone();
        *loose.pointer_mut(pointer).unwrap() = value;
        let (tight, loose) = (load(&tight), load(&loose));
        let diff = tight.diff(&loose, at(0));
        assert!(diff.callers().all(|caller| caller.changes.is_empty()));
        assert_eq!(diff.settings()[0].effect, Effect::MayWiden, "{pointer}");
        assert!(!is_flagged(&loose.diff(&tight, at(0))), "{pointer}");
    }
}

#[test]
fn a_rewritten_version_that_may_widen_is_listed_as_both() {
    // The scout's expiring tool comes to be held by a version that it is granted for good.
    let found = effects("\"push_files\"] }", "\"push_files\", \"get_weather\"] }");
    let effects = Vec::from_iter(found.into_iter().map(|(_, effect)| effect));
    assert_eq!(effects, [Effect::MayWiden, Effect::RewritesVersion]);
}

#[test]
fn a_tool_that_stays_granted_changes_with_any_layers_rules_or_its_own_offers() {
    let old = load(&json!({
        "format": 1,
        "orgs": {"acme": {}},
        "providers": {"free": {}, "paid": {}},
        "tools": {"find": {"kind": "read", "offers": [
            {"provider": "free", "price": "0 USD"}, {"provider": "paid", "price": "1 USD"},
        ]}},
        "agents": {"scout": {"org": "acme"}},
        "credentials": {"key": {"agent": "scout"}},
    }));
    let patch = |section, name, value| json!({"patch": section, "name": name, "value": value});
    let rules = json!({"provider_rules": {"exclude": ["paid"]}});
    let harmless = patch(
        "agents",
        "scout",
        json!({"access": {"mode": "ALL", "deny": ["other_*"]}}),
    );
    let after = |edits: Value| {
        let edits = grantline::Edit::list_from_json(&edits.to_string()).unwrap();
        let applied = old.preview(edits).unwrap();
        let diff = old.diff(applied.policy(), None);
        let key = diff.callers().find(|of| of.caller.name() == "key").unwrap();
        json!(Vec::from_iter(key.changes.iter().map(|c| &c.after)))
    };
    assert_eq!(after(json!([harmless])), json!([]));
    for edit in [
        patch("orgs", "acme", rules.clone()),
        patch("agents", "scout", rules.clone()),
        patch("credentials", "key", rules),
        patch("credentials", "key", json!({"read_only": true})),
        patch("providers", "paid", json!({"enabled": false})),
    ] {
        assert_eq!(after(json!([harmless, edit])), json!([["free"]]), "{edit}");
    }
}
