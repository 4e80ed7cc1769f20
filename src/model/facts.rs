//! What rules need to know of a provider. Each provider's row stands beside its adapters.
//!
//! These types have no defaults. So when a rule needs a new fact, the compiler asks every provider
//! for it. A fact that nobody has confirmed in the provider's source is `None`, and gives no finding.
//! Each fact has a comment that begins with `Source:`, and names the file in which it was confirmed.

pub(crate) enum Facts {
    Infrastructure(Infrastructure),
    Distribution(Distribution),
    /// Cluster API itself and the providers of addresses, about which no rule asks.
    NotNeeded,
}

/// A provider of machines.
pub(crate) struct Infrastructure {
    /// The start of its kinds' names, such as `AWS` in `AWSCluster` and `AWSMachineTemplate`.
    pub kind_stem: &'static str,
    /// Whether it installs an operating system on physical servers, which takes long.
    pub is_physical: bool,
    pub first_boot: FirstBoot,
    /// Whether its templates tell the autoscaler how large a node is. Without that or annotations,
    /// a group cannot grow from zero. It is true if the newest release tells, and false only if no
    /// release does.
    pub reports_node_size: Option<bool>,
    /// Whether a machine with an empty spec can work. A group gets such machines if it names the
    /// provider's machine where a template belongs.
    pub works_without_spec: bool,
}

/// What runs the bootstrap data on a new machine.
pub(crate) enum FirstBoot {
    /// The image does, with cloud-init or Ignition.
    Image {
        /// Whether cloud-init fills in Jinja templates, in every release of the provider.
        runs_jinja: bool,
        /// The keys of cloud-init's `ds.meta_data` that are particular to this provider, if all of
        /// them are known.
        metadata_keys: Option<&'static [&'static str]>,
        /// Whether a machine template can add keys to those.
        template_adds_keys: bool,
    },
    /// The provider has no cloud-init, and itself writes the files and runs the commands.
    Imitated,
}

/// A provider of control planes or of bootstrap data.
pub(crate) struct Distribution {
    /// The start of its kinds' names, such as `RKE2` in `RKE2ControlPlane` and `RKE2Config`.
    pub kind_stem: &'static str,
    /// Whether it sets up nodes with kubeadm. kubeadm takes Kubernetes from the machine's image,
    /// validates the cluster's ranges, and joins only the control plane's own minor release.
    pub runs_kubeadm: bool,
}
