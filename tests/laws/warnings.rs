//! What is valid, and probably a mistake.

use serde_json::{Value, json};

use crate::at;
use crate::checks::load;

/// The warnings on a clean policy after it gets these settings, each named by its keys.
fn warnings(settings: &[(&str, Value)]) -> Vec<String> {
    let schema = json!({ "properties": { "repo": {} } });
    let mut document = json!({
        "format": 1,
        "orgs": { "default": {} },
        "providers": { "sky": {} },
        "tools": { "push": { "input_schema": schema, "offers": [{ "provider": "sky", "price": 1 }] } },
        "toolsets": { "kit": { "draft": { "push": {} } } },
        "agents": { "a": { "access": { "mode": "RESTRICTED", "toolsets": ["kit"] } } },
    });
    for (pointer, value) in settings {
        *pointer
            .split('/')
            .fold(&mut document, |inner, key| &mut inner[key]) = value.clone();
    }
    let found = load(&document).warnings(at(0));
    found
        .iter()
        .map(|warning| format!("{}: {}", warning.path, warning.message))
        .collect()
}

#[test]
fn a_clean_policy_has_no_warning() {
    assert_eq!(warnings(&[]), [""; 0]);
    let bound = json!([{ "toolset": "kit", "via_url_only": true }]);
    let ruled = [
        ("toolsets/kit/draft/push/max_price", json!(1)),
        ("agents/a/access/toolsets", bound),
    ];
    assert_eq!(warnings(&ruled), [""; 0]);
    assert_eq!(warnings(&[("tools/push/enabled", json!(false))]), [""; 0]);
}

#[test]
fn each_likely_mistake_gets_one_warning_at_its_place() {
    let grant = "agents.a.access.toolsets[0]";
    let expired = json!([{ "toolset": "kit", "expires_at": at(0) }]);
    let misspelt = json!([{ "arguments": { "rep": { "one_of": ["api"] } } }]);
    for (setting, value, path, words) in [
        (
            "agents/a/access/deny",
            json!(["psh*"]),
            "agents.a.access.deny[0]",
            "matches no tool",
        ),
        (
            "agents/a/access/toolsets",
            json!([{ "toolset": "kit", "version": "latest" }]),
            grant,
            "resolves to no tools",
        ),
        (
            "agents/a/access/toolsets",
            json!([{ "toolset": "no/kit", "version": 1 }]),
            grant,
            "resolves to no tools",
        ),
        ("agents/a/access/toolsets", expired, grant, "expired at"),
        (
            "agents/a/access/deny",
            json!(["push"]),
            grant,
            "cancelled: in the agent layer",
        ),
        (
            "orgs/default/access",
            json!({ "mode": "ALL", "kinds": ["read"] }),
            grant,
            "cancelled: in the org layer",
        ),
        (
            "agents/a/provider_rules",
            json!({ "min_tier": "TRUSTED" }),
            "agents.a.provider_rules",
            "no offer meets",
        ),
        (
            "toolsets/other/draft/push/only",
            json!([]),
            "toolsets.default/other.draft.push",
            "no offer for this tool",
        ),
        (
            "toolsets/kit/draft/push/max_price",
            json!(1),
            grant,
            "does not bind",
        ),
        (
            "agents/a/conditions",
            misspelt,
            "agents.a.conditions[0].arguments.rep",
            "has no argument \"rep\"",
        ),
        ("tools/pull", json!({}), "tools.pull", "in no toolset"),
    ] {
        let found = warnings(&[(setting, value)]);
        let is_it =
            |warning: &String| warning.starts_with(&format!("{path}: ")) && warning.contains(words);
        assert!(
            matches!(&found[..], [only] if is_it(only)),
            "{setting}: {found:?}"
        );
    }
}

#[test]
fn a_grant_on_what_its_owner_does_not_share_resolves_to_no_tools() {
    let grant = json!([{ "toolset": "hub/kit", "version": 1 }, "kit"]);
    let mut settings = [
        ("orgs/hub", json!({})),
        (
            "toolsets",
            json!({
                "kit": { "draft": ["push"] },
                "hub/kit": { "public": true, "versions": { "1": { "tools": ["push"] } } },
            }),
        ),
        ("agents/a/access/toolsets", grant),
    ];
    assert_eq!(warnings(&settings), [""; 0]);
    settings[1].1["hub/kit"]["public"] = false.into();
    let warning = "agents.a.access.toolsets[0]: this grant resolves to no tools";
    assert_eq!(warnings(&settings), [warning]);
}
