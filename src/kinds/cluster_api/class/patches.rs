//! A class's inline patches: their form, and whether they apply to its templates.

use serde_json::Value;

use super::{Slot, variables};
use crate::kinds::cluster_api::matching::{holds_placeholder, may_equal};
use crate::kinds::cluster_api::outline;
use crate::kinds::cluster_api::review::{Review, has_placeholder};
use crate::policy::{Field, Findings, Json, rules};

rules! {
    /// Cluster API refuses this patch, or fails to apply it and so builds no cluster of the class.
    /// The latter is a warning if `enabledIf`, another patch or a default may prevent it.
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

/// Whether the class calls an extension, which can define variables and patch anything.
pub(crate) fn has_extension(class: &Value) -> bool {
    class.list("spec.patches").iter().any(|patch| !patch.at("external").is_null())
}

/// The JSON patches of a class, in the order in which they are applied.
fn operations(class: &Value) -> impl Iterator<Item = &Value> {
    let definitions = class.list("spec.patches").iter().flat_map(|patch| patch.list("definitions"));
    definitions.flat_map(|definition| definition.list("jsonPatches"))
}

/// Whether a patch of the class may write at `pointer`, above it or below it.
pub(crate) fn may_change(class: &Value, pointer: &str) -> bool {
    let overlaps = |path: &str| {
        path.starts_with(pointer) || pointer.starts_with(path) || has_placeholder(path)
    };
    has_extension(class) || operations(class).any(|operation| overlaps(operation.text("path")))
}

/// Whether a later patch may replace or remove what `operation` writes.
fn may_be_overwritten(class: &Value, operation: &Value) -> bool {
    let path = operation.text("path");
    let covers = |later: &Value| {
        let theirs = later.text("path");
        // These two insert an item, and replace none.
        let inserts = theirs.ends_with("/-") || theirs.ends_with("/0");
        !inserts && path.strip_prefix(theirs).is_some_and(|it| it.is_empty() || it.starts_with('/'))
    };
    let from_here = operations(class).skip_while(|other| !std::ptr::eq(*other, operation));
    has_extension(class) || from_here.skip(1).any(covers)
}

/// The steps of a patch's path below `/spec`.
fn steps(path: &str) -> Vec<&str> {
    path.split('/').skip(2).collect()
}

pub(super) fn check(review: &Review<'_>, slots: &[Slot<'_>], findings: &mut Findings) {
    let class = review.object.value;
    let is_closed = !has_extension(class);
    // The paths that earlier patches may have made.
    let mut made: Vec<(&str, &str)> = Vec::new();
    for patch in review.spec.get("patches").items() {
        let (definitions, is_external) = (patch.get("definitions"), patch.get("external").is_set());
        let is_unconditional = !patch.get("enabledIf").is_set();
        // Certain: cluster-api `core/webhooks/admission/patch_validation.go` refuses both and neither in `validatePatchDefinitions`.
        if is_external && definitions.items().next().is_some()
            || !is_external && !definitions.is_set()
        {
            findings.required(&PATCH, &patch, "must have either definitions or external");
        }
        for definition in definitions.items().take(MOST_TRIED.saturating_sub(made.len())) {
            let selector = definition.get("selector");
            let selected =
                Vec::from_iter(slots.iter().filter(|slot| selects(selector.value, slot)));
            if selected.is_empty() {
                report_unselective(&selector, slots, findings);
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
                if check_form(&operation, class, findings) {
                    check_type(&operation, class, selector.value, is_unconditional, findings);
                    let is_made = |wanted: &str| {
                        !is_closed
                            || made.iter().any(|(theirs, earlier)| {
                                *theirs == kind
                                    && wanted.starts_with(
                                        earlier.trim_end_matches("/-").trim_end_matches("/0"),
                                    )
                            })
                    };
                    let is_certain = review.is_settled() && is_unconditional;
                    templates.iter().for_each(|template| {
                        check_target(&operation, template, is_made, is_certain, findings)
                    });
                }
                made.push((kind, path));
            }
        }
    }
}

/// For a selector that, as it is written, matches no template.
fn report_unselective(selector: &Field<'_>, slots: &[Slot<'_>], findings: &mut Findings) {
    const TYPE: [&str; 2] = ["apiVersion", "kind"];
    let may_match = |slot: &Slot<'_>| {
        let (_, worker_class) = slot.role;
        let is_unfilled = |key: &&str| has_placeholder(slot.reference.text(key));
        TYPE.iter().all(|key| may_equal(selector.text(key), slot.reference.text(key)))
            && (has_placeholder(worker_class) || TYPE.iter().any(is_unfilled))
    };
    if holds_placeholder(selector)
        || slots.iter().any(|slot| !slot.reference.is_set() || may_match(slot))
    {
        return;
    }
    let has_its_type =
        |slot: &Slot<'_>| TYPE.iter().all(|key| selector.text(key) == slot.reference.text(key));
    let field = if slots.iter().any(has_its_type) {
        selector.get("matchResources")
    } else {
        selector.clone()
    };
    // Certain: cluster-api `core/webhooks/admission/patch_validation.go` refuses it in `validateSelectors`.
    findings.invalid(&PATCH, &field, "selects none of the class's templates").hint(
        "apiVersion and kind must equal those of a reference, in a role that matchResources names",
    );
}

/// Returns whether the operation is well formed.
fn check_form(operation: &Field<'_>, class: &Value, findings: &mut Findings) -> bool {
    let (verb, path, variable) =
        (operation.text("op"), operation.get("path"), operation.get("valueFrom.variable"));
    let is_index = |step: &str| step.parse::<i64>().is_ok_and(|index| verb != "add" || index != 0);
    let sources = [
        // The API server drops a null, so it does not compete with another source.
        operation
            .value
            .get("value")
            .is_some_and(|it| !it.is_null() || !operation.get("valueFrom").is_set()),
        variable.is_set(),
        operation.get("valueFrom.template").is_set(),
    ];
    let name = variable.str().split(['.', '[']).next().unwrap_or_default();
    // Certain: cluster-api `core/webhooks/admission/patch_validation.go` refuses each in `validateJSONPatches`.
    let (field, message) = if !["add", "replace", "remove"].contains(&verb) {
        (operation.get("op"), "must be add, replace or remove")
    } else if !path.str().starts_with("/spec") {
        (path, "must start with /spec")
    } else if path.str().split('/').any(is_index) {
        (path, "may index a list only to add, at /0 or /-")
    } else if verb != "remove" && sources.iter().filter(|given| **given).count() != 1 {
        (operation.clone(), "must have one of value, valueFrom.variable and valueFrom.template")
    } else if verb != "remove"
        && !["", "builtin"].contains(&name)
        && !variables::may_define(class, name)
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
    is_unconditional: bool,
    findings: &mut Findings,
) -> Option<()> {
    let (variable, steps) = (operation.get("valueFrom.variable"), steps(operation.text("path")));
    let wanted = match steps.as_slice() {
        _ if operation.text("op") == "remove" => return None,
        ["template", "spec", "controlPlaneEndpoint"]
            if selector.text("kind").ends_with("ClusterTemplate") =>
        {
            "object".to_owned()
        }
        _ => outline::shape_at(selector, &steps)?.type_name()?.to_owned(),
    };
    let (field, found) = if variable.is_set() {
        let mut names = variable.str().split('.');
        let root = variables::schema(class, names.next()?)?;
        (
            variable.clone(),
            names.try_fold(root, |schema, name| schema.at("properties").get(name))?.text("type"),
        )
    } else {
        (
            operation.get("value"),
            crate::checks::variable_value::type_of(operation.value.at("value")),
        )
    };
    // A variable that takes any number may well be given a whole one.
    let may_be_whole = variable.is_set() && (found, &*wanted) == ("number", "integer");
    if !found.is_empty() && !may_equal(found, &wanted) && !may_be_whole {
        let field = if found == "array" && steps.last() == Some(&"-") {
            operation.get("path")
        } else {
            field
        };
        // The topology decides a control plane's `machineTemplate`, whatever the patches say.
        let is_kept =
            steps.starts_with(&["template", "spec"]) && !steps.contains(&"machineTemplate");
        let message = format!("puts a value of type {found} where the template takes {wanted}");
        // Certain: cluster-api `core/reconcilers/topology/cluster/patches/engine.go` passes it on, for the API server to refuse, in `updateDesiredState`.
        findings
            .invalid(&PATCH, &field, message)
            .certain_if(is_unconditional && is_kept && !may_be_overwritten(class, operation.value));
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
            // A default may add an object to the stored template, but adds none of kubeadm's lists or maps.
            let is_never_added =
                outline::shape_at(template, &steps(parent)).is_some_and(|it| it.is_collection());
            // Certain: cluster-api `core/reconcilers/topology/cluster/patches/engine.go` fails on a missing parent in `applyPatchToRequest`.
            found
                .invalid(&PATCH, &path, message)
                .certain_if(is_certain && is_never_added && operation.text("op") == "add");
        }
        Some(list) if last == "-" && !is_filled(list) => {
            found
                .invalid(&PATCH, &path, "appends to an empty list, which is not stored")
                .hint("add the whole list")
                .doubtful();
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
