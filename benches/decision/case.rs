//! One call, timed by session and from strings.

use std::hint::black_box;

use criterion::{BenchmarkGroup, BenchmarkId, measurement::WallTime};
use grantline::{Call, Caller, Denial, Engine, Permit};

use crate::support::{now, permitted};

pub type Group<'a> = BenchmarkGroup<'a, WallTime>;

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub engine: &'a Engine,
    pub caller: Caller<'a>,
    pub url: &'a str,
    pub call: Call<'a>,
}

/// A denial's code, or how the call was permitted.
fn outcome(answer: Result<Permit<'_>, Denial>) -> &'static str {
    match answer {
        Ok(permit) if permit.fell_back() => "fallback",
        Ok(permit) if permit.best().is_none() => "local",
        Ok(_) => "routed",
        Err(denial) => denial.code(),
    }
}

impl Case<'_> {
    pub fn bench(self, group: &mut Group<'_>, row: &str, expected: &str) {
        let Self {
            engine,
            caller,
            url,
            call,
        } = self;
        assert_eq!(outcome(engine.decide(caller, url, call)), expected, "{row}");

        // A caller or a URL that is refused opens no session.
        if let Ok(mut session) = engine.session(caller, url, now()) {
            assert_eq!(outcome(session.decide(call)), expected, "{row}");
            group.bench_function(BenchmarkId::new(row, "session"), |b| {
                b.iter(|| permitted(session.decide(*black_box(&call))));
            });
        }
        group.bench_function(BenchmarkId::new(row, "strings"), |b| {
            b.iter(|| {
                let case = black_box(&self);
                permitted(engine.decide(case.caller, case.url, case.call))
            });
        });
    }
}
