//! The settings that only kubeadm has.

use crate::model::cluster::Endpoint;
use crate::model::{At, Block, List, Text};

pub(crate) struct Kubeadm {
    /// `kubeadm init` reads these on the first machine, and publishes them in the cluster.
    pub cluster: Block<ClusterSettings>,
    /// `kubeadm init` runs on a cluster's first machine.
    pub init: Block<Run>,
    /// `kubeadm join` runs on every other machine.
    pub join: Block<Run>,
    /// It is written if a machine that joins is to run the control plane.
    pub joins_control_plane: At<()>,
    /// Whether a machine that joins finds the cluster through a kubeconfig, and not by a token.
    pub discovers_by_file: bool,
}

impl Kubeadm {
    pub(crate) fn runs(&self) -> [&Run; 2] {
        [&self.init, &self.join]
    }
}

/// The settings of `kubeadm init` or of `kubeadm join`.
pub(crate) struct Run {
    pub skipped_phases: List<Text>,
    /// The preflight checks whose errors are ignored.
    pub ignored_checks: List<Text>,
    /// The folder with patches for what kubeadm writes, such as the control plane's pods.
    pub patch_folder: Block<Text>,
    pub api_server_port: At<i64>,
    /// Copies of the few settings, the node's among them, that hold a Jinja tag.
    pub settings_with_tags: Vec<Text>,
}

impl Run {
    pub(crate) fn port_number(&self) -> i64 {
        self.api_server_port.get().filter(|port| *port != 0).unwrap_or(Endpoint::USUAL_PORT)
    }
}

pub(crate) struct ClusterSettings {
    /// `HOST` or `HOST:PORT`.
    pub endpoint: Text,
    pub networking: Block<Networking>,
    /// kubeadm's own feature gates, which are not those of Kubernetes' other programs.
    pub gates: Vec<Gate>,
    /// Further names and addresses for the certificates of the API server and of etcd.
    pub certificate_names: Vec<Text>,
    pub certificate_folder: Text,
    pub registries: Registries,
    pub api_server_volumes: List<Volume>,
    pub controller_manager_volumes: List<Volume>,
    pub scheduler_volumes: List<Volume>,
    pub local_etcd: Block<LocalEtcd>,
    pub external_etcd: Block<ExternalEtcd>,
    /// Copies of the few settings, the programs' arguments among them, that hold a Jinja tag.
    pub settings_with_tags: Vec<Text>,
}

pub(crate) struct Networking {
    /// One range, or two that are separated by a comma.
    pub pod_ranges: Text,
}

pub(crate) struct Gate {
    pub name: String,
    pub is_on: At<bool>,
}

/// Where kubeadm pulls its images from.
pub(crate) struct Registries {
    /// For every image for which the other two say nothing.
    pub main: Text,
    pub dns: Text,
    pub etcd: Text,
}

/// A path of the machine that is mounted in a pod of the control plane.
pub(crate) struct Volume {
    pub name: Text,
    pub host_path: Text,
    pub mount_path: Text,
}

/// The etcd that runs on the machines of the control plane.
pub(crate) struct LocalEtcd {
    pub data_folder: Text,
    /// Whether any text is written in this block.
    pub has_settings: bool,
}

/// The files with which the API server reaches an etcd that runs elsewhere.
pub(crate) struct ExternalEtcd {
    pub authority_file: Text,
    pub certificate_file: Text,
    pub key_file: Text,
}
