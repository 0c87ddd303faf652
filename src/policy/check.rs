//! Resolving references while a snapshot is built, and reporting those that fail.

use std::cell::{Cell, RefCell};

use super::Snapshot;
use crate::problem::{Place, PolicyError, Problem, Problems};
use crate::store::{Id, NONE};
use crate::value::ValueError;
use crate::value::text::{Quoted, did_you_mean};

/// The names that one load may weigh for suggestions, so that many typos in a huge policy stay
/// quick. Errors past it are still reported.
const SUGGESTION_BUDGET: usize = 5_000_000;

/// Makes a place. Few are ever needed, so none is made in advance.
pub(super) type At<'a> = &'a dyn Fn() -> Place;

#[derive(Default)]
pub(super) struct Check {
    problems: RefCell<Problems>,
    weighed: Cell<usize>,
}

impl Check {
    pub fn finish(self) -> Result<(), PolicyError> {
        self.problems.into_inner().finish()
    }

    pub fn is_clean(&self) -> bool {
        self.problems.borrow().is_empty()
    }

    #[cold]
    pub fn fail(&self, at: At<'_>, message: impl Into<String>, help: impl Into<String>) {
        self.value::<()>(at, Err(ValueError::new(message, help)));
    }

    #[inline]
    pub fn value<T>(&self, at: At<'_>, value: Result<T, ValueError>) -> Option<T> {
        let report = |error| (self.problems.borrow_mut()).add(|| Problem::of_value(at(), error));
        value.map_err(report).ok()
    }

    #[cold]
    pub fn missing<'a>(
        &self,
        at: At<'_>,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) {
        self.problems.borrow_mut().add(|| {
            let known = known.inspect(|_| self.weighed.set(self.weighed.get() + 1));
            let affordable = self.weighed.get() < SUGGESTION_BUDGET;
            let help = affordable.then(|| did_you_mean(name, known)).flatten();
            let help = help.unwrap_or_else(|| format!("add the {what}, or drop the reference"));
            let message = format!("no {what} is named {}", Quoted(name));
            Problem::new(at(), message, Some(help))
        });
    }

    pub fn org(&self, of: &Snapshot, name: &str, at: At<'_>) -> Option<Id> {
        of.orgs.id(name).or_else(|| {
            self.missing(at, "org", name, of.orgs.names());
            None
        })
    }

    #[inline]
    pub fn provider(&self, of: &Snapshot, name: &str, at: At<'_>) -> Option<Id> {
        of.providers.id(name).or_else(|| {
            self.missing(at, "provider", name, of.providers.names());
            None
        })
    }

    /// A tool as `org` sees it, for which another org's private tool is missing. `NONE` sees all.
    #[inline]
    pub fn tool(&self, of: &Snapshot, org: Id, name: &str, at: At<'_>) -> Option<Id> {
        let seen = |(_, tool): &(Id, &super::Tool)| org == NONE || tool.exists_for(org);
        let found = of.tools.find(name).filter(seen);
        if found.is_none() {
            let known = of.tools.iter().filter(seen).map(|(_, tool)| &*tool.name);
            self.missing(at, "tool", name, known);
        }
        found.map(|(id, _)| id)
    }
}
