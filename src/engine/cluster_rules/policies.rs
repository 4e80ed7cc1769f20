//! ValidatingAdmissionPolicies and their bindings.

use std::collections::HashMap;
use std::sync::Arc;

use kube_cel::KubeCelExt;
use kube_cel::cel::{Context, Value as Cel};
use serde::Deserialize;
use serde_json::{Value, json};

use super::expression::{Expression, Variables, to_cel};
use super::{NOT_EVALUATED, version};
use crate::engine::Change;
use crate::policy::selector::{LabelSelector, Labels};
use crate::policy::{Findings, Json, Packed, Path, Protection, Rule, Severity};

const HERE: Path<'static> = Path::root("metadata.name");

/// A policy together with one of its bindings.
struct Bound {
    rule: Arc<Rule>,
    policy: Value,
    binding: Value,
    conditions: Vec<Expression>,
    variables: Vec<(String, Expression)>,
    validations: Vec<(Expression, Expression, String)>,
}

pub(super) struct Policies {
    bound: Vec<Bound>,
    namespaces: HashMap<String, Value>,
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
            let has =
                |action: &str| binding.list("spec.validationActions").iter().any(|it| it == action);
            let severity = if has("Deny") {
                Severity::Error
            } else {
                has("Warn").then_some(Severity::Warning)?
            };
            let why = format!("ValidatingAdmissionPolicy {} does not admit this.", policy.name());
            let code = |entry: &Value| Expression::of_policy(entry.text("expression"));
            let message = |entry: &Value| {
                Some(entry.text("message"))
                    .filter(|it| !it.is_empty())
                    .map_or(format!("fails: {}", entry.text("expression")), str::to_owned)
            };
            Some(Bound {
                rule: Arc::new(Rule {
                    family: None,
                    name: format!(
                        "policy/{}",
                        policy
                            .name()
                            .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
                    )
                    .into(),
                    severity,
                    protection: Protection::Mandatory,
                    why: why.into(),
                }),
                conditions: policy.list("spec.matchConditions").iter().map(code).collect(),
                variables: policy
                    .list("spec.variables")
                    .iter()
                    .map(|it| (it.text("name").to_owned(), code(it)))
                    .collect(),
                validations: policy
                    .list("spec.validations")
                    .iter()
                    .map(|it| {
                        (code(it), Expression::of_policy(it.text("messageExpression")), message(it))
                    })
                    .collect(),
                policy: policy.at("spec").clone(),
                binding: binding.at("spec").clone(),
            })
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
        find: &dyn Fn([&str; 4]) -> Option<Packed>,
        findings: &mut Findings,
    ) -> bool {
        let (namespace, mut is_matched) = (self.namespaces.get(change.new.namespace()), false);
        for bound in &self.bound {
            let scopes = [bound.policy.at("matchConstraints"), bound.binding.at("matchResources")]
                .map(|scope| matches(scope, change, plural, namespace));
            let outcome =
                match scopes {
                    _ if scopes.contains(&Some(false)) => continue,
                    [Some(true), Some(true)] => FUNCTIONS.with(|functions| {
                        bound.evaluate(functions, change, plural, namespace, find, findings)
                    }),
                    _ => Err("it selects by the labels of a Namespace that is not in the input"
                        .to_owned()),
                };
            is_matched = true;
            if let Err(why) = outcome {
                bound.not_evaluated(&why, findings);
            }
        }
        is_matched
    }
}

/// `None` if that depends on a Namespace which is not at hand.
fn matches(
    scope: &Value,
    change: Change<'_>,
    plural: &str,
    namespace: Option<&Value>,
) -> Option<bool> {
    let (object, operation) = (change.new, if change.old.is_some() { "UPDATE" } else { "CREATE" });
    let is_listed = |rule: &Value| {
        let has = |list, wanted: &str| {
            rule.list(list).iter().any(|it| it == wanted || it == "*" || it == "*/*")
        };
        let has_version =
            has("apiVersions", version(object)) || scope.text("matchPolicy") != "Exact";
        has("operations", operation)
            && has("apiGroups", object.group())
            && has("resources", plural)
            && has_version
            && (rule.list("resourceNames").is_empty() || has("resourceNames", object.name()))
    };
    let selector = |field| LabelSelector::deserialize(scope.at(field)).unwrap_or_default();
    let labels =
        |object: &Value| Labels::deserialize(object.at("metadata.labels")).unwrap_or_default();
    let is_in = (scope.list("resourceRules").is_empty()
        || scope.list("resourceRules").iter().any(is_listed))
        && !scope.list("excludeResourceRules").iter().any(is_listed)
        && change
            .old
            .into_iter()
            .chain([object])
            .any(|it| selector("objectSelector").matches(&labels(it)));
    let (by_namespace, name) = (selector("namespaceSelector"), "kubernetes.io/metadata.name");
    let is_by_name = by_namespace
        .match_labels
        .keys()
        .chain(by_namespace.match_expressions.iter().map(|it| &it.key))
        .all(|key| key == name);
    let mut known = namespace.map(labels).unwrap_or_default();
    known.insert(name.to_owned(), object.namespace().to_owned());
    if is_in {
        (is_by_name || namespace.is_some()).then(|| by_namespace.matches(&known))
    } else {
        Some(false)
    }
}

impl Bound {
    fn not_evaluated(&self, why: &str, findings: &mut Findings) {
        findings.invalid(
            &NOT_EVALUATED,
            HERE,
            format!("is not known to pass {}: {why}", self.rule.name),
        );
    }

    fn evaluate(
        &self,
        functions: &Context<'_>,
        change: Change<'_>,
        plural: &str,
        namespace: Option<&Value>,
        find: &dyn Fn([&str; 4]) -> Option<Packed>,
        findings: &mut Findings,
    ) -> Result<(), String> {
        let (object, mut context) = (change.new, Variables::new(functions));
        let listed = self
            .policy
            .list("matchConstraints.resourceRules")
            .iter()
            .flat_map(|rule| rule.list("apiVersions"));
        if !listed.into_iter().any(|it| it == "*" || it == version(object)) {
            return Err("the cluster would first convert the object to another version".to_owned());
        }
        let (kind, resource) = (
            json!({"group": object.group(), "version": version(object), "kind": object.text("kind")}),
            json!({"group": object.group(), "version": version(object), "resource": plural}),
        );
        let operation = if change.old.is_some() { "UPDATE" } else { "CREATE" };
        let request = json!({
            "operation": operation, "name": object.name(), "namespace": object.namespace(),
            "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
            "dryRun": false,
        });
        let given = [
            ("object", Some(object)),
            ("oldObject", Some(change.old.unwrap_or(&Value::Null))),
            ("request", Some(&request)),
            ("namespaceObject", namespace),
        ];
        for (name, value) in given.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            context.set(name, to_cel(value));
        }
        let (kind, reference) = (self.policy.at("paramKind"), self.binding.at("paramRef"));
        let parameters = if kind.is_null() || reference.is_null() {
            Value::Null
        } else {
            let namespace = Some(reference.text("namespace"))
                .filter(|it| !it.is_empty())
                .unwrap_or(object.namespace());
            find([kind.group(), kind.text("kind"), namespace, reference.text("name")])
                .ok_or("its parameters are not in the input, by name")?
                .unpack()
        };
        context.set("params", to_cel(&parameters));

        // The API server works out a variable only when it is used, so one that fails is left out.
        let mut variables = HashMap::<String, Cel>::new();
        for (name, code) in &self.variables {
            context.set("variables", variables.clone().into());
            variables.extend(code.value(&context).ok().map(|value| (name.clone(), value)));
        }
        context.set("variables", variables.into());
        let conditions =
            Vec::from_iter(self.conditions.iter().map(|condition| condition.holds(&context)));
        if conditions.contains(&Ok(false)) {
            return Ok(());
        }
        conditions.into_iter().try_for_each(|condition| condition.map(drop))?;
        for (code, explanation, message) in &self.validations {
            match (code.holds(&context), explanation.value(&context)) {
                (Ok(true), _) => {}
                (Ok(false), Ok(Cel::String(text))) => {
                    _ = findings.forbidden(self.rule.clone(), HERE, text.as_str())
                }
                (Ok(false), _) => _ = findings.forbidden(self.rule.clone(), HERE, message),
                (Err(why), _) => self.not_evaluated(&why, findings),
            }
        }
        Ok(())
    }
}
