//! What a new machine is told to do at its first boot.
//!
//! Every distribution fills in the general part, and leaves at its default what it does not have.
//! That gives it the rules on files, users, commands, disks and arguments.

mod arguments;
pub(crate) mod kubeadm;
mod node;
mod system;

pub(crate) use arguments::{Argument, Arguments, Delivery};
pub(crate) use node::{Node, Taint};
pub(crate) use system::{Commands, Disks, File, Filesystem, Mount, Partition, TimeSync, User};

use self::kubeadm::Kubeadm;
use super::cluster::Endpoint;
use super::{Block, List, Location, Reference, Text};

pub(crate) struct Bootstrap {
    /// Where all of this lies in its object.
    pub location: Location,
    pub user_data: UserData,
    pub files: List<File>,
    pub users: List<User>,
    pub commands: Commands,
    pub disks: Disks,
    pub time: TimeSync,
    /// The node of every machine, unless `first_node` applies.
    pub node: Block<Node>,
    /// The node of a cluster's very first machine, if the distribution sets that one up differently.
    pub first_node: Option<Block<Node>>,
    /// This and the next three are the programs of a control plane. Workers do not run them.
    pub api_server: Arguments,
    pub controller_manager: Arguments,
    pub scheduler: Arguments,
    pub etcd: Arguments,
    /// It is `None` for other distributions.
    pub kubeadm: Option<Box<Kubeadm>>,
}

/// How the bootstrap provider writes all of this out for the machine.
pub(crate) struct UserData {
    pub format: Format,
    /// The field that chooses the format, or that would.
    pub format_field: Location,
    /// Whether the provider pastes texts into a template, and does not quote them as YAML needs.
    pub is_pasted: bool,
    /// Whether the provider tells cloud-init to run Jinja over all of the user data.
    pub is_jinja_template: bool,
    /// Whether a setting gives away that the machine runs Windows.
    pub is_for_windows: bool,
    /// The texts of the settings that only Ignition reads.
    pub ignition: Block<Vec<Text>>,
    /// Whether those include a configuration that the author has written by hand.
    pub has_own_ignition_config: bool,
    /// Copies of those settings of time servers, users and disks that hold a Jinja tag.
    pub settings_with_tags: Vec<Text>,
}

/// The format of the user data, which decides what runs it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    CloudConfig,
    Ignition,
    /// A system of which nodegate knows too little to judge its files or its kubelet's flags.
    Unknown,
}

impl Bootstrap {
    /// The texts that can act on the machine: commands, files' paths and contents, and Ignition's.
    pub(crate) fn scripts(&self) -> impl Iterator<Item = &str> {
        let commands = self.commands.all();
        commands.chain(self.file_texts()).chain(self.user_data.ignition.iter()).map(Text::as_str)
    }

    fn file_texts(&self) -> impl Iterator<Item = &Text> {
        self.files.iter().flat_map(|file| [&file.path, &file.content])
    }

    /// Whether commands or files fetch the kubelet, so that the image need not have it.
    pub(crate) fn installs_kubernetes(&self) -> bool {
        let texts = self.commands.before_kubernetes.iter().chain(self.file_texts());
        texts.flat_map(|text| text.as_str().lines()).any(fetches_kubernetes)
    }

    pub(crate) fn has_external_etcd(&self) -> bool {
        self.kubeadm.as_ref().is_some_and(|kubeadm| kubeadm.cluster.external_etcd.is_written)
    }

    /// Whether it gives ranges for Pods or Services of its own, in place of the Cluster's.
    pub(crate) fn overrides_ranges(&self) -> bool {
        self.kubeadm.as_ref().is_some_and(|kubeadm| kubeadm.cluster.networking.is_written)
    }

    /// The port on which the first API server listens.
    pub(crate) fn api_server_port(&self) -> i64 {
        self.kubeadm.as_ref().map_or(Endpoint::USUAL_PORT, |kubeadm| kubeadm.init.port_number())
    }

    /// Whether anything in it sets up a cloud provider or a providerID.
    pub(crate) fn prepares_provider_id(&self) -> bool {
        const SIGNS: [&str; 3] = ["cloud-provider", "provider-id", "providerid"];
        let kubelets = self.first_node.iter().chain([&self.node]).map(|node| &node.kubelet);
        let programs = kubelets.chain([&self.api_server, &self.controller_manager]);
        let arguments = programs.flat_map(Arguments::iter);
        let argument_texts = arguments.flat_map(|it| [it.name.as_str(), it.value.as_str()]);
        let mut texts = argument_texts.chain(self.scripts()).map(str::to_lowercase);
        texts.any(|text| SIGNS.iter().any(|sign| text.contains(sign)))
    }

    pub(super) fn references(&self) -> Vec<&Reference> {
        Vec::new()
    }
}

/// Whether a line of a script names a place that has Kubernetes' programs, or fetches the kubelet.
fn fetches_kubernetes(line: &str) -> bool {
    const SOURCES: [&str; 4] = ["dl.k8s.io", "pkgs.k8s.io", "kubernetes-release", "sysext"];
    const FETCHING_COMMANDS: [&str; 3] = [" install ", "curl ", "wget "];
    let has_any = |words: &[&str]| words.iter().any(|word| line.contains(word));
    has_any(&SOURCES) || line.contains("kubelet") && has_any(&FETCHING_COMMANDS)
}
