//! Releases of machine-controller, by which its flags are chosen.

/// A release without its patch number, since no flag has changed in a patch release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    major: u32,
    minor: u32,
}

impl Version {
    pub(super) const OLDEST: Self = Self { major: 1, minor: 45 };
    const FIRST_WITH_BOOTSTRAP_PROVIDER: Self = Self { major: 1, minor: 60 };
    pub(super) const NEWEST: Self = Self { major: 1, minor: 66 };

    /// Reads `vX.Y.Z` with any pre-release suffix that an image tag can hold.
    pub(super) fn parse(tag: &str) -> Option<Self> {
        let (numbers, suffix) = tag.split_once('-').map_or((tag, None), |(n, s)| (n, Some(s)));
        let is_suffix = |text: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        };
        let number = |text: &str| text.parse().ok().filter(|n: &u32| n.to_string() == text);
        let numbers: Vec<_> = numbers.strip_prefix('v')?.split('.').map(number).collect();
        let [Some(major), Some(minor), Some(_)] = numbers[..] else { return None };
        (tag.len() <= 128 && suffix.is_none_or(is_suffix)).then_some(Self { major, minor })
    }

    /// Whether this release tells nodes where the cluster's DNS service is. Later releases leave a
    /// node's configuration to a bootstrap provider.
    pub(super) fn configures_dns(self) -> bool {
        self < Self::FIRST_WITH_BOOTSTRAP_PROVIDER
    }
}
