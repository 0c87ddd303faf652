//! Live edits on the reference workload, and readers beside them.

#[path = "../support/mod.rs"]
mod support;
mod threads;

use criterion::{BatchSize, BenchmarkId, Criterion, SamplingMode};
use grantline::{Edit, Engine, Section, Version};
use serde_json::json;
use support::{REFERENCES, Reference, edit};

fn main() {
    let mut criterion = support::criterion();
    writes(&mut criterion);
    publish_and_remove(&mut criterion);
    threads::bench(&mut criterion);
}

/// Two edits that undo each other, so that each changes something.
type Pair = fn(&Reference) -> [Edit; 2];

fn replace_agent(reference: &Reference) -> [Edit; 2] {
    let (name, agent) = reference.restricted_agent();
    ["0.05 USD", "0.06 USD"].map(|most| {
        let mut agent = agent.clone();
        agent["provider_rules"] = json!({"max_price": most});
        edit(json!({"put": "agents", "name": name, "value": agent}))
    })
}

fn put_credential(reference: &Reference) -> [Edit; 2] {
    [true, false].map(|read_only| {
        let value = json!({"agent": reference.restricted_agent().0, "read_only": read_only});
        edit(json!({"put": "credentials", "name": "new-token", "value": value}))
    })
}

fn patch_offers(reference: &Reference) -> [Edit; 2] {
    let (name, tool) = reference.tool_with_offers();
    ["0.001 USD", "0.2 USD"].map(|price| {
        let mut offers = tool["offers"].clone();
        offers[0]["price"] = price.into();
        edit(json!({"patch": "tools", "name": name, "value": {"offers": offers}}))
    })
}

fn patch_provider(_: &Reference) -> [Edit; 2] {
    ["NEW", "TRUSTED"].map(|tier| {
        edit(json!({"patch": "providers", "name": "provider-0", "value": {"tier": tier}}))
    })
}

/// Each time includes freeing what the edit replaced.
fn writes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("edit");
    let rows: [(_, Pair); 4] = [
        ("replace an agent", replace_agent),
        ("put a credential", put_credential),
        ("patch a tool's offers", patch_offers),
        ("patch a provider", patch_provider),
    ];
    for (row, pair) in rows {
        for (size, reference) in &REFERENCES {
            group.bench_function(BenchmarkId::new(row, size), |b| {
                let (engine, mut edits) = (reference.engine(), pair(reference).into_iter().cycle());
                let apply = |edit: Edit| assert_eq!(engine.apply(edit).unwrap().written().len(), 1);
                b.iter_batched(
                    || edits.next().unwrap(),
                    apply,
                    BatchSize::NumIterations(64),
                );
            });
        }
    }
}

/// These cannot be repeated, so each starts from the loaded policy, and frees nothing of it.
fn publish_and_remove(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("edit");
    group.sampling_mode(SamplingMode::Flat);
    for (row, edit, least_removed) in [
        (
            "publish",
            Edit::publish("org0/set-0", Version::new(2, 0, 0)),
            0,
        ),
        (
            "remove a credential",
            Edit::remove(Section::Credentials, "token-1"),
            1,
        ),
        (
            "remove an agent",
            Edit::remove(Section::Agents, "agent-1"),
            2,
        ),
        (
            "remove a toolset",
            Edit::remove(Section::Toolsets, "org1/set-1"),
            1,
        ),
    ] {
        for (size, reference) in &REFERENCES {
            group.bench_function(BenchmarkId::new(row, size), |b| {
                let apply = |(engine, edit): (Engine, Edit)| {
                    let applied = engine.apply(edit).unwrap();
                    assert!(applied.removed().len() >= least_removed);
                    assert!(applied.removed().len() + applied.written().len() > 0);
                    engine
                };
                b.iter_batched(
                    || (reference.engine(), edit.clone()),
                    apply,
                    BatchSize::PerIteration,
                );
            });
        }
    }
}
