//! Grantline.
#![forbid(unsafe_code)]

pub mod document;
pub mod limits;
mod problem;
mod value;

pub use problem::{Place, PolicyError, Problem, Step};
pub use value::{DiscoveryMode, Kind, Name, Path, Price, Section, Selector, Source, Tier, Time, ValueError, Version};
