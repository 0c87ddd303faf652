//! The one source of choices.

use std::collections::VecDeque;

/// Choices from a seed, or from a fuzzer's bytes and then a seed.
pub struct Dice {
    bytes: VecDeque<u8>,
    rng: fastrand::Rng,
}

impl Dice {
    pub fn from_seed(seed: u64) -> Dice {
        Dice {
            bytes: VecDeque::new(),
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    /// A choice takes a byte or two, so that a small change to the input is a small change to
    /// the output. For the same reason the seed that follows does not depend on their values.
    pub fn from_bytes(bytes: &[u8]) -> Dice {
        Dice {
            bytes: bytes.to_vec().into(),
            ..Dice::from_seed(bytes.len() as u64)
        }
    }

    /// A number in `0..bound`. Panics if `bound` is zero.
    pub fn below(&mut self, bound: usize) -> usize {
        let (mut number, mut range) = (0_u128, 1_u128);
        while range < bound as u128 {
            let Some(byte) = self.bytes.pop_front() else {
                return self.rng.u64(..bound as u64) as usize;
            };
            (number, range) = (number * 256 + u128::from(byte), range * 256);
        }
        (number % bound as u128) as usize
    }

    /// A number in `low..=high`.
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    /// A zero byte says no, so that shrinking an input drops what is optional.
    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(256) >= 256 - percent * 256 / 100
    }

    /// Panics if there are no choices.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn one<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices = Vec::from_iter(choices);
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    /// Each choice with the given chance, in a random order.
    pub fn some<T>(&mut self, percent: usize, choices: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut chosen = Vec::from_iter(choices.into_iter().filter(|_| self.chance(percent)));
        for last in (1..chosen.len()).rev() {
            chosen.swap(last, self.below(last + 1));
        }
        chosen
    }

    /// From `low` to `high` things.
    pub fn several<T>(
        &mut self,
        low: usize,
        high: usize,
        mut make: impl FnMut(&mut Dice) -> T,
    ) -> Vec<T> {
        (0..self.between(low, high)).map(|_| make(self)).collect()
    }

    /// Sets a field of an object with the given chance.
    pub fn maybe<T: Into<serde_json::Value>>(
        &mut self,
        percent: usize,
        object: &mut serde_json::Value,
        key: &str,
        make: impl FnOnce(&mut Dice) -> T,
    ) {
        if self.chance(percent) {
            object[key] = make(self).into();
        }
    }
}
