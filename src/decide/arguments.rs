//! Checks 6 and 9: conditions on arguments, and whether a call needs approval.

use std::fmt;
use std::hint::cold_path;

use serde_json::Value;

use super::lookup::{Fault, Finder};
use super::recorder::{Note, Recorder};
use super::{Arguments, Call, Found, Refusal, Scope};
use crate::policy::condition::{Alternatives, Rule};
use crate::policy::{Condition, Layer, Traits};
use crate::value::text::{Quoted, join};
use crate::value::{Exact, Source};

/// A message quotes at most this many values, rules or alternatives of one list.
const QUOTED: usize = 20;

impl Scope<'_> {
    /// Returns the first layer that wants the call approved.
    #[inline(always)]
    pub(super) fn test_conditions(
        &self,
        found: Found<'_>,
        call: &Call<'_>,
        recorder: &mut impl Recorder,
    ) -> Result<Option<Source>, Refusal> {
        match self.traits.has(Traits::CONDITIONS) {
            false => Ok(None),
            true => {
                cold_path();
                let layers = self.read_layers();
                test_layers(layers, found, call.arguments, recorder)
            }
        }
    }
}

#[inline(never)]
fn test_layers(
    layers: [Option<&Layer>; 3],
    found: Found<'_>,
    arguments: Arguments<'_>,
    recorder: &mut impl Recorder,
) -> Result<Option<Source>, Refusal> {
    let (mut arguments, mut wants_approval) = (Finder::new(arguments), None);
    for (&source, layer) in Source::LAYERS.iter().zip(&layers) {
        let Some(layer) = layer else { continue };
        for (position, condition) in layer.conditions_on(found) {
            if let Some(alternatives) = &condition.arguments {
                arguments.prepare();
                if !any_holds(alternatives, &arguments) {
                    return Err(Refusal::Argument(source));
                }
                recorder.note(|| Some(Note::Arguments(source, position)));
            }
            if condition.approval {
                recorder.note(|| Some(Note::Approval(source, position)));
                wants_approval.get_or_insert(source);
            }
        }
    }
    Ok(wants_approval)
}

#[inline(always)]
fn any_holds(alternatives: &Alternatives, arguments: &Finder<'_>) -> bool {
    // Loops, since `any` and `all` are not inlined around this much code.
    'alternatives: for rules in alternatives.iter() {
        for rule in rules {
            if rule.test(arguments).is_err() {
                continue 'alternatives;
            }
        }
        return true;
    }
    false
}

impl Layer {
    /// The conditions that apply to a tool, each with its position.
    #[inline]
    pub(crate) fn conditions_on(
        &self,
        found: Found<'_>,
    ) -> impl Iterator<Item = (usize, &Condition)> {
        let conditions = self.conditions.iter().enumerate();
        conditions.filter(
            #[inline(always)]
            move |(_, condition)| condition.applies_to(found),
        )
    }
}

impl Condition {
    #[inline(always)]
    pub(crate) fn applies_to(&self, Found { id, tool }: Found<'_>) -> bool {
        self.kinds.contains(tool.kind)
            && (self.tools.as_ref()).is_none_or(|tools| tools.matches(id, &tool.name))
            && !self.except.matches(id, &tool.name)
    }
}

/// In the first condition that fails, the first fault of the alternative that has the fewest, which
/// is the likeliest to be meant.
#[cold]
pub(super) fn closest_failure(
    layer: &Layer,
    found: Found<'_>,
    arguments: Arguments<'_>,
) -> Option<ArgumentFailure> {
    let arguments = &Finder::new(arguments);
    let (position, alternatives) = (layer.conditions_on(found))
        .filter_map(|(position, condition)| Some((position, condition.arguments.as_ref()?)))
        .find(|(_, alternatives)| !any_holds(alternatives, arguments))?;
    let faults = |alternative: usize| {
        let rules = (0..).zip(&alternatives[alternative]);
        rules.filter_map(move |(rule, test)| Some((rule, test.test(arguments).err()?)))
    };
    let closest = (0..alternatives.len()).min_by_key(|&i| faults(i).count())?;
    let (rule, fault) = faults(closest).next()?;
    Some(ArgumentFailure {
        alternatives: alternatives.clone(),
        condition: position as u32,
        alternative: closest as u32,
        rule,
        fault,
    })
}

impl Rule {
    #[inline(always)]
    fn test(&self, arguments: &Finder<'_>) -> Result<(), Fault> {
        let allowed = match arguments.find(&self.path)? {
            Some(Value::Array(items)) if !items.is_empty() => self.allows_all(items),
            None | Some(Value::Null | Value::Array(_)) if self.is_optional() => true,
            None | Some(Value::Null | Value::Array(_)) => return Err(Fault::Missing),
            Some(value) => self.allows(value),
        };
        allowed.ok_or(Fault::Value)
    }

    #[inline(never)]
    fn allows_all(&self, items: &[Value]) -> bool {
        items.iter().all(|item| self.allows(item))
    }

    #[inline(always)]
    pub fn allows(&self, value: &Value) -> bool {
        let one_of = self.one_of.as_ref();
        let (wants_text, wants_number) = (
            self.matches.is_some(),
            self.min.is_some() || self.max.is_some(),
        );
        match value {
            Value::String(text) if !wants_number => {
                one_of.is_none_or(|values| values.has_text(text))
                    && self.matches.as_ref().is_none_or(|patterns| {
                        // A server that reads the text as a path would climb out of the pattern.
                        let climbs = text.as_bytes().array_windows().any(|pair| pair == b"..");
                        !climbs && patterns.iter().any(|pattern| pattern.matches(text))
                    })
            }
            Value::Number(number) if !wants_text => Exact::of(number).is_some_and(|number| {
                one_of.is_none_or(|values| values.has_number(number))
                    && self.min.is_none_or(|min| min <= number)
                    && self.max.is_none_or(|max| number <= max)
            }),
            Value::Bool(flag) if !wants_text && !wants_number => {
                one_of.is_some_and(|values| values.has_bool(*flag))
            }
            _ => false,
        }
    }
}

/// Which argument failed a condition, and what the agent may use. It holds no argument's value.
#[derive(Clone)]
pub struct ArgumentFailure {
    alternatives: Alternatives,
    condition: u32,
    alternative: u32,
    rule: u32,
    fault: Fault,
}

impl ArgumentFailure {
    /// The argument, as the condition names it: a top-level key or a JSON Pointer.
    pub fn argument(&self) -> &str {
        &self.failed().key
    }

    pub(crate) fn condition(&self) -> usize {
        self.condition as usize
    }

    pub(crate) fn alternative(&self) -> usize {
        self.alternative as usize
    }

    fn failed(&self) -> &Rule {
        &self.alternatives[self.alternative()][self.rule as usize]
    }
}

impl fmt::Display for ArgumentFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = match self.fault {
            Fault::Missing => "is missing or empty",
            Fault::Value => "has a value that is not allowed",
            Fault::NotAnObject => "must be inside an object",
            Fault::TwoSpellings => "may be given only in exactly that letter case",
        };
        let (argument, allowed) = (Quoted(self.argument()), describe(&self.alternatives));
        write!(f, "The argument {argument} {fault}. Allowed: {allowed}.")
    }
}

impl fmt::Debug for ArgumentFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ArgumentFailure")
            .field(&self.argument())
            .finish()
    }
}

/// A condition's rules, in words that a model can follow.
pub(crate) fn describe(alternatives: &Alternatives) -> String {
    let all = |rules: &[Rule]| some(rules.iter().map(Rule::describe), ", and ");
    some(alternatives.iter().map(|rules| all(rules)), "; or else ")
}

fn some(items: impl ExactSizeIterator<Item = String>, glue: &str) -> String {
    let more = (items.len() > QUOTED).then(|| format!("{} more", items.len() - QUOTED));
    join(items.take(QUOTED).chain(more), glue)
}

impl Rule {
    fn describe(&self) -> String {
        use crate::document::Scalar;
        let rule = &self.written;
        let value = |value: &Scalar| match value {
            Scalar::Text(text) => Quoted(text).to_string(),
            Scalar::Number(number) => number.to_string(),
            Scalar::Bool(flag) => flag.to_string(),
        };
        let parts = [
            (rule.one_of.as_ref())
                .map(|all| format!("is one of [{}]", some(all.iter().map(value), ", "))),
            rule.matches.as_ref().map(|all| {
                let all = some(all.iter().map(|pattern| Quoted(pattern).to_string()), ", ");
                format!("matches one of [{all}] without \"..\"")
            }),
            rule.min.as_ref().map(|min| format!("is at least {min}")),
            rule.max.as_ref().map(|max| format!("is at most {max}")),
        ];
        let optional = if rule.optional { " (if given)" } else { "" };
        format!(
            "{}{optional} {}",
            Quoted(&self.key),
            join(parts.iter().flatten(), " and ")
        )
    }
}
