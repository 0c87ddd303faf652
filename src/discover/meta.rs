//! The five meta tools, as a model reads them.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::paging::Page;
use crate::value::name::META_TOOLS;

/// Server instructions that teach a model to search, describe and run.
pub const INSTRUCTIONS: &str = "\
This server may have more tools than it lists. If search_tools is listed and no listed tool fits the task:
1. Call search_tools with what you want to do, in plain words. list_toolsets shows what areas there are.
2. Call describe_tool on the best match, for its arguments, its price and any limits on them.
3. Run it with the tool that run_with names: read_tool for free reads, run_tool for all else.
Never guess a tool's name or arguments. If a call is refused, its message says what to do next.";

/// The columns of a row of `search_tools`.
pub(super) const COLUMNS: [&str; 4] = ["name", "description", "kind", "run_with"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MetaTool {
    ListToolsets,
    Search,
    Describe,
    Read,
    Run,
}

impl MetaTool {
    /// In the order of [`META_TOOLS`].
    pub const ALL: [Self; 5] = [
        Self::ListToolsets,
        Self::Search,
        Self::Describe,
        Self::Read,
        Self::Run,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    pub fn name(self) -> &'static str {
        META_TOOLS[self as usize]
    }

    /// Arguments that would work, for a message about some that did not.
    pub fn example(self) -> &'static str {
        match self {
            Self::ListToolsets => "{}",
            Self::Search => r#"{"query": "what you want to do", "limit": 10}"#,
            Self::Describe => r#"{"name": "the tool's name"}"#,
            Self::Read | Self::Run => {
                r#"{"name": "the tool's name", "arguments": {"its argument": "a value"}}"#
            }
        }
    }

    /// The keys that its schema has, which are the only ones that it takes.
    pub fn keys(self) -> impl Iterator<Item = &'static str> {
        let properties = self.definition()["inputSchema"]["properties"].as_object();
        properties
            .into_iter()
            .flatten()
            .map(|(key, _)| key.as_str())
    }

    pub fn definition(self) -> &'static Value {
        static DEFINITIONS: LazyLock<[Value; 5]> =
            LazyLock::new(|| MetaTool::ALL.map(MetaTool::define));
        &DEFINITIONS[self as usize]
    }

    fn define(self) -> Value {
        let name =
            json!({"type": "string", "description": "The tool's exact name, from search_tools."});
        let runs = json!({
            "name": name,
            "arguments": {
                "type": "object",
                "description": "The tool's own arguments, as describe_tool gives them.",
                "additionalProperties": true,
            },
        });
        let (description, properties) = match self {
            Self::ListToolsets => (
                "List the groups of tools that you can use, with how many tools each holds. \
                 Pass a group's name to search_tools to browse it.",
                json!({}),
            ),
            Self::Search => (
                "Find tools that you can use but that are not listed, best match first. \
                 Search before you conclude that something cannot be done, then call describe_tool on a match.",
                json!({
                    "query": {"type": "string", "description": "What you want to do, in plain words. Leave it out to browse by name."},
                    "toolset": {"type": "string", "description": "Search only this group, from list_toolsets."},
                    "offset": {"type": "integer", "minimum": 0, "description": "Rows to skip. For the next page, pass paging.next_offset."},
                    "limit": {
                        "type": "integer",
                        "minimum": 1,
                        "description": format!("Rows to return: {} by default, at most {}.", Page::DEFAULT_LIMIT, Page::MAX_LIMIT),
                    },
                    "fields": {"type": "array", "items": {"type": "string", "enum": COLUMNS}, "description": "Return only these columns."},
                }),
            ),
            Self::Describe => (
                "Get one tool's argument schema, its price, any limits on its arguments, \
                 and whether read_tool or run_tool runs it. Call this before you first use a tool.",
                json!({"name": name}),
            ),
            Self::Read => (
                "Run a tool that only reads and is free, and return its result. It refuses any other tool.",
                runs,
            ),
            Self::Run => (
                "Run any tool that you can use, and return its result. The tool may cost money, \
                 or change or destroy data: use read_tool where run_with says so.",
                runs,
            ),
        };
        let mut schema =
            json!({"type": "object", "properties": properties, "additionalProperties": false});
        if properties.get("name").is_some() {
            schema["required"] = json!(["name"]);
        }
        json!({
            "name": self.name(),
            "description": description,
            "inputSchema": schema,
            "annotations": {
                "readOnlyHint": self != Self::Run,
                "destructiveHint": self == Self::Run,
                "openWorldHint": matches!(self, Self::Read | Self::Run),
            },
        })
    }
}
