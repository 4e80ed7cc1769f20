//! The schemas of CRDs: JSON Schema by boon, and the CEL rules by kube-cel.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use boon::{
    Compiler, Draft, ErrorKind, InstanceToken, SchemaIndex, SchemeUrlLoader, ValidationError,
};
use serde_json::{Value, json};

use super::cost::Size;
use super::expression::{self, Expression, to_cel};
use super::source::{Given, Source, Standing};
use super::{NOT_EVALUATED, SCHEMA, version};
use crate::engine::{Change, ratchet};
use crate::policy::{Field, FieldPath, Findings, Json, Path};

const HERE: Path<'static> = Path::root("");
/// The most that the API server takes in a request.
const MOST_BYTES: usize = 3 << 20;

struct Compiled {
    schemas: boon::Schemas,
    index: SchemaIndex,
    /// Absent if any is beyond the limits.
    rules: Option<kube_cel::CompiledSchema>,
    /// The same, for their cost.
    expressions: Vec<Expression>,
}

struct Served {
    schema: Value,
    has_status: bool,
    /// Most CRDs of a repository have no object in it.
    compiled: OnceLock<Option<Compiled>>,
}

/// One CRD. The input may have several for a kind.
struct Definition {
    plural: String,
    versions: HashMap<String, Served>,
    file: String,
    given: Given,
}

/// By `Kind.group`.
pub(super) struct Schemas(HashMap<String, Vec<Definition>>);

impl Schemas {
    pub(super) fn new(sources: &[Source]) -> Self {
        let mut by_kind = HashMap::<_, Vec<_>>::new();
        for Source { object: crd, file, given } in sources {
            let versions = crd.list("spec.versions");
            if crd.text("apiVersion") != "apiextensions.k8s.io/v1"
                || !versions.iter().any(|it| it.at("schema").is_object())
            {
                continue;
            }
            let served = versions.iter().filter(|it| it.flag("served"));
            let kind = format!("{}.{}", crd.text("spec.names.kind"), crd.text("spec.group"));
            by_kind.entry(kind).or_default().push(Definition {
                plural: crd.text("spec.names.plural").to_owned(),
                versions: served.map(|it| (it.text("name").to_owned(), Served::new(it))).collect(),
                file: file.clone(),
                given: *given,
            });
        }
        Self(by_kind)
    }

    fn of(&self, object: &Value) -> &[Definition] {
        let kind = format!("{}.{}", object.text("kind"), object.group());
        self.0.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub(super) fn plural(&self, object: &Value) -> Option<&str> {
        self.of(object).first().map(|definition| definition.plural.as_str())
    }

    /// Judges the object in `file` by the CRD that its cluster is most likely to have. Returns the
    /// object with that CRD's defaults.
    pub(super) fn check(
        &self,
        change: Change<'_>,
        file: &str,
        findings: &mut Findings,
    ) -> Option<Value> {
        let standing = |it: &Definition| Standing::of(it.given, &it.file, file);
        let serves = |it: &Definition| it.versions.contains_key(version(change.new));
        let definition = self.of(change.new).iter().max_by_key(|it| (standing(it), serves(it)))?;
        let is_certain = standing(definition) != Standing::InAnotherFolder;
        let advice =
            if is_certain { "" } else { "; if the cluster has that one, name it with --crds" };
        let mut found = Findings::default();
        let stored = definition.check(change, &mut found);
        for mut finding in found.into_vec() {
            finding
                .certain_if(is_certain)
                .hint(format!("the CRD is in {}{advice}", definition.file));
            findings.push(finding);
        }
        stored
    }
}

impl Definition {
    fn check(&self, change: Change<'_>, findings: &mut Findings) -> Option<Value> {
        let Some(served) = self.versions.get(version(change.new)) else {
            let message = "is no version that the CRD serves";
            findings.not_supported(&SCHEMA, Path::root("apiVersion"), message);
            return None;
        };
        let new = served.stored(change.new);
        let old = change.old.filter(|old| version(old) == version(change.new));
        let old = old.map(|old| served.stored(old));
        let mut found = served.judge(&new, old.as_ref()).into_vec();
        if let Some(old) = &old {
            ratchet::forgive(&mut found, &new, &served.judge(old, Some(old)).into_vec(), old);
        }
        found.into_iter().for_each(|finding| findings.push(finding));
        Some(new)
    }
}

impl Served {
    /// From an item of a CRD's `spec.versions`.
    fn new(version: &Value) -> Self {
        Self {
            schema: version.at("schema.openAPIV3Schema").clone(),
            has_status: version.at("subresources.status").is_object(),
            compiled: OnceLock::new(),
        }
    }

    fn stored(&self, object: &Value) -> Value {
        let mut stored = object.clone();
        json_patch::merge(
            &mut stored,
            &if self.has_status { json!({"status": null}) } else { json!({}) },
        );
        drop_nulls(&mut stored);
        kube_cel::apply_defaults(&self.schema, &stored)
    }

    fn compile(&self) -> Option<Compiled> {
        // The API server refuses a `$ref`, and a few of them can stand for a huge schema.
        let text = self.schema.to_string();
        if text.len() > MOST_BYTES || text.contains(r#""$ref":""#) {
            return None;
        }
        let (mut schemas, mut compiler, url) =
            (boon::Schemas::new(), Compiler::new(), "urn:nodegate:crd");
        compiler.set_default_draft(Draft::V4);
        // Nothing may read a file.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.add_resource(url, json_schema(&self.schema, true)).ok()?;
        let index = compiler.compile(url, &mut schemas).ok()?;
        let sources = cel_sources(&self.schema);
        let is_bounded = sources.iter().all(|source| expression::excess(source).is_none());
        let rules = is_bounded
            .then(|| catch_unwind(AssertUnwindSafe(|| kube_cel::compile_schema(&self.schema))).ok())
            .flatten();
        // kube-cel reports one that does not parse, where it applies.
        let expressions = sources.into_iter().map(Expression::of_crd).filter(Expression::is_parsed);
        Some(Compiled { schemas, index, rules, expressions: expressions.collect() })
    }

    fn judge(&self, new: &Value, old: Option<&Value>) -> Findings {
        let mut findings = Findings::default();
        let Some(Compiled { schemas, index, rules, expressions }) =
            self.compiled.get_or_init(|| self.compile())
        else {
            findings.invalid(
                &NOT_EVALUATED,
                Path::root("kind"),
                "has a CRD whose schema is over 3 MiB, has a $ref or cannot be compiled",
            );
            return findings;
        };
        if let Err(error) = schemas.validate(new, *index) {
            // Cluster API's own webhooks fill some of what its CRDs require.
            report(&error, !new.group().ends_with("cluster.x-k8s.io"), &mut findings);
        }
        check_lists(&Field::root(new), &self.schema, &mut findings);
        let sizes = old.into_iter().chain([new]).map(|object| Size::of(&to_cel(object)));
        let size = LazyCell::new(|| sizes.fold(Size::default(), Size::max));
        let is_affordable = expressions.iter().all(|rule| rule.within(*size).is_ok());
        let outcome = rules.as_ref().filter(|_| is_affordable).and_then(|rules| {
            catch_unwind(AssertUnwindSafe(|| kube_cel::validate_compiled(rules, new, old))).ok()
        });
        let Some(outcome) = outcome else {
            findings.invalid(
                &NOT_EVALUATED,
                Path::root("kind"),
                "has a CRD whose CEL rules are beyond nodegate's limits",
            );
            return findings;
        };
        let is_well_typed = !findings.has(&SCHEMA);
        for error in outcome.err().into_iter().flatten() {
            let field = field_in(new, &error.field_path);
            if error.kind == kube_cel::ErrorKind::ValidationFailure {
                findings.invalid(&SCHEMA, field, error.message);
            } else if is_well_typed {
                findings.invalid(
                    &NOT_EVALUATED,
                    field,
                    format!("is not known to pass its CRD's rule {}", error.rule),
                );
            }
        }
        findings
    }
}

/// kube-cel writes an index in brackets, and joins names with dots even if they hold dots
/// themselves. So only the object can tell how its path is to be read.
fn field_in(object: &Value, path: &str) -> FieldPath {
    if path.is_empty() {
        return Path::root("kind").into();
    }
    let (mut field, mut rest) = (Field::root(object), path);
    while !rest.is_empty() {
        rest = rest.strip_prefix('.').unwrap_or(rest);
        field = take_bracketed(&field, &mut rest).unwrap_or_else(|| take_member(&field, &mut rest));
    }
    FieldPath::from(&field)
}

/// Takes `[0]` or `['key']` from the start of `rest`, if it is there.
fn take_bracketed<'a>(parent: &Field<'a>, rest: &mut &'a str) -> Option<Field<'a>> {
    let (inside, after) = rest.strip_prefix('[')?.split_once(']')?;
    *rest = after;
    Some(match inside.parse() {
        Ok(index) if parent.value.is_array() => parent.index(index),
        _ => parent.key(inside.trim_matches('\'')),
    })
}

/// Takes from the start of `rest` the longest name that `parent` has, or else the shortest name.
fn take_member<'a>(parent: &Field<'a>, rest: &mut &'a str) -> Field<'a> {
    let text = *rest;
    let ends = text.match_indices(['.', '[']).map(|(at, _)| at).chain([text.len()]);
    let mut names = ends.filter_map(|end| text.get(..end)).filter(|name| !name.is_empty());
    let present = names.clone().rfind(|name| parent.value.get(name).is_some());
    let name = present.or_else(|| names.next()).unwrap_or(text);
    *rest = text.strip_prefix(name).unwrap_or_default();
    parent.member(name)
}

/// Each rule and message expression, wherever it stands.
fn cel_sources(schema: &Value) -> HashSet<&str> {
    let own = schema.list("x-kubernetes-validations").iter();
    let own = own.flat_map(|it| ["rule", "messageExpression"].map(|key| it.text(key)));
    let members = schema.as_object().into_iter().flat_map(|members| members.values());
    let below = members.chain(schema.as_array().into_iter().flatten()).flat_map(cel_sources);
    own.filter(|source| !source.is_empty()).chain(below).collect()
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// A structural schema as JSON Schema, under strict field validation.
fn json_schema(schema: &Value, is_resource: bool) -> Value {
    let Some(mut converted) = schema.as_object().cloned() else { return schema.clone() };
    let inner = |schema: &Value| json_schema(schema, schema.flag("x-kubernetes-embedded-resource"));
    converted
        .retain(|keyword, _| !["format", "id", "$schema", "default"].contains(&keyword.as_str()));
    for keyword in ["items", "additionalProperties"] {
        converted.get_mut(keyword).into_iter().for_each(|child| *child = inner(child));
    }
    if schema.flag("x-kubernetes-int-or-string") {
        converted.insert("type".into(), json!(["integer", "string"]));
    }
    if schema.text("type") == "object" && !converted.contains_key("additionalProperties") {
        let mut properties: serde_json::Map<_, _> = schema
            .at("properties")
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, it)| (name.clone(), inner(it)))
            .collect();
        properties.extend(
            ["apiVersion", "kind", "metadata"]
                .into_iter()
                .filter(|_| is_resource)
                .map(|name| (name.to_owned(), json!({}))),
        );
        converted.insert("properties".into(), properties.into());
        converted.insert(
            "additionalProperties".into(),
            schema.flag("x-kubernetes-preserve-unknown-fields").into(),
        );
    }
    converted.into()
}

/// boon's own messages quote values, which may be secret.
fn report(error: &ValidationError<'_, '_>, requires: bool, findings: &mut Findings) {
    let field =
        error.instance_location.tokens.iter().fold(
            FieldPath::default(),
            |path, token| match token {
                InstanceToken::Prop(name) => path.join(&HERE.member(name).into()),
                InstanceToken::Item(index) => path.join(&HERE.index(*index).into()),
            },
        );
    let below = |name: &str| field.clone().join(&HERE.member(name).into());
    let message = match &error.kind {
        ErrorKind::Group | ErrorKind::Schema { .. } | ErrorKind::AllOf => {
            return error.causes.iter().for_each(|cause| report(cause, requires, findings));
        }
        ErrorKind::Required { want } => {
            return want.iter().for_each(|name| {
                _ = findings.required(&SCHEMA, below(name), "must be set").certain_if(requires)
            });
        }
        ErrorKind::AdditionalProperties { got } => {
            return got.iter().for_each(|name| {
                _ = findings.forbidden(&SCHEMA, below(name), "is not a known field")
            });
        }
        ErrorKind::Type { want, .. } => format!(
            "must be of type {}",
            Vec::from_iter(want.iter().map(|it| it.to_string())).join(" or ")
        ),
        ErrorKind::Enum { want } => format!(
            "must be one of {}",
            Vec::from_iter(want.iter().map(Value::to_string)).join(", ")
        ),
        ErrorKind::Pattern { want, .. } => {
            format!("must match {}", String::from_iter(want.chars().take(120)))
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
    };
    findings.invalid(&SCHEMA, field, message);
}

/// Lists whose items, or their keys, are unique.
fn check_lists(field: &Field<'_>, schema: &Value, findings: &mut Findings) {
    let (keys, mut seen) = (schema.list("x-kubernetes-list-map-keys"), HashSet::new());
    for item in field.items() {
        let identity = if keys.is_empty() {
            item.value.to_string()
        } else {
            json!(Vec::from_iter(keys.iter().map(|key| item.value.get(key.as_str()?)))).to_string()
        };
        if matches!(schema.text("x-kubernetes-list-type"), "map" | "set") && !seen.insert(identity)
        {
            findings.duplicate(&SCHEMA, &item, "repeats an earlier item");
        }
        check_lists(&item, schema.at("items"), findings);
    }
    for (name, member) in field.members() {
        if let Some(schema) =
            schema.at("properties").get(name).or(schema.get("additionalProperties"))
        {
            check_lists(&member, schema, findings);
        }
    }
}
