//! Reading a `tools/list` result as servers really send it.

use serde_json::{Map, Value};

use super::{Catalog, Hints};
use crate::document::Tool;
use crate::problem::{Place, PolicyError, Problem, Problems};
use crate::value::name::{META_TOOLS, check_tool};
use crate::value::text::{Plain, Quoted, clip};
use crate::value::{Kind, Name};

const READ_ONLY: &str = "readOnlyHint";
const DESTRUCTIVE: &str = "destructiveHint";

fn problem(at: Place, message: impl Into<String>, help: &str) -> Problem {
    Problem::new(at, message, Some(help.into()))
}

impl Catalog {
    pub(super) fn read(&mut self, listing: Value) -> Result<(), PolicyError> {
        if let Err(error) = check_tool(&self.prefixed("x")) {
            let message = format!("the prefix {} cannot start a name", Quoted(&self.prefix));
            return Err(problem(Place::default(), message, &error.help).into());
        }
        let (list, definitions) = self.unwrap(listing)?;
        let mut problems = Problems::default();
        for (i, definition) in definitions.into_iter().enumerate() {
            if let Err(fault) = self.add(definition, &|| list.clone().index(i)) {
                problems.add(|| fault);
            }
        }
        problems.finish()
    }

    /// The list of definitions, and its place.
    fn unwrap(&mut self, mut listing: Value) -> Result<(Place, Vec<Value>), Problem> {
        let mut at = Place::default();
        if let Some(error) = listing.get("error").filter(|error| !error.is_null()) {
            let said = error.get("message").unwrap_or(error).to_string();
            let message = format!("the server answered with {}", Plain(clip(&said, 300)));
            let help = "fix that error, and ask for tools/list again";
            return Err(problem(at.key("error"), message, help));
        }
        if let Some(result) = listing.get_mut("result") {
            (at, listing) = (at.key("result"), result.take());
        }
        // The second spelling is how Python's SDK names the field.
        let mut cursors = ["nextCursor", "next_cursor"].into_iter();
        let cursor = cursors.find(|&key| !listing[key].is_null() && listing[key] != "");
        self.cursor = cursor.map(|key| at.clone().key(key));
        if let Some(tools) = listing.get_mut("tools") {
            (at, listing) = (at.key("tools"), tools.take());
        }
        let Value::Array(definitions) = listing else {
            let help = r#"give a tools/list result, as in {"tools": [{"name": "get_me"}]}"#;
            return Err(problem(at, "this is not a list of tools", help));
        };
        Ok((at, definitions))
    }

    fn add(&mut self, definition: Value, at: &dyn Fn() -> Place) -> Result<(), Problem> {
        let name = self.name_of(&definition, at)?;
        let annotations = &definition["annotations"];
        let odd = |hint| !matches!(annotations[hint], Value::Null | Value::Bool(_));
        let shapeless = !(annotations.is_object() || annotations.is_null());
        if shapeless || odd(READ_ONLY) || odd(DESTRUCTIVE) {
            self.odd_hints.push(name.clone());
        }
        let mut tool = Tool {
            kind: match self.hints {
                Hints::Trusted if annotations[READ_ONLY] == true => Kind::Read,
                Hints::Trusted if annotations[DESTRUCTIVE] == false => Kind::Write,
                _ => Kind::Destructive,
            },
            ..Tool::default()
        };

        let fields = match definition {
            Value::Object(fields) => fields,
            _ => Map::new(),
        };
        for (key, value) in fields {
            match (key.as_str(), value) {
                ("name", _) | (_, Value::Null) => {}
                // A client may refuse a whole list over one tool's malformed annotations.
                ("annotations", _) if shapeless => {}
                ("description", Value::String(text)) => tool.description = Some(text),
                ("inputSchema" | "input_schema", Value::Object(schema))
                    if tool.input_schema.is_none() =>
                {
                    tool.input_schema = Some(schema);
                }
                ("description" | "inputSchema" | "input_schema", _) => {
                    let message = format!("{} has a malformed {key}", Quoted(&name));
                    let help = "a tool has one description, a string, and one schema, an object";
                    return Err(problem(at().key(&key), message, help));
                }
                (_, value) => drop(tool.extra.get_or_insert_default().insert(key, value)),
            }
        }
        self.tools.insert(name, tool);
        Ok(())
    }

    fn name_of(&self, definition: &Value, at: &dyn Fn() -> Place) -> Result<Name, Problem> {
        let Some(listed) = definition["name"].as_str().filter(|name| !name.is_empty()) else {
            let help = "each tool is an object with a \"name\"; name it, or take it off the list";
            return Err(problem(at(), "this tool has no name", help));
        };
        let name = self.prefixed(listed);
        let (message, help) = match check_tool(&name) {
            Ok(()) if !self.tools.contains_key(&name) => return Ok(name),
            Ok(()) => (
                format!("{} is listed twice", Quoted(listed)),
                "remove one, or import each server by itself under a prefix of its own".into(),
            ),
            Err(_) if META_TOOLS.contains(&name.as_str()) => (
                format!("{} is reserved for a meta tool", Quoted(&name)),
                "rename it, or import under a prefix (--prefix on the command line)".into(),
            ),
            Err(error) => (
                error.message,
                format!("rename it or take it off the list; {}", error.help),
            ),
        };
        Err(Problem::new(at().key("name"), message, Some(help)))
    }
}
