//! What `tools/list` answers.

use std::hash::{DefaultHasher, Hasher};

use foldhash::HashSet;
use serde::Serialize;

use super::Definition;
use crate::decide::{Scope, View};
use crate::policy::toolset::List;
use crate::value::{DiscoveryMode, Name};

/// The answer to `tools/list`. It serialises as that result: `{"tools": [...]}`.
///
/// The same policy, caller and URL give the same bytes, so prompt caches stay valid.
#[derive(Clone, Debug, Serialize)]
pub struct Advertised<'a> {
    tools: Vec<Definition<'a>>,
    #[serde(skip)]
    mode: DiscoveryMode,
    #[serde(skip)]
    ignored: Vec<&'a str>,
}

impl<'a> Advertised<'a> {
    /// The meta tools if the mode is `search`, and then the others by name.
    pub fn tools(&self) -> &[Definition<'a>] {
        &self.tools
    }

    /// `Full` or `Search`, never `Auto`.
    pub fn mode(&self) -> DiscoveryMode {
        self.mode
    }

    /// The names in `?toolsets=` that meant nothing.
    pub fn ignored_toolsets(&self) -> &[&'a str] {
        &self.ignored
    }

    /// A number that changes when the list does, for one build of the host. It reads each
    /// description and schema only once in the life of a tool.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.tools.iter().for_each(|tool| tool.digest(&mut hasher));
        hasher.finish()
    }
}

impl<'a> Scope<'a> {
    pub fn advertised(&self, view: &'a View) -> Advertised<'a> {
        let (policy, settings) = (self.policy, &*self.policy.discovery);
        let mode = match view.settings.discovery.unwrap_or(settings.mode) {
            DiscoveryMode::Auto if self.admits_more_than(settings.threshold) => {
                DiscoveryMode::Search
            }
            DiscoveryMode::Auto => DiscoveryMode::Full,
            fixed => fixed,
        };
        let (mut lists, mut ignored) = (Vec::new(), Vec::new());
        for name in view
            .toolsets
            .iter()
            .map(Name::as_str)
            .filter(|&name| name != "all")
        {
            match self.named_toolset(name) {
                Some(at) => lists.extend(policy.list(at)),
                None => ignored.push(name),
            }
        }

        let mut tools =
            Vec::from_iter(Definition::meta().filter(|_| mode == DiscoveryMode::Search));
        if mode == DiscoveryMode::Full || view.toolsets.contains("all") {
            tools.extend(self.callable_tools().map(Definition::of));
        } else {
            let core = settings
                .core
                .iter()
                .filter_map(|name| policy.tools.id(name));
            let pinned = core.chain(lists.into_iter().flat_map(List::tools));
            tools.extend(self.callable_among(pinned).map(Definition::of));
        }
        Advertised {
            tools,
            mode,
            ignored,
        }
    }

    /// Providers play no part, so that an outage cannot flip the mode.
    fn admits_more_than(&self, threshold: u64) -> bool {
        let mut admitted = HashSet::default();
        self.candidates()
            .filter_map(|id| self.policy.tool_at(id))
            .any(|found| {
                self.admit(found, &mut ()).is_ok()
                    && admitted.insert(found.id)
                    && admitted.len() as u64 > threshold
            })
    }
}
