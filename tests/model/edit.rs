//! Edits, made on the JSON document itself.

use serde_json::{Map, Value, json};

use super::json::{Fields, require};
use super::policy::{self, Policy};
use super::value::{self, ToolsetName, toolset_name};

/// The document and policy after a batch, or `None` if the batch is refused.
pub fn apply(document: &Value, before: &Policy, edits: &[Value]) -> Option<(Value, Policy)> {
    let mut document = document.clone();
    for edit in edits {
        apply_one(&mut document, edit)?;
    }
    let after = Policy::parse(&document).filter(Policy::is_valid)?;
    for (name, toolset) in &before.toolsets {
        for (version, old) in &toolset.versions {
            let new = after
                .toolsets
                .get(name)
                .and_then(|now| now.versions.get(version));
            require(new.is_none_or(|new| new.tools == old.tools))?;
        }
    }
    Some((document, after))
}

fn apply_one(document: &mut Value, edit: &Value) -> Option<()> {
    let name = edit["name"].as_str();
    if let Some(section) = edit["put"].as_str() {
        Fields::of(edit, "put name value")?;
        put(document, section, name?, edit.get("value")?.clone())
    } else if let Some(section) = edit["patch"].as_str() {
        Fields::of(edit, "patch name value")?;
        let is_default = section == "orgs" && name? == "default";
        require(is_default || document[section].get(name?).is_some())?;
        let mut patched = document[section][name?].clone();
        for (key, field) in edit["value"].as_object()? {
            require(!field.is_null())?;
            patched[key] = field.clone();
        }
        put(document, section, name?, patched)
    } else if let Some(section) = edit["remove"].as_str() {
        Fields::of(edit, "remove name")?;
        remove(document, section, name?)
    } else if let Some(name) = edit["draft"].as_str() {
        Fields::of(edit, "draft tools")?.required("tools", policy::entries)?;
        let key = toolset_key(document, &toolset_name(name, "default")?).unwrap_or(name.into());
        document["toolsets"][key]["draft"] = edit["tools"].clone();
        Some(())
    } else if let Some(name) = edit["publish"].as_str() {
        let fields = Fields::of(edit, "publish version public")?;
        let version = fields.required("version", value::version)?;
        let public = fields.or("public", true, Value::as_bool)?;
        let toolset = toolset_mut(document, name)?;
        require(version_key(toolset, &version).is_none())?;
        let draft = Some(toolset["draft"].clone()).filter(|draft| !draft.is_null());
        toolset["versions"][version.to_string()] =
            json!({ "tools": draft.unwrap_or(json!([])), "public": public });
        Some(())
    } else {
        let fields = Fields::of(edit, "share public version")?;
        let mut shared = toolset_mut(document, edit["share"].as_str()?)?;
        if let Some(version) = fields.optional("version", value::version)? {
            let key = version_key(shared, &version)?;
            shared = &mut shared["versions"][key];
        }
        shared["public"] = fields.required("public", Value::as_bool)?.into();
        Some(())
    }
}

fn put(document: &mut Value, section: &str, name: &str, new: Value) -> Option<()> {
    let old = document[section].get(name);
    require(match section {
        "orgs" => value::label(name).is_some() && policy::org(&new).is_some(),
        "providers" => value::name(name).is_some() && policy::provider(&new).is_some(),
        "tools" => value::tool_name(name).is_some() && policy::tool(&new).is_some(),
        "agents" => {
            let org = policy::agent(&new)?.org;
            value::name(name).is_some() && old.is_none_or(|old| org_of(old) == org)
        }
        "credentials" => {
            let agent = policy::credential(&new)?.agent;
            value::name(name).is_some() && old.is_none_or(|old| old["agent"] == agent)
        }
        _ => false,
    })?;
    document[section][name] = new;
    Some(())
}

fn remove(document: &mut Value, section: &str, name: &str) -> Option<()> {
    match section {
        "providers" | "tools" | "credentials" => {
            take(document, section, name);
        }
        "agents" => remove_agent(document, name),
        "toolsets" => remove_toolset(document, &toolset_name(name, "default")?),
        "orgs" => {
            require(name != "default" && document["official"] != name)?;
            remove_org(document, name);
        }
        _ => return None,
    }
    Some(())
}

fn remove_agent(document: &mut Value, agent: &str) {
    if take(document, "agents", agent).is_some() {
        for name in names(&document["credentials"], |_, value| value["agent"] == agent) {
            take(document, "credentials", &name);
        }
    }
}

fn remove_toolset(document: &mut Value, toolset: &ToolsetName) {
    let Some(key) = toolset_key(document, toolset) else {
        return;
    };
    take(document, "toolsets", &key);
    for section in ["orgs", "agents", "credentials"] {
        for name in names(&document[section], |_, layer| {
            layer["access"]["toolsets"].is_array()
        }) {
            let layer = &document[section][&name];
            let org = match section {
                "orgs" => name.as_str(),
                "agents" => org_of(layer),
                // Midway through a batch its agent may be missing, and a bare slug means nothing.
                _ => (layer["agent"].as_str())
                    .and_then(|agent| document["agents"].get(agent))
                    .map_or("", org_of),
            };
            let is_kept = |grant: &&Value| {
                let target = grant.as_str().or(grant["toolset"].as_str());
                target.and_then(|text| toolset_name(text, org)).as_ref() != Some(toolset)
            };
            let grants = layer["access"]["toolsets"].as_array().into_iter().flatten();
            let kept: Value = grants.filter(is_kept).cloned().collect();
            document[section][&name]["access"]["toolsets"] = kept;
        }
    }
}

fn remove_org(document: &mut Value, org: &str) {
    if take(document, "orgs", org).is_none() {
        return;
    }
    for agent in names(&document["agents"], |_, agent| org_of(agent) == org) {
        remove_agent(document, &agent);
    }
    for key in names(&document["toolsets"], |_, _| true) {
        if let Some(toolset) = toolset_name(&key, "default").filter(|name| name.org == org) {
            remove_toolset(document, &toolset);
        }
    }
    for tool in names(&document["tools"], |_, tool| tool["private_to"] == org) {
        take(document, "tools", &tool);
        if let Some(Value::Array(core)) = document.pointer_mut("/discovery/core") {
            core.retain(|name| *name != tool);
        }
    }
}

fn org_of(agent: &Value) -> &str {
    agent["org"].as_str().unwrap_or("default")
}

fn take(document: &mut Value, section: &str, name: &str) -> Option<Value> {
    document.get_mut(section)?.as_object_mut()?.remove(name)
}

fn names(section: &Value, is_wanted: impl Fn(&str, &Value) -> bool) -> Vec<String> {
    let all = section.as_object().into_iter().flat_map(Map::iter);
    all.filter(|(name, value)| is_wanted(name, value))
        .map(|(name, _)| name.clone())
        .collect()
}

/// The key as the document spells it.
fn toolset_key(document: &Value, name: &ToolsetName) -> Option<String> {
    names(&document["toolsets"], |key, _| {
        toolset_name(key, "default").as_ref() == Some(name)
    })
    .pop()
}

fn version_key(toolset: &Value, version: &semver::Version) -> Option<String> {
    names(&toolset["versions"], |key, _| {
        value::version_text(key).as_ref() == Some(version)
    })
    .pop()
}

fn toolset_mut<'a>(document: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    let key = toolset_key(document, &toolset_name(name, "default")?)?;
    Some(&mut document["toolsets"][key])
}
