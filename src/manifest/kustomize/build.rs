//! Running kustomize. It gets no flag, so plug-ins and Helm stay off, and it reads no file outside
//! the folder of the kustomization that names it.

use std::io;
use std::path::PathBuf;

use serde_json::Value;

use super::{Kustomization, Overlay, failure};
use crate::manifest::renderer::{Failure, Input, Role, Scratch, Tool, Workshop};
use crate::manifest::repository::Repository;
use crate::policy::Json;
use crate::syntax::document;

const TOOLS: &[Tool] =
    &[Tool { name: "kustomize", verb: "build" }, Tool { name: "kubectl", verb: "kustomize" }];

/// The keys under which a kustomization lists the settings of plug-ins.
const PLUGIN_KEYS: [&str; 3] = ["generators", "transformers", "validators"];
/// The `apiVersion` of the plug-ins that are part of kustomize. It is allowed to run no others.
const BUILT_IN: &str = "builtin";

/// The objects of a kustomization, as one text.
pub(super) fn build(overlay: &Overlay, workshop: &Workshop<'_>) -> Result<String, Failure> {
    if let Some(tangle) = overlay.tangle {
        return Err(Failure::Unusable(tangle));
    }
    for part in &overlay.parts {
        if let Some(fault) = part.fault.clone() {
            return Err(Failure::FaultyFile { file: part.path.clone(), fault });
        }
    }
    workshop.run(
        TOOLS,
        |scratch| Ok(vec![write_copy(overlay, workshop.repository, scratch)?]),
        |complaint| failure::cause(complaint, overlay),
    )
}

/// Writes all that `overlay` needs, and returns the copy of the folder to build.
fn write_copy(
    overlay: &Overlay,
    repository: &Repository,
    scratch: &Scratch<'_>,
) -> io::Result<PathBuf> {
    let for_plugins = overlay.parts.iter().flat_map(|part| plugin_files(part, overlay, repository));
    let for_plugins = Vec::from_iter(for_plugins);
    scratch.copy(overlay.parts.iter().flat_map(|part| &part.files).chain(&for_plugins))?;
    // These come last, so that each replaces a plain copy of itself. They are written as JSON,
    // which kustomize cannot read otherwise than nodegate has.
    for part in &overlay.parts {
        scratch.write(&part.path, &format!("{:#}", part.settings))?;
    }
    scratch.place_of(overlay.own().map_or(repository.root(), |own| &own.folder))
}

/// The files that the settings of plug-ins name. They lie beside the kustomization that lists the
/// plug-in, wherever those settings are written.
fn plugin_files(part: &Kustomization, overlay: &Overlay, repository: &Repository) -> Vec<Input> {
    let entries = Vec::from_iter(PLUGIN_KEYS.iter().flat_map(|key| part.settings.list(key)));
    if entries.is_empty() {
        return Vec::new();
    }
    let in_place = entries.into_iter().filter_map(Value::as_str).map(str::to_owned);
    let files = overlay.with_role(Role::Other).chain(overlay.with_role(Role::Resource));
    in_place
        .chain(files.filter_map(|file| file.read_text().ok()))
        .filter(|text| text.contains(BUILT_IN))
        .flat_map(|text| document::parse(&text).into_iter().flatten())
        .filter(|document| document.value.text("apiVersion") == BUILT_IN)
        .flat_map(|document| part.files_named_in(&document.value, Role::Other, repository))
        .flatten()
        .collect()
}
