//! Which writes a ValidatingAdmissionPolicy, or its binding, is about.

use serde::Deserialize;
use serde_json::Value;

use super::version;
use crate::engine::Change;
use crate::policy::Json;
use crate::policy::selector::{LabelSelector, Labels};

/// The label that the API server gives every Namespace.
const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// A write, as the API server puts it to a policy.
#[derive(Clone, Copy)]
pub(super) struct PolicyRequest<'a> {
    pub change: Change<'a>,
    pub plural: &'a str,
    /// The object's Namespace, if the input has it.
    pub namespace: Option<&'a Value>,
}

impl PolicyRequest<'_> {
    pub(super) fn operation(&self) -> &'static str {
        if self.change.old.is_some() { "UPDATE" } else { "CREATE" }
    }
}

/// A policy's `matchConstraints`, or a binding's `matchResources`.
pub(super) struct Scope {
    included: Vec<ResourceRule>,
    excluded: Vec<ResourceRule>,
    /// Whether a write in another API version is left alone, and not converted.
    is_exact: bool,
    objects: LabelSelector,
    namespaces: LabelSelector,
}

struct ResourceRule {
    operations: Vec<String>,
    groups: Vec<String>,
    versions: Vec<String>,
    resources: Vec<String>,
    names: Vec<String>,
}

impl Scope {
    pub(super) fn read(scope: &Value) -> Self {
        let rules = |field| scope.list(field).iter().map(ResourceRule::read).collect();
        let selector = |field| LabelSelector::deserialize(scope.at(field)).unwrap_or_default();
        Self {
            included: rules("resourceRules"),
            excluded: rules("excludeResourceRules"),
            is_exact: scope.text("matchPolicy") == "Exact",
            objects: selector("objectSelector"),
            namespaces: selector("namespaceSelector"),
        }
    }

    /// `None` if that depends on a Namespace which is not at hand.
    pub(super) fn matches(&self, request: PolicyRequest<'_>) -> Option<bool> {
        let Change { new, old } = request.change;
        let is_listed = |rule: &ResourceRule| {
            rule.matches(request) && (!self.is_exact || lists(&rule.versions, version(new)))
        };
        let is_included = self.included.is_empty() || self.included.iter().any(is_listed);
        let is_excluded = self.excluded.iter().any(is_listed);
        let is_selected = old.into_iter().chain([new]).any(|it| self.objects.matches(&labels(it)));
        if !is_included || is_excluded || !is_selected {
            return Some(false);
        }
        self.selects_namespace(request)
    }

    fn selects_namespace(&self, request: PolicyRequest<'_>) -> Option<bool> {
        let in_expressions = self.namespaces.match_expressions.iter().map(|it| &it.key);
        let mut keys = self.namespaces.match_labels.keys().chain(in_expressions);
        let needs_labels = keys.any(|key| key != NAMESPACE_NAME);
        if needs_labels && request.namespace.is_none() {
            return None;
        }
        let mut known = request.namespace.map(labels).unwrap_or_default();
        known.insert(NAMESPACE_NAME.to_owned(), request.change.new.namespace().to_owned());
        Some(self.namespaces.matches(&known))
    }

    pub(super) fn has_version(&self, version: &str) -> bool {
        self.included.iter().any(|rule| lists(&rule.versions, version))
    }
}

impl ResourceRule {
    fn read(rule: &Value) -> Self {
        let texts =
            |field| rule.list(field).iter().filter_map(Value::as_str).map(Into::into).collect();
        Self {
            operations: texts("operations"),
            groups: texts("apiGroups"),
            versions: texts("apiVersions"),
            resources: texts("resources"),
            names: texts("resourceNames"),
        }
    }

    /// Whether the rule is about this write in some API version.
    fn matches(&self, request: PolicyRequest<'_>) -> bool {
        let object = request.change.new;
        lists(&self.operations, request.operation())
            && lists(&self.groups, object.group())
            && lists(&self.resources, request.plural)
            && (self.names.is_empty() || lists(&self.names, object.name()))
    }
}

fn lists(list: &[String], wanted: &str) -> bool {
    list.iter().any(|it| it == wanted || it == "*" || it == "*/*")
}

fn labels(object: &Value) -> Labels {
    Labels::deserialize(object.at("metadata.labels")).unwrap_or_default()
}
