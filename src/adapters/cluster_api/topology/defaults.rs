//! Whether two templates differ once an API server has given both their defaults.

use serde_json::Value;

use super::{has_variable, pointer};
use crate::adapters;
use crate::policy::{FieldPath, Json, SPEC, differences, without_nulls};

/// All that the CRD and the webhook of a kind of template add to it.
struct Defaults {
    kind: &'static str,
    /// It is `None` if they are the same in every API version.
    version: Option<&'static str>,
    /// Pairs of a field and its value as JSON. A value is added only where its parent is written.
    values: &'static [(&'static str, &'static str)],
}

const KNOWN: &[Defaults] = &[
    // Source: cluster-api `bootstrap/kubeadm/defaulting` in `ApplyPreviousKubeadmConfigDefaults`.
    Defaults {
        kind: "KubeadmConfigTemplate",
        version: None,
        values: &[
            ("spec.template.spec.format", r#""cloud-config""#),
            ("spec.template.spec.initConfiguration.nodeRegistration.imagePullPolicy", IF_ABSENT),
            ("spec.template.spec.joinConfiguration.nodeRegistration.imagePullPolicy", IF_ABSENT),
        ],
    },
    // Source for the others: the provider's CRD, in `config/crd/bases`.
    Defaults {
        kind: "Metal3MachineTemplate",
        version: None,
        values: &[("spec.nodeReuse", "false")],
    },
    Defaults { kind: "TinkerbellMachineTemplate", version: None, values: &[] },
    Defaults { kind: "DockerMachineTemplate", version: None, values: &[] },
    Defaults {
        kind: "VSphereMachineTemplate",
        version: Some("v1beta1"),
        values: &[("spec.template.spec.powerOffMode", r#""hard""#)],
    },
];
const IF_ABSENT: &str = r#""IfNotPresent""#;

fn known_for(template: &Value) -> Option<&'static Defaults> {
    let has_version = |version| template.text("apiVersion").ends_with(version);
    KNOWN.iter().find(|it| it.kind == template.text("kind") && it.version.is_none_or(has_version))
}

/// Whether a default may put something at these steps of the template.
pub(super) fn may_fill(template: &Value, steps: &[String]) -> bool {
    let is_at = |(fields, _): &(&str, &str)| fields.split('.').zip(steps).all(|(a, b)| a == b);
    // A webhook also writes out empty objects, such as kubeadm's sections.
    known_for(template)
        .is_none_or(|it| it.values.iter().any(is_at) || it.kind.starts_with("Kubeadm"))
}

/// A field in which two templates differ.
pub(crate) struct Difference {
    pub field: FieldPath,
    /// It is false if a default, a conversion or a placeholder may make the two equal.
    pub is_certain: bool,
}

/// The differences for which Cluster API makes a new template, which is any under `spec`. It mirrors
/// `reconcileReferencedTemplate` in cluster-api's `core/reconcilers/topology/cluster`.
pub(crate) fn template_differences(old: &Value, new: &Value) -> Vec<Difference> {
    let (old, new) = (with_defaults(old), with_defaults(new));
    if old.at("kind") != new.at("kind") {
        return vec![Difference { field: SPEC.into(), is_certain: false }];
    }
    if old.at("apiVersion") != new.at("apiVersion") {
        let fields = edits_beside_conversion(old, new);
        return fields.into_iter().map(|field| Difference { field, is_certain: false }).collect();
    }
    let fields = differences(old.at("spec"), new.at("spec"), SPEC);
    if fields.is_empty() && old.at("spec") != new.at("spec") {
        // An empty value has come or gone. Some webhooks drop those, and others keep them.
        return vec![Difference { field: SPEC.into(), is_certain: false }];
    }
    let difference = |field: FieldPath| {
        let values = [field.find(&old), field.find(&new)];
        let is_item = field.segments().last().is_some_and(|last| last.name().is_none());
        let may_be_default = values.contains(&None) && !is_item && known_for(&new).is_none();
        let is_certain = !may_be_default && !values.into_iter().flatten().any(has_variable);
        Difference { field, is_certain }
    };
    fields.into_iter().map(difference).collect()
}

/// The template's adapter knows what a conversion does to the machine's own spec.
fn edits_beside_conversion(mut old: Value, mut new: Value) -> Vec<FieldPath> {
    let edits = adapters::convert(&new).meta().rolling_edits(adapters::convert(&old).meta());
    for template in [&mut old, &mut new] {
        pointer::put(template, "spec.template.spec", Value::Null);
    }
    let around = differences(old.at("spec"), new.at("spec"), SPEC);
    edits.into_iter().map(|edit| edit.field).chain(around).collect()
}

fn with_defaults(template: &Value) -> Value {
    let mut stored = without_nulls(template);
    for (fields, value) in known_for(template).map_or(&[][..], |defaults| defaults.values) {
        let parent = fields.rsplit_once('.').map_or("", |(parent, _)| parent);
        if stored.at(parent).is_object() && stored.at(fields).is_null() {
            pointer::put(&mut stored, fields, serde_json::from_str(value).unwrap_or_default());
        }
    }
    stored
}
