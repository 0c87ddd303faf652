//! What to do about a name that the policy lacks.

use crate::decide::Caller;
use crate::policy::Policy;
use crate::value::Source;
use crate::value::name::META_TOOLS;
use crate::value::text::did_you_mean;

pub(super) fn on_caller(policy: &Policy, caller: Caller<'_>) -> String {
    let (source, name) = (caller.source(), caller.name());
    let other = match caller {
        Caller::Agent(_) => Source::Credential,
        Caller::Credential(_) => Source::Agent,
    };
    if policy.0.parties(other).id(name).is_some() {
        return format!("call as the {} of that name", other.noun());
    }
    did_you_mean(name, policy.0.parties(source).names())
        .unwrap_or(format!("add the {}", source.noun()))
}

pub(super) fn on_path(policy: &Policy, org: &str, path: &str) -> String {
    let slugs = policy.0.toolsets.names();
    let own = slugs.filter_map(|name| name.strip_prefix(org)?.strip_prefix('/'));
    let own = Vec::from_iter(own.map(|slug| format!("/my/{slug}")));
    let help = "give only what follows the mount point: /, /my/SLUG for a toolset of the caller's \
                org, or /@ORG/SLUG for a public one; an @VERSION has to be published";
    let guess = did_you_mean(path, own.iter().map(String::as_str));
    guess.filter(|_| !path.contains('@')).unwrap_or(help.into())
}

pub(super) fn on_tool(policy: &Policy, tool: &str) -> String {
    if META_TOOLS.contains(&tool) {
        return "a meta tool needs no grant; ask about the tool that it should find or run".into();
    }
    did_you_mean(tool, policy.0.tools.names()).unwrap_or("add the tool to the policy".into())
}
