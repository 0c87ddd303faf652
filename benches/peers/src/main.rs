//! Measures Grantline's peers on the reference workload. See docs/performance.md.

#[cfg(feature = "cedar")]
mod cedar;
mod document;
mod engine;
mod floor;
mod grantline;
mod hand;
mod heap;
mod measure;
mod view;

use std::io::{self, BufWriter, Write};
use std::{env, error::Error, fs, path::Path, process::ExitCode};

use engine::{Call, Engine};
use hand::Hand;
use serde_json::json;

const USAGE: &str = "usage: peers floor|hand|cedar|grantline|workload WORKLOAD_DIR
       peers hand WORKLOAD_DIR --dump";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let (flags, args): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|arg| arg == "--dump");
    let [engine, dir] = args.as_slice() else {
        return Err(USAGE.into());
    };
    let read = |file| {
        let path = Path::new(dir).join(file);
        fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))
    };
    let (policy, lines) = (read("policy.json")?, read("calls.jsonl")?);
    let calls: Vec<Call> = lines
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;

    match (engine.as_str(), !flags.is_empty()) {
        ("hand", true) => dump(&policy, &calls)?,
        ("hand", false) => measure::engine::<Hand>(&policy, &calls),
        ("grantline", false) => measure::engine::<grantline::Grantline>(&policy, &calls),
        ("floor", false) => measure::engine::<floor::Floor>(&policy, &calls),
        #[cfg(feature = "cedar")]
        ("cedar", false) => measure::engine::<cedar::Cedar>(&policy, &calls),
        ("workload", false) => measure::workload(&policy, &calls),
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

/// Prints `hand`'s answers as replay answers.
fn dump(policy: &str, calls: &[Call]) -> io::Result<()> {
    let hand = Hand::load(policy);
    let mut out = BufWriter::new(io::stdout().lock());
    for call in calls {
        let answer = match hand.decide(call) {
            Ok(permit) => {
                let providers: Vec<_> = permit.routes.iter().map(|r| &r.offer.provider).collect();
                json!({"allow": true, "providers": providers, "fallback": permit.fallback})
            }
            Err(denial) => json!({"allow": false, "code": denial.code()}),
        };
        writeln!(out, "{answer}")?;
    }
    out.flush()
}
