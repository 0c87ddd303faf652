//! The one policy, as Cedar text.

pub const SLOTS: usize = 6;

pub fn policy() -> String {
    // `resource.keys` holds the tool's name and the keys of the versions that hold it.
    let access = |who: &str| {
        format!(
            r#"(principal.{who}All
                || principal.{who}Grants.containsAny(resource.keys)
                || (action != Action::"/"
                    && principal.{who}UrlGrants.containsAny(action.getTag(resource.name).versions)))"#
        )
    };
    let (agent, credential) = (access("agent"), access("credential"));
    let by_caller = some_offer(0, &["principal"]);
    let by_caller_and_entry = some_offer(0, &["principal", "resource.getTag(action.key)"]);
    format!(
        r#"permit (principal, action, resource) when {{
            (action == Action::"/" || action.hasTag(resource.name))
            && {agent}
            && (principal.plain || ((!principal.readOnly || resource.read) && {credential}))
            && (resource.local
                || (if action != Action::"/" && resource.hasTag(action.key)
                    then {by_caller_and_entry}
                    else (principal.noRules || {by_caller})))
        }};"#
    )
}

/// Whether an offer from `slot` on meets the rules of all `sources`. Stops at the first too dear.
fn some_offer(slot: usize, sources: &[&str]) -> String {
    let (mut cheap, mut fit) = (Vec::new(), Vec::new());
    for rules in sources {
        cheap.push(format!("resource.price{slot} <= {rules}.maxPrice"));
        fit.push(format!("{rules}.minTier <= resource.tier{slot}"));
        fit.push(format!("!{rules}.barred.contains(resource.provider{slot})"));
    }
    let (cheap, fit, next) = (cheap.join(" && "), fit.join(" && "), slot + 1);
    if next == SLOTS {
        return format!("({cheap} && {fit})");
    }
    let rest = some_offer(next, sources);
    format!("({cheap} && (({fit}) || (resource has price{next} && {rest})))")
}
