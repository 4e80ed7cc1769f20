//! Releases: the versions of everything that makes up a cluster.

use std::sync::Arc;

use semver::Version;
use serde_json::Value;

use crate::policy::{Answer, Json, Lookup, Resource, Seen, View};

const IGNORE: &str = "release.giantswarm.io/ignore";

pub(crate) struct Release {
    components: Vec<Component>,
    pub is_deprecated: bool,
    /// Whether it is exempt from the rules on upgrades.
    pub is_ignored: bool,
}

struct Component {
    name: String,
    version: String,
}

impl View for Release {
    const RESOURCE: Resource = Resource {
        namespaced: false,
        ..Resource::new("release.giantswarm.io", "v1alpha1", "Release", "releases")
    };

    fn read(release: &Value) -> Self {
        let component = |it: &Value| Component {
            name: it.text("name").to_owned(),
            version: it.text("version").to_owned(),
        };
        Self {
            components: release.list("spec.components").iter().map(component).collect(),
            is_deprecated: release.text("spec.state") == "deprecated",
            is_ignored: release.annotation(IGNORE).is_some_and(|v| v.eq_ignore_ascii_case("true")),
        }
    }
}

impl Release {
    /// The version of the first component of that name.
    pub(crate) fn component(&self, name: &str) -> Option<&str> {
        self.components.iter().find(|it| it.name == name).map(|it| it.version.as_str())
    }
}

/// The name of the Release that a release label stands for.
pub(crate) fn name(label: &str) -> String {
    format!("v{}", in_full(label))
}

/// The Release that a release label stands for, perhaps a moment out of date.
pub(crate) fn find(lookup: Lookup<'_>, label: &str) -> Answer<Arc<Seen<Release>>> {
    lookup.get("", &name(label))
}

/// Reads a label or a Release's name. It may start with `v`, and lack the minor or the patch.
pub(crate) fn version(text: &str) -> Option<Version> {
    let version = Version::parse(&in_full(text)).ok()?;
    // Build metadata must not decide which of two versions is the later.
    Some(Version { build: semver::BuildMetadata::EMPTY, ..version })
}

/// A version without its `v`, and with zeros for a missing minor or patch.
fn in_full(text: &str) -> String {
    let text = text.strip_prefix('v').unwrap_or(text);
    let padding = match text.matches('.').count() {
        0 if text.ends_with(|c: char| c.is_ascii_digit()) => ".0.0",
        1 => ".0",
        _ => "",
    };
    format!("{text}{padding}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_has_one_v_and_three_numbers() {
        assert_eq!(["12.0.0", "v12.0.0", "12.0", "12"].map(name), ["v12.0.0"; 4]);
    }

    #[test]
    fn versions_are_read_leniently() {
        for text in ["12.0.0", "v12.0.0", "12.0", "v12", "12.0.0+build"] {
            assert_eq!(version(text), Some(Version::new(12, 0, 0)), "{text}");
        }
        assert!(version("20.0.0-v1alpha3").unwrap() < Version::new(20, 0, 0));
        for text in ["", "v", "latest", "12.", "1.2.3.4", "12-beta", "vv12"] {
            assert_eq!(version(text), None, "{text}");
        }
    }

    #[test]
    fn the_first_component_of_a_name_counts() {
        let release = Release::read(&json!({"spec": {"components": [
            {"name": "kubernetes", "version": "1.17.9"},
            {"name": "kubernetes", "version": "1.18.0"},
        ]}}));
        assert_eq!(release.component("kubernetes"), Some("1.17.9"));
        assert_eq!(release.component("containerlinux"), None);
    }
}
