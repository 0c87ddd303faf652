//! Finding the argument that a rule is about.

use serde_json::{Map, Value};
use smallvec::SmallVec;
use unicase::UniCase;

use super::Arguments;
use super::call::Given;

/// The most arguments that are listed, which is more than nearly any call has.
const FEW: usize = 12;

/// Why an argument fails a rule.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    Missing,
    Value,
    NotAnObject,
    TwoSpellings,
}

type Lookup<'a> = Result<Option<&'a Value>, Fault>;

/// A call's arguments, ready for several rules to search.
pub(super) struct Finder<'a> {
    given: Given<'a>,
    /// All of them, or none. Each rule reads every key, and a list is quicker to walk than a map.
    listed: SmallVec<(&'a str, &'a Value), FEW>,
}

impl<'a> Finder<'a> {
    #[inline(always)]
    pub fn new(Arguments(given): Arguments<'a>) -> Self {
        let listed = SmallVec::new();
        Self { given, listed }
    }

    /// Makes later searches quicker, and changes no result.
    #[inline(always)]
    pub fn prepare(&mut self) {
        if let Given::Object(object) = self.given
            && self.listed.is_empty()
            && object.len() <= FEW
        {
            for (key, value) in object {
                self.listed.push((key, value));
            }
        }
    }

    /// By its keys from the top, of which there is at least one.
    #[inline(always)]
    pub fn find(&self, path: &[Box<str>]) -> Lookup<'a> {
        let mut value = match self.given {
            _ if !self.listed.is_empty() => among(self.listed.iter().copied(), &path[0])?,
            Given::Nothing => None,
            Given::Object(object) => member(object, &path[0])?,
            Given::Other => return Err(Fault::NotAnObject),
        };
        for key in &path[1..] {
            let Some(outer) = value else { break };
            value = member(outer.as_object().ok_or(Fault::NotAnObject)?, key)?;
        }
        Ok(value)
    }
}

#[inline(never)]
fn member<'a>(object: &'a Map<String, Value>, key: &str) -> Lookup<'a> {
    among(object.iter().map(|(key, value)| (&**key, value)), key)
}

/// A key's value, unless the object has that key in another letter case too: some servers would
/// read that one, and it has not been checked.
#[inline(always)]
fn among<'a>(members: impl Iterator<Item = (&'a str, &'a Value)>, key: &str) -> Lookup<'a> {
    let mut found = None;
    for (other, value) in members {
        match (other.as_bytes().first(), key.as_bytes().first()) {
            // Nearly all keys differ in their first letter.
            (Some(a), Some(b)) if (a ^ b) & !0x20 != 0 && (a | b).is_ascii() => {}
            _ if other == key => found = Some(value),
            _ if same_but_for_case(other, key) => return Err(Fault::TwoSpellings),
            _ => {}
        }
    }
    Ok(found)
}

fn same_but_for_case(a: &str, b: &str) -> bool {
    UniCase::new(a) == UniCase::new(b)
}
