//! From a `tools/call` to what it asks for, and the meta tools' answers.

use std::fmt;

use serde_json::{Map, Value, json};

use super::catalog::Catalog;
use super::meta::{COLUMNS, MetaTool};
use super::{Scorer, Search};
use crate::decide::{Call, Denial, Door, Given, Scope};
use crate::paging::{Page, keep_fields};
use crate::value::text::{Quoted, choices, clip};

/// How much of a description a search row shows. `describe_tool` has the rest.
const SUMMARY_CHARS: usize = 240;

/// What to do with a `tools/call` that was not denied.
///
/// `P` is a [`Permit`](crate::Permit), or an [`Unmetered`](crate::Unmetered) call.
#[derive(Debug)]
#[must_use]
pub enum Dispatch<'a, P> {
    /// A meta tool has answered. Send this to the agent; nothing was counted.
    Answer(Value),
    /// Run the permit's tool with these arguments, which are the ones that were checked.
    Run {
        /// Names the tool and its providers.
        permit: P,
        /// The tool's own arguments, taken out of `read_tool`'s or `run_tool`'s.
        arguments: Option<&'a Map<String, Value>>,
    },
}

pub(crate) enum Request<'a> {
    ListToolsets,
    Search(Search<'a>, Option<Vec<&'a str>>),
    Describe(&'a str),
    Run(Call<'a>),
}

impl<'a> Call<'a> {
    /// The tool and the arguments that this `tools/call` would run, looking through `read_tool`
    /// and `run_tool`: what a person is asked to approve. `None` if it would run nothing.
    pub fn target(self) -> Option<(&'a str, Option<&'a Map<String, Value>>)> {
        match Request::of(self) {
            Ok(Request::Run(call)) => Some((call.tool, call.arguments.as_object())),
            _ => None,
        }
    }
}

impl<'a> Request<'a> {
    pub fn of(call: Call<'a>) -> Result<Self, Denial> {
        if let Given::Other = call.arguments.0 {
            return Err(Denial::InvalidArguments {
                message: "The arguments must be a JSON object.".into(),
            });
        }
        let Some(tool) = MetaTool::named(call.tool) else {
            return Ok(Self::Run(call));
        };
        let given = Keys {
            tool,
            object: call.arguments.as_object(),
        };
        given.refuse_unknown()?;
        let name = || {
            given
                .text("name")?
                .ok_or_else(|| given.wrong("\"name\" is missing"))
        };
        Ok(match tool {
            MetaTool::ListToolsets => Self::ListToolsets,
            MetaTool::Describe => Self::Describe(name()?),
            MetaTool::Search => {
                let search = Search::new(given.text("query")?.unwrap_or_default())
                    // Models fill in optional strings with "".
                    .toolset(
                        given
                            .text("toolset")?
                            .filter(|name| !name.trim().is_empty()),
                    )
                    .page(Page::new(
                        given.count("offset", 0)?,
                        given.count("limit", 1)?,
                    ));
                let names = |list: &'a Value| list.as_array()?.iter().map(Value::as_str).collect();
                let fields: Option<Vec<_>> =
                    given.get("fields", "a list of column names", names)?;
                Self::Search(search, fields.filter(|fields| !fields.is_empty()))
            }
            MetaTool::Read | MetaTool::Run => {
                let arguments = given.get(
                    "arguments",
                    "an object, not JSON in a string",
                    Value::as_object,
                )?;
                let reads = tool == MetaTool::Read || call.door == Door::ReadTool;
                let door = if reads { Door::ReadTool } else { Door::RunTool };
                Self::Run(
                    Call {
                        tool: name()?,
                        ..call
                    }
                    .arguments(arguments)
                    .through(door),
                )
            }
        })
    }
}

/// A meta tool's arguments. A `null` counts as absent.
struct Keys<'a> {
    tool: MetaTool,
    object: Option<&'a Map<String, Value>>,
}

fn wrong(tool: MetaTool, fault: impl fmt::Display) -> Denial {
    let message = format!(
        "Wrong arguments: {fault}. Call {} like this: {}",
        tool.name(),
        tool.example()
    );
    Denial::InvalidArguments {
        message: message.into(),
    }
}

impl<'a> Keys<'a> {
    fn wrong(&self, fault: impl fmt::Display) -> Denial {
        wrong(self.tool, fault)
    }

    fn refuse_unknown(&self) -> Result<(), Denial> {
        let mut keys = self.object.into_iter().flat_map(Map::keys);
        let Some(unknown) = keys.find(|&key| self.tool.keys().all(|known| known != key)) else {
            return Ok(());
        };
        let known = Vec::from_iter(self.tool.keys());
        let help = if known.is_empty() {
            "it takes none".into()
        } else {
            choices(unknown, &known)
        };
        Err(self.wrong(format_args!("{} is unknown; {help}", Quoted(unknown))))
    }

    fn get<T>(
        &self,
        key: &str,
        shape: impl fmt::Display,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, Denial> {
        let value = self
            .object
            .and_then(|object| object.get(key))
            .filter(|value| !value.is_null());
        let misshapen = || self.wrong(format_args!("{key:?} must be {shape}"));
        value
            .map(|value| read(value).ok_or_else(misshapen))
            .transpose()
    }

    fn text(&self, key: &str) -> Result<Option<&'a str>, Denial> {
        self.get(key, "a string", Value::as_str)
    }

    /// Some clients send every number as a float.
    fn count(&self, key: &str, least: u8) -> Result<Option<usize>, Denial> {
        let whole = |n: &f64| n.fract() == 0.0 && *n >= least.into();
        let read = |value: &Value| value.as_f64().filter(whole).map(|n| n as usize);
        self.get(key, format_args!("a whole number, {least} or more"), read)
    }
}

impl Scope<'_> {
    pub fn list_toolsets(&self, catalog: &Catalog) -> Value {
        let shown = catalog.toolsets(self).iter();
        let mut shown = Vec::from_iter(shown.map(|(id, tools)| (&self.policy.toolsets[id], tools)));
        shown.sort_unstable_by_key(|(toolset, _)| &toolset.name);
        let rows = shown.into_iter().map(|(toolset, tools)| {
            let mut row = json!({"name": toolset.name, "tools": tools.len()});
            if let Some(description) = &toolset.about.description {
                row["description"] = summary(description).into();
            }
            row
        });
        Value::from_iter([
            ("toolsets", Value::from_iter(rows)),
            ("total_tools", catalog.tools.len().into()),
        ])
    }

    pub fn search_tools(
        &self,
        catalog: &Catalog,
        search: Search<'_>,
        fields: Option<&[&str]>,
        scorer: Option<&Scorer>,
    ) -> Result<Value, Denial> {
        let mut paged = self.search(catalog, search, scorer)?.map(|found| {
            let description = found
                .tool
                .about()
                .description
                .as_deref()
                .unwrap_or_default();
            let values = [
                found.tool.name.as_str().into(),
                summary(description).into(),
                found.tool.kind.as_str().into(),
                json!(self.door_for(found)),
            ];
            Value::from_iter(COLUMNS.into_iter().zip::<[Value; 4]>(values))
        });
        if let Some(fields) = fields {
            keep_fields(&mut paged.rows, fields, &COLUMNS)
                .map_err(|fault| wrong(MetaTool::Search, fault))?;
        }
        Ok(paged.into_json("tools"))
    }
}

fn summary(description: &str) -> String {
    let whole = description.trim();
    match clip(whole, SUMMARY_CHARS) {
        start if start.len() < whole.len() => [start.trim_end(), "…"].concat(),
        _ => whole.into(),
    }
}
