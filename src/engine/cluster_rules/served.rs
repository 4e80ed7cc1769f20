//! One version of a CRD: its schema is checked by boon, and its CEL rules by kube-cel.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use serde_json::Value;

use super::cost::Size;
use super::expression::{self, Expression, to_cel};
use super::json_schema::{JsonSchema, check_lists};
use super::{NOT_EVALUATED, SCHEMA, cel_path};
use crate::policy::{Findings, Json, Path};

/// Where a finding about the whole object stands.
const KIND: Path<'static> = Path::root("kind");

pub(super) struct ServedVersion {
    schema: Value,
    has_status: bool,
    /// It is made on first use, since most CRDs of a repository have no object in it.
    compiled: OnceLock<Option<Compiled>>,
}

struct Compiled {
    schema: JsonSchema,
    /// `None` if any of the rules is beyond the limits.
    rules: Option<CelRules>,
}

struct CelRules {
    compiled: kube_cel::CompiledSchema,
    /// The same rules, in the form whose cost can be estimated.
    expressions: Vec<Expression>,
}

impl ServedVersion {
    /// Reads an item of a CRD's `spec.versions`.
    pub(super) fn new(version: &Value) -> Self {
        Self {
            schema: version.at("schema.openAPIV3Schema").clone(),
            has_status: version.at("subresources.status").is_object(),
            compiled: OnceLock::new(),
        }
    }

    /// The object as the API server has it when it checks the schema.
    pub(super) fn stored(&self, object: &Value) -> Value {
        let mut stored = object.clone();
        if let Some(members) = stored.as_object_mut().filter(|_| self.has_status) {
            members.remove("status");
        }
        drop_nulls(&mut stored);
        kube_cel::apply_defaults(&self.schema, &stored)
    }

    fn compile(&self) -> Option<Compiled> {
        let schema = JsonSchema::compile(&self.schema)?;
        Some(Compiled { schema, rules: CelRules::compile(&self.schema) })
    }

    pub(super) fn judge(&self, new: &Value, old: Option<&Value>) -> Findings {
        let mut findings = Findings::default();
        let Some(compiled) = self.compiled.get_or_init(|| self.compile()) else {
            let message = "has a CRD whose schema is over 3 MiB, has a $ref or cannot be compiled";
            findings.invalid(&NOT_EVALUATED, KIND, message);
            return findings;
        };
        compiled.schema.check(new, &mut findings);
        check_lists(new, Path::root(""), &self.schema, &mut findings);
        match compiled.rules.as_ref().and_then(|rules| rules.evaluate(new, old)) {
            Some(errors) => report_cel_errors(errors, new, &mut findings),
            None => {
                let message = "has a CRD whose CEL rules are beyond nodegate's limits";
                findings.invalid(&NOT_EVALUATED, KIND, message);
            }
        }
        findings
    }
}

impl CelRules {
    fn compile(schema: &Value) -> Option<Self> {
        let sources = cel_sources(schema);
        if sources.iter().any(|source| expression::excess(source).is_some()) {
            return None;
        }
        let compiled = catch_unwind(AssertUnwindSafe(|| kube_cel::compile_schema(schema))).ok()?;
        // kube-cel itself reports a rule that does not parse, if it applies to the object.
        let expressions = sources.into_iter().map(Expression::of_crd).filter(Expression::is_parsed);
        Some(Self { compiled, expressions: expressions.collect() })
    }

    /// `None` if the rules could cost too much on these objects.
    fn evaluate(&self, new: &Value, old: Option<&Value>) -> Option<Vec<kube_cel::ValidationError>> {
        let sizes = old.into_iter().chain([new]).map(|object| Size::of(&to_cel(object)));
        let size = LazyCell::new(|| sizes.fold(Size::default(), Size::max));
        if self.expressions.iter().any(|rule| rule.within(*size).is_err()) {
            return None;
        }
        let validate = AssertUnwindSafe(|| kube_cel::validate_compiled(&self.compiled, new, old));
        Some(catch_unwind(validate).ok()?.err().into_iter().flatten().collect())
    }
}

fn report_cel_errors(
    errors: Vec<kube_cel::ValidationError>,
    object: &Value,
    findings: &mut Findings,
) {
    // On an object that breaks its schema, a rule that cannot be evaluated is no news.
    let fits_schema = !findings.has(&SCHEMA);
    for error in errors {
        let field = match error.field_path.as_str() {
            "" => KIND.into(),
            path => cel_path::field_in(object, path),
        };
        if error.kind == kube_cel::ErrorKind::ValidationFailure {
            findings.invalid(&SCHEMA, field, error.message);
        } else if fits_schema {
            let message = format!("is not known to pass its CRD's rule {}", error.rule);
            findings.invalid(&NOT_EVALUATED, field, message);
        }
    }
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
