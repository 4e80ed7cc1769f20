//! Nobody borrows nodegate's privileges.

use crate::policy::{Access, Cause, Findings, Lookup, Path, Resource, rules};

rules! {
    /// nodegate acts with its own wide permissions. Without this check, anyone who may write one of
    /// its resources could have it read a Secret, or change an object, that they may not. It is
    /// checked when a Secret or target is first named, and when a Secret is sent to another BMC,
    /// path or user. Access that cannot be confirmed is denied.
    CALLER_ACCESS = enforce "caller-access";
}

impl Access {
    /// `name` may be empty, for every object in the namespace.
    pub(crate) fn to(verb: &'static str, resource: Resource, namespace: &str, name: &str) -> Self {
        Self { verb, resource, namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

/// Denies `field` unless the caller has `access`, and returns whether they have.
pub(crate) fn require(
    access: &Access,
    field: Path<'_>,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) -> bool {
    let Access { verb, resource, name, .. } = access;
    // A Secret's name is not quoted, because the author may have typed the secret itself there.
    let is_named = !name.is_empty() && *resource != Resource::SECRET;
    let object = if is_named { format!(" {name:?}") } else { String::new() };
    match lookup.permits(access) {
        Some(true) => return true,
        Some(false) => {
            let message = format!("needs your own permission to {verb} {resource}{object}");
            findings.forbidden(&CALLER_ACCESS, field, message)
        }
        None => {
            let message = format!("could not confirm that you may {verb} {resource}{object}");
            findings.with_cause(Cause::Internal, &CALLER_ACCESS, field, message).hint("try again")
        }
    };
    false
}
