//! The decision: each outcome, unusual policies, the merge, the lists and the load.

mod case;
mod outcomes;
mod shapes;
#[path = "../support/mod.rs"]
mod support;

use std::hint::black_box;

use criterion::{BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput};
use grantline::rules::{MergedRules, Quote};
use grantline::{Caller, Policy, Tier};
use serde_json::json;
use support::{CALLS, Connections, REFERENCES, Reference};

fn main() {
    let mut criterion = support::criterion();
    outcomes::bench(&mut criterion);
    shapes::bench(&mut criterion);
    merge(&mut criterion);
    reference(&mut criterion);
}

fn merge(criterion: &mut Criterion) {
    let rules = |rules| MergedRules::new(&serde_json::from_value(rules).unwrap()).unwrap();
    let agent = rules(json!({"max_price": "0.05 USD", "exclude": ["cheapwx", "oldwx"]}));
    let entry = rules(json!({"max_price": "0.02 USD", "min_tier": "TRUSTED", "only": ["skycast"]}));
    let merged = agent.merge(&entry);
    assert_eq!(merged.max_prices(), entry.max_prices());
    let quote = Quote {
        provider: "skycast",
        price: &"0.01 USD".parse().unwrap(),
        tier: Tier::Trusted,
        quality: None,
    };

    let mut group = criterion.benchmark_group("merge");
    group.bench_function("merge two sets of rules", |b| {
        b.iter(|| black_box(&agent).merge(black_box(&entry)));
    });
    group.bench_function("admit a quote", |b| {
        b.iter(|| black_box(&merged).check(black_box(&quote)).unwrap());
    });
}

fn reference(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("reference");
    group.sampling_mode(SamplingMode::Flat);
    for (size, reference) in &REFERENCES {
        let named = |row| BenchmarkId::new(row, size);

        group.throughput(Throughput::Elements(CALLS as u64));
        group.bench_function(named("decision from strings"), |b| {
            let engine = reference.engine();
            b.iter(|| assert!(reference.decide_all(&engine) > CALLS / 4));
        });
        group.bench_function(named("decision by session"), |b| {
            let mut connections = Connections::open(&reference.engine(), &reference.steps);
            b.iter(|| assert!(connections.decide_all() > CALLS / 4));
        });

        group.throughput(Throughput::Elements(1));
        let mut list = |row, agent: fn(&Reference) -> (&str, &serde_json::Value)| {
            group.bench_function(named(row), |b| {
                let (engine, caller) = (reference.engine(), Caller::Agent(agent(reference).0));
                b.iter(|| {
                    let mut session = engine.session(caller, "/", None).unwrap();
                    assert!(!black_box(session.callable(None).unwrap()).is_empty());
                });
            });
        };
        list("list ALL", Reference::unrestricted_agent);
        list("list RESTRICTED", Reference::restricted_agent);
        group.bench_function(named("load"), |b| {
            let json = &reference.json;
            b.iter_batched(
                || (),
                |()| Policy::from_json(json).unwrap(),
                BatchSize::PerIteration,
            );
        });
    }
}
