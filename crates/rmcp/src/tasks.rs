//! Whose each task is. A task holds a tool's result, and rmcp gives it to anyone who names it.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rmcp::ErrorData;
use rmcp::model::Task;

use crate::{Identity, lock};

/// The least time for which a task that nobody asks about is remembered.
const KEPT: Duration = Duration::from_hours(24);

#[derive(Default)]
pub(crate) struct Tasks(Mutex<Owners>);

#[derive(Default)]
struct Owners {
    /// Keyed by both, since handlers of different sessions may give out the same id.
    leases: HashMap<(Identity, String), Lease>,
    /// Sweeping when the map has doubled keeps the cost of each new task constant.
    sweep_at: usize,
}

struct Lease {
    used: Instant,
    kept: Duration,
}

impl Tasks {
    pub fn record(&self, owner: &Identity, task: &Task) {
        let lease = Lease {
            used: Instant::now(),
            kept: KEPT.max(Duration::from_millis(task.ttl_ms.unwrap_or(0))),
        };
        let Owners { leases, sweep_at } = &mut *lock(&self.0);
        leases.insert((owner.clone(), task.task_id.clone()), lease);
        if leases.len() > *sweep_at {
            leases.retain(|_, lease| lease.used.elapsed() < lease.kept);
            *sweep_at = 2 * leases.len();
        }
    }

    /// Another's task is refused just as a missing one is.
    pub fn claim(&self, caller: &Identity, id: &str) -> Result<(), ErrorData> {
        let unknown = || ErrorData::invalid_params("This caller has no task with that id.", None);
        let (key, mut owners) = ((caller.clone(), id.to_owned()), lock(&self.0));
        owners.leases.get_mut(&key).ok_or_else(unknown)?.used = Instant::now();
        Ok(())
    }
}
