//! The postings of a run of tools.

use std::ops::Range;

use foldhash::HashMap;
use hashbrown::HashTable;

use super::fields::{Field, Texts};
use super::score::{Lengths, Totals};
use super::{Index, Term, words};

/// The tools in a segment. An edit costs the next search one segment, and each query term costs
/// one lookup in each.
pub(crate) const SEGMENT: u32 = 256;

/// How often a term stands in one field of one tool.
#[derive(Clone, Copy)]
pub(crate) struct Posting {
    /// The tool's place in the segment.
    pub tool: u8,
    pub field: Field,
    pub count: u16,
}

pub(crate) struct Segment {
    /// Each term, with the range of its postings.
    terms: HashTable<(Term, u32, u32)>,
    postings: Box<[Posting]>,
    /// By tool.
    lengths: Box<[Lengths; SEGMENT as usize]>,
    tools: usize,
    /// Over all its tools.
    totals: Totals,
}

/// Numbers a segment's terms from zero. Most words repeat, and each is stemmed only once.
#[derive(Default)]
struct Vocabulary<'a> {
    numbers: HashMap<Term, u32>,
    /// Where in `spelled` the numbers of a piece's terms are.
    pieces: HashMap<&'a str, Range<usize>>,
    spelled: Vec<u32>,
}

impl<'a> Vocabulary<'a> {
    fn numbers_of(&mut self, index: &Index, piece: &'a str) -> &[u32] {
        let range = self.pieces.entry(piece).or_insert_with(|| {
            let start = self.spelled.len();
            index.terms(piece, |term| {
                let next = self.numbers.len() as u32;
                self.spelled.push(*self.numbers.entry(term).or_insert(next));
            });
            start..self.spelled.len()
        });
        &self.spelled[range.clone()]
    }
}

impl Segment {
    pub fn new<'a>(index: &Index, tools: impl Iterator<Item = (u8, Texts<'a>)>) -> Self {
        let mut lengths = Box::new([Lengths::default(); SEGMENT as usize]);
        let (mut vocabulary, mut texts) = (Vocabulary::default(), Vec::new());
        // Each term's number where it stands, in the order of tool and then field.
        let mut found = Vec::new();
        let (mut count, mut totals) = (0, Totals::default());
        for (tool, of_tool) in tools {
            of_tool.each(|field, text| texts.push((field, text)));
            texts.sort_by_key(|&(field, _)| field);
            for (field, text) in texts.drain(..) {
                let before = found.len();
                for piece in words::pieces(text) {
                    let numbers = vocabulary.numbers_of(index, piece).iter();
                    found.extend(numbers.map(|&number| (number, tool, field)));
                }
                lengths[usize::from(tool)][field as usize] += (found.len() - before) as u32;
            }
            count += 1;
            totals.count_tool(&lengths[usize::from(tool)]);
        }

        // A counting sort by term. It leaves each term's bound at the start of its places.
        let mut bounds = vec![0; vocabulary.numbers.len() + 1];
        (found.iter()).for_each(|&(number, ..)| bounds[number as usize] += 1);
        (1..bounds.len()).for_each(|number| bounds[number] += bounds[number - 1]);
        let mut places = vec![(0, Field::Name); found.len()];
        for &(number, tool, field) in found.iter().rev() {
            bounds[number as usize] -= 1;
            places[bounds[number as usize]] = (tool, field);
        }

        let mut terms = HashTable::with_capacity(vocabulary.numbers.len());
        let mut postings = Vec::with_capacity(places.len());
        for (term, number) in vocabulary.numbers {
            let start = postings.len() as u32;
            let of_term = &places[bounds[number as usize]..bounds[number as usize + 1]];
            postings.extend(of_term.chunk_by(|a, b| a == b).map(|same| {
                let (tool, field) = same[0];
                Posting {
                    tool,
                    field,
                    count: same.len().try_into().unwrap_or(u16::MAX),
                }
            }));
            terms.insert_unique(term, (term, start, postings.len() as u32), |entry| entry.0);
        }
        Self {
            terms,
            postings: postings.into(),
            lengths,
            tools: count,
            totals,
        }
    }

    /// Over the tools at the places that count, each of which has a tool.
    #[inline]
    pub fn totals(&self, counts: impl Fn(usize) -> bool) -> Totals {
        let places = || (0..SEGMENT as usize).filter(|&place| counts(place));
        if places().count() == self.tools {
            return self.totals;
        }
        let mut totals = Totals::default();
        places().for_each(|place| totals.count_tool(&self.lengths[place]));
        totals
    }

    /// The length in terms of a posting's field.
    #[inline(always)]
    pub fn length(&self, of: Posting) -> u32 {
        self.lengths[usize::from(of.tool)][of.field as usize]
    }

    /// In the order of tool and then field.
    #[inline]
    pub fn postings(&self, term: Term) -> &[Posting] {
        let found = self.terms.find(term, |entry| entry.0 == term);
        found.map_or(&[], |&(_, start, end)| {
            &self.postings[start as usize..end as usize]
        })
    }
}
