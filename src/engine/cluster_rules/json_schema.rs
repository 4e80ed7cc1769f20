//! A CRD's structural schema, checked as the API server checks it under strict field validation.

use std::collections::HashSet;

use boon::{
    Compiler, Draft, ErrorKind, InstanceToken, SchemaIndex, SchemeUrlLoader, ValidationError,
};
use serde_json::{Map, Value, json};

use super::SCHEMA;
use crate::apis::cluster_api;
use crate::policy::{Confidence, FieldPath, Findings, Json, Path};

const HERE: Path<'static> = Path::root("");
/// The most that the API server takes in a request.
const MOST_BYTES: usize = 3 << 20;
const LONGEST_PATTERN_SHOWN: usize = 120;

pub(super) struct JsonSchema {
    schemas: boon::Schemas,
    index: SchemaIndex,
}

impl JsonSchema {
    pub(super) fn compile(structural: &Value) -> Option<Self> {
        const URL: &str = "urn:nodegate:crd";
        // The API server refuses a `$ref`, and a few of them can stand for a huge schema.
        let text = structural.to_string();
        if text.len() > MOST_BYTES || text.contains(r#""$ref":""#) {
            return None;
        }
        let mut compiler = Compiler::new();
        compiler.set_default_draft(Draft::V4);
        // This loader knows no scheme, so nothing can make it read a file.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.add_resource(URL, with_envelope(convert(structural))).ok()?;
        let mut schemas = boon::Schemas::new();
        let index = compiler.compile(URL, &mut schemas).ok()?;
        Some(Self { schemas, index })
    }

    pub(super) fn check(&self, object: &Value, findings: &mut Findings) {
        // Cluster API's own webhooks fill some of what its CRDs require.
        let may_be_filled = cluster_api::has_group(object.group());
        let of_missing = if may_be_filled { Confidence::Doubtful } else { Confidence::Certain };
        if let Err(error) = self.schemas.validate(object, self.index) {
            report(&error, of_missing, findings);
        }
    }
}

/// A structural schema as plain JSON Schema.
fn convert(schema: &Value) -> Value {
    let Some(mut converted) = schema.as_object().cloned() else { return schema.clone() };
    for keyword in ["format", "id", "$schema", "default"] {
        converted.remove(keyword);
    }
    for keyword in ["items", "additionalProperties"] {
        if let Some(child) = converted.get_mut(keyword) {
            *child = convert_child(child);
        }
    }
    if schema.flag("x-kubernetes-int-or-string") {
        converted.insert("type".into(), json!(["integer", "string"]));
    }
    if schema.text("type") == "object" && !converted.contains_key("additionalProperties") {
        let fields = schema.at("properties").as_object().into_iter().flatten();
        let fields = Map::from_iter(fields.map(|(name, it)| (name.clone(), convert_child(it))));
        let keeps_unknown = schema.flag("x-kubernetes-preserve-unknown-fields");
        converted.insert("properties".into(), fields.into());
        converted.insert("additionalProperties".into(), keeps_unknown.into());
    }
    converted.into()
}

fn convert_child(schema: &Value) -> Value {
    let is_whole_object = schema.flag("x-kubernetes-embedded-resource");
    if is_whole_object { with_envelope(convert(schema)) } else { convert(schema) }
}

/// Allows the fields that every Kubernetes object has, whatever its schema says of them.
fn with_envelope(mut converted: Value) -> Value {
    if let Some(fields) = converted.get_mut("properties").and_then(Value::as_object_mut) {
        fields.extend(["apiVersion", "kind", "metadata"].map(|name| (name.to_owned(), json!({}))));
    }
    converted
}

/// `of_missing` is the confidence of the findings about missing fields.
fn report(error: &ValidationError<'_, '_>, of_missing: Confidence, findings: &mut Findings) {
    let field = field_of(error);
    let below = |name: &str| field.clone().join(&HERE.member(name).into());
    match &error.kind {
        ErrorKind::Group | ErrorKind::Schema { .. } | ErrorKind::AllOf => {
            error.causes.iter().for_each(|cause| report(cause, of_missing, findings));
        }
        ErrorKind::Required { want } => {
            for name in want {
                let finding = findings.required(&SCHEMA, below(name), "must be set");
                finding.certain_if(of_missing == Confidence::Certain);
            }
        }
        ErrorKind::AdditionalProperties { got } => {
            for name in got {
                findings.forbidden(&SCHEMA, below(name), "is not a known field");
            }
        }
        other => _ = findings.invalid(&SCHEMA, field, requirement(other)),
    }
}

fn field_of(error: &ValidationError<'_, '_>) -> FieldPath {
    let steps = error.instance_location.tokens.iter().map(|token| match token {
        InstanceToken::Prop(name) => HERE.member(name),
        InstanceToken::Item(index) => HERE.index(*index),
    });
    steps.fold(FieldPath::default(), |path, step| path.join(&step.into()))
}

/// boon's own messages quote values, which may be secret.
fn requirement(kind: &ErrorKind<'_, '_>) -> String {
    match kind {
        ErrorKind::Type { want, .. } => {
            let types = Vec::from_iter(want.iter().map(|it| it.to_string()));
            format!("must be of type {}", types.join(" or "))
        }
        ErrorKind::Enum { want } => {
            let values = Vec::from_iter(want.iter().map(Value::to_string));
            format!("must be one of {}", values.join(", "))
        }
        ErrorKind::Pattern { want, .. } => {
            format!("must match {}", String::from_iter(want.chars().take(LONGEST_PATTERN_SHOWN)))
        }
        ErrorKind::Minimum { want, .. } => format!("must be at least {want}"),
        ErrorKind::Maximum { want, .. } => format!("must be at most {want}"),
        ErrorKind::MinLength { want, .. }
        | ErrorKind::MinItems { want, .. }
        | ErrorKind::MinProperties { want, .. } => format!("must have a length of at least {want}"),
        ErrorKind::MaxLength { want, .. }
        | ErrorKind::MaxItems { want, .. }
        | ErrorKind::MaxProperties { want, .. } => format!("must have a length of at most {want}"),
        _ => "is not what the CRD allows here".to_owned(),
    }
}

/// Reports the repeated items of each list that the structural `schema` calls a set or a map.
pub(super) fn check_lists(value: &Value, path: Path<'_>, schema: &Value, findings: &mut Findings) {
    let is_unique = matches!(schema.text("x-kubernetes-list-type"), "map" | "set");
    let mut seen = HashSet::new();
    for (path, item) in path.items(value.as_array().map_or(&[], Vec::as_slice)) {
        if is_unique && !seen.insert(identity(item, schema)) {
            findings.duplicate(&SCHEMA, path, "repeats an earlier item");
        }
        check_lists(item, path, schema.at("items"), findings);
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        let of_member = schema.at("properties").get(name).or(schema.get("additionalProperties"));
        if let Some(schema) = of_member {
            check_lists(member, path.member(name), schema, findings);
        }
    }
}

/// What sets an item apart from the others: its keys, or in a set the whole of it.
fn identity<'a>(item: &'a Value, list_schema: &Value) -> Vec<Option<&'a Value>> {
    match list_schema.list("x-kubernetes-list-map-keys") {
        [] => vec![Some(item)],
        keys => keys.iter().map(|key| item.get(key.as_str()?)).collect(),
    }
}
