//! Makes sure that a test reaches every place that reports a finding, in each API version.
//!
//! The test below runs the tests of the rules again, in a process of their own. That process notes
//! the site of each finding that gets into a verdict, and the notes are compared with the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::testing::upgrade::{Age, age};
use crate::policy::Finding;

/// Names the file in which the second process notes the sites that it reaches.
const NOTES: &str = "NODEGATE_TEST_SITE_NOTES";
/// Limits the test to some modules, as in `kinds/azure,checks/disks`.
const AREA: &str = "NODEGATE_TEST_AREA";

const MODULES: &str = "checks,engine,hibernation,kinds";
/// These reach sites at random, or are slow and assert nothing about findings.
const SKIPPED: [&str; 4] = ["engine::sites", "engine::properties", "cloud_init_tests", "::plan::"];
const REPORTING_METHODS: [&str; 9] = [
    "duplicate",
    "forbidden",
    "invalid",
    "not_found",
    "not_supported",
    "one_of",
    "required",
    "too_long",
    "with_cause",
];
/// Starts a comment above a site that only one API version can reach.
const ONE_VERSION: &str = "// Only in v1";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    file: String,
    line: usize,
}

impl Site {
    fn of(finding: &Finding) -> Self {
        Self { file: finding.site.file().to_owned(), line: finding.site.line() as usize }
    }

    /// The engine's own rules do not know of versions.
    fn is_for_every_version(&self) -> bool {
        let text = fs::read_to_string(project().join(&self.file)).unwrap();
        let above = Vec::from_iter(text.lines().take(self.line - 1).map(str::trim));
        let is_in_statement =
            |line: &&&str| line.starts_with("//") || !line.ends_with([';', '{', '}']);
        let mut statement = above.iter().rev().take_while(is_in_statement);
        !self.file.starts_with("src/engine") && !statement.any(|line| line.starts_with(ONE_VERSION))
    }
}

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub(super) fn record(findings: &[Finding], object: &Value) {
    let Some(path) = std::env::var_os(NOTES).filter(|_| !findings.is_empty()) else { return };
    let note = |Site { file, line }| format!("{file} {line} {:?}\n", age(object));
    let notes = String::from_iter(findings.iter().map(Site::of).map(note));
    OpenOptions::new().append(true).open(path).unwrap().write_all(notes.as_bytes()).unwrap();
}

/// The sites of those `findings` that every API version must give alike.
pub(super) fn shared_by_versions(findings: &[Finding]) -> BTreeSet<String> {
    let shared = findings.iter().filter(|finding| Site::of(finding).is_for_every_version());
    shared.map(|finding| format!("{} at {}", finding.rule.name, finding.site)).collect()
}

fn add_sites_in(path: &Path, sites: &mut BTreeSet<Site>) {
    let file = path.strip_prefix(project()).unwrap().to_str().unwrap();
    if ["test", "properties", "sites"].iter().any(|word| file.contains(word)) {
        return;
    }
    if path.is_dir() {
        return fs::read_dir(path).unwrap().for_each(|it| add_sites_in(&it.unwrap().path(), sites));
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    for method in REPORTING_METHODS.iter().filter(|_| file.ends_with(".rs")) {
        for (start, _) in code.match_indices(&format!(".{method}(")) {
            let before = code.split_at(start).0;
            // The operator's file has problems, not findings.
            if !before.trim_end().ends_with("problems") {
                sites.insert(Site { file: file.to_owned(), line: before.split('\n').count() });
            }
        }
    }
}

/// Runs the tests of `modules`, and returns the ages of the objects that reached each site.
fn reached_by_tests_of(modules: &[&str]) -> BTreeMap<Site, BTreeSet<String>> {
    let notes = tempfile::NamedTempFile::new().unwrap();
    Command::new(std::env::current_exe().unwrap())
        .env(NOTES, notes.path())
        .arg("engine::examples")
        .args(modules.iter().map(|module| module.replace('/', "::")))
        .args(SKIPPED.iter().flat_map(|name| ["--skip", name]))
        .output()
        .unwrap();
    let mut reached = BTreeMap::<_, BTreeSet<_>>::new();
    for note in fs::read_to_string(notes.path()).unwrap().lines() {
        let [file, line, age] = Vec::from_iter(note.split(' '))[..] else { panic!("{note}") };
        let site = Site { file: file.to_owned(), line: line.parse().unwrap() };
        reached.entry(site).or_default().insert(age.to_owned());
    }
    reached
}

/// What the tests lack for `site`, given the ages of the objects that reach it.
fn gap(site: &Site, ages: Option<&BTreeSet<String>>) -> Option<&'static str> {
    let Some(ages) = ages else { return Some("no test gets this finding") };
    let has = |age: Age| ages.contains(&format!("{age:?}"));
    match (has(Age::Older), has(Age::Newer)) {
        (true, false) if site.is_for_every_version() => {
            Some("no test gets it in the newer version")
        }
        (false, true) if site.is_for_every_version() => {
            Some("no test gets it in the older version")
        }
        _ => None,
    }
}

#[test]
fn a_test_reaches_every_place_that_reports_a_finding() {
    let area = std::env::var(AREA).unwrap_or(MODULES.to_owned());
    let modules = Vec::from_iter(area.split(','));
    let mut sites = BTreeSet::new();
    add_sites_in(&project().join("src"), &mut sites);
    sites.retain(|site| modules.iter().any(|it| site.file.starts_with(&format!("src/{it}"))));
    assert!(!sites.is_empty(), "{area} reports nothing");

    let reached = reached_by_tests_of(&modules);
    let gaps = Vec::from_iter(sites.iter().filter_map(|site| {
        Some(format!("{}:{}: {}", site.file, site.line, gap(site, reached.get(site))?))
    }));
    assert!(gaps.is_empty(), "{} of {} places:\n{}", gaps.len(), sites.len(), gaps.join("\n"));
}

#[test]
fn a_site_lacks_a_test_unless_every_version_reaches_it() {
    let site = Site { file: "src/kinds.rs".to_owned(), line: 1 };
    let is_missed = |ages: &[Age]| {
        gap(&site, Some(&ages.iter().map(|age| format!("{age:?}")).collect())).is_some()
    };
    assert!(gap(&site, None).is_some());
    assert!(is_missed(&[Age::Older]) && is_missed(&[Age::Only, Age::Newer]));
    assert!(!is_missed(&[Age::Only]) && !is_missed(&[Age::Older, Age::Newer]));
}
