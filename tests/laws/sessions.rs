//! A session holds identity, never rights.

use std::assert_matches;

use grantline::{Call, Change, Denial, DiscoveryMode, Path, Selector, Session, Tier, View};
use serde_json::json;

use crate::checks::names;
use crate::{ADMIN, SCOUT, SCOUT_CI, SURVEYOR, apply, at, sample};

fn code(session: &mut Session, tool: &str) -> &'static str {
    let decision = session.decide(Call::new(tool).at(at(0)));
    decision.map_or_else(|denial| denial.code(), |_| "permit")
}

#[test]
fn a_session_ends_for_good_when_its_caller_is_removed_even_if_the_name_returns() {
    let remove = |section, name| json!({ "remove": section, "name": name });
    let back = [
        json!({ "put": "orgs", "name": "acme", "value": {} }),
        json!({ "put": "agents", "name": "scout", "value": { "org": "acme" } }),
        json!({ "put": "credentials", "name": "scout-ci", "value": { "agent": "scout" } }),
    ];
    for removal in [
        remove("credentials", "scout-ci"),
        remove("agents", "scout"),
        remove("orgs", "acme"),
    ] {
        let edits = [&[removal.clone()][..], &back].concat();
        for batch_size in [1, edits.len()] {
            let engine = sample();
            let [mut agent, mut credential] =
                [SCOUT, SCOUT_CI].map(|caller| engine.session(caller, "/", at(0)).unwrap());
            for batch in edits.chunks(batch_size) {
                apply(&engine, json!(batch)).unwrap();
            }
            assert_eq!(code(&mut credential, "list_domains"), "UNKNOWN_CALLER");
            assert!(credential.advertised(at(0)).is_err() && credential.search("", at(0)).is_err());
            let lives = removal["remove"] == "credentials";
            assert_eq!(code(&mut agent, "list_domains") == "permit", lives);
            assert!(engine.decide(SCOUT_CI, "/", "list_domains").is_ok());
        }
    }
}

#[test]
fn a_reload_ends_the_sessions_of_the_callers_that_it_moves_and_no_others() {
    for (agent_moves, expected) in [(true, "UNKNOWN_CALLER"), (false, "permit")] {
        let engine = sample();
        let [mut admin, mut agent, mut credential] =
            [ADMIN, SCOUT, SCOUT_CI].map(|caller| engine.session(caller, "/", at(0)).unwrap());
        let original = engine.policy().to_document();
        let mut moved = original.clone();
        match agent_moves {
            true => drop(moved.agents.insert("scout".into(), Default::default())),
            false => moved.credentials["scout-ci"].agent = "surveyor".into(),
        }
        engine.apply(Change::reload(moved)).unwrap();
        assert_eq!(
            code(&mut credential.clone(), "list_domains"),
            "UNKNOWN_CALLER"
        );
        engine.apply(Change::reload(original)).unwrap();
        assert_eq!(code(&mut credential, "list_domains"), "UNKNOWN_CALLER");
        assert_eq!(code(&mut agent, "list_domains"), expected);
        assert_eq!(code(&mut admin, "list_domains"), "permit");
    }
}

#[test]
fn a_session_outlives_a_url_that_is_withdrawn_and_shared_again() {
    let engine = sample();
    let mut session = engine.session(ADMIN, "/@hub/code", None).unwrap();
    for (public, expected) in [(false, "MCP_URL_NOT_FOUND"), (true, "permit")] {
        apply(&engine, json!([{ "share": "hub/code", "public": public }])).unwrap();
        assert_eq!(code(&mut session, "push_files"), expected);
    }
}

#[test]
fn rights_expire_on_an_open_session_at_the_instants_that_it_foretells() {
    let engine = sample();
    let mut session = engine.session(SCOUT_CI, "/", at(0)).unwrap();
    for (now, next) in [(0, 3600), (3599, 3600), (3600, 7200), (7200, 10_800)] {
        assert_eq!(session.next_expiry(at(now)).unwrap(), Some(at(next)));
        let found = session.search("ledger", at(now)).unwrap();
        assert_eq!(found.total, usize::from(now < 3600));
    }
    assert_matches!(session.callable(at(10_800)), Err(Denial::CallerExpired));
    let mut lasting = engine.session(SCOUT, "/", None).unwrap();
    assert_eq!(lasting.next_expiry(at(7200)).unwrap(), None);
}

#[test]
fn without_a_time_whatever_can_expire_has_expired() {
    let engine = sample();
    assert_matches!(
        engine.session(SCOUT_CI, "/", None),
        Err(Denial::CallerExpired)
    );
    let mut session = engine.session(SCOUT, "/?readonly", None).unwrap();
    assert_eq!(names(&session.callable(None).unwrap()), ["list_domains"]);
}

#[test]
fn a_permit_keeps_its_own_revision_and_tells_the_host_all_of_a_route() {
    let engine = sample();
    apply(&engine, json!([])).unwrap();
    apply(&engine, json!([])).unwrap();
    let mut session = engine.session(SURVEYOR, "/my/research@1", None).unwrap();
    let permit = session
        .decide(Call::new("get_weather").at(at(0)))
        .unwrap()
        .into_owned();
    apply(
        &engine,
        json!([{ "put": "providers", "name": "skycast", "value": {} }]),
    )
    .unwrap();
    assert_eq!(
        code(&mut session, "get_weather"),
        "NO_PROVIDER_MATCHES_RULES"
    );

    let (route, tool) = (permit.best().unwrap(), permit.tool());
    assert_eq!(
        (permit.revision(), route.tier(), route.quality()),
        (2, Tier::Trusted, Some(0.97))
    );
    assert_eq!(route.price().to_string(), "0.02 USD");
    assert_eq!(route.payee(), Some(&*format!("0x{}", "12".repeat(20))));
    assert_eq!(
        (tool.kind().as_str(), tool.category()),
        ("read", Some("weather"))
    );
    assert_eq!(
        tool.description(),
        Some("Get the weather forecast for a city.")
    );
    assert_eq!(tool.input_schema().unwrap()["type"], "object");
}

#[test]
fn a_view_built_in_code_is_the_view_of_its_url() {
    let view = View::new(Path::own("kit", Selector::Draft).unwrap());
    let view = view
        .tools(["a"])
        .tools(["b"])
        .categories(["Web"])
        .toolsets(["Ops", ""]);
    let url = "/my/kit?tools=a,b&category=web&toolsets=ops&free&readonly&discovery=full";
    assert_eq!(
        view.free().readonly().discovery(DiscoveryMode::Full),
        url.parse().unwrap()
    );
}

#[test]
fn a_host_can_skip_parameters_of_its_own_but_no_filter() {
    let engine = sample().skipping(["trace", "readonly"]);
    assert!(engine.decide(ADMIN, "/?Trace=7", "push_files").is_ok());
    assert!(engine.session(ADMIN, "/?trace", None).is_ok());
    let code = |url: &str| engine.decide(ADMIN, url, "push_files").unwrap_err().code();
    assert_eq!(code("/?trace=7&readonly"), "TOOL_NOT_IN_TOOLSET");
    assert_eq!(code("/?read_only=1"), "MCP_URL_INVALID");
}
