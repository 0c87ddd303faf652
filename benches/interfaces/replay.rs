//! Replay of the reference calls, beside serde_json alone on the same lines and answers.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use grantline_replay::Replay;
use serde::{Deserialize, Serialize};

use crate::support::{CALLS, REFERENCES, Reference};

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the parsing is timed")]
struct Step<'a> {
    credential: &'a str,
    url: &'a str,
    call: &'a str,
    now: u64,
}

#[derive(Deserialize, Serialize)]
struct Answer<'a> {
    allow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    providers: Option<Vec<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected: Option<Vec<Rejection<'a>>>,
}

#[derive(Deserialize, Serialize)]
struct Rejection<'a> {
    provider: &'a str,
    reason: &'a str,
    source: &'a str,
}

fn lines(reference: &Reference) -> Vec<Vec<u8>> {
    let line = |step| serde_json::to_vec(step).unwrap();
    reference.steps.iter().map(line).collect()
}

fn replay(replay: &mut Replay, lines: &[Vec<u8>], out: &mut Vec<u8>) {
    out.clear();
    lines
        .iter()
        .for_each(|line| replay.answer(line, || None, out));
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("replay");
    group.sampling_mode(SamplingMode::Flat);
    group.throughput(Throughput::Elements(CALLS as u64));
    for (size, reference) in &REFERENCES {
        let prepare = || {
            let (mut engine, lines) = (Replay::new(reference.policy.clone()), lines(reference));
            let mut out = Vec::new();
            replay(&mut engine, &lines, &mut out);
            (engine, lines, out)
        };
        group.bench_function(BenchmarkId::new("a call", size), |b| {
            let (mut engine, lines, mut out) = prepare();
            b.iter(|| replay(&mut engine, &lines, &mut out));
        });
        group.bench_function(BenchmarkId::new("(serde_json alone)", size), |b| {
            let (_, lines, expected) = prepare();
            let answers = serde_json::Deserializer::from_slice(&expected).into_iter::<Answer<'_>>();
            let (answers, mut out) = (
                Vec::from_iter(answers.map(Result::unwrap)),
                expected.clone(),
            );
            b.iter(|| {
                out.clear();
                for (line, answer) in lines.iter().zip(&answers) {
                    black_box(
                        serde_json::from_str::<Step<'_>>(str::from_utf8(line).unwrap()).unwrap(),
                    );
                    serde_json::to_writer(&mut out, answer).unwrap();
                    out.push(b'\n');
                }
            });
            assert!(out == expected, "both write the same bytes");
        });
    }
}
