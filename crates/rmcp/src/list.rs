//! The advertised tools, in rmcp's types and in shapes that every client accepts.

use std::sync::Arc;

use grantline::Denial;
use grantline::discover::Definition;
use rmcp::ErrorData;
use rmcp::model::{CacheScope, JsonObject, ListToolsResult, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::link::Link;
use crate::{Gate, now, refusal};

/// Some clients read only the first page, so it is as long as it can be: the official Python
/// client refuses an event of over 1 MiB.
const PAGE_BYTES: usize = 900 << 10;
/// A cursor names the first tool of its page, so it holds on every replica and across most edits.
const CURSOR: &str = "from:";

impl Gate {
    pub(crate) fn list(
        &self,
        link: &Link,
        cursor: Option<&str>,
    ) -> Result<ListToolsResult, ErrorData> {
        let refuse = |denial: Denial| {
            refusal::log(&link.identity, None, &denial);
            refusal::error(&denial)
        };
        let (now, mut session) = (now(), link.session());
        let left = now.and_then(|now| Some(session.next_expiry(now).ok()??.duration_since(now)));
        let ttl = left.map_or(self.list_ttl, |left| left.min(self.list_ttl));
        let advertised = session.advertised(now).map_err(refuse)?;
        if let ignored @ [_, ..] = advertised.ignored_toolsets() {
            tracing::debug!(caller = %link.identity, ?ignored, "the URL names unknown toolsets");
        }
        let mut page = page(from(advertised.tools(), cursor)?);
        page.ttl_ms = Some(ttl.as_millis().try_into().unwrap_or(u64::MAX));
        page.cache_scope = Some(CacheScope::Private);
        Ok(page)
    }
}

fn from<'a>(
    tools: &'a [Definition<'a>],
    cursor: Option<&str>,
) -> Result<&'a [Definition<'a>], ErrorData> {
    let Some(cursor) = cursor else {
        return Ok(tools);
    };
    let first = cursor.strip_prefix(CURSOR);
    let start = tools.iter().position(|tool| Some(tool.name()) == first);
    let bad = || ErrorData::invalid_params("The cursor is not valid. List again without it.", None);
    Ok(&tools[start.ok_or_else(bad)?..])
}

fn page(definitions: &[Definition<'_>]) -> ListToolsResult {
    let (mut page, mut bytes) = (ListToolsResult::default(), 0);
    for &definition in definitions {
        let fields = json!(definition);
        bytes += fields.to_string().len() + 1;
        if bytes > PAGE_BYTES && !page.tools.is_empty() {
            page.next_cursor = Some([CURSOR, definition.name()].concat());
            break;
        }
        page.tools.push(tool(definition.name(), fields));
    }
    page
}

/// Reads field by field, so that a misshapen one costs neither the tool nor the list.
fn tool(name: &str, mut fields: Value) -> Tool {
    fn take<T: DeserializeOwned>(fields: &mut Value, key: &str) -> Option<T> {
        serde_json::from_value(fields.get_mut(key)?.take()).ok()
    }
    let mut input = mend(take(&mut fields, "inputSchema").unwrap_or_default());
    input.insert("type".into(), "object".into());

    let mut tool = Tool::default();
    tool.name = name.to_owned().into();
    tool.title = take(&mut fields, "title");
    tool.description = take(&mut fields, "description");
    tool.input_schema = Arc::new(input);
    tool.output_schema = take(&mut fields, "outputSchema").map(mend).map(Arc::new);
    tool.annotations = take(&mut fields, "annotations");
    tool.icons = take(&mut fields, "icons");
    tool.meta = take(&mut fields, "_meta");
    tool
}

/// Clients check these keywords of a schema, and refuse the whole list for one that is misshapen.
fn mend(mut schema: JsonObject) -> JsonObject {
    schema.retain(|keyword, value| match (keyword.as_str(), value) {
        ("$schema", value) => value.is_string(),
        ("required", Value::Array(names)) => {
            names.retain(Value::is_string);
            true
        }
        ("properties", Value::Object(properties)) => {
            for property in properties.values_mut().filter(|value| !value.is_object()) {
                *property = match property {
                    Value::Bool(false) => json!({"not": {}}),
                    _ => json!({}),
                };
            }
            true
        }
        ("required" | "properties", _) => false,
        _ => true,
    });
    schema
}
