//! Policies that the reference workload leaves out, each beside its smallest form.
//!
//! Whatever permits the call stands last, where a scan would find it last.

use criterion::{BatchSize, BenchmarkId, Criterion};
use grantline::{Call, Caller, Engine};
use serde_json::{Value, json};

use crate::case::{Case, Group};
use crate::support::{self, permitted};

const CALLER: Caller<'_> = Caller::Agent("scout");
const TOOL: &str = "area999_get_report";

/// The last `count` of 1,000 numbers. The called tool has the last.
fn last(count: usize) -> impl Iterator<Item = usize> {
    1_000 - count..1_000
}

fn tool(number: usize) -> String {
    format!("area{number:03}_get_report")
}

fn offers(count: usize) -> Value {
    let offer = |n| json!({"provider": format!("provider-{n}"), "price": format!("0.{n:03} USD")});
    last(count).map(offer).collect()
}

/// 1,000 tools with three offers each, and an agent with this access.
fn document(access: Value) -> Value {
    json!({
        "format": 1,
        "providers": Value::from_iter(last(200).map(|n| (format!("provider-{n}"), json!({})))),
        "tools": Value::from_iter(last(1_000).map(|n| (tool(n), json!({"offers": offers(3)})))),
        "agents": {"scout": {"access": access}, "other": {}},
    })
}

fn tool_grants(grants: impl Iterator<Item = String>) -> Value {
    document(json!({"mode": "RESTRICTED", "tools": Value::from_iter(grants)}))
}

fn plain() -> Value {
    tool_grants(last(1).map(tool))
}

/// Each granted toolset holds one tool. The called tool is also in `ungranted` others.
fn toolset_grants(count: usize, ungranted: usize) -> Value {
    let grants = Value::from_iter(last(count).map(|n| format!("set-{n}")));
    let mut document = document(json!({"mode": "RESTRICTED", "toolsets": grants}));
    let others = last(ungranted).map(|n| (format!("other-{n}"), json!({"draft": [TOOL]})));
    let granted = last(count).map(|n| (format!("set-{n}"), json!({"draft": [tool(n)]})));
    document["toolsets"] = others.chain(granted).collect();
    document
}

/// Only the dearest offer passes the agent's rules.
fn many_offers(count: usize) -> Value {
    let mut document = plain();
    document["tools"][TOOL]["offers"] = offers(count);
    document["providers"]["provider-999"]["tier"] = "TRUSTED".into();
    document["agents"]["scout"]["provider_rules"] = json!({"min_tier": "TRUSTED"});
    document
}

/// The grant pins 1.500.0. The tool is in every version, each time with another entry.
fn versions(numbers: impl Iterator<Item = usize>) -> Value {
    let grant = json!({"toolset": "kit", "version": "1.500.0", "via_url_only": true});
    let mut document = document(json!({"mode": "RESTRICTED", "toolsets": [grant]}));
    let version = |n| {
        (
            format!("1.{n}.0"),
            json!({"tools": {TOOL: {"max_price": n + 1}}}),
        )
    };
    document["toolsets"] = json!({"kit": {"versions": Value::from_iter(numbers.map(version))}});
    document
}

fn filter(count: usize) -> String {
    format!(
        "/?tools={}",
        Vec::from_iter(last(count).map(tool)).join(",")
    )
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("shape");
    let mut shape = |row, document: Value, url: &str| {
        let (engine, call) = (&support::engine(&document), Call::new(TOOL));
        Case {
            engine,
            caller: CALLER,
            url,
            call,
        }
        .bench(&mut group, row, "routed");
    };
    let prefixes = |count| tool_grants(last(count).map(|n| format!("area{n:03}_*")));
    let infixes = |count| tool_grants(last(count).map(|n| format!("*{n:03}_get*")));

    shape("plain", plain(), "/");
    shape(
        "1,000 exact grants",
        tool_grants(last(1_000).map(tool)),
        "/",
    );
    shape("1 toolset grant", toolset_grants(1, 0), "/");
    shape("1,000 toolset grants", toolset_grants(1_000, 0), "/");
    shape(
        "1,000 toolset grants, tool in 1,000 others",
        toolset_grants(1_000, 1_000),
        "/",
    );
    shape("1 prefix pattern", prefixes(1), "/");
    shape("1,000 prefix patterns", prefixes(1_000), "/");
    shape("100 infix patterns", infixes(100), "/");
    shape("1,000 infix patterns", infixes(1_000), "/");
    shape("20 offers", many_offers(20), "/");
    shape("200 offers", many_offers(200), "/");
    shape("1 version", versions(500..501), "/my/kit@1.500.0");
    shape("1,000 versions", versions(0..1_000), "/my/kit@1.500.0");
    shape("1 name in a filter", plain(), &filter(1));
    shape("500 names in a filter", plain(), &filter(500));
    shape("escaped path", versions(500..501), "/my/%6Bit%401.500.0");
    shape(
        "escaped filter",
        plain(),
        "/?tools=area998_get_report%2Carea999%5Fget%5Freport",
    );
    after_an_edit(&mut group, &support::engine(&plain()));
}

/// Each figure includes one reading of the clock, and a session's includes freeing its old snapshot.
fn after_an_edit(group: &mut Group<'_>, engine: &Engine) {
    let edit = support::edit(json!({"put": "agents", "name": "other", "value": {}}));
    let apply = || drop(engine.apply(edit.clone()).unwrap());
    let named = |column| BenchmarkId::new("first after an edit", column);

    let mut session = engine.session(CALLER, "/", None).unwrap();
    group.bench_function(named("session"), |b| {
        let decide = |()| assert!(permitted(session.decide(TOOL)));
        b.iter_batched(apply, decide, BatchSize::PerIteration);
    });
    group.bench_function(named("strings"), |b| {
        let decide = |()| assert!(permitted(engine.decide(CALLER, "/", TOOL)));
        b.iter_batched(apply, decide, BatchSize::PerIteration);
    });
}
