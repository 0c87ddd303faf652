//! Conditions, compiled so that testing arguments allocates nothing.

use std::sync::Arc;

use foldhash::HashSet;

use super::check::{At, Check};
use super::layer::Context;
use super::{Kinds, Matcher};
use crate::document::{self, ArgumentRule, ArgumentRules, Map, Scalar, record::twice};
use crate::value::text::Quoted;
use crate::value::{Exact, Name, Pattern, ValueError};

#[derive(Clone)]
pub(crate) struct Condition {
    pub tools: Option<Matcher>,
    pub kinds: Kinds,
    pub except: Matcher,
    pub approval: bool,
    pub arguments: Option<Alternatives>,
}

/// All the rules of one of these must hold. Shared, so that a denial can quote them.
pub(crate) type Alternatives = Arc<[Box<[Rule]>]>;

pub(crate) struct Rule {
    /// The keys from the top of the arguments. Never empty.
    pub path: Box<[Box<str>]>,
    pub one_of: Option<Values>,
    pub matches: Option<Box<[Pattern]>>,
    pub min: Option<Exact>,
    pub max: Option<Exact>,
    pub key: Name,
    pub written: ArgumentRule,
}

impl Rule {
    #[inline]
    pub fn is_optional(&self) -> bool {
        self.written.optional
    }
}

/// The values of a `one_of`, by type, and sorted for searching.
#[derive(Default)]
pub(crate) struct Values {
    texts: Vec<Box<str>>,
    numbers: Vec<Exact>,
    bools: [bool; 2],
}

impl Values {
    fn new(scalars: &[Scalar]) -> Self {
        let mut values = Self::default();
        for scalar in scalars {
            match scalar {
                Scalar::Text(text) => values.texts.push(text.as_str().into()),
                Scalar::Number(number) => values.numbers.extend(Exact::of(number)),
                Scalar::Bool(flag) => values.bools[usize::from(*flag)] = true,
            }
        }
        values.texts.sort_unstable();
        values.numbers.sort_unstable();
        values
    }

    #[inline(always)]
    pub fn has_text(&self, text: &str) -> bool {
        match self.texts.len() {
            // Equality mostly stops at the length, where ordering reads the bytes.
            0..=8 => self.texts.iter().any(|known| **known == *text),
            _ => self
                .texts
                .binary_search_by(|known| (**known).cmp(text))
                .is_ok(),
        }
    }

    #[inline]
    pub fn has_number(&self, number: Exact) -> bool {
        self.numbers.binary_search(&number).is_ok()
    }

    #[inline]
    pub fn has_bool(&self, flag: bool) -> bool {
        self.bools[usize::from(flag)]
    }
}

impl Condition {
    pub(super) fn compile(from: &document::Condition, at: At<'_>, cx: &Context<'_>) -> Self {
        if from.arguments.is_none() && !from.approval {
            let help = "give it \"arguments\", or \"approval\": true";
            cx.check.fail(at, "this condition asks for nothing", help);
        }
        let matcher = |field, names: &[Name]| Matcher::of_names(names, &|| at().key(field), cx);
        Self {
            tools: from.tools.as_ref().map(|tools| matcher("tools", tools)),
            kinds: Kinds::new(from.kinds.as_deref()),
            except: matcher("except", &from.except),
            approval: from.approval,
            arguments: (from.arguments.as_ref()).map(|rules| alternatives(rules, at, cx.check)),
        }
    }
}

fn alternatives(from: &ArgumentRules, at: At<'_>, check: &Check) -> Alternatives {
    if from.alternatives().is_empty() {
        let help = "list at least one map of rules";
        check.fail(
            &|| at().key("arguments"),
            "no call could meet an empty list",
            help,
        );
    }
    let each = from.alternatives().iter().enumerate();
    each.map(|(i, all)| rules(all, &|| from.place(at(), i), check))
        .collect()
}

fn rules(from: &Map<Name, ArgumentRule>, at: At<'_>, check: &Check) -> Box<[Rule]> {
    if from.is_empty() {
        check.fail(
            at,
            "an empty map checks nothing",
            "give a rule for at least one argument",
        );
    }
    let mut paths = HashSet::default();
    let rules = from.iter().map(|(key, rule)| {
        let at = || at().key(key);
        let path = check
            .value(&at, path(key))
            .unwrap_or_else(|| [key.as_str().into()].into());
        if !paths.insert(path.clone()) {
            check.value::<()>(&at, Err(twice(key)));
        }
        let ArgumentRule {
            one_of,
            matches,
            min,
            max,
            optional: _,
        } = rule;
        if one_of.is_none() && matches.is_none() && min.is_none() && max.is_none() {
            check.fail(
                &at,
                "this rule checks nothing",
                "give it one_of, matches, min or max",
            );
        }
        let bound = |field, bound: &Option<_>| {
            let vast =
                || ValueError::new("the number is too large", "use one that an f64 can hold");
            check.value(
                &|| at().key(field),
                Exact::of(bound.as_ref()?).ok_or_else(vast),
            )
        };
        Rule {
            path,
            one_of: one_of.as_deref().map(Values::new),
            matches: (matches.as_ref()).map(|all| all.iter().map(|p| Pattern::new(p)).collect()),
            min: bound("min", min),
            max: bound("max", max),
            key: key.clone(),
            written: rule.clone(),
        }
    });
    rules.collect()
}

/// The keys of a JSON Pointer (RFC 6901), or a top-level name alone.
fn path(key: &Name) -> Result<Box<[Box<str>]>, ValueError> {
    let Some(pointer) = key.strip_prefix('/') else {
        return Ok([key.as_str().into()].into());
    };
    if !pointer
        .split('~')
        .skip(1)
        .all(|rest| rest.starts_with(['0', '1']))
    {
        let message = format!("{} is not a JSON Pointer", Quoted(key));
        return Err(ValueError::new(
            message,
            "within a key, write ~ as ~0 and / as ~1",
        ));
    }
    let unescape = |key: &str| key.replace("~1", "/").replace("~0", "~").into();
    Ok(pointer.split('/').map(unescape).collect())
}
