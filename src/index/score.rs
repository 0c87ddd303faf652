//! BM25F. A tool's score is the sum of [`term_score`] over the distinct terms of the query.
//!
//! Every statistic is taken over the tools that the caller may call, so that hidden tools leave no
//! trace. A field's length is the number of terms it emitted, in all forms.

use super::fields::Field;

/// How slowly repeats of a term stop adding to the score.
const K1: f32 = 1.5;
/// How much a long field is discounted. Low, since a long description is seldom a vague one.
const B: f32 = 0.4;

/// How rare a term is that `holders` of `tools` have in any field. Always above zero.
pub(crate) fn idf(tools: usize, holders: usize) -> f32 {
    let others = tools.saturating_sub(holders);
    ((others as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p()
}

/// What occurrences in one field are worth, in one caller's catalog.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    weight: f32,
    per_term: f32,
}

/// A length for each field.
pub(crate) type Lengths = [u32; Field::ALL.len()];

/// For each field of some tools: its total length, and in how many of them it is not empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    lengths: [u64; Field::ALL.len()],
    filled: [u32; Field::ALL.len()],
}

impl Totals {
    #[inline(always)]
    pub fn count(&mut self, field: Field, length: u32) {
        self.lengths[field as usize] += u64::from(length);
        self.filled[field as usize] += u32::from(length > 0);
    }

    #[inline(always)]
    pub fn count_tool(&mut self, lengths: &Lengths) {
        for field in Field::ALL {
            self.count(field, lengths[field as usize]);
        }
    }

    pub fn add(&mut self, other: Self) {
        for field in 0..Field::ALL.len() {
            self.lengths[field] += other.lengths[field];
            self.filled[field] += other.filled[field];
        }
    }

    pub fn scales(&self) -> [Scale; Field::ALL.len()] {
        Field::ALL.map(|f| Scale::new(f, self.lengths[f as usize], self.filled[f as usize]))
    }
}

impl Scale {
    /// The field's mean length is over the `filled` tools in which it is not empty. Counting the
    /// others would make a field that few tools have look very long in each of them.
    fn new(field: Field, total_length: u64, filled: u32) -> Self {
        let mean = total_length.max(1) as f32 / filled.max(1) as f32;
        Self {
            weight: field.weight(),
            per_term: B / mean,
        }
    }

    #[inline(always)]
    pub fn frequency(self, count: u32, length: u32) -> f32 {
        self.weight * count as f32 / (1.0 - B + self.per_term * length as f32)
    }
}

/// What a term adds to a tool's score, given the sum of its [`Scale::frequency`] over the fields.
#[inline(always)]
pub(crate) fn term_score(idf: f32, frequency: f32) -> f32 {
    idf * frequency / (frequency + K1)
}
