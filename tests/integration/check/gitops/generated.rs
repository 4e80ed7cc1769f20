//! Seeded fleets in each layout, with seeded edits. `plan` on the repository must count what it
//! counts on the objects that the real programs render. `NODEGATE_TEST_EFFORT` multiplies the seeds.

mod choices;
mod rendering;

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::nodegate;
use super::repository::{Answer, PLAN};
use super::sites::{self, Fleet, Layout, Method};

const FLEETS: u64 = 3;
const EDITS_OF_A_FLEET: usize = 4;

#[test]
fn loose_files() {
    assert_counts_agree(Layout::Loose, &[Method::Manifests]);
}

#[test]
fn overlays_that_are_applied_one_by_one() {
    assert_counts_agree(Layout::Overlays, &[Method::Overlay]);
}

#[test]
fn overlays_that_one_kustomization_lists() {
    assert_counts_agree(Layout::Kustomization, &[Method::Overlay]);
}

#[cfg(feature = "chart-tests")]
#[test]
fn a_chart() {
    assert_counts_agree(Layout::Chart, &[Method::Values]);
}

#[cfg(all(feature = "chart-tests", feature = "flux-tests"))]
#[test]
fn flux() {
    use Method::*;
    let methods = [Substitute, SubstituteFrom, Patches, Values, Overlay, Manifests];
    assert_counts_agree(Layout::Flux, &methods);
}

#[cfg(feature = "chart-tests")]
#[test]
fn an_app_of_apps() {
    use Method::*;
    assert_counts_agree(Layout::AppOfApps, &[Manifests, Overlay, Patches, Values, ValuesFile]);
}

#[cfg(feature = "chart-tests")]
#[test]
fn application_sets() {
    use Method::*;
    assert_counts_agree(Layout::ApplicationSet, &[Manifests, Overlay, Values, ValuesFile]);
}

/// One edit of a fleet.
struct Case<'a> {
    old: &'a Fleet,
    new: Fleet,
    /// The objects that `old` yields.
    rendered: &'a str,
}

fn assert_counts_agree(layout: Layout, methods: &[Method]) {
    let effort = std::env::var("NODEGATE_TEST_EFFORT").map_or(1, |factor| factor.parse().unwrap());
    let mut counts = Vec::new();
    let mut faults = String::new();
    for seed in 0..FLEETS * effort {
        let mut rng = Rng::with_seed(seed << 8 | layout as u64);
        let old = &choices::fleet(&mut rng, layout, methods, seed);
        let rendered = &rendering::objects(old);
        for _ in 0..EDITS_OF_A_FLEET {
            let mut new = old.clone();
            let edit = choices::edit(&mut rng, &mut new);
            match (Case { old, new, rendered }).count() {
                Ok(count) => counts.push(count),
                Err(fault) => faults += &format!("\nSeed {seed}: {edit}.\n{fault}\n"),
            }
        }
    }
    assert!(faults.is_empty(), "{faults}");
    let wiping = counts.iter().filter(|count| **count > 0).count();
    let fewest = wiping.min(counts.len() - wiping);
    assert!(fewest * 6 >= counts.len(), "too few cases wipe, or too few do not: {counts:?}");
}

impl Case<'_> {
    /// The machines that both plans wipe. If they differ, the files are kept.
    fn count(&self) -> Result<u64, String> {
        let folder = tempfile::Builder::new().prefix("nodegate-fleet-").tempdir().unwrap();
        let expected = self.count_of_rendered(folder.path());
        let repository = self.repository(folder.path());
        let plan = nodegate(&repository, &[PLAN, &["--output=json"]].concat()).json();
        let answer = Answer::of(&plan);
        if answer != Answer::CannotTell && plan["summary"]["wiped"] == expected {
            return Ok(expected);
        }
        let text = nodegate(&repository, PLAN);
        let kept = folder.keep();
        Err(format!("The rendered objects lose {expected}, but {kept:?} gives {answer:?}: {text}"))
    }

    fn count_of_rendered(&self, folder: &Path) -> u64 {
        fs::write(folder.join("old.json"), self.rendered).unwrap();
        fs::write(folder.join("new.json"), rendering::objects(&self.new)).unwrap();
        let output = nodegate(folder, &["plan", "new.json", "--old=old.json", "--output=json"]);
        let summary = &output.json()["summary"];
        assert_eq!(summary["unbounded"], false, "{output}");
        summary["wiped"].as_u64().unwrap()
    }

    /// The old fleet is committed, and the new one is in the work tree.
    fn repository(&self, folder: &Path) -> PathBuf {
        let repository = folder.join("repository");
        sites::init(&repository, &self.old.files());
        sites::git(&repository, &["rm", "--quiet", "-r", "."]);
        sites::write(&repository, &self.new.files());
        sites::git(&repository, &["add", "--all"]);
        repository
    }
}
