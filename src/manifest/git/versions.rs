//! Choosing a tag by a range of versions, as Flux and Argo CD do with Masterminds/semver.

use semver::{Prerelease, Version, VersionReq};

/// It is `None` also if the range cannot be read.
pub(super) fn highest<'a>(range: &str, tags: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let alternatives = range.split("||").map(requirement).collect::<Option<Vec<_>>>()?;
    let versions = tags.filter_map(|tag| Some((version(tag)?, tag)));
    let allowed = versions.filter(|(version, _)| alternatives.iter().any(|it| allows(it, version)));
    allowed.max().map(|(_, tag)| tag)
}

fn version(tag: &str) -> Option<Version> {
    let number = tag.strip_prefix('v').unwrap_or(tag);
    ["", ".0", ".0.0"].iter().find_map(|zeros| format!("{number}{zeros}").parse().ok())
}

/// Unlike Cargo's, these ranges need no commas, and a version without an operator means itself.
fn requirement(range: &str) -> Option<VersionReq> {
    if let Some((lowest, highest)) = range.split_once(" - ") {
        return requirement(&format!(">={lowest} <={}", highest.replace(" - ", "?")));
    }
    let mut comparisons = Vec::new();
    let mut operator = String::new();
    for word in range.split([' ', ',']) {
        let number = word.trim_start_matches(['<', '>', '=', '~', '^', '!']);
        operator.push_str(word.strip_suffix(number)?);
        let number = number.trim_start_matches('v');
        if !number.is_empty() {
            let number = if matches!(number, "*" | "x" | "X") { ">=0.0.0" } else { number };
            let implied = if operator.is_empty() && !number.starts_with('>') { "=" } else { "" };
            comparisons.push(format!("{implied}{}{number}", std::mem::take(&mut operator)));
        }
    }
    comparisons.join(",").parse().ok()
}

/// A range that names any pre-release allows those of all its versions.
fn allows(requirement: &VersionReq, version: &Version) -> bool {
    requirement.matches(version)
        || requirement.comparators.iter().any(|it| !it.pre.is_empty())
            && requirement.matches(&Version { pre: Prerelease::EMPTY, ..version.clone() })
}
