//! The library's laws. `GRANTLINE_SCALE=100` tries a hundred times as many random cases.

#[path = "../checks/mod.rs"]
mod checks;
#[path = "../model/mod.rs"]
mod model;

mod analysis;
mod capacities;
mod changes;
mod comparison;
mod conformance;
mod denials;
mod discovery;
mod explain;
mod limits;
mod meta_tools;
mod meter;
mod narrowing;
mod payment;
mod sessions;
mod threads;
mod validation;
mod values;
mod warnings;

use grantline::{Applied, Caller, Edit, Engine, Policy, PolicyError, Time};
use model::generate::Dice;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

const ADMIN: Caller<'_> = Caller::Agent("admin");
const SCOUT: Caller<'_> = Caller::Agent("scout");
const SURVEYOR: Caller<'_> = Caller::Agent("surveyor");
const SCOUT_CI: Caller<'_> = Caller::Credential("scout-ci");

/// An engine on the stored policy, which has the callers above.
fn sample() -> Engine {
    Engine::new(Policy::from_json(checks::SAMPLE).unwrap())
}

/// That many seconds after 08:00 on the day on which the stored policy's grants expire.
fn at(seconds: i64) -> Time {
    checks::time(model::START + seconds)
}

fn apply(engine: &Engine, edits: Value) -> Result<Applied, PolicyError> {
    engine.apply(Edit::list_from_json(&edits.to_string())?)
}

#[allow(clippy::disallowed_methods, reason = "the tests' own setting")]
fn scaled(cases: u32) -> u32 {
    std::env::var("GRANTLINE_SCALE").map_or(cases, |scale| {
        cases
            * scale
                .parse::<u32>()
                .expect("GRANTLINE_SCALE is a whole number")
    })
}

/// Tries a law on seeded dice, and names the seed on which it fails.
fn holds(cases: u32, law: impl Fn(&mut Dice)) {
    let mut runner = TestRunner::new(Config {
        cases: scaled(cases),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        // A smaller seed is no simpler a case.
        max_shrink_iters: 0,
        ..Config::default()
    });
    let outcome = runner.run(&proptest::num::u64::ANY, |seed| {
        law(&mut Dice::from_seed(seed));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Makes a test of each law that the fuzzers share, with its number of cases.
macro_rules! shared {
    ($($module:ident::$law:ident: $cases:literal,)*) => {$(
        #[test]
        fn $law() {
            crate::holds($cases, crate::checks::$module::$law);
        }
    )*};
}

mod shared {
    shared! {
        compare::the_engine_answers_as_the_model: 40,
        document::a_damaged_document_is_refused_or_means_what_it_says: 60,
        document::export_then_load_decides_alike_and_exports_the_same: 15,
        edits::edits_decide_as_a_fresh_load_of_their_export: 15,
        edits::replicas_export_the_same_bytes: 10,
        edits::a_host_that_stores_what_was_applied_keeps_the_same_document: 15,
        merge::the_merge_is_commutative_associative_and_idempotent: 200,
        merge::the_merge_admits_exactly_what_both_sides_do: 200,
        merge::a_fallback_drops_the_entry_and_nothing_else: 200,
        meta_tools::a_meta_tool_is_no_way_around_the_decision: 40,
        url::any_url_is_read_as_the_model_reads_it: 20,
        values::a_price_is_exact_or_refused: 1000,
        values::versions_are_exact_and_sort_as_semver: 1000,
        values::a_time_prints_as_the_instant_that_was_read: 500,
    }
}
