//! The changed files that no node has read, and the changed variables that none has been given.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::change::Reading;
use super::forest::lineage;
use super::node::Node;
use super::part::PartInput;
use super::reader::Reader;
use super::roots::is_further_values;
use super::verdicts::Verdicts;
use crate::engine::{BundleKind, Standing};
use crate::manifest::Unseen;
use crate::manifest::ledger::{self, ChangedFile, Context, Folder};
use crate::manifest::renderer::Role;
use crate::policy::Json;
use crate::syntax::placeholder::{self, Form};
use crate::syntax::text::first_few;

const MOST_NAMED: usize = 3;

pub(super) fn account(reading: &Reading<'_>, verdicts: &mut Verdicts) {
    let open_variables = std::cell::LazyCell::new(|| open_variables(&reading.new));
    verdicts.unseen.extend(unclaimed_settings(reading, &|| &open_variables));
    let Some((old, new)) = folder_of(&reading.old).zip(folder_of(&reading.new)) else { return };
    let mut changed = ledger::changed_files(&old, &new);
    let scope = &reading.new.scope;
    changed
        .retain(|it| !scope.is_excluded(&new.path.join(&it.path)) && !scope.is_unrelated(&it.path));
    verdicts.unseen.extend(left_behind(reading, &changed));

    let [read_before, read_now] = [&reading.old, &reading.new].map(files_read);
    changed.retain(|file| {
        file.old.as_ref().is_some_and(|real| !read_before.contains(real.as_path()))
            || file.new.as_ref().is_some_and(|real| !read_now.contains(real.as_path()))
            || file.old.is_none() && file.new.is_none()
    });
    if changed.is_empty() {
        return;
    }
    let is_read = |path: &Path| read_now.contains(&*new.path.join(path));
    let (named, elsewhere): (Vec<_>, _) =
        changed.into_iter().partition(|file| scope.is_named(&new.path.join(&file.path)));
    let context = Context { old, new, is_read: &is_read, open_variables: &open_variables };
    verdicts.unseen.extend(ledger::account(&named, &context));

    // What lies elsewhere is not asked about, unless it sets a variable of what is.
    let no_variables = Context { open_variables: &BTreeSet::new(), ..context };
    let by_themselves = ledger::account(&elsewhere, &no_variables);
    let all = ledger::account(&elsewhere, &context);
    verdicts.unseen.extend(all.into_iter().filter(|unseen| !by_themselves.contains(unseen)));
    if !by_themselves.is_empty() {
        let names = Vec::from_iter(by_themselves.iter().map(|unseen| &unseen.subject));
        let names = first_few(&names, MOST_NAMED);
        verdicts.notes.push(format!("changes outside the named paths are not planned: {names}"));
    }
}

/// `None` if a side is only some files, beside which nothing counts.
fn folder_of<'a>(reader: &'a Reader<'_>) -> Option<Folder<'a>> {
    let path = reader.scope.top.as_path();
    let repository = reader.repository.as_ref().filter(|it| path.starts_with(it.root()))?;
    Some(Folder { path, repository })
}

/// The real paths of the files whose every change shows in what some node yields.
fn files_read<'a>(reader: &'a Reader<'_>) -> HashSet<&'a Path> {
    let has_objects = |input: &PartInput| {
        let file = reader.loader.index_of(&input.real).and_then(|it| reader.loader.files.get(it));
        // A file that is not loaded has not changed, or lies outside the named paths.
        file.is_some_and(|it| {
            !it.errors.is_empty() || it.objects.iter().any(|it| !it.kind.is_empty())
        }) || file.is_some_and(|_| reader.loader.damage_of(&input.real).is_some())
    };
    let mut read: HashSet<_> =
        reader.side.options.read_elsewhere.iter().map(PathBuf::as_path).collect();
    for node in reader.nodes.iter().filter(|node| !node.is_fragment()) {
        let counts = |input: &&PartInput| match input.role {
            Role::Resource if !node.needs_building() && node.kind != BundleKind::File => {
                node.output.is_none() || has_objects(input) || !input.contents.mentions.machines
            }
            Role::Resource if node.kind == BundleKind::File => has_objects(input),
            Role::Other => {
                !is_further_values(&input.real)
                    || !node.inputs().any(|it| it.role == Role::Template)
            }
            _ => true,
        };
        let used = node.parts.iter().flat_map(|part| part.used()).filter(counts);
        read.extend(
            used.map(|input| &*input.real).chain(node.asked.files.iter().map(PathBuf::as_path)),
        );
    }
    read
}

/// A deliverer that stays in the cluster goes on applying its files, with settings that the new
/// side no longer shows.
fn left_behind(reading: &Reading<'_>, changed: &[ChangedFile]) -> Vec<Unseen> {
    let pairs = reading.pairs();
    let changed: BTreeMap<_, _> =
        changed.iter().filter_map(|it| Some((it.old.as_ref()?, it))).collect();
    let goes_on = |node: &&Node| {
        let mut inputs = node.inputs().map(|input| changed.get(&input.real));
        let is_emptied =
            node.inputs().all(|it| changed.get(&it.real).is_some_and(|it| it.new.is_none()));
        node.mentions().machines && inputs.any(|change| change.is_some()) && !is_emptied
    };
    let left = pairs.old.iter().enumerate().filter(|(index, _)| pairs.is_left_behind(*index));
    let unseen = |node: &Node| {
        let why = "nothing prunes it, so it stays in the cluster and applies its changed files";
        Unseen::new(&node.name, why, "change those files and remove it in separate steps")
    };
    left.map(|(_, node)| node).filter(goes_on).map(unseen).collect()
}

/// The names of the variables in machine objects whose values may come from somewhere unknown.
fn open_variables(reader: &Reader<'_>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut scanned = HashSet::new();
    for (index, node) in reader.nodes.iter().enumerate() {
        let is_sure = node.deliverer.is_some()
            && node.substitution.as_ref().is_none_or(|substitution| substitution.is_complete)
            && lineage(&reader.nodes, index).skip(1).all(|above| above.fault().is_none());
        if is_sure || node.standing == Standing::Dormant {
            continue;
        }
        let is_given = |name: &&str| {
            reader.side.options.variables.contains_key(*name)
                || node.substitution.as_ref().is_some_and(|it| it.variables.contains_key(*name))
        };
        let inputs = node.inputs().filter(|input| input.contents.mentions.machines);
        for input in inputs.filter(|it| scanned.insert((it.contents.digest, node.settings.digest)))
        {
            let text = input.contents.text();
            let variables = placeholder::scan(&text).filter(|it| it.form == Form::Braced);
            names.extend(
                variables.map(|it| it.leading_name()).filter(|it| !is_given(it)).map(String::from),
            );
        }
    }
    names
}

/// A ConfigMap or a Secret may fill an open variable through something that is not in view.
fn unclaimed_settings<'v>(
    reading: &Reading<'_>,
    open_variables: &dyn Fn() -> &'v BTreeSet<String>,
) -> Vec<Unseen> {
    let pairs = reading.pairs();
    let touched = pairs.numbers().map(|number| pairs.get(number)).filter(|pair| pair.is_touched());
    let mut old = BTreeMap::new();
    let mut new = BTreeMap::new();
    for pair in touched {
        old.extend(pair.old.into_iter().flat_map(|node| settings_of(&reading.old, node)));
        new.extend(pair.new.into_iter().flat_map(|node| settings_of(&reading.new, node)));
    }
    let changed = old.keys().chain(new.keys()).filter(|key| old.get(key) != new.get(key));
    let open = BTreeSet::from_iter(changed.filter(|it| open_variables().contains(&it.key)));
    let unseen = |Setting { object, key }: &Setting| {
        let why =
            format!("it sets {key}, which machines use, and nothing in view hands it to them");
        Unseen::new(object, why, "give the values with --env-file, from a file in the repository")
    };
    open.into_iter().map(unseen).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Setting {
    object: String,
    key: String,
}

/// The values of a node's ConfigMaps and Secrets.
fn settings_of(reader: &Reader<'_>, node: &Node) -> Vec<(Setting, Value)> {
    let manifests = node.output.iter().flat_map(|output| output.manifests(&reader.loader.files));
    let mut settings = Vec::new();
    for (_, manifest) in manifests.filter(|(_, it)| matches!(&*it.kind, "ConfigMap" | "Secret")) {
        let object = manifest.object.unpack();
        let maps = ["data", "stringData"].map(|key| object.at(key).as_object());
        settings.extend(maps.into_iter().flatten().flatten().map(|(key, value)| {
            let object = format!("{} {}", manifest.kind, manifest.name);
            (Setting { object, key: key.clone() }, value.clone())
        }));
    }
    settings
}
