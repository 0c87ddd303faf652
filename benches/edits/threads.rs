//! Readers on one engine. A figure is the wall time for each decision, over all readers.
#![expect(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "it times and paces threads"
)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use criterion::{Bencher, BenchmarkId, Criterion, SamplingMode, Throughput};
use grantline::{Edit, Engine};

use crate::support::{CALLS, Connections, REFERENCES, Reference};

const BETWEEN_EDITS: Duration = Duration::from_millis(1);

/// Decides the whole stream of calls, and counts the permits.
type Reader<'a> = Box<dyn FnMut() -> usize + Send + 'a>;
type Open = for<'a> fn(&'a Reference, &'a Engine) -> Reader<'a>;

fn from_strings<'a>(reference: &'a Reference, engine: &'a Engine) -> Reader<'a> {
    Box::new(|| reference.decide_all(engine))
}

fn by_session<'a>(reference: &'a Reference, engine: &'a Engine) -> Reader<'a> {
    let mut connections = Connections::open(engine, &reference.steps);
    Box::new(move || connections.decide_all())
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("threads");
    group.sampling_mode(SamplingMode::Flat);
    for (way, open) in [("strings", from_strings as Open), ("session", by_session)] {
        for (row, readers, writes) in [
            ("1 reader", 1, false),
            ("2 readers", 2, false),
            ("1 reader, 1,000 edits a second", 1, true),
        ] {
            group.throughput(Throughput::Elements(readers * CALLS as u64));
            for (size, reference) in &REFERENCES {
                group.bench_function(BenchmarkId::new(format!("{way}, {row}"), size), |b| {
                    let (engine, done) = (reference.engine(), AtomicBool::new(false));
                    let mut readers =
                        Vec::from_iter((0..readers).map(|_| open(reference, &engine)));
                    // Untimed, to fill the caches.
                    for reader in &mut readers {
                        assert!(reader() > CALLS / 4);
                    }
                    thread::scope(|scope| {
                        if writes {
                            let edits = crate::replace_agent(reference);
                            scope.spawn(|| write(&engine, edits, &done));
                        }
                        read(b, &mut readers);
                        done.store(true, Ordering::Relaxed);
                    });
                    assert_eq!(
                        engine.policy().revision() > reference.policy.revision(),
                        writes
                    );
                });
            }
        }
    }
}

fn read(bencher: &mut Bencher<'_>, readers: &mut [Reader<'_>]) {
    bencher.iter_custom(|passes| {
        let start = Instant::now();
        thread::scope(|scope| {
            for reader in &mut *readers {
                scope.spawn(move || (0..passes).map(|_| reader()).sum::<usize>());
            }
        });
        start.elapsed()
    });
}

/// Keeps to its rate by the clock, however long an edit or a sleep takes.
fn write(engine: &Engine, edits: [Edit; 2], done: &AtomicBool) {
    let mut due = Instant::now();
    for edit in edits.iter().cycle() {
        engine.apply(edit.clone()).unwrap();
        if done.load(Ordering::Relaxed) {
            return;
        }
        due += BETWEEN_EDITS;
        thread::sleep(due.saturating_duration_since(Instant::now()));
    }
}
