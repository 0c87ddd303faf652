//! The snapshot's text, as the search index reads it.

use super::Snapshot;
use crate::index::fields::Texts;
use crate::index::{SEGMENT, Segment, Term};
use crate::store::Id;

impl Snapshot {
    pub fn segment(&self, number: u32) -> Option<&Segment> {
        let tools = (0..=u8::MAX).filter_map(|place| {
            let tool = self.tools.get(number * SEGMENT + Id::from(place))?;
            let about = tool.about();
            let texts = Texts {
                name: &tool.name,
                description: about.description.as_deref(),
                category: about.category.as_deref(),
                schema: about.input_schema.as_ref(),
            };
            Some((place, texts))
        });
        self.index
            .segment(number, || Segment::new(&self.index, tools))
    }

    /// The terms of a toolset's slug and description, with repeats.
    pub fn toolset_terms(&self, toolset: Id) -> &[Term] {
        let toolset = &self.toolsets[toolset];
        toolset.about.terms.get_or_init(|| {
            let mut terms = Vec::new();
            let slug = toolset.name.org_and_slug().1;
            for text in toolset
                .about
                .description
                .as_deref()
                .into_iter()
                .chain([slug])
            {
                self.index.terms(text, |term| terms.push(term));
            }
            terms.into()
        })
    }
}
