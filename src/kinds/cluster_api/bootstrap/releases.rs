//! Which flags, feature gates and admission plug-ins each Kubernetes release has.
//!
//! A release is given by its minor number, which is `None` where the machines' version is unknown.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

/// The newest minor release in `releases.tsv`. Later ones may have names that the table lacks.
const NEWEST: u64 = 34;
/// No real name is longer, so the search for similar names reads no further.
const LONGEST_NAME: usize = 80;

/// Whether the table has every name of this release.
pub(super) fn is_listed(minor: Option<u64>) -> bool {
    minor.is_some_and(|minor| minor <= NEWEST)
}

/// Whether this release is known to be newer than the table.
pub(super) fn is_too_new(minor: Option<u64>) -> bool {
    minor > Some(NEWEST)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Program {
    Kubelet,
    ApiServer,
    ControllerManager,
    Scheduler,
    /// etcd has releases of its own, so its flags in the table serve only to find misspellings.
    Etcd,
}

impl Program {
    pub(super) const OF_KUBERNETES: [Self; 4] =
        [Self::Kubelet, Self::ApiServer, Self::ControllerManager, Self::Scheduler];

    /// What the table and the messages call it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Kubelet => "kubelet",
            Self::ApiServer => "apiserver",
            Self::ControllerManager => "controller-manager",
            Self::Scheduler => "scheduler",
            Self::Etcd => "etcd",
        }
    }
}

/// One of the table's lists.
#[derive(Clone, Copy)]
pub(super) enum Names {
    FlagsOf(Program),
    Gates,
    KubeadmGates,
    AdmissionPlugins,
}

impl Names {
    fn entries(self) -> Option<&'static Entries> {
        TABLE.get(match self {
            Self::FlagsOf(program) => program.name(),
            Self::Gates => "gate",
            Self::KubeadmGates => "kubeadm-gate",
            Self::AdmissionPlugins => "admission-plugin",
        })
    }

    pub(super) fn find(self, name: &str) -> Option<Lifespan> {
        self.entries()?.get(name).copied()
    }

    /// Whether any release has this name.
    pub(super) fn has(self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The name of which `written` is likely a misspelling.
    pub(super) fn similar_to(self, written: &str) -> Option<&'static str> {
        let letters = |name: &str| name.to_lowercase().replace(['-', '_'], "");
        let written = letters(written.get(..written.len().min(LONGEST_NAME))?);
        // One slip is allowed for every eight letters, and two at most.
        let most_slips = (written.len() / 8).min(2);
        let is_similar = |known: &&str| {
            // This rules out most names cheaply, and leaves room for the hyphens in a known one.
            let has_similar_length = known.len().abs_diff(written.len()) < 10;
            has_similar_length && strsim::osa_distance(&letters(known), &written) <= most_slips
        };
        self.entries()?.keys().copied().find(is_similar)
    }
}

/// The releases that have a name.
#[derive(Clone, Copy)]
pub(super) struct Lifespan {
    first: u64,
    gone_from: Option<u64>,
    lock: Option<Lock>,
}

/// From release `since` on, a gate can have only this value.
#[derive(Clone, Copy)]
struct Lock {
    since: u64,
    value: bool,
}

/// Why a release lacks a name. It is displayed as the end of a sentence about that name.
#[derive(Clone, Copy)]
pub(super) enum Absence {
    GoneFrom(u64),
    NotYetIn(u64),
}

impl Absence {
    /// That a release does not have a name yet is not certain: patch releases gain flags and gates
    /// too, and some are at first left out of the help.
    pub(super) fn is_certain(self) -> bool {
        matches!(self, Self::GoneFrom(_))
    }
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GoneFrom(minor) => write!(f, "is gone from v1.{minor} on"),
            Self::NotYetIn(minor) => write!(f, "does not exist yet in v1.{minor}"),
        }
    }
}

impl Lifespan {
    pub(super) fn absence(self, minor: Option<u64>) -> Option<Absence> {
        let minor = minor?;
        match self.gone_from {
            Some(gone_from) if minor >= gone_from => Some(Absence::GoneFrom(gone_from)),
            _ => (minor < self.first).then_some(Absence::NotYetIn(minor)),
        }
    }

    pub(super) fn locked_to(self, minor: Option<u64>) -> Option<bool> {
        self.lock.filter(|lock| minor >= Some(lock.since)).map(|lock| lock.value)
    }
}

impl Lock {
    /// Reads a cell such as `33=true`.
    fn parse(cell: &str) -> Option<Self> {
        let (since, value) = cell.split_once('=')?;
        Some(Self { since: since.parse().ok()?, value: value.parse().ok()? })
    }
}

type Entries = BTreeMap<&'static str, Lifespan>;

static TABLE: LazyLock<BTreeMap<&str, Entries>> = LazyLock::new(|| {
    let mut table = BTreeMap::<_, Entries>::new();
    for line in include_str!("releases.tsv").lines().filter(|line| !line.starts_with('#')) {
        if let [list, name, first, gone_from, lock] = Vec::from_iter(line.split('\t'))[..] {
            let lifespan = Lifespan {
                first: first.parse().unwrap_or_default(),
                gone_from: gone_from.parse().ok(),
                lock: Lock::parse(lock),
            };
            table.entry(list).or_default().insert(name, lifespan);
        }
    }
    table
});
