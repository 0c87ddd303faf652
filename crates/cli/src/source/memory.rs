//! A ceiling on the memory that loading takes.
//!
//! A file's size cannot give one: a byte of a description costs two, and a byte of `[[[0]]]`
//! over a hundred. A size limit that was safe for the second would refuse real policies.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// A parser gains a few MiB in this time.
const INTERVAL: Duration = Duration::from_millis(5);

/// Does the work, and calls `exceeded` from another thread if the process grows by over `bytes`.
pub fn watch<T>(bytes: usize, exceeded: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    let resident = || memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem);
    let ceiling = resident().saturating_add(bytes);
    let (working, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let watcher = move || {
            while finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if resident() > ceiling {
                    return exceeded();
                }
            }
        };
        // Where no thread can be started, the size limits still hold.
        drop(thread::Builder::new().spawn_scoped(scope, watcher));
        let _working = working;
        work()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether holding 64 MiB is found to exceed the budget, within that time.
    fn exceeds(budget: usize, patience: Duration) -> bool {
        let (alarm, alarms) = mpsc::channel();
        let work = || {
            let _held = std::hint::black_box(vec![1u8; 64 << 20]);
            alarms.recv_timeout(patience).is_ok()
        };
        watch(budget, move || alarm.send(()).unwrap(), work)
    }

    #[test]
    fn only_growth_past_the_budget_is_reported() {
        assert!(exceeds(16 << 20, Duration::from_secs(120)));
        assert!(!exceeds(1 << 30, 10 * INTERVAL));
    }
}
