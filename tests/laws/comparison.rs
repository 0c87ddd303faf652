//! How far the comparison with the model reaches.

use crate::checks::compare::{Comparison, Seen};
use crate::model::generate::{self, Dice};

/// Run it with `cargo test --release --test laws -- --ignored --nocapture`.
#[test]
#[ignore = "takes minutes"]
fn ten_million_decisions_are_the_models() {
    let (mut seen, mut policies) = (Seen::default(), 0);
    while seen.decisions < 10_000_000 {
        let dice = &mut Dice::from_seed(policies);
        let mut comparison = Comparison::new(&generate::policy(dice));
        for _ in 0..40 {
            comparison.step(dice, &mut seen);
            (0..6).for_each(|_| comparison.request(dice, &mut seen));
        }
        policies += 1;
    }
    println!("{} decisions on {policies} policies", seen.decisions);
}
