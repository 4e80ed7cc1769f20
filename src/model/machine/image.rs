//! What the name of a machine's image gives away.

use std::ops::Range;

/// The minor releases of Kubernetes that a name can plausibly give.
const MINORS: Range<u64> = 16..60;
/// A larger number after the minor release is a date or a build.
const PATCHES: Range<u64> = 0..50;
/// Words that stand before the version of Kubernetes in images' names.
const KUBERNETES_WORDS: [&str; 4] = ["k8s", "kube", "kubernetes", "capi"];

/// The names of what a machine boots, in lower case. It is empty if nothing is known.
#[derive(Clone, Default)]
pub(crate) struct Image(String);

/// The version of Kubernetes that an image is named for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct NamedVersion {
    pub minor: u64,
    pub patch: Option<u64>,
}

impl Image {
    /// Each of `names` may be a URL or a path, of which only the last part says something.
    pub(crate) fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let file_name = |name: &'a str| name.split('?').next()?.rsplit('/').next();
        Self(Vec::from_iter(names.into_iter().filter_map(file_name)).join(" ").to_lowercase())
    }

    /// Whether one of these operating systems is in its name.
    pub(crate) fn is_any(&self, systems: &[&str]) -> bool {
        systems.iter().any(|system| self.0.contains(system))
    }

    /// Finds the version in a name such as `ubuntu-2404-kube-v1.33.4`.
    pub(crate) fn kubernetes(&self) -> Option<NamedVersion> {
        let words = self.0.split(|c: char| !c.is_ascii_alphanumeric());
        // The empty word lets a name end after the minor release.
        Vec::from_iter(words.chain([""])).windows(4).find_map(version_in)
    }
}

/// A version counts if a word for Kubernetes comes before it, or if it is whole and starts with `v`.
fn version_in(words: &[&str]) -> Option<NamedVersion> {
    let [before, major, minor, patch] = words else { return None };
    let minor = minor.parse().ok().filter(|minor| MINORS.contains(minor))?;
    let patch = patch.parse().ok().filter(|patch| PATCHES.contains(patch));
    let is_announced = KUBERNETES_WORDS.iter().any(|word| before.ends_with(word));
    let is_version = match *major {
        "v1" => is_announced || patch.is_some(),
        "1" => is_announced,
        _ => false,
    };
    is_version.then_some(NamedVersion { minor, patch })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_version_of_kubernetes_is_taken_from_a_name() {
        let found = |name| Image::named([name]).kubernetes().map(|it| (it.minor, it.patch));
        assert_eq!(
            found("https://images.example.test/ubuntu-kube-v1.33.4.raw"),
            Some((33, Some(4)))
        );
        assert_eq!(found("rocky-9-k8s-1-32"), Some((32, None)));
        assert_eq!(found("https://images.example.test/v1.33.4/ubuntu.raw?k8s=1.30"), None);
        assert_eq!(found("talos-1.18.2"), None);
    }
}
