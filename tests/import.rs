//! From a `tools/list` result to a policy, and syncing the two.

use grantline::document::{Patch, Tool};
use grantline::import::{Catalog, Hints};
use grantline::{Edit, Engine, Kind, Policy};
use serde_json::{Value, json};

fn catalog(listing: Value, prefix: &str) -> Catalog {
    Catalog::from_json(&listing.to_string(), prefix, Hints::Trusted).unwrap()
}

fn refusal(listing: Value, prefix: &str) -> String {
    let read = Catalog::from_value(listing, prefix, Hints::Trusted);
    read.unwrap_err().to_string()
}

fn policy(mut document: Value) -> Policy {
    document["format"] = 1.into();
    Policy::from_json(&document.to_string()).unwrap()
}

fn export(policy: &Policy) -> Value {
    serde_json::to_value(policy.to_document()).unwrap()
}

fn synced(catalog: &Catalog, policy: &Policy) -> Policy {
    let applied = policy.preview(catalog.sync(policy).unwrap()).unwrap();
    assert_eq!(catalog.sync(applied.policy()).unwrap().edits, []);
    applied.policy().clone()
}

#[test]
fn only_a_trusted_boolean_hint_lowers_a_kind() {
    for (annotations, kind, odd) in [
        (
            json!({"readOnlyHint": true, "destructiveHint": true}),
            Kind::Read,
            false,
        ),
        (
            json!({"readOnlyHint": false, "destructiveHint": false}),
            Kind::Write,
            false,
        ),
        (
            json!({"readOnlyHint": null, "destructiveHint": false}),
            Kind::Write,
            false,
        ),
        (json!({"readOnlyHint": false}), Kind::Destructive, false),
        (json!(null), Kind::Destructive, false),
        (json!({"readOnlyHint": "true"}), Kind::Destructive, true),
        (json!({"destructiveHint": 0}), Kind::Destructive, true),
        (json!(["readOnlyHint"]), Kind::Destructive, true),
    ] {
        let listing = json!([{"name": "t", "annotations": annotations}]);
        let trusted = catalog(listing.clone(), "");
        assert_eq!(trusted.tools()["t"].kind, kind, "{annotations}");
        assert_eq!(trusted.odd_hints() == ["t"], odd, "{annotations}");
        let untrusted = Catalog::from_value(listing, "", Hints::default()).unwrap();
        assert_eq!(untrusted.tools()["t"].kind, Kind::Destructive);
    }
}

#[test]
fn a_definition_maps_alike_in_every_wrapping() {
    let tools = json!([
        {"name": "a", "description": "Does.", "inputSchema": {"type": "object"}, "title": "A"},
        {"name": "A", "description": null, "annotations": "junk", "input_schema": {}, "_meta": null},
    ]);
    let expected = json!({"format": 1, "tools": {
        "x_a": {"description": "Does.", "input_schema": {"type": "object"}, "extra": {"title": "A"}},
        "x_A": {"input_schema": {}},
    }});
    let result = json!({"tools": tools, "nextCursor": null, "ttlMs": 5});
    let envelope = json!({"jsonrpc": "2.0", "id": 1, "result": result, "error": null});
    for listing in [tools, result, envelope] {
        let catalog = catalog(listing, "x_");
        assert!(!catalog.is_partial());
        assert_eq!(export(&catalog.to_policy().unwrap()), expected);
    }
}

#[test]
fn every_bad_tool_is_named_with_the_way_out() {
    let said = refusal(
        json!({"result": {"tools": [
            {"name": "search_tools"}, {"name": "a b"}, {"name": "a"}, {"name": "a"},
            {"name": ""}, 7, {"name": "b", "inputSchema": "{}"},
        ]}}),
        "",
    );
    for words in [
        "result.tools[0].name: \"search_tools\" is reserved for a meta tool\n  help: rename it, or import under a prefix",
        "result.tools[1].name: \"a b\" is not a legal tool name\n  help: rename it",
        "result.tools[3].name: \"a\" is listed twice\n  help: remove one",
        "result.tools[4]: this tool has no name",
        "result.tools[5]: this tool has no name",
        "result.tools[6].inputSchema: \"b\" has a malformed inputSchema",
    ] {
        assert!(said.contains(words), "{said}");
    }
    assert!(
        catalog(json!([{"name": "search_tools"}]), "x_")
            .to_policy()
            .is_ok()
    );
    assert!(refusal(json!([{"name": "tools"}]), "search_").contains("reserved"));
}

#[test]
fn what_is_no_list_of_tools_is_refused() {
    let error = json!({"jsonrpc": "2.0", "error": {"code": -32601, "message": "Method not found"}});
    assert!(refusal(error, "").contains("Method not found"));
    for listing in [
        json!({}),
        json!("x"),
        json!({"tools": {}}),
        json!({"result": null}),
    ] {
        assert!(refusal(listing, "").contains("not a list of tools"));
    }
    assert!(refusal(json!([]), "a*").contains("prefix"));
    let twice = r#"[{"name": "t", "annotations": {"readOnlyHint": false, "readOnlyHint": true}}]"#;
    assert!(Catalog::from_json(twice, "", Hints::Trusted).is_err());
}

#[test]
fn toolsets_become_drafts_of_listed_tools() {
    let grouped =
        |json| catalog(json!([{"name": "get"}, {"name": "put"}]), "x_").with_toolsets(json);
    let policy = grouped(r#"{"kit": ["put", "x_get", "put"]}"#)
        .unwrap()
        .to_policy();
    let drafts = json!({"default/kit": {"draft": ["x_get", "x_put"]}});
    assert_eq!(export(&policy.unwrap())["toolsets"], drafts);

    let said = grouped(r#"{"all": [], "kit": ["gte"]}"#)
        .unwrap_err()
        .to_string();
    assert!(
        said.starts_with("all: ") && said.contains("kit[0]: "),
        "{said}"
    );
    assert!(said.contains("did you mean \"get\"?"), "{said}");
}

#[test]
fn a_sync_follows_the_server_and_keeps_what_is_the_operators() {
    let own = json!({"kind": "read", "enabled": false, "category": "c", "private_to": "default",
                     "offers": [{"provider": "p", "price": "1 USD"}]});
    let described = |text: &str| {
        let mut tool = own.clone();
        tool["description"] = text.into();
        tool
    };
    let old = policy(json!({"providers": {"p": {}}, "tools": {
        "x_reworded": described("old"), "x_cleared": described("old"), "x_same": {},
        "x_gone": {}, "x_long_gone": {"enabled": false}, "y_other": {},
    }}));
    let listing = json!([
        {"name": "reworded", "description": "new", "annotations": null},
        {"name": "cleared"}, {"name": "same"}, {"name": "new"},
    ]);
    let catalog = catalog(listing, "x_");

    let report = catalog.sync(&old).unwrap();
    assert_eq!(report.added, ["x_new"]);
    assert_eq!(report.changed, ["x_reworded", "x_cleared"]);
    assert_eq!(report.switched_off, ["x_gone"]);
    assert_eq!(report.left_off, ["x_reworded", "x_cleared"]);
    assert_eq!(report.doubtful_reads, ["x_reworded", "x_cleared"]);
    let expected = json!({
        "x_reworded": described("new"), "x_cleared": own, "x_same": {}, "x_new": {},
        "x_gone": {"enabled": false}, "x_long_gone": {"enabled": false}, "y_other": {},
    });
    assert_eq!(export(&synced(&catalog, &old))["tools"], expected);
}

#[test]
fn a_sync_keeps_a_drafts_rules_and_other_servers_tools() {
    let rule = json!({"min_tier": "TRUSTED"});
    let old = policy(json!({
        "tools": {"x_a": {}, "x_b": {}, "y_c": {}},
        "toolsets": {"kit": {"public": true, "draft": {"x_a": rule, "x_b": {}, "y_c": {}}}},
    }));
    let catalog = catalog(json!([{"name": "a"}, {"name": "b"}, {"name": "d"}]), "x_");
    let catalog = catalog.with_toolsets(r#"{"kit": ["a", "d"]}"#).unwrap();
    assert_eq!(catalog.sync(&old).unwrap().redrafted, ["kit"]);
    assert_eq!(
        export(&synced(&catalog, &old))["toolsets"]["default/kit"],
        json!({"public": true, "draft": {"x_a": rule, "x_d": {}, "y_c": {}}}),
    );
}

#[test]
fn a_likely_slip_switches_nothing_off() {
    let old = policy(json!({"tools": {"x_a": {}, "x_b": {}}}));
    for (listing, prefix, cause) in [
        (
            json!({"tools": [{"name": "a"}], "nextCursor": "2"}),
            "x_",
            "one page",
        ),
        (json!([]), "x_", "lists no tools"),
        (json!([{"name": "a"}]), "", "prefix"),
    ] {
        let said = catalog(listing, prefix).sync(&old).unwrap_err().to_string();
        assert!(said.contains(cause), "{said}");
    }
    let whole = catalog(json!([{"name": "x_a"}]), "").sync(&old).unwrap();
    assert_eq!(whole.switched_off, ["x_b"]);
}

#[test]
fn a_sync_cannot_undo_a_later_edit() {
    let engine = Engine::new(policy(json!({"tools": {"t": {"description": "old"}}})));
    let sync = catalog(json!([{"name": "t"}]), "").sync(&engine.policy());
    let off = Edit::patch("t", Patch::<Tool>::default().enabled(false));
    engine.apply(off).unwrap();
    assert!(engine.apply(sync.unwrap()).unwrap_err().is_stale());
}
