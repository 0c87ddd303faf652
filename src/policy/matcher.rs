//! A list of tool patterns, in which exact names cost one lookup however many there are.

use super::check::At;
use super::layer::Context;
use crate::store::{Id, IdMap};
use crate::value::{Name, Pattern, name};

#[derive(Clone, Default)]
pub(crate) struct Matcher {
    /// From a tool to one more than its position in the list.
    pub exact: IdMap,
    /// The patterns that have a `*`, each with its position.
    pub patterns: Box<[(Pattern, usize)]>,
}

impl Matcher {
    /// The position of an item that matches the tool.
    #[inline]
    pub fn find(&self, tool: Id, name: &str) -> Option<usize> {
        self.all(tool, name).next()
    }

    /// The positions of the items that match the tool.
    #[inline]
    pub fn all(&self, tool: Id, name: &str) -> impl Iterator<Item = usize> {
        let exact = (self.exact.get(tool) as usize).checked_sub(1);
        let patterns = self
            .patterns
            .iter()
            .filter(|(pattern, _)| pattern.matches(name));
        exact
            .into_iter()
            .chain(patterns.map(|&(_, position)| position))
    }

    /// Of two items that name the same tool, the one that `rank` puts higher is kept.
    pub(super) fn compile<'a, R: Ord>(
        items: impl Iterator<Item = &'a Name>,
        rank: impl Fn(usize) -> R,
        at: At<'_>,
        cx: &Context<'_>,
    ) -> Self {
        let (mut exact, mut patterns) = (Vec::new(), Vec::new());
        for (i, item) in items.enumerate() {
            let at = || at().index(i);
            if item.contains('*') {
                cx.check.value(&at, name::check_pattern(item));
                patterns.push((Pattern::new(item), i));
            } else if let Some(tool) = cx.check.tool(cx.of, cx.org, item, &at) {
                exact.push((tool, i as u32 + 1));
            }
        }
        let higher = |_, a: u32, b: u32| std::cmp::max_by_key(b, a, |&i| rank(i as usize - 1));
        Self {
            exact: IdMap::new(&exact, higher),
            patterns: patterns.into(),
        }
    }

    pub(super) fn of_names(names: &[Name], at: At<'_>, cx: &Context<'_>) -> Self {
        Self::compile(names.iter(), |_| (), at, cx)
    }
}
