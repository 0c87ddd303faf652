//! Providers and tools, as a snapshot holds them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};
use smallvec::SmallVec;

use super::check::{At, Check};
use super::member::Member;
use super::{Offer, Offers, Snapshot};
use crate::document;
use crate::limits::SCHEMA_DEPTH;
use crate::problem::Place;
use crate::rules::Standing;
use crate::store::{Id, NONE, Named};

use crate::value::{Kind, Name, Section, name};

#[derive(Clone)]
pub(crate) struct Provider {
    pub name: Name,
    pub standing: Standing,
    pub enabled: bool,
    pub payee: Option<Arc<str>>,
}

impl Named for Provider {
    fn name(&self) -> &str {
        &self.name
    }
}

impl Provider {
    pub(super) fn compile(name: Name, from: document::Provider, check: &Check) -> Self {
        let at = || Place::of(Section::Providers, &name);
        check.value(&at, name::check_id(&name));
        let standing = Standing::new(from.tier, from.quality);
        Self {
            standing: (check.value(&|| at().key("quality"), standing)).unwrap_or_default(),
            enabled: from.enabled,
            payee: from.payee.map(Arc::from),
            name,
        }
    }

    pub fn export(&self) -> document::Provider {
        document::Provider {
            tier: self.standing.tier,
            quality: self.standing.quality(),
            enabled: self.enabled,
            payee: self.payee.as_deref().map(String::from),
        }
    }
}

/// All that most decisions read of a tool, so that a large catalog costs one trip to memory.
// The first check reads both ends, which brings the whole of it in at once.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Tool {
    pub name: Name,
    /// In the order of their pages.
    pub members: SmallVec<Member, 1>,
    pub about: Option<Arc<About>>,
    pub offers: Option<Offers>,
    pub private_to: Id,
    pub kind: Kind,
    pub enabled: bool,
}

/// What only lists, search and filters read of a tool.
pub(crate) struct About {
    pub description: Option<String>,
    pub input_schema: Option<Map<String, Value>>,
    pub extra: Option<Map<String, Value>>,
    pub category: Option<Name>,
    digest: OnceLock<u64>,
}

static NOTHING: About = About {
    description: None,
    input_schema: None,
    extra: None,
    category: None,
    digest: OnceLock::new(),
};

impl PartialEq for About {
    fn eq(&self, other: &Self) -> bool {
        self.advertised() == other.advertised() && self.category == other.category
    }
}

impl Named for Tool {
    #[inline(always)]
    fn name(&self) -> &str {
        &self.name
    }
}

impl Tool {
    #[inline(always)]
    pub fn exists_for(&self, org: Id) -> bool {
        (self.private_to == NONE) | (self.private_to == org)
    }

    pub fn about(&self) -> &About {
        self.about.as_deref().unwrap_or(&NOTHING)
    }

    /// Cheapest first.
    pub fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.offers.iter().flat_map(Offers::iter)
    }

    pub(super) fn compile(name: Name, from: document::Tool, of: &Snapshot, check: &Check) -> Self {
        let at = || Place::of(Section::Tools, &name);
        check.value(&at, name::check_tool(&name));
        let about = About {
            description: from.description,
            input_schema: from.input_schema,
            extra: from.extra,
            category: from.category,
            digest: OnceLock::new(),
        };
        let about = (about != NOTHING).then(|| Arc::new(about));
        about.iter().for_each(|about| about.check(&at, check));
        let owner = |org: Name| check.org(of, &org, &|| at().key("private_to"));
        let offers = |offers| Offers::compile(offers, &|| at().key("offers"), of, check);
        Self {
            private_to: from.private_to.and_then(owner).unwrap_or(NONE),
            offers: from.offers.as_deref().map(offers),
            members: SmallVec::new(),
            about,
            kind: from.kind,
            enabled: from.enabled,
            name,
        }
    }

    pub fn export(&self, of: &Snapshot) -> document::Tool {
        let about = self.about();
        let mut offers = Vec::from_iter(self.offers());
        offers.sort_unstable_by_key(|offer| offer.position());
        let offers = offers.into_iter().map(|offer| document::Offer {
            provider: of.providers[offer.provider].name.clone(),
            price: offer.price.clone(),
            available: offer.is_available(),
        });
        document::Tool {
            kind: self.kind,
            description: about.description.clone(),
            input_schema: about.input_schema.clone(),
            extra: about.extra.clone(),
            category: about.category.clone(),
            private_to: of.orgs.get(self.private_to).map(|org| org.name.clone()),
            enabled: self.enabled,
            offers: self.offers.is_some().then(|| offers.collect()),
        }
    }
}

impl About {
    fn advertised(&self) -> impl Hash + PartialEq {
        (&self.description, &self.input_schema, &self.extra)
    }

    /// A hash of what `tools/list` shows.
    pub fn digest(&self) -> u64 {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        *self
            .digest
            .get_or_init(|| hasher.hash_one(self.advertised()))
    }

    fn check(&self, at: At<'_>, check: &Check) {
        if let Some(category) = &self.category {
            check.value(&|| at().key("category"), name::check_label(category));
        }
        for (field, object) in [("input_schema", &self.input_schema), ("extra", &self.extra)] {
            if (object.iter().flat_map(Map::values)).any(|v| nests_beyond(v, SCHEMA_DEPTH - 1)) {
                let message = format!("nested more than {SCHEMA_DEPTH} deep");
                check.fail(
                    &|| at().key(field),
                    message,
                    "flatten it, with $ref for one",
                );
            }
        }
        // These would be overwritten when the tool is advertised, and so silently ignored.
        for (key, field) in [
            ("name", "the tool's key"),
            ("description", "its description"),
            ("inputSchema", "its input_schema"),
        ] {
            if self.extra.as_ref().is_some_and(|e| e.contains_key(key)) {
                let message = format!("{key:?} does not belong in extra");
                check.fail(
                    &|| at().key("extra").key(key),
                    message,
                    format!("use {field}"),
                );
            }
        }
    }
}

fn nests_beyond(value: &Value, depth: usize) -> bool {
    let inner = |value| nests_beyond(value, depth - 1);
    match value {
        Value::Array(items) => depth == 0 || items.iter().any(inner),
        Value::Object(members) => depth == 0 || members.values().any(inner),
        _ => false,
    }
}
