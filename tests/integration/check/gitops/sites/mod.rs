//! A fleet of sites, and the files of a repository that holds it. The benchmark uses this too.

pub(crate) mod argo_cd;
pub(crate) mod flux;
pub(crate) mod helm;
pub(crate) mod kustomize;
pub(crate) mod objects;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use self::objects::{Setting, Settings, Shape};
use crate::harness::run;

/// The URL by which Flux and Argo CD know the repository.
pub(crate) const ORIGIN: &str = "https://git.example.test/team/fleet.git";

/// The text of each file, by its path.
pub(crate) type Files = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Loose,
    /// Each overlay is applied by itself.
    Overlays,
    /// One kustomization lists the overlays.
    Kustomization,
    /// The values of one chart list the sites.
    Chart,
    Flux,
    AppOfApps,
    ApplicationSet,
}

/// Where a site's own settings are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Manifests,
    Overlay,
    /// In the `patches` of the object that delivers it.
    Patches,
    Substitute,
    SubstituteFrom,
    /// In the object that delivers it, or in the list of all sites.
    Values,
    ValuesFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Applied,
    /// It is taken off a list, and its files stay.
    Unlisted,
    /// The object that delivers it is deleted, and its folder stays.
    Undelivered,
    Deleted,
}

#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// It is also the namespace. All sites use the same names for their objects.
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) method: Method,
    pub(crate) presence: Presence,
    /// What it sets otherwise than the fleet's defaults.
    pub(crate) overrides: Settings,
}

#[derive(Clone, Debug)]
pub(crate) struct Fleet {
    pub(crate) layout: Layout,
    pub(crate) sites: Vec<Site>,
    pub(crate) defaults: Settings,
    /// A word in a command that the class's workers run.
    pub(crate) greeting: &'static str,
    pub(crate) readme: &'static str,
}

impl Site {
    pub(crate) fn new(name: String, shape: Shape, method: Method) -> Self {
        Self { name, shape, method, presence: Presence::Applied, overrides: Settings::new() }
    }

    pub(crate) fn folder(&self) -> String {
        format!("sites/{}", self.name)
    }

    /// Its name and its overrides.
    pub(crate) fn own(&self) -> Settings {
        let mut own = self.overrides.clone();
        own.insert(Setting::Site, self.name.clone());
        own
    }

    fn has_deliverer(&self) -> bool {
        matches!(self.presence, Presence::Applied | Presence::Unlisted)
    }

    /// Its lines in a list, which are commented out if it is unlisted.
    fn listed(&self, lines: &str) -> String {
        match self.presence {
            Presence::Applied => lines.to_owned(),
            Presence::Unlisted => prefixed("# ", lines),
            Presence::Undelivered | Presence::Deleted => String::new(),
        }
    }
}

impl Fleet {
    pub(crate) fn new(layout: Layout, sites: Vec<Site>) -> Self {
        Self {
            layout,
            sites,
            defaults: objects::defaults(),
            greeting: "hello",
            readme: "# Fleet\n",
        }
    }

    /// Every setting of a site, be it its own or a default.
    pub(crate) fn settings_of(&self, site: &Site) -> Settings {
        self.defaults.clone().into_iter().chain(site.own()).collect()
    }

    pub(crate) fn files(&self) -> Files {
        let mut files = Files::from([
            ("README.md".to_owned(), self.readme.to_owned()),
            ("classes/metal.yaml".to_owned(), objects::class(self.greeting)),
        ]);
        for site in &self.sites {
            files.extend(self.shared_by(site));
            files.extend(self.folder_of(site).filter(|_| site.presence != Presence::Deleted));
        }
        files.extend(match self.layout {
            Layout::Loose | Layout::Overlays => Files::new(),
            Layout::Kustomization => kustomize::list_of_overlays(self),
            Layout::Chart => helm::fleet_chart(self),
            Layout::Flux => flux::deliverers(self),
            Layout::AppOfApps => argo_cd::applications(self),
            Layout::ApplicationSet => argo_cd::application_sets(self),
        });
        files
    }

    /// The base or the chart that a site builds on. It stays when the site is deleted.
    fn shared_by(&self, site: &Site) -> Files {
        match site.method {
            Method::Overlay | Method::Patches => kustomize::base(site.shape, &self.defaults),
            Method::Substitute | Method::SubstituteFrom => {
                flux::template(site.shape, &self.defaults)
            }
            Method::Values | Method::ValuesFile if self.layout != Layout::Chart => {
                helm::site_chart(site.shape, &self.defaults)
            }
            _ => Files::new(),
        }
    }

    /// The file in a site's own folder, if it has one.
    fn folder_of(&self, site: &Site) -> Option<(String, String)> {
        let (name, text) = match site.method {
            Method::Manifests => {
                let manifests = site.shape.filled(&self.settings_of(site));
                ("site.yaml", objects::in_namespace(&site.name, &manifests))
            }
            Method::Overlay => ("kustomization.yaml", kustomize::overlay(self, site)),
            Method::ValuesFile if self.layout == Layout::AppOfApps => {
                ("values.yaml", helm::values(site.shape, &site.own()))
            }
            _ => return None,
        };
        Some((format!("{}/{name}", site.folder()), text))
    }
}

pub(crate) fn prefixed(prefix: &str, lines: &str) -> String {
    lines.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

pub(crate) fn write(folder: &Path, files: &Files) {
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// Runs git without the developer's own settings.
pub(crate) fn git(folder: &Path, args: &[&str]) {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.test"]);
    run(git.args(args), "").succeeded();
}

/// Makes a repository whose one commit has `files`.
pub(crate) fn init(folder: &Path, files: &Files) {
    write(folder, files);
    git(folder, &["init", "--quiet", "--initial-branch=main"]);
    git(folder, &["remote", "add", "origin", ORIGIN]);
    git(folder, &["add", "--all", "--force"]);
    git(folder, &["commit", "--quiet", "--message=Begin"]);
}
