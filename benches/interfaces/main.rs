//! All else that a user can call: discovery, import, review and replay.

#[path = "../support/corpus.rs"]
mod corpus;
mod discovery;
mod replay;
mod review;
#[path = "../support/mod.rs"]
mod support;

fn main() {
    let mut criterion = support::criterion();
    discovery::bench(&mut criterion);
    review::bench(&mut criterion);
    replay::bench(&mut criterion);
}
