//! Merging provider rules, and falling back.

use grantline::document::ProviderRules;
use grantline::rules::{MergedRules, Quote};
use grantline::{Caller, Price};
use serde_json::{Value, from_value, json};

use super::{World, verdict};
use crate::model::generate::{self, Dice, PROVIDERS};
use crate::model::{Model, covers};

/// A provider, and its offer.
struct Bid {
    name: &'static str,
    provider: Value,
    price: Price,
}

impl Bid {
    fn passes(&self, rules: &MergedRules) -> bool {
        let quote = Quote {
            provider: self.name,
            price: &self.price,
            tier: from_value(self.provider["tier"].clone()).unwrap(),
            quality: self.provider["quality"].as_f64(),
        };
        rules.check(&quote).is_ok()
    }
}

/// A bid of each provider, a document that has them, and that many sets of rules.
fn market<const N: usize>(dice: &mut Dice) -> (Vec<Bid>, Value, [Value; N]) {
    let mut document = json!({ "format": 1 });
    let bids = PROVIDERS.map(|name| {
        let mut provider = json!({ "tier": generate::tier(dice) });
        dice.maybe(80, &mut provider, "quality", generate::quality);
        document["providers"][name] = provider.clone();
        let price = from_value(generate::price(dice)).unwrap();
        Bid {
            name,
            provider,
            price,
        }
    });
    let model = Model::new(&document).unwrap();
    let rules = [(); N].map(|()| generate::rules(dice, &model));
    (bids.into(), document, rules)
}

fn merged(rules: &Value) -> MergedRules {
    MergedRules::new(&from_value::<ProviderRules>(rules.clone()).unwrap()).unwrap()
}

pub fn the_merge_is_commutative_associative_and_idempotent(dice: &mut Dice) {
    let [a, b, c] = market(dice).2.map(|rules| merged(&rules));
    assert_eq!(a.merge(&b), b.merge(&a));
    assert_eq!(a.merge(&b).merge(&c), a.merge(&b.merge(&c)));
    assert_eq!(a.merge(&a), a);
    assert_eq!(a.merge(&MergedRules::default()), a);
}

pub fn the_merge_admits_exactly_what_both_sides_do(dice: &mut Dice) {
    let (bids, _, rules) = market(dice);
    let [a, b, c] = rules.map(|rules| merged(&rules));
    let both = a.merge(&b);
    for bid in &bids {
        assert_eq!(bid.passes(&both), bid.passes(&a) && bid.passes(&b));
        let all = both.merge(&c);
        assert_eq!(bid.passes(&all), bid.passes(&both) && bid.passes(&c));
    }
}

/// The engine routes as the public merge admits, and drops an entry only when the org, the agent
/// and the entry leave no offer.
pub fn a_fallback_drops_the_entry_and_nothing_else(dice: &mut Dice) {
    let (bids, mut document, [org, agent, mut entry, credential]) = market(dice);
    let wide = merged(&org).merge(&merged(&agent));
    let preferred = wide.merge(&merged(&entry));
    let may_fall_back = dice.chance(70);
    let falls_back = may_fall_back && !bids.iter().any(|bid| bid.passes(&preferred));
    let mut binding = if falls_back { wide } else { preferred }.merge(&merged(&credential));
    let url = dice.pick(&["/my/kit", "/my/kit", "/my/kit?free=1"]);
    if url.contains("free") {
        binding = binding.merge(&merged(&json!({ "max_price": 0 })));
    }

    entry["on_empty"] = if may_fall_back {
        "FALLBACK_BEST"
    } else {
        "FAIL"
    }
    .into();
    let offer = |bid: &Bid| json!({ "provider": bid.name, "price": bid.price });
    document["tools"]["t"] =
        json!({ "kind": "read", "offers": Vec::from_iter(bids.iter().map(offer)) });
    document["toolsets"]["kit"]["draft"]["t"] = entry;
    document["orgs"]["default"]["provider_rules"] = org;
    document["agents"]["a"]["provider_rules"] = agent;
    document["credentials"]["c"] = json!({ "agent": "a", "provider_rules": credential });
    let mut world = World::of(&document);
    let got = verdict(world.engine.decide(Caller::Credential("c"), url, "t"));

    let routes = got["providers"].as_array().cloned().unwrap_or_default();
    for bid in &bids {
        let is_routed = routes.contains(&bid.name.into());
        assert_eq!(is_routed, bid.passes(&binding), "{got} on {document}");
    }
    assert_eq!(got["fallback"] == true, falls_back && !routes.is_empty());
    let want = (world.model).answer(&json!({ "credential": "c", "url": url, "call": "t" }));
    assert!(covers(&got, &want), "{got} is not {want} on {document}");
}
