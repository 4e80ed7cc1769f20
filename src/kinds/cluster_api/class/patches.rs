//! A class's inline patches: their form, and whether they apply to its templates.

use serde_json::Value;

use super::{Slot, variables};
use crate::kinds::cluster_api::outline;
use crate::kinds::cluster_api::review::Review;
use crate::policy::{Field, Findings, Json, rules};

rules! {
    /// Cluster API refuses this patch, or fails to apply it and so builds no cluster of the class.
    PATCH = deny "class-patch";
    /// An `add` at a list replaces it, so what the template has there is lost. To append, end the
    /// path in `/-`.
    OVERWRITES = warn "class-patch-overwrites";
}

/// Bounds the work, which grows with patches times templates.
const MOST_TRIED: usize = 2000;

pub(crate) fn selects(selector: &Value, slot: &Slot<'_>) -> bool {
    let (role, class) = slot.role;
    let is_named = |name: &Value| match name.as_str().unwrap_or_default().split_once('*') {
        Some((start, end)) => class.starts_with(start) && class.ends_with(end),
        None => name == class,
    };
    let wanted = selector.at("matchResources").at(role);
    ["apiVersion", "kind"].iter().all(|key| selector.at(key) == slot.reference.value.at(key))
        && (wanted == true || wanted.list("names").iter().any(is_named))
}

pub(super) fn check(review: &Review<'_>, slots: &[Slot<'_>], findings: &mut Findings) {
    let class = review.object.value;
    let is_closed = review.spec.get("patches").items().all(|patch| !patch.get("external").is_set());
    // The paths that earlier patches may have made.
    let mut made: Vec<(&str, &str)> = Vec::new();
    for patch in review.spec.get("patches").items() {
        if patch.get("definitions").is_set() == patch.get("external").is_set() {
            findings.required(&PATCH, &patch, "must have either definitions or external");
        }
        for definition in
            patch.get("definitions").items().take(MOST_TRIED.saturating_sub(made.len()))
        {
            let selector = definition.get("selector");
            let selected =
                Vec::from_iter(slots.iter().filter(|slot| selects(selector.value, slot)));
            if selected.is_empty() && slots.iter().all(|slot| slot.reference.is_set()) {
                let is_known = slots.iter().any(|slot| {
                    ["apiVersion", "kind"]
                        .iter()
                        .all(|key| selector.value.at(key) == slot.reference.value.at(key))
                });
                let field =
                    if is_known { selector.get("matchResources") } else { selector.clone() };
                findings.invalid(&PATCH, &field, "selects none of the class's templates").hint("apiVersion and kind must equal those of a reference, in a role that matchResources names");
            }
            let templates = Vec::from_iter(
                selected
                    .iter()
                    .take(8)
                    .filter_map(|slot| review.stack.follow(slot.reference.value)),
            );
            for operation in
                definition.get("jsonPatches").items().take(MOST_TRIED.saturating_sub(made.len()))
            {
                let (kind, path) = (selector.text("kind"), operation.text("path"));
                if check_form(&operation, class, is_closed, findings) {
                    check_type(&operation, class, selector.value, findings);
                    let is_made = |wanted: &str| {
                        !is_closed
                            || made.iter().any(|(theirs, earlier)| {
                                *theirs == kind
                                    && wanted.starts_with(
                                        earlier.trim_end_matches("/-").trim_end_matches("/0"),
                                    )
                            })
                    };
                    let is_certain = review.is_settled() && !patch.get("enabledIf").is_set();
                    templates.iter().for_each(|template| {
                        check_target(&operation, template, is_made, is_certain, findings)
                    });
                }
                made.push((kind, path));
            }
        }
    }
}

/// Returns whether the operation is well formed.
fn check_form(
    operation: &Field<'_>,
    class: &Value,
    is_closed: bool,
    findings: &mut Findings,
) -> bool {
    let (verb, path, variable) =
        (operation.text("op"), operation.get("path"), operation.get("valueFrom.variable"));
    let is_index = |step: &str| step.parse::<u64>().is_ok_and(|index| verb != "add" || index > 0);
    let sources = [
        operation.value.get("value").is_some(),
        variable.is_set(),
        operation.get("valueFrom.template").is_set(),
    ];
    let name = variable.str().split(['.', '[']).next().unwrap_or_default();
    let (field, message) = if !["add", "replace", "remove"].contains(&verb) {
        (operation.get("op"), "must be add, replace or remove")
    } else if !path.str().starts_with("/spec") {
        (path, "must start with /spec")
    } else if path.str().split('/').any(is_index) {
        (path, "may index a list only to add, at /0 or /-")
    } else if verb != "remove" && sources.iter().filter(|given| **given).count() != 1 {
        (operation.clone(), "must have one of value, valueFrom.variable and valueFrom.template")
    } else if is_closed
        && !["", "builtin"].contains(&name)
        && variables::schema(class, name).is_none()
    {
        (variable, "is no variable of the class")
    } else {
        return true;
    };
    findings.invalid(&PATCH, &field, message);
    false
}

fn check_type(
    operation: &Field<'_>,
    class: &Value,
    selector: &Value,
    findings: &mut Findings,
) -> Option<()> {
    let (variable, steps) = (
        operation.get("valueFrom.variable"),
        Vec::from_iter(operation.text("path").split('/').skip(2)),
    );
    let wanted = match steps.as_slice() {
        [.., "controlPlaneEndpoint"] if selector.text("kind").ends_with("ClusterTemplate") => {
            "object".to_owned()
        }
        _ => outline::type_at(selector.text("kind"), outline::is_newer(selector), &steps)?,
    };
    let (field, found) = if variable.is_set() {
        let mut names = variable.str().split('.');
        let root = variables::schema(class, names.next()?)?;
        (
            variable.clone(),
            names.try_fold(root, |schema, name| schema.at("properties").get(name))?.text("type"),
        )
    } else {
        (operation.get("value"), variables::type_of(operation.value.at("value")))
    };
    if !found.is_empty() && found != wanted {
        let field = if found == "array" && steps.last() == Some(&"-") {
            operation.get("path")
        } else {
            field
        };
        findings.invalid(
            &PATCH,
            &field,
            format!("puts a value of type {found} where the template takes {wanted}"),
        );
    }
    Some(())
}

fn check_target(
    operation: &Field<'_>,
    template: &Value,
    is_made: impl Fn(&str) -> bool,
    is_certain: bool,
    findings: &mut Findings,
) {
    let path = operation.get("path");
    let Some((parent, last)) = path
        .str()
        .rsplit_once('/')
        .filter(|(parent, _)| !is_made(parent) && !parent.contains("/-") && !parent.contains("/0"))
    else {
        return;
    };
    let is_filled = |list: &Value| list.as_array().is_some_and(|items| !items.is_empty());
    let mut found = Findings::default();
    match template.pointer(parent).filter(|value| !value.is_null()) {
        // Cluster API's types write these out even when they are empty.
        None if [
            "/spec/template/spec",
            "Configuration",
            "nodeRegistration",
            "apiServer",
            "controllerManager",
            "scheduler",
            "etcd",
            "dns",
            "kubeadmConfigSpec",
        ]
        .iter()
        .any(|end| parent.ends_with(end)) => {}
        None => {
            let message = format!("needs {parent}, which template {} lacks", template.name());
            found
                .invalid(&PATCH, &path, message)
                .deny_only_if(is_certain && operation.text("op") == "add");
        }
        Some(list) if last == "-" && !is_filled(list) => {
            found
                .invalid(&PATCH, &path, "appends to an empty list, which is not stored")
                .hint("add the whole list")
                .deny_only_if(false);
        }
        Some(holder)
            if operation.text("op") == "add" && holder.get(last).is_some_and(is_filled) =>
        {
            found.invalid(
                &OVERWRITES,
                &path,
                format!("replaces the list in template {}", template.name()),
            );
        }
        Some(_) => {}
    }
    found.into_vec().into_iter().for_each(|finding| findings.push(finding));
}
