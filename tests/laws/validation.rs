//! What an invalid document is told: the place, the fault and the fix.

use grantline::Policy;

use crate::checks::SAMPLE;

/// The error after one replacement in the stored policy.
fn error(from: &str, to: &str) -> String {
    assert!(SAMPLE.contains(from), "{from}");
    Policy::from_json(&SAMPLE.replacen(from, to, 1))
        .expect_err(to)
        .to_string()
}

#[test]
fn a_slip_is_refused_with_its_path_and_a_suggestion() {
    for (from, to, path, guess) in [
        (
            "\"official\": \"hub\"",
            "\"official\": \"hbu\"",
            "official",
            "hub",
        ),
        (
            "\"via_url_only\"",
            "\"via_url_onl\"",
            "agents.scout.access.toolsets[1]",
            "via_url_only",
        ),
        (
            "\"tool\": \"ledger\"",
            "\"tool\": \"ledgr\"",
            "agents.scout.access.tools[1]",
            "ledger",
        ),
        (
            "\"toolset\": \"research\"",
            "\"toolset\": \"reserch\"",
            "agents.scout.access.toolsets[1]",
            "research",
        ),
        (
            "\"toolset\": \"research\"",
            "\"toolset\": \"acme/reserch\"",
            "agents.scout.access.toolsets[1]",
            "acme/research",
        ),
        (
            "[\"shady\"]",
            "[\"shadey\"]",
            "orgs.acme.provider_rules.exclude[0]",
            "shady",
        ),
        (
            "\"agent\": \"scout\"",
            "\"agent\": \"Scout\"",
            "credentials.scout-ci.agent",
            "scout",
        ),
        (
            "\"ESTABLISHED\"",
            "\"ESTABLISHD\"",
            "credentials.scout-ci.provider_rules.min_tier",
            "ESTABLISHED",
        ),
        (
            "\"core\": [\"list_domains",
            "\"core\": [\"list_domain",
            "discovery.core[0]",
            "list_domains",
        ),
    ] {
        let error = error(from, to);
        assert!(error.starts_with(path), "{error}");
        assert!(
            error.contains(&format!("did you mean {guess:?}?")),
            "{error}"
        );
    }
}

#[test]
fn what_would_restrict_less_than_it_seems_to_is_refused() {
    for (from, to, path, reason) in [
        ("\"format\": 1", "\"format\": 2", "format", "2"),
        (
            "\"admin\": {}",
            "\"admin\": {}, \"admin\": {}",
            "agents",
            "twice",
        ),
        (
            "\"admin\": {}",
            "\"admin\": {\"access\": null}",
            "agents.admin.access",
            "null",
        ),
        (
            "\"only\": [\"skycast\"]",
            "\"only\": null",
            "credentials.scout-ci.provider_rules.only",
            "null",
        ),
        (
            "\"deny\": [\"wipe_*\"]",
            "\"tools\": []",
            "orgs.acme.access.tools",
            "restricts nothing",
        ),
        (
            "\"wipe_*\"",
            "\"wipe_*, delete_*\"",
            "orgs.acme.access.deny[0]",
            "one pattern to an item",
        ),
        (
            "\"approval\": true",
            "\"approval\": false",
            "orgs.acme.conditions[0]",
            "approval",
        ),
        (
            "\"quality\": 0.97",
            "\"quality\": 97",
            "providers.skycast.quality",
            "from 0 to 1",
        ),
        (
            "\"version\": \"1.0.0\"",
            "\"version\": 1.10",
            "agents.scout.access.toolsets[1].version",
            "quotes",
        ),
        (
            "T11:00:00Z",
            "T11:00:00",
            "credentials.scout-ci.expires_at",
            "offset",
        ),
        (
            "\"wipe_disk\": {}",
            "\"wipe_disk\": {}, \"run_tool\": {}",
            "tools.run_tool",
            "meta tool",
        ),
        (
            "\"toolsets\": {",
            "\"toolsets\": {\"kit\": {}, \"default/kit\": {},",
            "toolsets.default/kit",
            "twice",
        ),
    ] {
        let error = error(from, to);
        assert!(error.starts_with(path) && error.contains(reason), "{error}");
    }
}

#[test]
fn a_grant_on_a_wrong_version_is_told_the_right_ones() {
    for (from, to, help) in [
        (
            "\"version\": \"1.0.0\"",
            "\"version\": 2",
            "the newest versions are 1.0.0",
        ),
        (
            "\"official\": \"hub\",",
            "",
            "the latest public one is \"version\": \"1.0.0\"",
        ),
        (
            "\"hub/code\",",
            "{\"toolset\": \"hub/code\", \"version\": \"draft\"},",
            "only its own org",
        ),
        ("\"hub/code\",", "\"other/code\",", "pin a public version"),
    ] {
        let error = error(from, to);
        assert!(error.contains(help), "{error}");
    }
}

#[test]
fn another_orgs_private_names_are_missing_and_never_suggested() {
    for (grants, hidden) in [
        ("tools\": [\"ledger", "ledger"),
        ("tools\": [\"ledgr", "ledger"),
        ("toolsets\": [\"reserch", "research"),
    ] {
        let admin =
            format!("\"admin\": {{\"access\": {{\"mode\": \"RESTRICTED\", \"{grants}\"]}}}}");
        let error = error("\"admin\": {}", &admin);
        let (message, help) = error.split_once("help:").unwrap();
        assert!(
            message.contains("is named") && !help.contains(hidden),
            "{error}"
        );
    }
}

#[test]
fn a_document_that_parses_reports_each_error_at_once_and_only_once() {
    let text = SAMPLE.replace("\"org\": \"acme\"", "\"org\": \"\\u001b[2J\"");
    let error = Policy::from_json(&text).unwrap_err();
    let paths = error
        .problems()
        .iter()
        .map(|problem| problem.path.to_string());
    assert!(
        paths.eq(["agents.scout.org", "agents.surveyor.org"]),
        "{error}"
    );
    assert!(!error.to_string().contains('\u{1b}'));
    let broken = Policy::from_json("{\n  \"format\": 1,,").unwrap_err();
    assert_eq!(broken.problems()[0].position, Some((2, 15)));
}

#[test]
fn a_key_stands_once_in_a_schema_too() {
    for (field, object, path) in [
        ("extra", r#"{"title": "a", "title": "b"}"#, "extra"),
        (
            "input_schema",
            r#"{"anyOf": [{"type": "string", "type": "number"}]}"#,
            "input_schema.anyOf[0]",
        ),
    ] {
        let text = format!(r#"{{"format": 1, "tools": {{"find": {{"{field}": {object}}}}}}}"#);
        let error = grantline::Policy::from_json(&text).unwrap_err().to_string();
        let place = format!("tools.find.{path}");
        assert!(
            error.starts_with(&place) && error.contains("twice"),
            "{error}"
        );
    }
}

#[test]
fn a_missing_org_does_not_make_its_agents_grants_look_wrong() {
    let agent = r#"{"org": "acne", "access": {"mode": "RESTRICTED", "toolsets": ["kit"]}}"#;
    let text = format!(r#"{{"format": 1, "agents": {{"scout": {agent}}}}}"#);
    let error = Policy::from_json(&text).unwrap_err();
    assert_eq!(error.problems().len(), 1, "{error}");
}
