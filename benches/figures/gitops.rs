//! `plan --base` on a change to one site of 300, in each layout of a repository.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use crate::sites::objects::{Setting, Shape};
use crate::sites::{self, Fleet, Layout, Method, Site};
use crate::usage::{Cost, cost_of};

const SITES: usize = 300;
/// The three machines of the control plane, and four workers.
const WIPED: u64 = 7;
const RUNS: usize = 3;
const MOST_TIME: Duration = Duration::from_secs(2);
const MOST_MIB: u64 = 150;

struct Row {
    /// It is also the name of the repository's folder.
    name: &'static str,
    layout: Layout,
    method: Method,
}

const ROWS: &[Row] = &[
    Row { name: "loose", layout: Layout::Loose, method: Method::Manifests },
    Row { name: "overlays", layout: Layout::Overlays, method: Method::Overlay },
    Row { name: "flux-post-build", layout: Layout::Flux, method: Method::Substitute },
    Row { name: "flux-overlays", layout: Layout::Flux, method: Method::Overlay },
    Row { name: "flux-helm-releases", layout: Layout::Flux, method: Method::Values },
    Row { name: "application-set", layout: Layout::ApplicationSet, method: Method::Overlay },
];

pub(crate) fn measure() {
    let temporary = tempfile::tempdir().unwrap();
    let kept = env::var_os("NODEGATE_BENCH_REPOSITORIES").map(PathBuf::from);
    let folder = kept.as_deref().unwrap_or(temporary.path());
    for row in ROWS {
        row.create(&folder.join(row.name));
    }
    println!("| Layout | Time | Peak memory | Target |\n|---|--:|--:|---|");
    for Row { name, .. } in ROWS {
        let mut runs = Vec::from_iter((0..RUNS).map(|_| plan(&folder.join(name))));
        runs.sort_by_key(|cost| cost.time);
        let time = runs[RUNS / 2].time;
        let peak = runs.iter().map(|cost| cost.peak_mib).max().unwrap();
        let verdict = if time < MOST_TIME && peak < MOST_MIB { "Met" } else { "**Missed**" };
        println!("| `{name}` | {:.1} s | {peak} MiB | {verdict} |", time.as_secs_f64());
    }
}

impl Row {
    /// Commits the fleet, and upgrades one site in the work tree. An earlier run's folder is reused.
    fn create(&self, folder: &Path) {
        if folder.exists() {
            return;
        }
        let site = |number| Site::new(format!("site-{number}"), Shape::Rack, self.method);
        let mut fleet = Fleet::new(self.layout, (0..SITES).map(site).collect());
        let old = fleet.files();
        fs::create_dir_all(folder).unwrap();
        sites::init(folder, &old);
        fleet.sites[SITES / 2].overrides.insert(Setting::Version, "v1.33.5".to_owned());
        let mut changed = fleet.files();
        changed.retain(|path, text| old.get(path) != Some(text));
        sites::write(folder, &changed);
    }
}

/// A quick answer counts only if it is the right one.
fn plan(repository: &Path) -> Cost {
    let report = tempfile::NamedTempFile::new().unwrap();
    let cost = cost_of(repository, "plan . --base HEAD -ojson", report.path());
    let report: serde_json::Value = serde_json::from_reader(report.as_file()).unwrap();
    let summary = &report["summary"];
    assert!(
        summary["wiped"] == WIPED && summary["unbounded"] == false,
        "{} gives {summary} and {:.999}",
        repository.display(),
        report["cannotTell"].to_string()
    );
    cost
}
