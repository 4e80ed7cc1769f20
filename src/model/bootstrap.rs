//! What a new machine is told to do at its first boot.

use super::{Reference, Text};

pub(crate) struct Bootstrap {
    pub controller_manager: Arguments,
}

/// The extra arguments of one program.
#[derive(Default)]
pub(crate) struct Arguments(pub Vec<Argument>);

pub(crate) struct Argument {
    pub name: String,
    pub value: Text,
}

impl Arguments {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Argument> {
        self.0.iter()
    }

    /// The last value of this flag. It is empty if there is none.
    pub(crate) fn value(&self, name: &str) -> &str {
        self.0.iter().rfind(|it| it.name == name).map_or("", |it| it.value.as_str())
    }
}

impl Bootstrap {
    /// Whether commands or files fetch the kubelet, so that the image need not have it.
    pub(crate) fn installs_kubernetes(&self) -> bool {
        false // TO PORT
    }

    pub(crate) fn has_external_etcd(&self) -> bool {
        false // TO PORT
    }

    /// Whether it gives ranges for Pods or Services of its own, in place of the Cluster's.
    pub(crate) fn overrides_ranges(&self) -> bool {
        false // TO PORT
    }

    /// The port on which the first API server listens.
    pub(crate) fn api_server_port(&self) -> i64 {
        6443 // TO PORT
    }

    /// Whether anything in it sets up a cloud provider or a providerID.
    pub(crate) fn prepares_provider_id(&self) -> bool {
        false // TO PORT
    }

    pub(super) fn references(&self) -> Vec<&Reference> {
        Vec::new()
    }
}
