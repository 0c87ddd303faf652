//! A list of tool patterns, in which exact names cost one lookup however many there are.

use foldhash::HashMap;

use super::check::At;
use super::layer::Context;
use crate::store::{Id, NONE};
use crate::value::{Name, Pattern, Time, name};

const FEW: usize = 16;

#[derive(Clone)]
#[repr(C, align(16))]
pub(crate) struct Matcher {
    /// By position, those of the first items that name one tool for good; else `NONE`. Most lists
    /// are no more than this, and it is searched with a few vector instructions.
    few: [Id; FEW],
    rest: Option<Box<Rest>>,
}

/// Each item has its position.
#[derive(Clone, Default)]
struct Rest {
    exact: HashMap<Id, usize>,
    patterns: Vec<(Pattern, usize)>,
}

impl Matcher {
    /// Whether one of the first items names the tool, and never expires.
    #[inline(always)]
    pub fn names_for_good(&self, tool: Id) -> bool {
        self.few
            .iter()
            .fold(false, |named, &id| named | (id == tool))
    }

    /// Whether an item could match although [`names_for_good`](Self::names_for_good) says no.
    pub fn has_more(&self) -> bool {
        self.rest.is_some()
    }

    #[inline]
    pub fn matches(&self, tool: Id, name: &str) -> bool {
        self.names_for_good(tool)
            || self
                .rest
                .as_ref()
                .is_some_and(|rest| rest.matches(tool, name))
    }

    /// The positions of the items that match the tool.
    #[inline]
    pub fn all(&self, tool: Id, name: &str) -> impl Iterator<Item = usize> {
        let first = self
            .names_for_good(tool)
            .then(|| self.few.iter().position(|&id| id == tool));
        let rest = self.rest.iter().flat_map(move |rest| rest.all(tool, name));
        first.flatten().into_iter().chain(rest)
    }

    /// The tools that it names exactly, each with its position.
    pub fn exact(&self) -> impl Iterator<Item = (Id, usize)> {
        let few = self
            .few
            .iter()
            .copied()
            .zip(0..)
            .filter(|&(id, _)| id != NONE);
        let rest = self.rest.iter().flat_map(|rest| &rest.exact);
        few.chain(rest.map(|(&id, &position)| (id, position)))
    }

    /// About how many tools it names exactly.
    pub fn size(&self) -> usize {
        FEW + self.rest.as_ref().map_or(0, |rest| rest.exact.len())
    }

    /// The items that have a `*`, each with its position.
    pub fn patterns(&self) -> &[(Pattern, usize)] {
        self.rest.as_ref().map_or(&[], |rest| &rest.patterns)
    }

    /// Of two items that name the same tool, it keeps at least the one that expires last.
    pub(super) fn compile<'a>(
        items: impl Iterator<Item = &'a Name>,
        expiry: impl Fn(usize) -> Time,
        at: At<'_>,
        cx: &Context<'_>,
    ) -> Self {
        let (mut few, mut rest) = ([NONE; FEW], None::<Box<Rest>>);
        for (i, item) in items.enumerate() {
            let at = || at().index(i);
            if item.contains('*') {
                cx.check.value(&at, name::check_pattern(item));
                rest.get_or_insert_default()
                    .patterns
                    .push((Pattern::new(item), i));
            } else if let Some(tool) = cx.check.tool(cx.of, cx.org, item, &at) {
                if i < FEW && expiry(i) == Time::NEVER {
                    few[i] = tool;
                } else {
                    let kept = rest.get_or_insert_default().exact.entry(tool).or_insert(i);
                    *kept = std::cmp::max_by_key(i, *kept, |&i| expiry(i));
                }
            }
        }
        Self { few, rest }
    }

    pub(super) fn of_names(names: &[Name], at: At<'_>, cx: &Context<'_>) -> Self {
        Self::compile(names.iter(), |_| Time::NEVER, at, cx)
    }
}

impl Rest {
    #[inline(never)]
    fn matches(&self, tool: Id, name: &str) -> bool {
        self.all(tool, name).next().is_some()
    }

    #[inline]
    fn all(&self, tool: Id, name: &str) -> impl Iterator<Item = usize> {
        let patterns = self
            .patterns
            .iter()
            .filter(|(pattern, _)| pattern.matches(name));
        let exact = self.exact.get(&tool).into_iter();
        exact.chain(patterns.map(|(_, position)| position)).copied()
    }
}
