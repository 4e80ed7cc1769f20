//! The projects by which the rule book is divided.

/// The page of `docs/rules/` that lists a kind's rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Project {
    Azure,
    ClusterApi,
    Hibernation,
    MachineController,
    Metal3,
    NodeConfig,
    Tinkerbell,
}

impl Project {
    /// The page's title, from which its file's name follows.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Azure => "Azure",
            Self::ClusterApi => "Cluster API",
            Self::Hibernation => "Hibernation",
            Self::MachineController => "machine-controller",
            Self::Metal3 => "Metal3",
            Self::NodeConfig => "NodeConfig",
            Self::Tinkerbell => "Tinkerbell",
        }
    }
}
