//! The tools in the order of their names, worked out when a list first needs it.

use std::sync::{Arc, OnceLock};

use super::{Snapshot, Tools};
use crate::store::{Id, NONE};

pub(crate) struct Order {
    /// By rank.
    pub ids: Box<[Id]>,
    /// By id.
    pub ranks: Box<[u32]>,
}

/// Shared by the snapshots that have the same tool names.
#[derive(Default)]
pub(super) struct LazyOrder {
    order: OnceLock<Arc<Order>>,
    /// An order for other names, most of which will be the same.
    earlier: Option<Arc<Order>>,
}

impl LazyOrder {
    /// For a snapshot in which tools came or went.
    pub fn outdated(&self) -> Self {
        Self {
            order: OnceLock::new(),
            earlier: self.order.get().or(self.earlier.as_ref()).cloned(),
        }
    }
}

impl Snapshot {
    pub fn order(&self) -> &Order {
        let LazyOrder { order, earlier } = &*self.order;
        order.get_or_init(|| Arc::new(Order::new(&self.tools, earlier.as_deref())))
    }
}

impl Order {
    fn new(tools: &Tools, earlier: Option<&Order>) -> Self {
        // A stable sort merges the runs that it is given, so starting from the earlier order
        // makes it linear.
        let (old, old_ranks) = earlier.map_or((&[][..], &[][..]), |o| (&o.ids, &o.ranks));
        let new =
            (0..tools.end()).filter(|&id| old_ranks.get(id as usize).is_none_or(|&r| r == NONE));
        let named = |id| Some((tools.get(id)?.name.as_str(), id));
        let mut sorted: Vec<_> = old.iter().copied().chain(new).filter_map(named).collect();
        sorted.sort();

        let ids: Box<[Id]> = sorted.into_iter().map(|(_, id)| id).collect();
        let mut ranks = vec![NONE; tools.end() as usize].into_boxed_slice();
        (0..)
            .zip(&ids)
            .for_each(|(rank, &id)| ranks[id as usize] = rank);
        Self { ids, ranks }
    }
}
