//! Finding many places in one pass over a file.

use std::borrow::Cow;
use std::collections::HashMap;

use grantline::{Place, Step, Version};

use super::Span;

/// The places that are looked for, as a tree. A format's reader fills in the spans.
#[derive(Default)]
pub struct Places {
    nodes: Vec<Node>,
}

/// A place in the tree.
pub type Id = usize;
pub const TOP: Id = 0;

#[derive(Default)]
struct Node {
    keys: HashMap<String, Id>,
    items: HashMap<usize, Id>,
    spelling: Spelling,
    span: Option<Span>,
}

/// The library may name a toolset or a version in another spelling than the file does.
#[derive(Clone, Copy, Default)]
enum Spelling {
    #[default]
    Exact,
    Toolsets,
    Versions,
}

impl Spelling {
    fn of(steps: &[Step]) -> Self {
        match steps {
            [Step::Key(top)] if top == "toolsets" => Self::Toolsets,
            [Step::Key(top), _, Step::Key(field)] if top == "toolsets" && field == "versions" => {
                Self::Versions
            }
            _ => Self::Exact,
        }
    }

    fn normal(self, key: &str) -> Cow<'_, str> {
        match self {
            Self::Exact => key.into(),
            Self::Toolsets => key.trim_prefix("default/").into(),
            Self::Versions => (key.parse::<Version>()).map_or(key.into(), |v| v.to_string().into()),
        }
    }
}

impl Places {
    pub fn new<'a>(wanted: impl IntoIterator<Item = &'a Place>) -> Self {
        let mut nodes = vec![Node::default()];
        for place in wanted {
            let mut at = TOP;
            for (depth, step) in place.steps().iter().enumerate() {
                let new = nodes.len();
                let node = &mut nodes[at];
                node.spelling = Spelling::of(&place.steps()[..depth]);
                at = *match step {
                    Step::Key(key) => {
                        let key = node.spelling.normal(key).into_owned();
                        node.keys.entry(key).or_insert(new)
                    }
                    Step::Index(index) => node.items.entry(*index).or_insert(new),
                };
                if at == new {
                    nodes.push(Node::default());
                }
            }
        }
        Self { nodes }
    }

    pub fn key(&self, within: Id, key: &str) -> Option<Id> {
        let node = &self.nodes[within];
        node.keys.get(&*node.spelling.normal(key)).copied()
    }

    pub fn item(&self, within: Id, index: usize) -> Option<Id> {
        self.nodes[within].items.get(&index).copied()
    }

    /// Of a key that stands twice, the later one counts, since that is the one at fault.
    pub fn found(&mut self, place: Id, span: Span) {
        self.nodes[place].span = Some(span);
    }

    /// Where a place is, or else the nearest one around it.
    pub fn nearest(&self, place: &Place) -> Option<Span> {
        let ids = place.steps().iter().scan(TOP, |at, step| {
            *at = match step {
                Step::Key(key) => self.key(*at, key)?,
                Step::Index(index) => self.item(*at, *index)?,
            };
            Some(*at)
        });
        ids.filter_map(|id| self.nodes[id].span.clone()).last()
    }
}
