//! Bases, and the overlays and patches that make sites of them.

use serde_json::Value;

use super::objects::{Settings, Shape, fill};
use super::{Files, Fleet, Site, prefixed};
use crate::harness::documents;

/// A string in an object.
struct Leaf<'a> {
    pointer: String,
    text: &'a str,
}

pub(crate) fn base_folder(shape: Shape) -> String {
    format!("bases/{}", shape.name())
}

pub(super) fn base(shape: Shape, defaults: &Settings) -> Files {
    folder(&base_folder(shape), shape.filled(defaults))
}

/// A kustomization that lists one file with `manifests`.
pub(crate) fn folder(path: &str, manifests: String) -> Files {
    Files::from([
        (format!("{path}/kustomization.yaml"), "resources:\n  - site.yaml\n".to_owned()),
        (format!("{path}/site.yaml"), manifests),
    ])
}

pub(super) fn overlay(fleet: &Fleet, site: &Site) -> String {
    let base = base_folder(site.shape);
    format!("namespace: {}\nresources:\n  - ../../{base}\n{}", site.name, patches(fleet, site))
}

pub(super) fn list_of_overlays(fleet: &Fleet) -> Files {
    let entries = fleet.sites.iter().map(|site| site.listed(&format!("  - {}\n", site.folder())));
    let list = format!("resources:\n  - classes/metal.yaml\n{}", String::from_iter(entries));
    Files::from([("kustomization.yaml".to_owned(), list)])
}

/// The folder `deliverers`, with a file for each site and a kustomization that lists them.
pub(super) fn list_of_deliverers(fleet: &Fleet, deliverer: impl Fn(&Site) -> String) -> Files {
    let mut files = Files::new();
    let mut list = "resources:\n  - classes.yaml\n".to_owned();
    for site in fleet.sites.iter().filter(|site| site.has_deliverer()) {
        files.insert(format!("deliverers/{}.yaml", site.name), deliverer(site));
        list += &site.listed(&format!("  - {}.yaml\n", site.name));
    }
    files.insert("deliverers/kustomization.yaml".to_owned(), list);
    files
}

/// The key `patches`, which replaces each field of the base that holds one of the site's settings.
pub(crate) fn patches(fleet: &Fleet, site: &Site) -> String {
    let (own, all) = (site.own(), fleet.settings_of(site));
    let mut patches = "patches:\n".to_owned();
    for object in documents(&site.shape.template()) {
        let is_own = |leaf: &Leaf<'_>| own.keys().any(|it| leaf.text.contains(&it.placeholder()));
        let operation = |Leaf { pointer, text }| {
            format!("- op: replace\n  path: {pointer}\n  value: {}\n", fill(text, &all))
        };
        let operations: String =
            leaves(&object, "").into_iter().filter(is_own).map(operation).collect();
        if !operations.is_empty() {
            let kind = object["kind"].as_str().unwrap();
            let name = fill(object["metadata"]["name"].as_str().unwrap(), &fleet.defaults);
            patches += &format!("  - target: {{kind: {kind}, name: {name}}}\n    patch: |\n");
            patches += &prefixed("      ", &operations);
        }
    }
    patches
}

fn leaves<'a>(value: &'a Value, pointer: &str) -> Vec<Leaf<'a>> {
    let below =
        |key: String, child| leaves(child, &format!("{pointer}/{}", key.replace('/', "~1")));
    match value {
        Value::String(text) => vec![Leaf { pointer: pointer.to_owned(), text }],
        Value::Object(map) => map.iter().flat_map(|(key, it)| below(key.clone(), it)).collect(),
        Value::Array(list) => {
            list.iter().enumerate().flat_map(|(index, it)| below(index.to_string(), it)).collect()
        }
        _ => Vec::new(),
    }
}
