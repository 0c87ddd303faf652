//! Hashing and comparing names without branching on their length.
//!
//! Names in one catalog straddle the sizes at which a hasher or `memcmp` takes another path, and
//! one mispredicted branch costs about a fifth of a decision.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

/// A name, with its first 24 and last 8 bytes as words. In a shorter name they overlap.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    bytes: &'a [u8],
    words: [u64; 4],
}

const COVERED: usize = 32;

/// One for each half of a key, so that neither half's hash waits for the other's.
pub(super) type Seed = [RandomState; 2];

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn new(name: &'a str) -> Self {
        let bytes = name.as_bytes();
        Self {
            bytes,
            words: words(bytes),
        }
    }

    #[inline(always)]
    pub fn hash(self, space: u32, seed: &Seed) -> u64 {
        let [a, b, c, d] = self.words;
        let mut shape = u64::from(space) << 32 | self.bytes.len() as u64;
        if self.bytes.len() > COVERED {
            shape ^= hash_long(self.bytes, &seed[0]);
        }
        let pair = |high, low| u128::from(high) << 64 | u128::from(low);
        seed[0].hash_one(pair(a, b)) ^ seed[1].hash_one(pair(c, d ^ shape.wrapping_mul(ODD)))
    }

    #[inline(always)]
    pub fn is(self, name: &str) -> bool {
        let other = name.as_bytes();
        if other.len() != self.bytes.len() {
            return false;
        }
        let ([a, b, c, d], [w, x, y, z]) = (self.words, words(&other[..self.bytes.len()]));
        (a ^ w) | (b ^ x) | (c ^ y) | (d ^ z) == 0
            && (other.len() <= COVERED || other == self.bytes)
    }
}

/// Spreads a small number over a whole word.
const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(never)]
fn hash_long(bytes: &[u8], seed: &RandomState) -> u64 {
    seed.hash_one(bytes)
}

#[inline(always)]
fn words(bytes: &[u8]) -> [u64; 4] {
    if bytes.len() < 8 {
        return [short(bytes), 0, 0, 0];
    }
    // The word that ends there, or at the name's end.
    let word = |end: usize| {
        let end = end.min(bytes.len());
        u64::from_le_bytes(bytes[end - 8..end].try_into().unwrap_or_default())
    };
    [word(8), word(16), word(24), word(usize::MAX)]
}

#[inline(always)]
fn short(bytes: &[u8]) -> u64 {
    match bytes.first_chunk().zip(bytes.last_chunk()) {
        Some((&head, &tail)) => {
            u64::from(u32::from_le_bytes(head)) << 32 | u64::from(u32::from_le_bytes(tail))
        }
        None => bytes.iter().fold(0, |word, &b| word << 8 | u64::from(b)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_name_counts() {
        let seed = Seed::default();
        for length in 1..70 {
            let name = "a".repeat(length);
            let key = Key::new(&name);
            assert!(key.is(&name) && !key.is(&name[1..]));
            assert_ne!(key.hash(0, &seed), key.hash(1, &seed));
            for at in 0..length {
                let other = format!("{}b{}", &name[..at], &name[at + 1..]);
                assert!(!key.is(&other), "{other}");
                assert_ne!(key.hash(0, &seed), Key::new(&other).hash(0, &seed));
            }
        }
    }
}
