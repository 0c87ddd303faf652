//! Writes the reference workload: `OUT/policy.json`, and `OUT/calls.jsonl` as replay steps.

#[path = "../../../support/workload.rs"]
mod workload;

use std::{env, error::Error, fs, path::Path};

use workload::{Size, Workload};

const USAGE: &str = "usage: make-workload small|medium|large|huge OUT [SEED]";

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = env::args().skip(1).collect();
    let (size, out, seed) = match &args[..] {
        [size, out] => (size, Path::new(out), 1),
        [size, out, seed] => (size, Path::new(out), seed.parse()?),
        _ => return Err(USAGE.into()),
    };
    let size = Size::ALL.into_iter().find(|known| known.name == size);
    let Workload { policy, steps } = Workload::new(size.ok_or(USAGE)?, seed, 200_000);

    let mut calls = String::new();
    for step in steps {
        calls += &(serde_json::to_string(&step)? + "\n");
    }
    fs::create_dir_all(out)?;
    fs::write(out.join("policy.json"), policy.to_string())?;
    Ok(fs::write(out.join("calls.jsonl"), calls)?)
}
