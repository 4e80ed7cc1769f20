//! The value that an operation writes, and whether its patch is enabled.

use serde_json::{Value, json};

use crate::adapters::topology::{Fault, Inputs, Read, has_variable, has_variable_in_action, reads};
use crate::model::Text;
use crate::model::class::Operation;
use crate::syntax::document;
use crate::syntax::go_template::{self, Dialect, RenderError};

const PLACEHOLDER: &str = "it depends on a placeholder";

#[derive(Clone, PartialEq)]
pub(super) enum Computed {
    Known(Value),
    /// A name or a uid in it is made up.
    MadeUp(Value),
    Unknown(&'static str),
    Fails(Fault),
}

pub(super) fn reads_of(operation: &Operation) -> Vec<Read> {
    if operation.variable.is_set() {
        vec![reads::of_variable(operation.variable.as_str())]
    } else {
        reads::of_template(operation.template.as_str())
    }
}

/// A known result is `true` or `false`.
pub(super) fn condition(enabled_if: &Text, reads: &[Read], inputs: &Inputs<'_>) -> Computed {
    if !enabled_if.is_set() {
        return Computed::Known(json!(true));
    }
    match of_template(enabled_if.as_str(), reads, inputs) {
        Computed::Known(value) if has_variable(&value) => Computed::Unknown(PLACEHOLDER),
        Computed::Known(value) => Computed::Known(json!(value == true)),
        Computed::MadeUp(_) => Computed::Unknown("its condition depends on a generated name"),
        undecided => undecided,
    }
}

pub(super) fn compute(operation: &Operation, reads: &[Read], inputs: &Inputs<'_>) -> Computed {
    if operation.verb.as_str() == "remove" {
        Computed::Known(Value::Null)
    } else if !["add", "replace"].contains(&operation.verb.as_str()) {
        Computed::Unknown("Cluster API refuses its operation")
    } else if operation.variable.is_set() {
        of_variable(&operation.variable, reads, inputs)
    } else if operation.template.is_set() {
        of_template(operation.template.as_str(), reads, inputs)
    } else {
        Computed::Known(operation.value.known().cloned().unwrap_or_default())
    }
}

fn of_variable(path: &Text, reads: &[Read], inputs: &Inputs<'_>) -> Computed {
    if path.has_placeholder() || inputs.has_unknown_names() {
        return Computed::Unknown(PLACEHOLDER);
    }
    let pointer = format!("/{}", path.as_str().replace(['.', '['], "/").replace(']', ""));
    match inputs.data.pointer(&pointer).cloned() {
        Some(value) if inputs.has_made_up_value(reads) => Computed::MadeUp(value),
        Some(value) => Computed::Known(value),
        None if inputs.has_placeholder(reads) => Computed::Unknown(PLACEHOLDER),
        None if pointer.ends_with("/metadata/annotations") => {
            Computed::Unknown("it reads annotations, which others may add")
        }
        None => Computed::Fails(Fault::NoValue),
    }
}

fn of_template(text: &str, reads: &[Read], inputs: &Inputs<'_>) -> Computed {
    if has_variable_in_action(text) || inputs.has_placeholder(reads) {
        return Computed::Unknown(PLACEHOLDER);
    }
    match run(text, &inputs.data) {
        computed if !inputs.has_made_up_value(reads) => computed,
        computed if computed == run(text, &inputs.data_made_up_anew()) => computed,
        Computed::Known(value) => Computed::MadeUp(value),
        _ => Computed::Unknown("it depends on a generated name"),
    }
}

fn run(text: &str, data: &Value) -> Computed {
    let output = match go_template::render(text, data, Dialect::ClusterApi) {
        Ok(output) => output,
        Err(RenderError::Fails { what, .. }) => {
            return Computed::Fails(Fault::Template(what));
        }
        Err(RenderError::Syntax { .. }) => return Computed::Unknown("its template does not parse"),
        Err(RenderError::Unsupported { .. }) => {
            return Computed::Unknown("its template uses something that nodegate cannot run");
        }
        Err(RenderError::TooLarge(_)) => return Computed::Unknown("its template is too large"),
    };
    // Most conditions give one of these, and the parser costs more than the template.
    match output.trim() {
        "true" => return Computed::Known(json!(true)),
        "false" => return Computed::Known(json!(false)),
        _ => {}
    }
    match document::parse(&output).into_iter().next() {
        None => Computed::Known(Value::Null),
        Some(Ok(document)) => Computed::Known(document.value),
        Some(Err(_)) if has_variable(&json!(output)) => Computed::Unknown(PLACEHOLDER),
        Some(Err(_)) => Computed::Fails(Fault::NotYaml),
    }
}
