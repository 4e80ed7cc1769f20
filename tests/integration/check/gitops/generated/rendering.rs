//! The objects that a fleet yields, by kubectl, helm and flux. nodegate has no part in this.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::check::gitops::PATH;
use crate::check::gitops::sites::helm::{FLEET_CHART, SITE_CHART, values};
use crate::check::gitops::sites::{self, Fleet, Layout, Method, Presence, Site, flux, kustomize};
use crate::harness::{SHORT_LIVED, documents, run};

/// A copy of a fleet's files.
struct Renderer<'a> {
    fleet: &'a Fleet,
    folder: TempDir,
}

/// One object on each line.
pub(super) fn objects(fleet: &Fleet) -> String {
    let renderer = Renderer { fleet, folder: tempfile::tempdir().unwrap() };
    sites::write(renderer.folder.path(), &fleet.files());
    renderer.all().iter().map(|object| format!("{object}\n")).collect()
}

impl Renderer<'_> {
    fn all(&self) -> Vec<Value> {
        let class = self.read("classes/metal.yaml");
        match self.fleet.layout {
            Layout::Kustomization => documents(&self.kustomize(".")),
            Layout::Chart => documents(&(self.helm(FLEET_CHART, "{}") + &class)),
            _ => {
                let sites = self.fleet.sites.iter().filter(|it| it.presence == Presence::Applied);
                sites.flat_map(|site| self.site(site)).chain(documents(&class)).collect()
            }
        }
    }

    /// An object that names no namespace goes to the site's.
    fn site(&self, site: &Site) -> Vec<Value> {
        let mut objects = documents(&self.manifests(site));
        assert!(!objects.is_empty(), "{site:?} yields nothing");
        for object in &mut objects {
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.entry("namespace").or_insert(site.name.clone().into());
        }
        objects
    }

    fn manifests(&self, site: &Site) -> String {
        match site.method {
            Method::Values | Method::ValuesFile => {
                self.helm(SITE_CHART, &values(site.shape, &site.own()))
            }
            _ if self.fleet.layout == Layout::Flux => self.flux(site),
            Method::Manifests => self.read(&format!("{}/site.yaml", site.folder())),
            Method::Overlay => self.kustomize(&site.folder()),
            // Argo CD adds an Application's patches to the kustomization that it builds.
            _ => {
                let base = kustomize::base_folder(site.shape);
                let patches = kustomize::patches(self.fleet, site);
                let overlay = format!("resources: [../{base}]\n{patches}");
                let files = [("patched/kustomization.yaml".to_owned(), overlay)];
                sites::write(self.folder.path(), &files.into());
                self.kustomize("patched")
            }
        }
    }

    /// Without a cluster, `flux build` reads no ConfigMap, so `flux envsubst` is given its values.
    fn flux(&self, site: &Site) -> String {
        let program = std::env::var("NODEGATE_TEST_FLUX").unwrap_or_else(|_| "flux".to_owned());
        let mut build = self.command(&program);
        build.args(["build", "kustomization", &site.name, "--dry-run", "--path"]);
        build
            .arg(flux::path_of(site))
            .arg(format!("--kustomization-file=deliverers/{}.yaml", site.name));
        let built = run(&mut build, "").succeeded().stdout;
        if site.method != Method::SubstituteFrom {
            return built;
        }
        let variables = site.own().into_iter().map(|(setting, value)| (setting.key(), value));
        run(self.command(&program).arg("envsubst").envs(variables), &built).succeeded().stdout
    }

    fn kustomize(&self, path: &str) -> String {
        run(self.command("kubectl").args(["kustomize", path]), "").succeeded().stdout
    }

    fn helm(&self, chart: &str, values: &str) -> String {
        run(self.command("helm").args(["template", chart, "--values=-"]), values).succeeded().stdout
    }

    /// It has none of the developer's settings, and no cluster.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(SHORT_LIVED).env("PATH", &*PATH).env("KUBECONFIG", "/dev/null");
        command.env("HOME", self.folder.path()).current_dir(&self.folder);
        command
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.folder.path().join(path)).unwrap()
    }
}
