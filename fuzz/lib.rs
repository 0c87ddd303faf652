//! The laws that the fuzz targets assert. The tests run the same ones from seeds.

#[path = "../tests/checks/mod.rs"]
pub mod checks;
#[path = "../tests/model/mod.rs"]
mod model;

use model::generate::Dice;

/// Runs the law that the first byte picks. The other bytes make its choices.
pub fn run(bytes: &[u8], laws: &[fn(&mut Dice)]) {
    let mut dice = Dice::from_bytes(bytes);
    dice.pick(laws)(&mut dice);
}
