//! ValidatingAdmissionPolicies and their bindings.

use std::collections::HashMap;
use std::sync::Arc;

use kube_cel::KubeCelExt;
use kube_cel::cel::{Context, Value as Cel};
use serde_json::{Value, json};

use super::expression::{Expression, Variables, to_cel};
use super::policy_scope::{PolicyRequest, Scope};
use super::{NOT_EVALUATED, version};
use crate::engine::Change;
use crate::policy::{Findings, Json, Packed, Path, Protection, Rule, Severity};

/// A policy names no field, so its findings stand at the object's name.
const NAME: Path<'static> = Path::root("metadata.name");

/// Gives an object of the input by its group, kind, namespace and name.
type Find<'a> = dyn Fn([&str; 4]) -> Option<Packed> + 'a;

pub(super) struct Policies {
    bound: Vec<BoundPolicy>,
    namespaces: HashMap<String, Value>,
}

/// A policy together with one of its bindings.
struct BoundPolicy {
    rule: Arc<Rule>,
    policy_scope: Scope,
    binding_scope: Scope,
    parameters: Option<ParameterSource>,
    conditions: Vec<Expression>,
    variables: Vec<NamedExpression>,
    validations: Vec<Validation>,
}

/// The object that a policy's expressions know as `params`.
struct ParameterSource {
    group: String,
    kind: String,
    /// Empty for the namespace of the object that is judged.
    namespace: String,
    name: String,
}

struct NamedExpression {
    name: String,
    expression: Expression,
}

struct Validation {
    expression: Expression,
    message_expression: Expression,
    /// What is said if `message_expression` gives no text.
    message: String,
}

thread_local! {
    static FUNCTIONS: Context<'static> = Context::default().with_all();
}

impl Policies {
    pub(super) fn new(objects: &[Value]) -> Self {
        let of_kind = |kind| objects.iter().filter(move |object| object.text("kind") == kind);
        let bind = |binding: &Value| {
            let policy = of_kind("ValidatingAdmissionPolicy")
                .rfind(|policy| policy.name() == binding.text("spec.policyName"))?;
            BoundPolicy::read(policy, binding)
        };
        Self {
            bound: of_kind("ValidatingAdmissionPolicyBinding").filter_map(bind).collect(),
            namespaces: of_kind("Namespace").map(|it| (it.name().to_owned(), it.clone())).collect(),
        }
    }

    /// Returns whether any policy is about the object.
    pub(super) fn check(
        &self,
        change: Change<'_>,
        plural: &str,
        find: &Find<'_>,
        findings: &mut Findings,
    ) -> bool {
        let namespace = self.namespaces.get(change.new.namespace());
        let request = PolicyRequest { change, plural, namespace };
        let mut is_matched = false;
        for bound in &self.bound {
            let outcome = match bound.matches(request) {
                Some(false) => continue,
                Some(true) => bound.evaluate(request, find, findings),
                None => {
                    Err("it selects by the labels of a Namespace that is not in the input".into())
                }
            };
            is_matched = true;
            if let Err(why) = outcome {
                bound.report_not_evaluated(&why, findings);
            }
        }
        is_matched
    }
}

impl BoundPolicy {
    /// `None` if the binding neither denies nor warns.
    fn read(policy: &Value, binding: &Value) -> Option<Self> {
        let expression = |entry: &Value| Expression::of_policy(entry.text("expression"));
        let variable = |entry: &Value| NamedExpression {
            name: entry.text("name").to_owned(),
            expression: expression(entry),
        };
        Some(Self {
            rule: Arc::new(rule_named_after(policy.name(), severity_of(binding)?)),
            policy_scope: Scope::read(policy.at("spec.matchConstraints")),
            binding_scope: Scope::read(binding.at("spec.matchResources")),
            parameters: ParameterSource::read(policy, binding),
            conditions: policy.list("spec.matchConditions").iter().map(expression).collect(),
            variables: policy.list("spec.variables").iter().map(variable).collect(),
            validations: policy.list("spec.validations").iter().map(Validation::read).collect(),
        })
    }

    /// `None` if that depends on a Namespace which is not at hand.
    fn matches(&self, request: PolicyRequest<'_>) -> Option<bool> {
        match (self.policy_scope.matches(request), self.binding_scope.matches(request)) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (Some(true), Some(true)) => Some(true),
            _ => None,
        }
    }

    /// The error says why the policy as a whole cannot be evaluated.
    fn evaluate(
        &self,
        request: PolicyRequest<'_>,
        find: &Find<'_>,
        findings: &mut Findings,
    ) -> Result<(), String> {
        let object = request.change.new;
        if !self.policy_scope.has_version(version(object)) {
            return Err("the cluster would first convert the object to another version".to_owned());
        }
        let parameters = self.parameters.as_ref().map(|source| source.find_for(object, find));
        let parameters = parameters.transpose()?.unwrap_or_default();
        FUNCTIONS.with(|functions| {
            let mut context = Variables::new(functions);
            set_request(&mut context, request);
            context.set("params", to_cel(&parameters));
            self.set_variables(&mut context);
            if self.conditions_hold(&context)? {
                self.validate(&context, findings);
            }
            Ok(())
        })
    }

    /// The API server works out a variable only when it is used, so one that fails is left out.
    fn set_variables(&self, context: &mut Variables<'_>) {
        let mut values = HashMap::<String, Cel>::new();
        for NamedExpression { name, expression } in &self.variables {
            context.set("variables", values.clone().into());
            if let Ok(value) = expression.value(context) {
                values.insert(name.clone(), value);
            }
        }
        context.set("variables", values.into());
    }

    /// One condition that is false settles it, even if another cannot be evaluated.
    fn conditions_hold(&self, context: &Variables<'_>) -> Result<bool, String> {
        let outcomes = Vec::from_iter(self.conditions.iter().map(|it| it.holds(context)));
        if outcomes.contains(&Ok(false)) {
            return Ok(false);
        }
        outcomes.into_iter().find(Result::is_err).unwrap_or(Ok(true))
    }

    fn validate(&self, context: &Variables<'_>, findings: &mut Findings) {
        for validation in &self.validations {
            match validation.expression.holds(context) {
                Ok(true) => {}
                Ok(false) => {
                    _ = findings.forbidden(self.rule.clone(), NAME, validation.explain(context))
                }
                Err(why) => self.report_not_evaluated(&why, findings),
            }
        }
    }

    fn report_not_evaluated(&self, why: &str, findings: &mut Findings) {
        let message = format!("is not known to pass {}: {why}", self.rule.name);
        findings.invalid(&NOT_EVALUATED, NAME, message);
    }
}

fn severity_of(binding: &Value) -> Option<Severity> {
    let has = |action: &str| binding.list("spec.validationActions").iter().any(|it| it == action);
    if has("Deny") { Some(Severity::Error) } else { has("Warn").then_some(Severity::Warning) }
}

fn rule_named_after(policy: &str, severity: Severity) -> Rule {
    let plain_name = policy.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    Rule {
        name: format!("policy/{plain_name}").into(),
        family: None,
        severity,
        protection: Protection::Mandatory,
        why: format!("ValidatingAdmissionPolicy {policy} does not admit this.").into(),
    }
}

/// Sets the variables that describe the write.
fn set_request(context: &mut Variables<'_>, request: PolicyRequest<'_>) {
    let Change { new, old } = request.change;
    let kind = json!({"group": new.group(), "version": version(new), "kind": new.text("kind")});
    let resource =
        json!({"group": new.group(), "version": version(new), "resource": request.plural});
    let attributes = json!({
        "operation": request.operation(), "name": new.name(), "namespace": new.namespace(),
        "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
        "dryRun": false,
    });
    context.set("object", to_cel(new));
    context.set("oldObject", to_cel(old.unwrap_or(&Value::Null)));
    context.set("request", to_cel(&attributes));
    if let Some(namespace) = request.namespace {
        context.set("namespaceObject", to_cel(namespace));
    }
}

impl ParameterSource {
    fn read(policy: &Value, binding: &Value) -> Option<Self> {
        let kind = policy.at("spec.paramKind");
        let reference = binding.at("spec.paramRef");
        (!kind.is_null() && !reference.is_null()).then(|| Self {
            group: kind.group().to_owned(),
            kind: kind.text("kind").to_owned(),
            namespace: reference.text("namespace").to_owned(),
            name: reference.text("name").to_owned(),
        })
    }

    fn find_for(&self, object: &Value, find: &Find<'_>) -> Result<Value, &'static str> {
        let namespace =
            if self.namespace.is_empty() { object.namespace() } else { &self.namespace };
        let found = find([&self.group, &self.kind, namespace, &self.name]);
        found.map(|it| it.unpack()).ok_or("its parameters are not in the input, by name")
    }
}

impl Validation {
    fn read(entry: &Value) -> Self {
        let source = entry.text("expression");
        Self {
            expression: Expression::of_policy(source),
            message_expression: Expression::of_policy(entry.text("messageExpression")),
            message: match entry.text("message") {
                "" => format!("fails: {source}"),
                message => message.to_owned(),
            },
        }
    }

    fn explain(&self, context: &Variables<'_>) -> String {
        match self.message_expression.value(context) {
            Ok(Cel::String(text)) => text.to_string(),
            _ => self.message.clone(),
        }
    }
}
