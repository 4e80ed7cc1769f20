//! Names of Kubernetes resource types.

use std::fmt;

/// One version of one resource type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Resource {
    /// Empty for the core group.
    pub group: &'static str,
    pub version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    /// Whether `status` is a subresource.
    pub has_status: bool,
}

impl Resource {
    pub(crate) const SECRET: Self = Self::new("", "v1", "Secret", "secrets").without_status();
    pub(crate) const CONFIG_MAP: Self =
        Self::new("", "v1", "ConfigMap", "configmaps").without_status();
    pub(crate) const NAMESPACE: Self =
        Self { namespaced: false, ..Self::new("", "v1", "Namespace", "namespaces") };
    pub(crate) const DEFINITION: Self = Self {
        namespaced: false,
        ..Self::new(
            "apiextensions.k8s.io",
            "v1",
            "CustomResourceDefinition",
            "customresourcedefinitions",
        )
    };

    /// A namespaced resource with a status subresource.
    pub(crate) const fn new(
        group: &'static str,
        version: &'static str,
        kind: &'static str,
        plural: &'static str,
    ) -> Self {
        Self { group, version, kind, plural, namespaced: true, has_status: true }
    }

    pub(crate) const fn without_status(self) -> Self {
        Self { has_status: false, ..self }
    }

    pub(crate) fn api_version(&self) -> String {
        match self.group {
            "" => self.version.to_owned(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// `Kind.group`, as kubectl takes it.
    pub(crate) fn qualified_kind(&self) -> String {
        format!("{}.{}", self.kind, self.group).trim_end_matches('.').to_owned()
    }

    /// Whether a CustomResourceDefinition, rather than Kubernetes itself, provides it.
    pub(crate) fn is_custom(&self) -> bool {
        self.group.contains('.') && *self != Self::DEFINITION
    }
}

/// `plural.group`, which is also the name of the resource's definition.
impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group {
            "" => f.write_str(self.plural),
            group => write!(f, "{}.{group}", self.plural),
        }
    }
}
