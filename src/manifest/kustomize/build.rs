//! Running kustomize. It gets no flag, so plug-ins and Helm stay off, and it reads no file outside
//! the folder of the kustomization that names it.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::file::USUAL_NAME;
use super::{Stack, charts, edits, failure, paths, plugins, stand_ins};
use crate::manifest::renderer::{Failure, Network, Recipe, Scratch, Tool, Workshop};
use crate::manifest::repository::Repository;

const TOOLS: &[Tool] =
    &[Tool { name: "kustomize", verb: "build" }, Tool { name: "kubectl", verb: "kustomize" }];

/// The objects of a kustomization, as one text.
pub(super) fn build(stack: &Stack, workshop: &Workshop<'_>) -> Result<String, Failure> {
    let fault = stack.parts.iter().find_map(|part| part.fault.clone());
    let refusal = (!stack.refused().is_empty()).then_some(Failure::REFUSED);
    if let Some(failure) = stack.tangle.map(Failure::Unusable).or(refusal).or(fault) {
        return Err(failure);
    }
    if stand_ins::hide_patches(&stack.parts) {
        return Err(Failure::Unsupported("it may patch what a plug-in generates"));
    }
    workshop.network.admit(&stack.remotes())?;
    let Workshop { repository, .. } = workshop;
    let session = workshop.open(TOOLS)?;
    write_copy(stack, repository, &session.scratch)?;
    for part in &stack.parts {
        for (index, chart) in part.charts.iter().enumerate() {
            let path = inside(&part.folder, repository).join(charts::name_in_copy(index));
            session.scratch.write(&path, chart.render(workshop)?.as_bytes())?;
        }
    }
    let own = stack.own().map_or(repository.root(), |own| &own.folder);
    let folder = session.scratch.place_of(inside(own, repository))?;
    let mut hosts = stack.remote_bases();
    hosts.retain(|remote| !remote.host.is_empty());
    Network::unless_silent(&hosts, || {
        session.run(
            |command| command.arg(session.tool.verb).arg(folder),
            |complaint| failure::cause(complaint, &stack.inputs()),
        )
    })
}

/// Applies a kustomization without resources to `objects`, as a post-renderer of Flux does.
pub(in crate::manifest) fn post_render(
    objects: &str,
    settings: &Map<String, Value>,
    workshop: &Workshop<'_>,
) -> Result<String, Failure> {
    const OBJECTS: &str = "objects.yaml";
    let mut settings = settings.clone();
    let mut may_fetch = false;
    for (key, member) in &mut settings {
        let key = paths::folded(key);
        paths::visit_member(&key, member, &mut |name| {
            may_fetch |= plugins::KEYS.contains(&key.as_str()) || paths::remote(name).is_some();
        });
    }
    if may_fetch {
        return Err(Failure::Unsupported("a post-renderer names a plug-in or a URL"));
    }
    edits::append(&mut settings, "resources", [OBJECTS.to_owned()]);
    let session = workshop.open(TOOLS)?;
    session.scratch.write(Path::new(OBJECTS), objects.as_bytes())?;
    session.scratch.write(Path::new(USUAL_NAME), Value::Object(settings).to_string().as_bytes())?;
    let folder = session.scratch.place_of(Path::new(""))?;
    session.run(
        |command| command.arg(session.tool.verb).arg(folder),
        |complaint| failure::cause(complaint, &[]),
    )
}

/// The path from the repository's root. [`Scratch`] refuses one that lies elsewhere.
fn inside<'a>(path: &'a Path, repository: &Repository) -> &'a Path {
    path.strip_prefix(repository.root()).unwrap_or(path)
}

/// Writes the files that `stack` needs, laid out as in the repository.
fn write_copy(stack: &Stack, repository: &Repository, scratch: &Scratch) -> io::Result<()> {
    let in_place = stack.parts.iter().flat_map(|part| &part.files).chain(&stack.plugins.files);
    let in_place = in_place.map(|file| (file, file.named().to_owned()));
    let borrowed = stack.parts.iter().flat_map(|part| {
        part.borrowed
            .iter()
            .map(|file| (file, part.folder.join(part.name_in_copy(file, repository))))
    });
    let mut copied = HashSet::<(&Path, PathBuf)>::new();
    for (file, place) in in_place.chain(borrowed) {
        if copied.insert((file.named(), place.clone())) {
            scratch.copy(file, inside(&place, repository))?;
        }
    }
    // These come last, so that each replaces a plain copy of itself. They are written as JSON,
    // which kustomize cannot read otherwise than nodegate has.
    for part in &stack.parts {
        scratch.write(inside(&part.path, repository), format!("{:#}", part.settings).as_bytes())?;
    }
    Ok(())
}
