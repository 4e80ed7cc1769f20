//! The form of a class's inline patches, and the templates that they select.

mod outcome;

use self::outcome::Trial;
pub(crate) use self::outcome::check_applied;
use crate::adapters::topology::{has_variable_in_action, may_be_builtin};
use crate::kinds::cluster_api::review::Review;
use crate::model::class::{Class, ClassTemplate, Operation, Patch, PatchSelector};
use crate::model::{Block, Text};
use crate::policy::{Findings, rules};
use crate::syntax::go_template::{self, BUILTINS, Error, HERMETIC_SPRIG, Use};

rules! {
    /// Cluster API refuses this patch: it is malformed, selects none of the class's templates, uses
    /// a variable that the class does not have, or has a Go template that does not parse.
    PATCH = deny "class-patch";
    /// Cluster API admits this patch but cannot apply it, and so builds no cluster of the class. It
    /// is a warning if `enabledIf`, another patch or a default may prevent that.
    FAILS = deny "class-patch-fails" in "class-patch";
    /// An `add` at a list replaces it, so what the template has there is lost. To append, end the
    /// path in `/-`.
    OVERWRITES = warn "class-patch-overwrites";
}

/// Bounds the work, which grows with the operations times the templates.
const MOST_OPERATIONS: usize = 2000;

pub(super) fn check(review: &Review<'_, Class>, findings: &mut Findings) {
    let mut trial = Trial::new(review);
    for patch in &review.new.patches {
        check_sort(patch, findings);
        check_template(&patch.enabled_if, findings);
        for definition in
            patch.definitions.iter().take(MOST_OPERATIONS.saturating_sub(trial.count()))
        {
            check_selector(&definition.selector, review.new, findings);
            let target = trial.target(patch, &definition.selector);
            for operation in
                definition.operations.iter().take(MOST_OPERATIONS.saturating_sub(trial.count()))
            {
                let faults = findings.added_by(|it| check_operation(operation, review.new, it));
                if faults.count() == 0 {
                    trial.check(operation, &target, findings);
                }
                trial.note(operation, &target);
            }
        }
    }
}

fn check_sort(patch: &Block<Patch>, findings: &mut Findings) {
    let is_ambiguous = if patch.extension.is_written() {
        !patch.definitions.items().is_empty()
    } else {
        !patch.definitions.is_written()
    };
    // Certain: cluster-api `core/webhooks/admission/patch_validation.go` refuses both and neither in `validatePatchDefinitions`.
    if is_ambiguous {
        findings.required(&PATCH, patch, "must have either definitions or external");
    }
}

fn check_selector(selector: &Block<PatchSelector>, class: &Class, findings: &mut Findings) {
    let may_be_selected =
        |template: &ClassTemplate| selector.may_select(template) || !template.reference.is_written;
    if selector.has_placeholder() || class.templates.iter().any(may_be_selected) {
        return;
    }
    let is_type_right = class.templates.iter().any(|template| selector.has_type_of(template));
    let field = if is_type_right { &selector.slots } else { &selector.location };
    // Certain: cluster-api `core/webhooks/admission/patch_validation.go` refuses it in `validateSelectors`.
    findings.invalid(&PATCH, field, "selects none of the class's templates").hint(
        "apiVersion and kind must equal those of a reference, in a role that matchResources names",
    );
}

/// Reports the first thing in the operation's form that Cluster API refuses.
fn check_operation(operation: &Block<Operation>, class: &Class, findings: &mut Findings) {
    let Operation { verb, pointer, variable, .. } = &operation.fields;
    let is_forbidden_index =
        |step: &str| step.parse::<i64>().is_ok_and(|index| verb.as_str() != "add" || index != 0);
    let takes_value = verb.as_str() != "remove";
    let sources = [
        operation.value.is_written() || operation.writes_null,
        variable.is_set(),
        operation.template.is_set(),
    ];
    let name = variable.as_str().split(['.', '[']).next().unwrap_or_default();
    let is_defined = ["", "builtin"].contains(&name) || class.may_define(name);
    let builtin = variable.as_str().strip_prefix("builtin.");

    // Certain: cluster-api `core/webhooks/admission/patch_validation.go` refuses each in `validateJSONPatches`.
    if !["add", "replace", "remove"].contains(&verb.as_str()) {
        findings.invalid(&PATCH, verb, "must be add, replace or remove");
    } else if !pointer.as_str().starts_with("/spec") {
        findings.invalid(&PATCH, pointer, "must start with /spec");
    } else if pointer.as_str().split('/').any(is_forbidden_index) {
        findings.invalid(&PATCH, pointer, "may index a list only to add, at /0 or /-");
    } else if takes_value && sources.iter().filter(|is_given| **is_given).count() != 1 {
        let message = "must have one of value, valueFrom.variable and valueFrom.template";
        findings.invalid(&PATCH, operation, message);
    } else if takes_value && !is_defined {
        findings.invalid(&PATCH, variable, "is no variable of the class");
    } else if takes_value && builtin.is_some_and(|path| !may_be_builtin(path)) {
        findings.invalid(&PATCH, variable, "is no builtin variable");
    } else if takes_value {
        check_template(&operation.template, findings);
    }
}

fn check_template(template: &Text, findings: &mut Findings) {
    if has_variable_in_action(template.as_str()) {
        return;
    }
    // Certain: cluster-api `core/webhooks/admission/patch_validation.go` refuses it in `validateEnabledIf` and `validateJSONPatchValues`.
    if let Some((line, fault)) = syntax_fault(template.as_str()) {
        let message = format!("must be a Go template: {fault}");
        findings.invalid(&PATCH, template, message).despite_placeholders().line = Some(line);
    }
}

/// The line at which Go stops parsing, and why. The template is not run.
fn syntax_fault(text: &str) -> Option<(usize, String)> {
    let template = match go_template::parse(text) {
        Ok(template) => template,
        Err(Error::Syntax { line, what }) => return Some((line, what.to_owned())),
        Err(Error::TooLarge(_) | Error::NotChecked) => return None,
    };
    go_template::uses(&template).into_iter().find_map(|(line, used)| match used {
        Use::Function { name, .. }
            if !BUILTINS.contains(&name) && !HERMETIC_SPRIG.split(' ').any(|it| it == name) =>
        {
            Some((line, format!("there is no function {name}")))
        }
        _ => None,
    })
}
