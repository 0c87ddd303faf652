//! Batches of edits. Each is made against the policy before the batch, so some clash by chance.

use semver::Version;
use serde_json::{Value, json};

use super::super::policy::Policy;
use super::super::value::{Pick, ToolsetName, toolset_name};
use super::layers::Scope;
use super::values::{self, CALLERS, ORGS, PROVIDERS, SLUGS};
use super::{Dice, document, requests};

pub fn batch(dice: &mut Dice, policy: &Policy, clock: i64) -> Value {
    let editor = Editor { policy, clock };
    let mut edits = Vec::new();
    for _ in 0..dice.pick(&[1, 1, 1, 1, 1, 2, 2, 2, 3, 0]) {
        edits.extend(match dice.below(20) {
            0..6 => editor.callers(dice),
            6..10 => editor.catalog(dice),
            10..16 => editor.toolsets(dice),
            16..18 => editor.recreation(dice),
            _ => editor.removal(dice),
        });
    }
    // Last, because a later edit that replaced the fault would leave its verdict in doubt.
    if dice.chance(27) {
        edits.push(editor.fault(dice));
    }
    edits.into()
}

fn put(section: &str, name: &str, value: Value) -> Value {
    json!({ "put": section, "name": name, "value": value })
}

fn patch(section: &str, name: &str, value: Value) -> Value {
    json!({ "patch": section, "name": name, "value": value })
}

fn remove(section: &str, name: &str) -> Value {
    json!({ "remove": section, "name": name })
}

/// A name that exists, or at times one from the pool, which may be new.
fn name<'a>(dice: &mut Dice, known: impl Iterator<Item = &'a String>, pool: &[&'a str]) -> &'a str {
    match dice.one(known) {
        Some(name) if !dice.chance(30) => name,
        _ => dice.pick(pool),
    }
}

/// Replaces the whole value, or patches some of its fields if it exists.
fn put_or_patch(dice: &mut Dice, section: &str, name: &str, exists: bool, value: Value) -> Value {
    if !exists || !dice.chance(40) {
        return put(section, name, value);
    }
    let mut fields = Vec::from_iter(value.as_object().into_iter().flatten());
    // The order of an object's keys depends on the features of `serde_json`.
    fields.sort_by_key(|(key, _)| *key);
    fields.retain(|(_, field)| !field.is_null() && dice.chance(60));
    patch(
        section,
        name,
        fields
            .into_iter()
            .map(|(key, field)| (key, field.clone()))
            .collect(),
    )
}

/// The targets of foreign grants that do not exist yet.
fn unmet_grants(policy: &Policy) -> Vec<(ToolsetName, Option<Version>)> {
    let agents = policy.agents.values().map(|agent| &agent.layer);
    let credentials = policy
        .credentials
        .values()
        .map(|credential| &credential.layer);
    let layers = policy.orgs.values().chain(agents).chain(credentials);
    let mut unmet = Vec::new();
    for grant in layers.flat_map(|layer| &layer.access.toolsets) {
        // A bare slug is the layer's own toolset, which always exists.
        let Some(name) = toolset_name(&grant.toolset, "") else {
            continue;
        };
        let pick = grant.version.clone().unwrap_or(Pick::Draft);
        if policy.own_entries(&name, &pick).is_none() {
            unmet.push((
                name,
                if let Pick::Version(version) = pick {
                    Some(version)
                } else {
                    None
                },
            ));
        }
    }
    unmet
}

struct Editor<'a> {
    policy: &'a Policy,
    clock: i64,
}

impl<'a> Editor<'a> {
    fn scope(&self, org: &'a str) -> Scope<'a> {
        Scope::new(self.policy, Some(org), self.clock)
    }

    fn org(&self, dice: &mut Dice) -> &'a str {
        dice.one(self.policy.orgs.keys())
            .map_or("default", String::as_str)
    }

    fn callers(&self, dice: &mut Dice) -> Vec<Value> {
        let Policy {
            orgs,
            agents,
            credentials,
            ..
        } = self.policy;
        let edit = match (dice.below(10), dice.one(agents.keys())) {
            (0..2, _) => {
                let org = name(dice, orgs.keys(), &ORGS);
                let layer = self.scope(org).layer(dice, 30);
                put_or_patch(dice, "orgs", org, orgs.contains_key(org), layer)
            }
            (2..5, Some(agent)) => {
                let name = name(dice, credentials.keys(), &CALLERS);
                let agent = credentials.get(name).map_or(agent, |old| &old.agent);
                let value = self.scope(&agents[agent].org).credential(dice, agent);
                put_or_patch(
                    dice,
                    "credentials",
                    name,
                    credentials.contains_key(name),
                    value,
                )
            }
            _ => {
                let name = name(dice, agents.keys(), &CALLERS);
                let org = agents.get(name).map_or(self.org(dice), |old| &old.org);
                let value = self.scope(org).agent(dice);
                put_or_patch(dice, "agents", name, agents.contains_key(name), value)
            }
        };
        vec![edit]
    }

    fn catalog(&self, dice: &mut Dice) -> Vec<Value> {
        let Policy {
            providers, tools, ..
        } = self.policy;
        let names = Vec::from_iter(tools.keys());
        match (dice.below(10), dice.one(&names)) {
            (0..3, _) => {
                let name = name(dice, providers.keys(), &PROVIDERS);
                let value = document::provider(dice);
                vec![put_or_patch(
                    dice,
                    "providers",
                    name,
                    providers.contains_key(name),
                    value,
                )]
            }
            (3..6, Some(tool)) => {
                let value = document::tool(dice, self.policy);
                vec![put_or_patch(dice, "tools", tool, true, value)]
            }
            (6, Some(tool)) => vec![patch(
                "tools",
                tool,
                json!({ "private_to": self.org(dice) }),
            )],
            (7, Some(tool)) => vec![patch("tools", tool, json!({ "enabled": dice.chance(60) }))],
            _ => {
                let tool = values::tool_name(dice, &names);
                let mut edits = vec![put("tools", &tool, document::tool(dice, self.policy))];
                // Named before it exists, since only the batch's result is checked.
                if let Some(agent) = dice
                    .one(self.policy.agents.keys())
                    .filter(|_| dice.chance(30))
                {
                    let access = json!({ "mode": "ALL", "deny": [tool] });
                    edits.insert(0, patch("agents", agent, json!({ "access": access })));
                }
                edits
            }
        }
    }

    fn toolsets(&self, dice: &mut Dice) -> Vec<Value> {
        let known = dice.one(&self.policy.toolsets).filter(|_| !dice.chance(25));
        let Some((name, toolset)) = known else {
            return self.awaited(dice);
        };
        let scope = self.scope(&name.org);
        let key = values::toolset_text(dice, name, "default");
        let mut edit = match dice.below(8) {
            0 => return vec![json!({ "draft": key, "tools": scope.entries(dice, 65) })],
            1..3 => {
                let tools = scope.entries_like(dice, &toolset.draft, 30);
                return vec![json!({ "draft": key, "tools": tools })];
            }
            3..5 => {
                let mut version = values::version(dice);
                while toolset.versions.contains_key(&version) && dice.chance(80) {
                    version.minor += 1;
                }
                json!({ "publish": key, "version": values::version_value(dice, &version) })
            }
            _ => {
                let mut share = json!({ "share": key, "public": true });
                if let Some(version) = dice
                    .one(toolset.versions.keys())
                    .filter(|_| dice.chance(60))
                {
                    share["version"] = values::version_value(dice, version);
                }
                share
            }
        };
        dice.maybe(60, &mut edit, "public", |d| d.chance(40));
        vec![edit]
    }

    /// Creates a toolset or a version, if possible one that a grant has been waiting for.
    fn awaited(&self, dice: &mut Dice) -> Vec<Value> {
        let policy = self.policy;
        let (name, version) = match dice.one(unmet_grants(policy)) {
            Some(target) if dice.chance(75) => target,
            _ => (
                ToolsetName {
                    org: self.org(dice).into(),
                    slug: dice.pick(&SLUGS).into(),
                },
                None,
            ),
        };
        let version = version.unwrap_or_else(|| values::version(dice));
        let key = values::toolset_text(dice, &name, "default");
        let tools = Scope::new(policy, Some(&name.org), self.clock).entries(dice, 65);
        let mut edits = vec![
            json!({ "draft": key, "tools": tools }),
            json!({ "publish": key, "version": values::version_value(dice, &version) }),
            json!({ "share": key, "public": true }),
        ];
        edits.truncate(dice.pick(&[3, 3, 3, 2, 1]));
        if !policy.orgs.contains_key(&name.org) {
            edits.insert(dice.below(2), put("orgs", &name.org, json!({})));
        }
        edits
    }

    /// Removes something and brings its name back in the same batch.
    fn recreation(&self, dice: &mut Dice) -> Vec<Value> {
        let policy = self.policy;
        let caller = dice.pick(&CALLERS);
        let again =
            |section, name: &str, value| vec![remove(section, name), put(section, name, value)];
        match (
            dice.below(9),
            dice.one(&policy.toolsets),
            dice.one(&policy.agents),
        ) {
            (0..3, Some((name, toolset)), _) => {
                let scope = self.scope(&name.org);
                let key = values::toolset_text(dice, name, "default");
                let old = dice.one(&toolset.versions);
                let change = dice.pick(&[0, 0, 30]);
                let entries = old.map_or(&toolset.draft, |(_, published)| &published.tools);
                let mut edits = vec![
                    remove("toolsets", &values::toolset_text(dice, name, "default")),
                    json!({ "draft": key, "tools": scope.entries_like(dice, entries, change) }),
                    json!({ "share": key, "public": true }),
                ];
                edits.extend(old.map(|(v, _)| json!({ "publish": key, "version": v.to_string() })));
                edits
            }
            (3, _, Some((agent, old))) => again(
                "credentials",
                caller,
                self.scope(&old.org).credential(dice, agent),
            ),
            (4, ..) => {
                let tool = dice.one(policy.tools.keys()).map_or("z", String::as_str);
                again("tools", tool, document::tool(dice, policy))
            }
            (5, ..) => again("providers", dice.pick(&PROVIDERS), document::provider(dice)),
            (6, ..) => again("orgs", dice.pick(&ORGS[1..]), json!({})),
            _ => again("agents", caller, self.scope(self.org(dice)).agent(dice)),
        }
    }

    fn removal(&self, dice: &mut Dice) -> Vec<Value> {
        let policy = self.policy;
        vec![match dice.below(9) {
            0 => remove("orgs", name(dice, policy.orgs.keys(), &ORGS)),
            1 => remove("providers", name(dice, policy.providers.keys(), &PROVIDERS)),
            2..4 => remove("tools", &requests::any_tool(dice, policy)),
            4 => remove("agents", name(dice, policy.agents.keys(), &CALLERS)),
            5..7 => remove(
                "credentials",
                name(dice, policy.credentials.keys(), &CALLERS),
            ),
            _ => {
                let name = requests::any_toolset(dice, policy);
                remove("toolsets", &values::toolset_text(dice, &name, "default"))
            }
        }]
    }

    /// An edit that is refused, or that is very likely to be.
    fn fault(&self, dice: &mut Dice) -> Value {
        let policy = self.policy;
        let (org, caller) = (self.org(dice), dice.pick(&CALLERS));
        let tool = dice.one(policy.tools.keys()).map_or("z", String::as_str);
        let name = requests::any_toolset(dice, policy);
        let key = values::toolset_text(dice, &name, "default");
        let with = |layer: Value| put("orgs", org, layer);
        let granting =
            |grant| with(json!({ "access": { "mode": "RESTRICTED", "toolsets": [grant] } }));
        let offering = |offers: Value| patch("tools", tool, json!({ "offers": offers }));
        let offer = json!({ "provider": dice.pick(&PROVIDERS), "price": 1 });
        let prices = [
            "-1",
            "1,500 USD",
            "0.00000000000000000000000000001",
            "USD",
            "",
        ];
        let conditions = [
            json!({ "tools": ["*"] }),
            json!({ "approval": false }),
            json!({ "arguments": {} }),
            json!({ "arguments": [] }),
            json!({ "arguments": { "n": { "optional": true } } }),
            json!({ "arguments": { "n": { "one_of": null, "max": 1 } } }),
            json!({ "except": ["missing"], "approval": true }),
        ];
        match dice.below(24) {
            0 => {
                with(json!({ "access": { "mode": "ALL", dice.pick(&["tools", "toolsets"]): [] } }))
            }
            1 => with(json!({ "access": { "mode": "ALL", "deny": ["missing"] } })),
            2 => with(json!({ "access": dice.pick(&[Value::Null, json!({})]) })),
            3 => with(json!({ "acess": { "mode": "ALL" } })),
            4 => {
                with(json!({ "provider_rules": { dice.pick(&["only", "exclude"]): ["missing"] } }))
            }
            5 => with(json!({ "provider_rules": { "max_price": dice.pick(&prices) } })),
            6 => with(json!({ "conditions": [dice.pick(&conditions)] })),
            7 => granting(json!(key)),
            8 => granting(json!({ "toolset": key, "version": dice.pick(&["draft", "latest"]) })),
            9 => granting(json!({ "toolset": name.slug, "version": "9.9.9" })),
            10 => put("agents", caller, json!({ "org": dice.pick(&ORGS) })),
            11 => patch("agents", caller, json!({ "org": org })),
            12 => put(
                "credentials",
                caller,
                json!({ "agent": dice.pick(&CALLERS) }),
            ),
            13 => patch(
                dice.pick(&["orgs", "providers", "tools", "agents"]),
                "missing",
                json!({}),
            ),
            14 => patch(
                "tools",
                tool,
                json!({ dice.pick(&["private_to", "enabled"]): null }),
            ),
            15 => patch("tools", tool, json!({ "private_to": "missing" })),
            16 => offering(json!([offer, offer])),
            17 => offering(json!([{ "provider": "missing", "price": 0 }])),
            18 => put(
                "tools",
                dice.pick(&["run_tool", "a,b", "a b", "a*", ""]),
                json!({}),
            ),
            19 => {
                json!({ "draft": dice.pick(&["all", "missing/kit", "Kit", "a/b/c"]), "tools": [] })
            }
            20 => json!({ "draft": key, "tools": ["missing"] }),
            21 => {
                json!({ "publish": key, "version": dice.pick(&[json!(1.5), json!("^1"), json!("4.0.0+b")]) })
            }
            22 => json!({ "share": key, "public": true, "version": "99.9.9" }),
            _ => remove("orgs", policy.official.as_deref().unwrap_or("default")),
        }
    }
}
