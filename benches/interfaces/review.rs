//! Explain, who-can, diff and warnings on the reference workload, beside what each must beat.

use criterion::{BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput};
use grantline::{Caller, Policy};
use serde_json::{Value, json};

use crate::support::{self, CALLS, REFERENCES, Reference};

const EXPLAINED: usize = 1_000;

type MakeEdit = fn(&Reference) -> Value;

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("review");
    group.sampling_mode(SamplingMode::Flat);
    for (size, reference) in &REFERENCES {
        let named = |row| BenchmarkId::new(row, size);

        group.throughput(Throughput::Elements(EXPLAINED as u64));
        group.bench_function(named("explain"), |b| {
            let engine = reference.engine();
            b.iter(|| {
                let allowed = reference.steps[..EXPLAINED].iter().filter(|step| {
                    let caller = Caller::Credential(&step.credential);
                    engine.explain(caller, &*step.url, &*step.call).allow
                });
                assert!(allowed.count() > EXPLAINED / 4);
            });
        });
        group.throughput(Throughput::Elements(CALLS as u64 / 50_000));
        group.bench_function(named("(50,000 decisions)"), |b| {
            let engine = reference.engine();
            b.iter(|| reference.decide_all(&engine));
        });

        group.throughput(Throughput::Elements(1));
        group.bench_function(named("who_can"), |b| {
            let (policy, tool) = (&reference.policy, reference.tool_with_offers().0);
            b.iter(|| assert!(policy.who_can(tool, None).unwrap().len() > 10));
        });
        group.bench_function(named("(loading two policies)"), |b| {
            let load = |json| [(); 2].map(|()| Policy::from_json(json).unwrap());
            b.iter_batched(|| &reference.json, load, BatchSize::PerIteration);
        });
        let changes: [(_, MakeEdit); 3] = [
            ("diff, one agent", one_agent),
            ("diff, one agent gains every tool", one_agent_wholly),
            ("diff, one tool", one_tool),
        ];
        for (row, change) in changes {
            let mut changed = None;
            group.bench_function(named(row), |b| {
                let new = changed.get_or_insert_with(|| loaded_apart(reference, change(reference)));
                b.iter(|| {
                    let diff = reference.policy.diff(new, None);
                    assert_eq!(diff.settings().len(), 1);
                    assert!(
                        diff.callers()
                            .map(|caller| caller.changes.len())
                            .sum::<usize>()
                            > 0
                    );
                });
            });
        }
        group.bench_function(named("warnings"), |b| {
            let policy = &reference.policy;
            b.iter(|| assert!(!policy.warnings(None).is_empty()));
        });
    }
}

/// As from a second file: it shares no memory with the first.
fn loaded_apart(reference: &Reference, edit: Value) -> Policy {
    let applied = reference.policy.preview(support::edit(edit)).unwrap();
    Policy::new(applied.policy().to_document()).unwrap()
}

fn one_agent(reference: &Reference) -> Value {
    let (name, agent) = reference.restricted_agent();
    let mut access = agent["access"].clone();
    access["toolsets"] = json!([]);
    json!({"patch": "agents", "name": name, "value": {"access": access}})
}

fn one_agent_wholly(reference: &Reference) -> Value {
    let name = reference.restricted_agent().0;
    json!({"patch": "agents", "name": name, "value": {"access": {"mode": "ALL"}}})
}

fn one_tool(reference: &Reference) -> Value {
    json!({"patch": "tools", "name": reference.tool_with_offers().0, "value": {"enabled": false}})
}
