//! A repository as `flux bootstrap` leaves it, with a Kustomization or a HelmRelease for each site.

use super::objects::{Setting, Settings, Shape, as_strings};
use super::{Files, Fleet, Method, ORIGIN, Site, helm, kustomize, prefixed};

/// Flux applies every manifest below `clusters/management`.
pub(crate) fn bootstrap() -> Files {
    let root = kustomization("flux-system", "clusters/management", "");
    let folder = "clusters/management/flux-system";
    Files::from([
        (format!("{folder}/gotk-sync.yaml"), git_repository("flux-system", "branch: main") + &root),
        (format!("{folder}/kustomization.yaml"), "resources:\n  - gotk-sync.yaml\n".to_owned()),
    ])
}

pub(crate) fn git_repository(name: &str, reference: &str) -> String {
    format!(
        "---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 1m
  url: {ORIGIN}
  ref: {{{reference}}}
"
    )
}

/// `more` are further lines of its `spec`.
pub(crate) fn kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  sourceRef: {{kind: GitRepository, name: flux-system}}
  path: ./{path}
  prune: true
{}",
        prefixed("  ", more)
    )
}

pub(crate) fn helm_release(name: &str, values: &str) -> String {
    format!(
        "---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  targetNamespace: {name}
  chart:
    spec:
      chart: ./{}
      reconcileStrategy: Revision
      sourceRef: {{kind: GitRepository, name: flux-system}}
  values:
{}",
        helm::SITE_CHART,
        prefixed("    ", values)
    )
}

/// The folder that a site's Kustomization builds.
pub(crate) fn path_of(site: &Site) -> String {
    match site.method {
        Method::Substitute | Method::SubstituteFrom => template_folder(site.shape),
        Method::Patches => kustomize::base_folder(site.shape),
        _ => site.folder(),
    }
}

/// Manifests with a variable for each setting. All but the site's name have a default.
pub(crate) fn template(shape: Shape, defaults: &Settings) -> Files {
    let variable = |setting: Setting| match setting {
        Setting::Site => "${site}".to_owned(),
        _ => format!("${{{}:={}}}", setting.key(), defaults[&setting]),
    };
    kustomize::folder(&template_folder(shape), shape.with_expressions(variable))
}

fn template_folder(shape: Shape) -> String {
    format!("blueprints/{}", shape.name())
}

pub(super) fn deliverers(fleet: &Fleet) -> Files {
    let mut files = bootstrap();
    let all = kustomization("deliverers", "deliverers", "");
    files.insert("clusters/management/deliverers.yaml".to_owned(), all);
    files.insert("deliverers/classes.yaml".to_owned(), kustomization("classes", "classes", ""));
    files.extend(kustomize::list_of_deliverers(fleet, |site| deliverer(fleet, site)));
    files
}

fn deliverer(fleet: &Fleet, site: &Site) -> String {
    let name = &site.name;
    let variables = as_strings(&site.own());
    let with = |more: &str| {
        kustomization(name, &path_of(site), &format!("targetNamespace: {name}\n{more}"))
    };
    match site.method {
        Method::Manifests | Method::Overlay => kustomization(name, &path_of(site), ""),
        Method::Patches => with(&kustomize::patches(fleet, site)),
        Method::Substitute => {
            with(&format!("postBuild:\n  substitute:\n{}", prefixed("    ", &variables)))
        }
        Method::SubstituteFrom => format!(
            "{}---
apiVersion: v1
kind: ConfigMap
metadata: {{name: {name}, namespace: flux-system}}
data:
{}",
            with(&format!("postBuild:\n  substituteFrom: [{{kind: ConfigMap, name: {name}}}]")),
            prefixed("  ", &variables)
        ),
        Method::Values | Method::ValuesFile => {
            helm_release(name, &helm::values(site.shape, &site.own()))
        }
    }
}
