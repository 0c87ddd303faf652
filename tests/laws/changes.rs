//! Edits, reloads and revisions.

use std::sync::{Arc, Mutex};

use grantline::document::{Document, Entries, Patch, Provider};
use grantline::{Call, Change, Edit, Engine, Name, PolicyError, Section, Version};
use serde_json::{Value, json};

use crate::checks::{SAMPLE, export, load};
use crate::{ADMIN, SCOUT, SCOUT_CI, apply, at, sample};

fn listed(keys: &[(Section, Name)]) -> Vec<String> {
    let mut keys = Vec::from_iter(
        keys.iter()
            .map(|(section, name)| format!("{section}.{name}")),
    );
    keys.sort();
    keys
}

fn paths(error: &PolicyError) -> Vec<String> {
    let mut paths = Vec::from_iter(error.problems().iter().map(|p| p.path.to_string()));
    paths.sort();
    paths
}

#[test]
fn the_stored_policy_opens_and_is_written_back_the_same() {
    let document = sample().policy().to_document();
    assert_eq!(
        json!(document),
        serde_json::from_str::<Value>(SAMPLE).unwrap()
    );
    assert_eq!(
        document,
        Document::from_json(&format!("\u{feff}{SAMPLE}")).unwrap()
    );
}

#[test]
fn a_stale_reload_cannot_bring_back_a_revoked_credential() {
    let engine = Engine::new(sample().policy().at_revision(41));
    let read = engine.policy();
    let revoke = Change::from(Edit::remove(Section::Credentials, "scout-ci"));
    assert_eq!(
        engine.apply(revoke.clone().against(41)).unwrap().revision(),
        42
    );
    for change in [Change::reload(read.to_document()), revoke] {
        assert!(engine.apply(change.against(41)).unwrap_err().is_stale());
    }
    assert!(engine.session(SCOUT_CI, "/", at(0)).is_err());
    engine
        .apply(Change::reload(read.to_document()).against(42))
        .unwrap();
    assert!(engine.session(SCOUT_CI, "/", at(0)).is_ok());
}

#[test]
fn a_reload_of_sections_keeps_the_others_and_checks_the_whole() {
    let engine = sample();
    let mut expected = engine.policy().to_document();
    let reload = |section| engine.apply(Change::reload_sections(Document::default(), [section]));
    let error = reload(Section::Agents).unwrap_err();
    assert_eq!(
        (paths(&error), error.is_stale()),
        (vec!["credentials.scout-ci.agent".into()], false)
    );
    let applied = reload(Section::Credentials).unwrap();
    assert_eq!(listed(applied.removed()), ["credentials.scout-ci"]);
    expected.credentials.clear();
    assert_eq!(applied.policy().to_document(), expected);
}

#[test]
fn a_reload_keeps_a_published_version_and_knows_a_toolset_by_either_name() {
    let engine = sample();
    let reload = |toolsets: Value| {
        let text = json!({ "format": 1, "tools": { "a": {}, "b": {} }, "toolsets": toolsets });
        engine.apply(Change::reload(
            Document::from_json(&text.to_string()).unwrap(),
        ))
    };
    let holding = |tools: Value| json!({ "versions": { "1": { "tools": tools } } });
    let applied = reload(json!({ "default/kit": holding(json!(["a", "b"])), "code": {} })).unwrap();
    assert!(listed(applied.removed()).contains(&"toolsets.hub/code".into()));
    let applied =
        reload(json!({ "kit": holding(json!({ "b": null, "a": { "exclude": [] } })) })).unwrap();
    assert_eq!(listed(applied.removed()), ["toolsets.default/code"]);
    assert!(listed(applied.written()).contains(&"toolsets.default/kit".into()));
    let error = reload(json!({ "kit": holding(json!(["a"])) })).unwrap_err();
    assert_eq!(paths(&error), ["toolsets.default/kit.versions.1.tools"]);
}

#[test]
fn a_removal_reports_all_that_it_took_and_changed_and_nothing_else() {
    let applied = sample().apply(Edit::remove(Section::Orgs, "acme")).unwrap();
    let gone = "agents.scout agents.surveyor credentials.scout-ci orgs.acme tools.ledger toolsets.acme/research";
    assert_eq!(listed(applied.removed()).join(" "), gone);
    assert_eq!(applied.written(), []);

    let engine = sample();
    let access = json!({ "mode": "RESTRICTED", "toolsets": ["code"] });
    let namesake = json!([{ "draft": "code", "tools": [] }, { "patch": "agents", "name": "admin", "value": { "access": access } }]);
    apply(&engine, namesake).unwrap();
    let applied = engine
        .apply(Edit::remove(Section::Toolsets, "hub/code"))
        .unwrap();
    assert_eq!(listed(applied.removed()), ["toolsets.hub/code"]);
    assert_eq!(listed(applied.written()), ["agents.scout"]);
}

#[test]
fn a_removal_takes_what_belongs_to_it_at_that_point_of_the_batch() {
    let put = |section, name, value| json!({ "put": section, "name": name, "value": value });
    let remove = |section, name| json!({ "remove": section, "name": name });
    let granted = json!({ "mode": "RESTRICTED", "toolsets": ["hub/code"] });
    let batch = json!([
        put("agents", "new", json!({ "org": "acme" })),
        put("credentials", "new", json!({ "agent": "new" })),
        put("tools", "new", json!({ "private_to": "acme" })),
        { "draft": "acme/new", "tools": [] },
        put("tools", "ledger", json!({})),
        remove("credentials", "scout-ci"),
        put("credentials", "scout-ci", json!({ "agent": "admin", "access": granted })),
        remove("agents", "surveyor"),
        put("agents", "surveyor", json!({ "access": granted })),
        put("orgs", "hub", json!({ "access": granted })),
        remove("orgs", "acme"),
        remove("toolsets", "hub/code"),
    ]);
    let applied = apply(&sample(), batch).unwrap();
    let kept = [
        "agents.surveyor",
        "credentials.scout-ci",
        "orgs.hub",
        "tools.ledger",
    ];
    assert_eq!(listed(applied.written()), kept);
    assert!(!export(applied.policy()).contains("hub/code"));
}

#[test]
fn a_toolset_that_is_removed_and_made_anew_is_granted_only_by_a_later_edit() {
    let access = json!({ "mode": "RESTRICTED", "toolsets": ["research"] });
    let edit = |verb: &str, value| json!({ verb: "agents", "name": "scout", "value": value });
    for (last, is_granted) in [
        (json!({ "share": "acme/research", "public": true }), false),
        (edit("patch", json!({ "calls_per_hour": 9 })), false),
        (edit("patch", json!({ "access": access })), true),
        (
            edit("put", json!({ "org": "acme", "access": access })),
            true,
        ),
    ] {
        let batch = json!([
            edit("patch", json!({ "access": access })),
            { "remove": "toolsets", "name": "acme/research" },
            { "draft": "acme/research", "tools": ["ledger"] },
            last,
        ]);
        let engine = sample();
        apply(&engine, batch).unwrap();
        let decision = engine.decide(SCOUT, "/", Call::new("ledger").at(at(0)));
        assert_eq!(decision.is_ok(), is_granted, "{last}");
    }
}

#[test]
fn a_removal_reaches_an_orgs_own_grants_and_the_core_tools() {
    let engine = Engine::new(load(&json!({
        "format": 1,
        "orgs": { "acme": { "access": { "mode": "RESTRICTED", "toolsets": ["kit"] } } },
        "tools": { "find": {}, "ledger": { "private_to": "acme" } },
        "toolsets": { "acme/kit": {} },
        "discovery": { "core": ["ledger", "find"] },
    })));
    let applied = engine.apply(Edit::remove(Section::Toolsets, "acme/kit"));
    assert_eq!(listed(applied.unwrap().written()), ["orgs.acme"]);
    assert!(!export(&engine.policy()).contains("kit"));
    engine.apply(Edit::remove(Section::Orgs, "acme")).unwrap();
    assert_eq!(engine.policy().to_document().discovery.core, ["find"]);
}

#[test]
fn a_refused_batch_names_its_places_and_changes_nothing() {
    let patch = |section, name, value| json!({ "patch": section, "name": name, "value": value });
    let remove = |section, name| json!({ "remove": section, "name": name });
    for (edit, expected) in [
        (
            patch("agents", "scout", json!({ "org": "hub" })),
            "agents.scout.org",
        ),
        (
            patch("credentials", "scout-ci", json!({ "agent": "admin" })),
            "credentials.scout-ci.agent",
        ),
        (
            json!({ "put": "agents", "name": "scout", "value": {} }),
            "agents.scout.org",
        ),
        (patch("agents", "nobody", json!({})), "agents.nobody"),
        (
            patch("providers", "shady", json!({ "tier": "GOOD" })),
            "providers.shady.tier",
        ),
        (
            patch("tools", "delete_draft", json!({ "private_to": "hub" })),
            "orgs.acme.conditions[0].except[0]",
        ),
        (
            json!({ "draft": "kit", "tools": { "ledger": { "only": 1 } } }),
            "toolsets.kit.draft.ledger.only",
        ),
        (
            json!({ "publish": "hub/code", "version": 1 }),
            "toolsets.hub/code.versions.1.0.0",
        ),
        (
            json!({ "share": "hub/code", "version": 3, "public": true }),
            "toolsets.hub/code.versions.3.0.0",
        ),
        (remove("orgs", "hub"), "orgs.hub"),
        (remove("discovery", "core"), "discovery"),
        (remove("tools", "old_report"), "agents.scout.access.deny[0]"),
        (
            remove("tools", "list_domains"),
            "discovery.core[0] toolsets.hub/code.versions.2.0.0-rc.1.tools.list_domains",
        ),
        (
            remove("providers", "shady"),
            "orgs.acme.provider_rules.exclude[0] tools.get_weather.offers[2].provider",
        ),
        (
            remove("providers", "retired"),
            "tools.get_weather.offers[3].provider toolsets.acme/research.draft.get_weather.exclude[0]",
        ),
    ] {
        let engine = sample();
        let error = apply(&engine, json!([remove("agents", "surveyor"), edit])).unwrap_err();
        assert_eq!(paths(&error).join(" "), expected);
        assert_eq!(export(&engine.policy()), export(&sample().policy()));
    }
}

#[test]
fn an_edit_with_a_key_too_many_or_too_few_is_refused() {
    for edit in [
        r#"{"put": "agents", "name": "a"}"#,
        r#"{"put": "agents", "name": "a", "value": {}, "public": true}"#,
        r#"{"put": "toolsets", "name": "a", "value": {}}"#,
        r#"{"patch": "agents", "name": "a", "value": {}, "tools": []}"#,
        r#"{"patch": "agents", "name": "a", "value": {"calls_per_hour": null}}"#,
        r#"{"remove": "agents", "name": "a", "name": "b"}"#,
        r#"{"remove": "toolsets", "name": "a", "version": 1}"#,
        r#"{"draft": "a", "tools": [], "public": true}"#,
        r#"{"publish": "a", "version": 1, "tools": []}"#,
        r#"{"share": "a"}"#,
        r#"{"share": "a", "public": true, "tools": []}"#,
        "7",
    ] {
        assert!(
            Edit::list_from_json(&format!("[{edit}]")).is_err(),
            "{edit}"
        );
    }
    let error = Edit::list_from_json("[7]").unwrap_err().to_string();
    assert!(error.contains("expected an edit"), "{error}");
}

#[test]
fn edits_built_in_code_are_those_read_with_keys_in_any_order() {
    let edits = [
        Edit::patch("shady", Patch::<Provider>::default().enabled(false)),
        Edit::draft("kit", Entries::from_iter(["get_weather"])),
        Edit::publish("kit", Version::new(1, 0, 0)),
    ];
    let text = r#"[{"value": {"enabled": false}, "name": "shady", "patch": "providers"},
        {"tools": ["get_weather"], "draft": "kit"}, {"version": 1, "publish": "kit"}]"#;
    assert_eq!(Edit::list_from_json(text).unwrap(), edits);
    let engine = sample();
    engine.apply(edits).unwrap();
    let permit = engine.decide(ADMIN, "/my/kit@1", "get_weather").unwrap();
    assert_eq!(permit.best().unwrap().provider(), "cheapwx");
}

#[test]
fn a_listener_hears_of_each_applied_change_while_it_is_kept() {
    let (engine, heard) = (sample(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&heard);
    let subscription = engine.on_change(move |revision| log.lock().unwrap().push(revision));
    apply(&engine, json!([])).unwrap();
    engine
        .apply(Edit::remove(Section::Orgs, "hub"))
        .unwrap_err();
    engine
        .policy()
        .preview(Edit::remove(Section::Orgs, "acme"))
        .unwrap();
    drop(subscription);
    apply(&engine, json!([])).unwrap();
    assert_eq!(*heard.lock().unwrap(), [1]);
}
