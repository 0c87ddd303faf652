//! Each offer against the provider rules, and which rule to loosen.

use super::{Case, Check, Story};
use crate::analyze::OfferReport;
use crate::decide::Denial;
use crate::decide::providers::{Choice, is_live};
use crate::problem::Place;
use crate::value::text::{Quoted, join};
use crate::value::{Section, Source};

impl Story {
    pub(super) fn providers(&mut self, case: &Case<'_>, denial: Option<&Denial>) {
        let (policy, tool) = (case.scope.policy, case.found.tool);
        let asked = case.scope.ticket(case.found, case.call.door, Choice::NONE);
        let (offers, rules) = (
            Place::of(Section::Tools, &tool.name).key("offers"),
            asked.rules(policy),
        );
        for offer in tool.offers() {
            let provider = &policy.providers[offer.provider];
            let fails = Source::ALL.iter().zip(rules.obstacles(offer, provider));
            self.0.offers.push(OfferReport {
                provider: provider.name.clone(),
                price: offer.price.clone(),
                tier: provider.standing.tier,
                quality: provider.standing.quality(),
                live: is_live(offer, provider),
                fails: fails
                    .flat_map(|(&source, reasons)| reasons.map(move |reason| (source, reason)))
                    .collect(),
                path: offers.clone().index(offer.position()).to_string(),
            });
        }

        let about = |place| (Check::Providers, None, place);
        match denial {
            _ if tool.offers.is_none() => self.pass(about(None), "the server runs the tool itself"),
            Some(Denial::NoProviderAvailable) => {
                self.fail(
                    about(Some(offers)),
                    "no offer is live",
                    "add an offer, make one available, or enable its provider",
                );
            }
            Some(denial @ Denial::NoProviderMatchesRules { .. }) => {
                let rejected = denial.detail().rejected;
                let by_provider = rejected.chunk_by(|a, b| a.provider == b.provider);
                let Some(nearest) = by_provider.min_by_key(|rejections| rejections.len()) else {
                    return;
                };
                let rules = nearest.iter().map(|r| match case.rules_place(r.source) {
                    Some(place) => format!("{place} ({})", r.reason),
                    None => "the request's demand for a free offer".into(),
                });
                let fix = format!(
                    "to let {} serve it, loosen {}",
                    Quoted(&nearest[0].provider),
                    join(rules, " and ")
                );
                let source = nearest[0].source;
                self.fail(
                    (Check::Providers, Some(source), case.rules_place(source)),
                    "no live offer meets the rules",
                    fix,
                );
            }
            _ if self.0.fallback => self.pass(
                about(case.rules_place(Source::Toolset)),
                "the entry's rules left no offer, and were dropped",
            ),
            _ => self.pass(about(Some(offers)), "a live offer meets the rules"),
        }
    }
}
