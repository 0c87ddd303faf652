//! Tools, and the providers that offer them.

use serde_json::Value;

use super::buffer::read_object;
use super::patch::patchable;
use super::record::record;
use crate::value::{Kind, Name, Price, Tier};

patchable! {
    /// A party that serves calls.
    pub struct Provider as "a provider" {
        /// How far it is trusted.
        Optional tier: Tier,
        /// Its measured quality, from 0 to 1. Without one, it fails every `min_quality`.
        Optional quality: Option<f64>,
        /// Whether its offers are live.
        Optional enabled: bool = true,
        /// Its payment address. It is handed to the host with a route, and plays no part in choosing.
        Optional payee: Option<String>,
    }
}

patchable! {
    /// Something that an agent can call.
    pub struct Tool as "a tool" {
        /// What it does to the world.
        Optional kind: Kind,
        /// What the model is told about it.
        Optional description: Option<String>,
        /// The JSON Schema of its arguments.
        Optional input_schema: Option<serde_json::Map<String, Value>> => read_object,
        /// The other fields of its MCP definition, which are passed on.
        Optional extra: Option<serde_json::Map<String, Value>> => read_object,
        /// A label for `?category=` and for search.
        Optional category: Option<Name>,
        /// The only org for which it exists.
        Optional private_to: Option<Name>,
        /// Whether it is served at all.
        Optional enabled: bool = true,
        /// Who serves it, one offer to a provider. Absent, the server runs the tool itself.
        Restricting offers: Option<Vec<Offer>>,
    }
}

record! {
    /// A provider's price for one call of a tool.
    pub struct Offer as "an offer" {
        /// Who makes the offer.
        Required provider: Name,
        /// What one call costs.
        Required price: Price,
        /// Whether it can be taken now.
        Optional available: bool = true,
    }
}

impl Offer {
    /// An available offer.
    pub fn new(provider: impl Into<Name>, price: Price) -> Self {
        Self {
            provider: provider.into(),
            price,
            available: true,
        }
    }
}
