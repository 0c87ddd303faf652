//! A tool's offers, in the order of their prices.

use std::{num::NonZeroU32, sync::Arc};

use smallvec::SmallVec;

use super::Snapshot;
use super::check::{At, Check};
use crate::document;
use crate::store::Id;
use crate::value::{Price, text::Quoted};

/// Tiers settle ties when they are read, so that a change to a provider touches no tool.
#[derive(Clone)]
pub(crate) struct Offers {
    /// Most calls take this one, so it lies in the tool itself.
    pub cheapest: Option<Offer>,
    dearer: Arc<[Offer]>,
}

#[derive(Clone)]
pub(crate) struct Offer {
    pub price: Price,
    pub provider: Id,
    /// The flags below, and above them its position in the document.
    bits: NonZeroU32,
}

const PRESENT: NonZeroU32 = NonZeroU32::MIN;
const AVAILABLE: u32 = 2;
const TIES_WITH_NEXT: u32 = 4;
const FLAGS: u32 = 3;

impl Offer {
    #[inline(always)]
    pub fn is_available(&self) -> bool {
        self.bits.get() & AVAILABLE != 0
    }

    /// Whether the next offer has the same price.
    #[inline(always)]
    pub fn ties_with_next(&self) -> bool {
        self.bits.get() & TIES_WITH_NEXT != 0
    }

    /// Where it stands in the document.
    pub fn position(&self) -> usize {
        (self.bits.get() >> FLAGS) as usize
    }
}

impl Offers {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Offer> + Clone {
        self.cheapest.iter().chain(&*self.dearer)
    }

    /// By its rank, from the cheapest.
    #[inline]
    pub fn get(&self, rank: u32) -> Option<&Offer> {
        match rank {
            0 => self.cheapest.as_ref(),
            _ => self.dearer.get(rank as usize - 1),
        }
    }

    pub(super) fn compile(
        from: &[document::Offer],
        at: At<'_>,
        of: &Snapshot,
        check: &Check,
    ) -> Self {
        let at = |i: usize| at().index(i).key("provider");
        let mut offers = SmallVec::<Offer, 8>::new();
        for (i, offer) in from.iter().enumerate() {
            if let Some(provider) = check.provider(of, &offer.provider, &|| at(i)) {
                offers.push(Offer {
                    price: offer.price.clone(),
                    provider,
                    bits: PRESENT | (i as u32) << FLAGS | (AVAILABLE * u32::from(offer.available)),
                });
            }
        }
        let mut providers: SmallVec<_, 8> =
            offers.iter().map(|o| (o.provider, o.position())).collect();
        providers.sort_unstable();
        for &[_, (provider, position)] in providers.array_windows().filter(|[a, b]| a.0 == b.0) {
            check.fail(
                &|| at(position),
                format!("{} has two offers", Quoted(&of.providers[provider].name)),
                "keep one offer for each provider",
            );
        }
        offers.sort_unstable_by(|a, b| a.price.rank(&b.price));
        for i in 1..offers.len() {
            if offers[i - 1].price == offers[i].price {
                offers[i - 1].bits |= TIES_WITH_NEXT;
            }
        }
        Self {
            cheapest: offers.first().cloned(),
            dearer: match &offers[..] {
                [] | [_] => Arc::default(),
                [_, dearer @ ..] => dearer.into(),
            },
        }
    }
}
