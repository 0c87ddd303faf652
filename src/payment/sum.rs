//! Exact sums. Adding two `Decimal`s rounds once the result needs more digits than they have.

use std::ops::{Add, Sub};

use rust_decimal::Decimal;

use crate::value::Price;

/// The most decimal places in an amount.
const PLACES: u32 = 28;
const ONE: u128 = 10_u128.pow(PLACES);

/// Whole units, and parts of [`ONE`]. An amount has at most 96 bits, so this holds the sum of
/// 2^32 of the largest, which is more payments than fit in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sum {
    whole: u128,
    parts: u128,
}

impl Sum {
    pub fn of(price: &Price) -> Self {
        let amount = price.amount();
        let (digits, unit) = (amount.mantissa() as u128, 10_u128.pow(amount.scale()));
        Self {
            whole: digits / unit,
            parts: digits % unit * 10_u128.pow(PLACES - amount.scale()),
        }
    }

    /// As many of the leading digits as a `Decimal` holds.
    pub fn rounded_down(self) -> Decimal {
        let with = |places: u32| {
            let whole = self.whole.checked_mul(10_u128.pow(places))?;
            let digits = whole.checked_add(self.parts / 10_u128.pow(PLACES - places))?;
            Decimal::try_from_i128_with_scale(digits.try_into().ok()?, places).ok()
        };
        let longest = (0..=PLACES).rev().find_map(with);
        longest.unwrap_or(Decimal::MAX).normalize()
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let carry = u128::from(self.parts + other.parts >= ONE);
        Self {
            whole: self.whole + other.whole + carry,
            parts: self.parts + other.parts - carry * ONE,
        }
    }
}

/// For a sum and a part of it.
impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let borrow = u128::from(self.parts < other.parts);
        Self {
            whole: self.whole - other.whole - borrow,
            parts: self.parts + borrow * ONE - other.parts,
        }
    }
}

/// A row of amounts, as a Fenwick tree: node `n`, from 1, sums the `span(n)` amounts up to it.
#[derive(Debug, Default)]
pub(super) struct Sums {
    nodes: Vec<Sum>,
    total: Sum,
}

fn span(node: usize) -> usize {
    node.isolate_lowest_one()
}

impl Sums {
    pub fn push(&mut self, amount: Sum) {
        let node = self.nodes.len() + 1;
        let covered = self.between(node - span(node), node - 1);
        self.nodes.push(covered + amount);
        self.total = self.total + amount;
    }

    /// Empties the row, and keeps memory for at most that many amounts.
    pub fn reset(&mut self, room: usize) {
        self.nodes.clear();
        self.nodes.shrink_to(room);
        self.total = Sum::default();
    }

    /// Takes back what was pushed at that index.
    pub fn take(&mut self, index: usize, amount: Sum) {
        let mut node = index + 1;
        while let Some(sum) = self.nodes.get_mut(node - 1) {
            *sum = *sum - amount;
            node += span(node);
        }
        self.total = self.total - amount;
    }

    /// The sum from that index on.
    pub fn since(&self, index: usize) -> Sum {
        self.total - self.between(0, index)
    }

    /// The sum of `start..end`, where `start` is `end` with some of its lowest bits cleared.
    fn between(&self, start: usize, mut end: usize) -> Sum {
        let mut sum = Sum::default();
        while end > start {
            sum = sum + self.nodes[end - 1];
            end -= span(end);
        }
        sum
    }
}
