//! An Application that delivers an Application for each site, or the ApplicationSets that make those.

use super::helm::{self, SITE_CHART};
use super::objects::as_strings;
use super::{Files, Fleet, Method, ORIGIN, Presence, Site, kustomize, prefixed};

/// It is applied to the namespace `name`. `more` are further lines of its `source`.
pub(crate) fn application(name: &str, path: &str, more: &str) -> String {
    format!(
        "---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {name}
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
{}",
        spec(name, path, more)
    )
}

fn spec(namespace: &str, path: &str, more: &str) -> String {
    format!(
        "spec:
  project: default
  destination: {{server: 'https://kubernetes.default.svc', namespace: '{namespace}'}}
  syncPolicy: {{automated: {{prune: true}}}}
  source:
    repoURL: {ORIGIN}
    targetRevision: HEAD
    path: '{path}'
{}",
        prefixed("    ", more)
    )
}

fn root() -> Files {
    Files::from([
        ("bootstrap/root.yaml".to_owned(), application("argocd", "deliverers", "")),
        ("deliverers/classes.yaml".to_owned(), application("classes", "classes", "")),
    ])
}

pub(super) fn applications(fleet: &Fleet) -> Files {
    let mut files = root();
    files.extend(kustomize::list_of_deliverers(fleet, |site| application_of(fleet, site)));
    files
}

fn application_of(fleet: &Fleet, site: &Site) -> String {
    let name = &site.name;
    match site.method {
        Method::Patches => {
            let patches = prefixed("  ", &kustomize::patches(fleet, site));
            let base = kustomize::base_folder(site.shape);
            application(name, &base, &format!("kustomize:\n{patches}"))
        }
        Method::Values => {
            let values = prefixed("    ", &helm::values(site.shape, &site.own()));
            application(name, SITE_CHART, &format!("helm:\n  valuesObject:\n{values}"))
        }
        Method::ValuesFile => {
            let file = format!("../../{}/values.yaml", site.folder());
            application(name, SITE_CHART, &format!("helm:\n  valueFiles: [{file}]"))
        }
        _ => application(name, &site.folder(), ""),
    }
}

/// A list generator for the sites that have values, one of files for those with a file of them,
/// and one of directories for the others.
pub(super) fn application_sets(fleet: &Fleet) -> Files {
    let mut files = root();
    let mut elements = String::new();
    let mut directories = "    - path: sites/*\n".to_owned();
    for site in &fleet.sites {
        let values =
            format!("shape: {}\n{}", site.shape.name(), as_strings(&fleet.settings_of(site)));
        match (site.method, site.presence) {
            (_, Presence::Deleted) => {}
            (Method::Values, _) => {
                elements += &site.listed(&format!("    -\n{}", prefixed("      ", &values)));
            }
            (Method::ValuesFile, presence) => {
                let folder = if presence == Presence::Applied { "configs" } else { "retired" };
                files.insert(format!("{folder}/{}.yaml", site.name), values);
            }
            (_, Presence::Applied) => {}
            _ => directories += &format!("    - {{path: {}, exclude: true}}\n", site.folder()),
        }
    }
    let git = format!("git:\n  repoURL: {ORIGIN}\n  revision: HEAD\n");
    let uses = |methods: &[Method]| fleet.sites.iter().any(|site| methods.contains(&site.method));
    if uses(&[Method::Values]) {
        let none = if has_only_comments(&elements) { " []" } else { "" };
        files.extend(set_of_charts(
            "list",
            &format!("list:\n  elements:{none}\n{elements}"),
            fleet,
        ));
    }
    if uses(&[Method::ValuesFile]) {
        files.extend(set_of_charts(
            "files",
            &format!("{git}  files: [path: configs/*.yaml]"),
            fleet,
        ));
    }
    if uses(&[Method::Manifests, Method::Overlay]) {
        let generator = format!("{git}  directories:\n{directories}");
        let template = template("{{ .path.basename }}", "{{ .path.path }}", "");
        files.extend(application_set("directories", &generator, &template));
    }
    files
}

fn has_only_comments(lines: &str) -> bool {
    lines.lines().all(|line| line.starts_with('#'))
}

fn set_of_charts(name: &str, generator: &str, fleet: &Fleet) -> Files {
    let keys = fleet.defaults.keys().map(|setting| setting.key()).chain(["shape".to_owned()]);
    let parameters = keys.map(|key| format!("    - {{name: {key}, value: '{{{{ .{key} }}}}'}}\n"));
    let helm = format!("helm:\n  parameters:\n{}", String::from_iter(parameters));
    application_set(name, generator, &template("{{ .site }}", SITE_CHART, &helm))
}

fn template(name: &str, path: &str, more: &str) -> String {
    format!("metadata:\n  name: '{name}'\n{}", spec(name, path, more))
}

fn application_set(name: &str, generator: &str, template: &str) -> Files {
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: {name}, namespace: argocd}}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    -
{}  template:
{}",
        prefixed("      ", generator),
        prefixed("    ", template)
    );
    Files::from([(format!("deliverers/{name}.yaml"), set)])
}
