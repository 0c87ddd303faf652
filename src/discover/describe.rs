//! All that a caller may know of one tool.

use serde::{Serialize, Serializer};

use super::catalog::Catalog;
use super::definition::InputSchema;
use crate::decide::{Cause, Denial, Door, Found, Scope, Withheld, arguments};
use crate::document::ArgumentRules;
use crate::value::text::near;
use crate::value::{Kind, Price};

/// What `describe_tool` answers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Description<'a> {
    /// The tool's name.
    pub name: &'a str,
    /// What the model is told about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<&'a str>,
    /// What it does to the world.
    pub kind: Kind,
    /// The JSON Schema of its arguments.
    #[serde(serialize_with = "as_advertised")]
    pub input_schema: Option<&'a serde_json::Map<String, serde_json::Value>>,
    /// The best price that this caller can get, or `None` if the server runs the tool itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_price: Option<&'a Price>,
    /// `ReadTool` if that can run it, else `RunTool`.
    pub run_with: Door,
    /// What this caller's arguments must meet: all of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Requirement<'a>>,
    /// Whether a person must approve each call.
    pub needs_approval: bool,
}

/// One condition on a tool's arguments.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Requirement<'a> {
    /// The rules in words, with long lists cut short.
    pub summary: String,
    /// The rules as the policy has them.
    pub arguments: &'a ArgumentRules,
}

fn as_advertised<S: Serializer>(
    schema: &Option<&serde_json::Map<String, serde_json::Value>>,
    to: S,
) -> Result<S::Ok, S::Error> {
    InputSchema(*schema).serialize(to)
}

impl<'a> Scope<'a> {
    /// `None` unless the tool is callable.
    pub fn describe(&self, name: &str) -> Option<Description<'a>> {
        let found = self.policy.find_tool(name)?;
        let ticket = self.ticket(found, Door::Direct, self.callable(found)?);
        let about = found.tool.about();
        let (mut conditions, mut needs_approval) = (Vec::new(), false);
        for (_, layer) in self.each_layer() {
            for (position, condition) in layer.conditions_on(found) {
                needs_approval |= condition.approval;
                let written = layer.written.conditions[position].arguments.as_ref();
                conditions.extend(condition.arguments.as_ref().zip(written).map(
                    |(rules, written)| Requirement {
                        summary: arguments::describe(rules),
                        arguments: written,
                    },
                ));
            }
        }
        Some(Description {
            name: &found.tool.name,
            description: about.description.as_deref(),
            kind: found.tool.kind,
            input_schema: about.input_schema.as_ref(),
            best_price: ticket.best(self.policy).map(|route| route.price()),
            run_with: self.door_for(found),
            conditions,
            needs_approval,
        })
    }

    pub(super) fn door_for(&self, found: Found<'_>) -> Door {
        match self.callable_through(found, Door::ReadTool) {
            Some(_) => Door::ReadTool,
            None => Door::RunTool,
        }
    }

    /// The denial for a name that is not served, with the callable tools that it may be a slip for.
    pub fn no_such_tool(
        &self,
        catalog: &Catalog,
        name: &str,
        cause: Cause,
        also: &[&'a str],
    ) -> Denial {
        let callable = catalog
            .tools
            .iter()
            .map(|&id| self.policy.tools[id].name.as_str());
        let similar = near(name, callable.chain(also.iter().copied()))
            .into_iter()
            .take(3);
        Denial::ToolNotInToolset {
            similar: similar.map(Into::into).collect(),
            cause: Withheld(cause),
        }
    }
}
