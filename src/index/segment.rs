//! The postings of a run of tools.

use hashbrown::HashTable;

use super::fields::{Field, Texts};
use super::{Index, Term};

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
    /// The field's length in terms.
    pub length: u32,
}

pub(crate) struct Segment {
    /// Each term, with the range of its postings.
    terms: HashTable<(Term, u32, u32)>,
    postings: Box<[Posting]>,
    /// By tool and field.
    pub lengths: Box<[[u32; Field::ALL.len()]; SEGMENT as usize]>,
}

impl Segment {
    pub fn new<'a>(index: &Index, tools: impl Iterator<Item = (u8, Texts<'a>)>) -> Self {
        let mut lengths = Box::new([[0; Field::ALL.len()]; SEGMENT as usize]);
        let mut found = Vec::new();
        for (tool, texts) in tools {
            texts.each(|field, text| {
                let before = found.len();
                index.terms(text, |term| found.push((term, tool, field)));
                lengths[usize::from(tool)][field as usize] += (found.len() - before) as u32;
            });
        }
        found.sort_unstable();

        let (mut terms, mut postings) = (HashTable::new(), Vec::new());
        for of_term in found.chunk_by(|a, b| a.0 == b.0) {
            let (term, start) = (of_term[0].0, postings.len() as u32);
            postings.extend(of_term.chunk_by(|a, b| a == b).map(|same| {
                let (_, tool, field) = same[0];
                let length = lengths[usize::from(tool)][field as usize];
                Posting {
                    tool,
                    field,
                    count: same.len().try_into().unwrap_or(u16::MAX),
                    length,
                }
            }));
            terms.insert_unique(term, (term, start, postings.len() as u32), |entry| entry.0);
        }
        Self {
            terms,
            postings: postings.into(),
            lengths,
        }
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
