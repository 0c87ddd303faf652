//! The public API takes a host's values as the host has them.

use std::collections::HashSet;
use std::error::Error;

use grantline::document::{Access, Agent, Document, ProviderRules, Tool};
use grantline::rules::{MergedRules, Quote};
use grantline::{Caller, Edit, Engine, Permit, Policy, Price, Section, Session, Tier, Unmetered};

type Failure = Box<dyn Error + Send + Sync>;

#[test]
fn owned_strings_need_no_conversion() -> Result<(), Failure> {
    let [agent, url, tool] = ["scout", "/", "find"].map(String::from);
    let engine = Engine::new(Policy::new(Document::default())?);
    let scout = Agent {
        access: Access::restricted([&tool]),
        ..Agent::default()
    };
    engine.apply([Edit::put(&tool, Tool::default()), Edit::put(&agent, scout)])?;

    let permit = engine.decide(Caller::Agent(&agent), &url, &tool)?;
    assert_eq!(permit.tool().name(), tool);
    let mut session = engine.session(Caller::Agent(&agent), &url, None)?;
    assert_eq!(session.search(&tool, None)?.total, 1);

    let applied = engine.apply(Edit::remove(Section::Agents, &agent))?;
    let (_, removed) = &applied.removed()[0];
    assert_eq!(*removed, agent);
    assert_eq!(String::from(removed.clone()), agent);
    Ok(())
}

#[test]
fn a_failed_quote_is_an_error_that_names_its_reasons() -> Result<(), Failure> {
    let rules = MergedRules::new(&ProviderRules {
        exclude: vec!["cheapwx".into()],
        min_tier: Tier::Trusted,
        ..ProviderRules::default()
    })?;
    let checked = rules.check(&Quote {
        provider: "cheapwx",
        price: &Price::FREE,
        tier: Tier::New,
        quality: None,
    });
    assert_eq!(
        Failure::from(checked.unwrap_err()).to_string(),
        "the offer fails with EXCLUDED, BELOW_MIN_TIER"
    );
    Ok(())
}

#[test]
fn a_limit_can_key_a_hosts_counters() -> Result<(), Failure> {
    let engine = Engine::new(Policy::from_json(
        r#"{"format": 1, "tools": {"find": {}}, "orgs": {"default": {"calls_per_hour": 9}},
            "agents": {"a": {"calls_per_hour": 3}, "b": {"calls_per_hour": 3}}}"#,
    )?);
    let [a, b] = ["a", "b"].map(|name| engine.decide_unmetered(Caller::Agent(name), "/", "find"));
    let (a, b) = (a?, b?);
    assert_eq!(
        HashSet::<_>::from_iter(a.limits().chain(b.limits())).len(),
        3
    );
    Ok(())
}

#[test]
fn a_slip_in_json_is_named_by_its_cause() {
    let agent = |body: &str| format!(r#"{{"format": 1, "agents": {{"a": {{{body}}}}}}}"#);
    for (json, cause) in [
        ("", "the text is empty"),
        ("```json\n{}\n```", "Markdown fence"),
        ("# policy\nformat: 1", "grantline export"),
        ("// policy\n{}", "no comments"),
        ("{\r\n\"é", "invalid JSON: EOF"),
        ("{\"format\": 1, // one\n}", "no comments"),
        ("{“format”: 1}", "straight double quotes"),
        ("{\"format\":\u{a0}1}", "special space"),
        (&agent(r#""calls_per_hour": NaN"#), "no NaN"),
        (
            &agent(r#""calls_per_hour": "6""#),
            "found \"6\", but expected a whole number",
        ),
        (
            &agent(r#""calls_per_hour": -6"#),
            "found -6, but expected a whole number",
        ),
        (&agent(r#""org": 7"#), "put it in quotes"),
        (
            &agent(r#""access": []"#),
            "found a list, but expected access",
        ),
        (&agent(r#""access": {"deny": "a*"}"#), "[brackets]"),
    ] {
        let said = Policy::from_json(json).unwrap_err().to_string();
        assert!(said.contains(cause), "{json}: {said}");
    }
}

/// An async host holds these across an `await`.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    shared::<(Engine, Session, Permit<'static>, Unmetered<'static>)>();
    shared::<(grantline::Subscription, grantline::payment::Guard)>();
};
