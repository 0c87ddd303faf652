//! Tools, toolsets and provider rules, as the entities and attributes that the policy reads.

use std::iter;

use cedar_policy::{Entity, EntityId, EntityTypeName, EntityUid, RestrictedExpression as Expr};
use foldhash::HashMap;
use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::policy::SLOTS;
use crate::document::{Document, Kind, Name, OnEmpty, Price, Rules, Tool, Version};

pub struct Types {
    pub credential: EntityTypeName,
    pub action: EntityTypeName,
    pub tool: EntityTypeName,
    pub same_rules: EntityTypeName,
}

pub type Fields = Vec<(String, Expr)>;

/// The tools, and an action for each draft and version.
///
/// An action has a tag for each of its tools. That names the toolset's versions whose entry for the
/// tool has the same rules, which is what `via_url_only` asks.
pub fn catalog_entities(doc: &Document, types: &Types) -> Vec<Entity> {
    let mut entities = Vec::new();
    let mut held: HashMap<&str, Vec<(String, &Rules)>> = HashMap::default();
    for (name, set) in &doc.toolsets {
        let published = set.versions.iter().map(|(&v, p)| (Some(v), &p.tools));
        let versions: Vec<_> = iter::once((None, &set.draft))
            .chain(published)
            .map(|(version, entries)| (version_key(name, version), entries))
            .collect();
        let mut groups: HashMap<Vec<&str>, EntityUid> = HashMap::default();
        for (key, entries) in &versions {
            let mut tags = Fields::new();
            for (tool, entry) in *entries {
                held.entry(tool).or_default().push((key.clone(), entry));
                let same = versions
                    .iter()
                    .filter(|(_, other)| other.get(tool) == Some(entry));
                let group = groups
                    .entry(same.map(|(key, _)| key.as_str()).collect())
                    .or_insert_with_key(|keys| uid(&types.same_rules, &keys.join(",")));
                tags.push((tool.to_string(), Expr::new_entity_uid(group.clone())));
            }
            let attrs = vec![("key".into(), string(key))];
            entities.push(entity(uid(&types.action, key), attrs, tags));
        }
        for (keys, group) in groups {
            entities.push(entity(
                group,
                vec![("versions".into(), strings(keys))],
                Vec::new(),
            ));
        }
    }
    for (name, tool) in &doc.tools {
        let held = held.remove(&**name).unwrap_or_default();
        entities.push(resource(doc, types, name, tool, &held));
    }
    entities
}

/// A tool, with a tag for each version whose entry can deny. A `FALLBACK_BEST` entry never does.
fn resource(
    doc: &Document,
    types: &Types,
    name: &str,
    tool: &Tool,
    held: &[(String, &Rules)],
) -> Entity {
    let keys = held.iter().map(|(key, _)| key.as_str());
    let mut attrs = vec![
        ("name".into(), string(name)),
        ("keys".into(), strings(keys.chain([name]))),
        ("read".into(), Expr::new_bool(tool.kind == Kind::Read)),
        ("local".into(), Expr::new_bool(tool.offers.is_none())),
    ];
    let mut offers: Vec<_> = tool.offers.iter().flatten().collect();
    assert!(
        tool.offers.is_none() || (1..=SLOTS).contains(&offers.len()),
        "{name}'s offers"
    );
    offers.sort_by(|a, b| a.price.rank(&b.price));
    for (slot, offer) in offers.iter().enumerate() {
        let tier = doc.providers[&offer.provider].tier;
        attrs.push((format!("price{slot}"), Expr::new_long(micros(&offer.price))));
        attrs.push((format!("tier{slot}"), Expr::new_long(tier as i64)));
        attrs.push((format!("provider{slot}"), string(&offer.provider)));
    }
    let tags = (held.iter())
        .filter(|(_, entry)| entry.on_empty == OnEmpty::Fail && **entry != Rules::default())
        .map(|(key, entry)| {
            let fields = rule_fields(&[entry], false, offers.iter().map(|o| &o.provider));
            (
                key.clone(),
                Expr::new_record(fields).expect("distinct fields"),
            )
        });
    entity(uid(&types.tool, name), attrs, tags.collect())
}

/// Merged rules. `only` and `exclude` become the ones of `providers` that they bar.
pub fn rule_fields<'a>(
    rules: &[&Rules],
    free: bool,
    providers: impl Iterator<Item = &'a Name>,
) -> Fields {
    let maxima = rules
        .iter()
        .filter_map(|r| r.max_price.as_ref().map(micros));
    let max_price = maxima.chain(free.then_some(0)).min().unwrap_or(i64::MAX);
    let min_tier = rules.iter().map(|r| r.min_tier).max().unwrap_or_default();
    let barred = providers.filter(|p| !rules.iter().all(|r| r.admits_provider(p)));
    vec![
        ("maxPrice".into(), Expr::new_long(max_price)),
        ("minTier".into(), Expr::new_long(min_tier as i64)),
        ("barred".into(), strings(barred.map(|p| &**p))),
    ]
}

fn micros(price: &Price) -> i64 {
    let micros = price.amount * Decimal::from(1_000_000);
    assert!(
        price.other_asset.is_none() && micros.is_integer(),
        "not whole micro-USD"
    );
    micros.to_i64().expect("a price that fits")
}

pub fn version_key(toolset: &str, version: Option<Version>) -> String {
    match version {
        None => format!("{toolset} draft"),
        Some(Version([major, minor, patch])) => format!("{toolset} {major}.{minor}.{patch}"),
    }
}

pub fn uid(of: &EntityTypeName, id: &str) -> EntityUid {
    EntityUid::from_type_name_and_id(of.clone(), EntityId::new(id))
}

pub fn entity(uid: EntityUid, attrs: Fields, tags: Fields) -> Entity {
    Entity::new_with_tags(uid, attrs, [], tags).expect("literal attributes")
}

fn string(text: &str) -> Expr {
    Expr::new_string(text.into())
}

pub fn strings<'a>(texts: impl IntoIterator<Item = &'a str>) -> Expr {
    Expr::new_set(texts.into_iter().map(string))
}
