//! Explanations.

use grantline::analyze::{Check, Explanation};
use grantline::{Call, Caller, Door, Engine};
use serde_json::{from_value, json};

use crate::checks::{World, assert_tame, load, verdict};
use crate::{ADMIN, SCOUT, SCOUT_CI, SURVEYOR, at, holds, sample};

#[test]
fn explain_agrees_with_the_decision_and_its_last_finding_fails_exactly_when_denied() {
    holds(30, |dice| {
        let world = World::small(dice);
        for request in dice.several(40, 40, |dice| world.call(dice)) {
            let (caller, url, call) = (request.caller(), request.url(), request.call());
            let told = world.engine.explain(caller, url, call);
            let decision = world.engine.decide(caller, url, call);
            assert_eq!(told.allow, decision.is_ok(), "{request:?}");
            let denial = decision.as_ref().err();
            assert_eq!(told.denial, denial.map(|denial| denial.detail()));
            assert_eq!(told.message, denial.map(|denial| denial.to_string()));
            assert_eq!(told.fix.is_none(), told.allow);
            if told.allow {
                let same = json!({ "allow": true, "providers": told.providers, "fallback": told.fallback });
                assert_eq!(verdict(decision), same);
            }
            let (last, earlier) = told.findings.split_last().unwrap();
            assert_eq!(last.passed, told.allow, "{told:?}");
            assert!(earlier.iter().all(|finding| finding.passed), "{told:?}");
            assert!(told.findings.is_sorted_by_key(|finding| finding.check));
            assert_tame(&last.reason);
            assert_eq!(from_value::<Explanation>(json!(told)).unwrap(), told);
        }
    });
}

#[test]
fn a_denial_is_explained_at_the_setting_that_settled_it() {
    let (engine, oslo, main) = (
        sample(),
        json!({ "city": "Oslo" }),
        json!({ "repo": "api", "branch": "main" }),
    );
    let call = |tool| Call::new(tool).at(at(0));
    for (caller, url, call, path) in [
        (
            SCOUT_CI,
            "/",
            call("ledger").at(at(10_800)),
            "credentials.scout-ci.expires_at",
        ),
        (ADMIN, "/", call("ledger"), "tools.ledger.private_to"),
        (ADMIN, "/", call("old_report"), "tools.old_report.enabled"),
        (
            ADMIN,
            "/@hub/code",
            call("get_weather"),
            "toolsets.hub/code.versions.1.0.0.tools",
        ),
        (SCOUT, "/", call("wipe_disk"), "orgs.acme.access.deny[0]"),
        (
            SCOUT,
            "/",
            call("ledger").at(at(3600)),
            "agents.scout.access.tools[1]",
        ),
        (
            SCOUT,
            "/",
            call("get_weather"),
            "agents.scout.access.toolsets[1]",
        ),
        (
            SCOUT,
            "/my/research",
            call("get_weather"),
            "agents.scout.access.toolsets[1]",
        ),
        (
            SCOUT_CI,
            "/",
            call("push_files"),
            "credentials.scout-ci.access.kinds",
        ),
        (
            ADMIN,
            "/",
            call("push_files").through(Door::ReadTool),
            "tools.push_files.kind",
        ),
        (
            SCOUT,
            "/",
            call("push_files").arguments(&main),
            "agents.scout.conditions[0].arguments[0].branch",
        ),
        (
            SCOUT_CI,
            "/my/research@1",
            call("get_weather").arguments(&oslo),
            "credentials.scout-ci",
        ),
        (
            SCOUT,
            "/",
            call("delete_repo"),
            "orgs.acme.conditions[0].approval",
        ),
        (
            SCOUT,
            "/",
            Call::new("list_domains"),
            "orgs.acme.calls_per_hour",
        ),
    ] {
        let told = engine.explain(caller, url, call);
        let last = told.findings.last().unwrap();
        assert_eq!(
            (last.passed, last.path.as_deref()),
            (false, Some(path)),
            "{told:?}"
        );
    }
}

#[test]
fn a_permit_is_explained_by_its_grant_and_its_offers() {
    let engine = sample();
    for (tool, grant) in [
        ("list_domains", "tools[0]"),
        ("ledger", "tools[1]"),
        ("delete_draft", "toolsets[0]"),
    ] {
        let told = engine.explain(SCOUT, "/", Call::new(tool).at(at(0)));
        let access = told.findings.iter().rfind(|f| f.check == Check::Access);
        assert_eq!(
            access.unwrap().path,
            Some(format!("agents.scout.access.{grant}"))
        );
    }
    let told = engine.explain(SURVEYOR, "/my/research", Call::new("get_weather").at(at(0)));
    assert!(told.allow && told.fallback);
    let skycast = told
        .offers
        .iter()
        .find(|offer| offer.provider == "skycast")
        .unwrap();
    assert_eq!(skycast.path, "tools.get_weather.offers[0]");
    assert_eq!(
        json!(skycast.fails),
        json!([["TOOLSET", "ABOVE_MAX_PRICE"]])
    );
    assert_eq!(told.offers.iter().filter(|offer| !offer.live).count(), 1);
}

#[test]
fn an_explanation_says_what_to_change_and_holds_no_secret() {
    let (engine, given) = (sample(), json!({ "repo": "hunter2" }));
    let fix = |caller, tool| {
        engine
            .explain(caller, "/", Call::new(tool).at(at(0)))
            .fix
            .unwrap()
    };
    assert!(fix(SCOUT, "get_weather").contains("call it on /my/research@1.0.0"));
    assert!(fix(SCOUT, "get_wether").contains("\"get_weather\""));
    assert!(fix(Caller::Agent("scot"), "ledger").contains("\"scout\""));
    let call = Call::new("push_files").arguments(&given).at(at(0));
    let told = engine.explain(SCOUT, "/?tools=push_files,hunter2", call);
    assert_eq!(told.findings.last().unwrap().check, Check::Arguments);
    assert!(!json!(told).to_string().contains("hunter2"));
}

#[test]
fn a_toolset_grant_is_named_with_why_it_holds_or_does_not() {
    let version = |tools, public| json!({ "tools": tools, "public": public });
    let versions = json!({
        "1": version(json!(["t"]), true),
        "2": version(json!({ "t": { "max_price": 1 } }), true),
        "3": version(json!(["t"]), false),
    });
    let grant =
        |version, bound| json!({ "toolset": "hub/kit", "version": version, "via_url_only": bound });
    let expired = json!({ "toolset": "hub/kit", "version": 1, "expires_at": at(0) });
    for (grants, url, position, reason) in [
        (json!([grant(1, false)]), "/", 0, "allows the tool"),
        (json!([expired, grant(1, false)]), "/", 1, "allows the tool"),
        (json!([expired]), "/", 0, "has expired"),
        (json!([grant(3, false)]), "/", 0, "is not public"),
        (json!([grant(1, true)]), "/", 0, "only on its toolset's URL"),
        (json!([grant(1, true)]), "/@hub/kit@2", 0, "entry differs"),
    ] {
        let engine = Engine::new(load(&json!({
            "format": 1,
            "orgs": { "hub": {} },
            "tools": { "t": {} },
            "toolsets": { "hub/kit": { "public": true, "versions": versions } },
            "agents": { "scout": { "access": { "mode": "RESTRICTED", "toolsets": grants } } },
        })));
        let told = engine.explain(SCOUT, url, Call::new("t").at(at(0)));
        let access = told
            .findings
            .iter()
            .rfind(|f| f.check == Check::Access)
            .unwrap();
        let path = format!("agents.scout.access.toolsets[{position}]");
        assert_eq!(access.path, Some(path), "{told:?}");
        assert!(access.reason.contains(reason), "{told:?}");
    }
}

#[test]
fn a_failed_argument_is_traced_to_its_own_condition() {
    let needs = |key: &str| json!({ "arguments": { key: { "min": 1 } } });
    let engine = Engine::new(load(&json!({
        "format": 1,
        "tools": { "t": {} },
        "agents": { "scout": { "conditions": [needs("a"), needs("b")] } },
    })));
    let told = engine.explain(SCOUT, "/", Call::new("t").arguments(&json!({ "a": 1 })));
    let path = told.findings.last().unwrap().path.as_deref();
    assert_eq!(path, Some("agents.scout.conditions[1].arguments.b"));
}
