//! API versions, in the order in which a project releases them.

use serde_json::Value;

use crate::policy::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ApiVersion {
    V1Alpha1,
    V1Alpha2,
    V1Alpha3,
    V1Alpha4,
    V1Beta1,
    V1Beta2,
    /// One that nodegate does not know yet. It is read like the newest that it knows.
    Later,
}

impl ApiVersion {
    const KNOWN: [Self; 6] = [
        Self::V1Alpha1,
        Self::V1Alpha2,
        Self::V1Alpha3,
        Self::V1Alpha4,
        Self::V1Beta1,
        Self::V1Beta2,
    ];

    pub(crate) fn of(object: &Value) -> Self {
        Self::parse(object.text("apiVersion"))
    }

    /// Takes a version with or without its group.
    pub(crate) fn parse(api_version: &str) -> Self {
        let name = api_version.rsplit('/').next().unwrap_or_default();
        Self::KNOWN.into_iter().find(|known| known.name() == name).unwrap_or(Self::Later)
    }

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::V1Alpha1 => "v1alpha1",
            Self::V1Alpha2 => "v1alpha2",
            Self::V1Alpha3 => "v1alpha3",
            Self::V1Alpha4 => "v1alpha4",
            Self::V1Beta1 => "v1beta1",
            Self::V1Beta2 => "v1beta2",
            Self::Later => "",
        }
    }
}
