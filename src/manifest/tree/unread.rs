//! The changed files that no node has read, and the changed variables that none has been given.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::change::Reading;
use super::forest::lineage;
use super::node::{Node, Written};
use super::part::PartInput;
use super::reader::Reader;
use super::scope::Scope;
use super::verdicts::Verdicts;
use crate::engine::{BundleKind, Standing};
use crate::manifest::input::is_manifest as is_manifest_name;
use crate::manifest::ledger::{self, ChangedFile, Context, Folder};
use crate::manifest::renderer::Role;
use crate::manifest::{File, Unseen};
use crate::policy::Json;
use crate::syntax::envsubst::plain_name;
use crate::syntax::placeholder::{self, Form};
use crate::syntax::text::first_few;

const MOST_NAMED: usize = 3;

pub(super) fn account(reading: &Reading<'_>, asked_about: &[usize], verdicts: &mut Verdicts) {
    let open_variables = LazyCell::new(|| open_variables(&reading.new));
    verdicts.unseen.extend(unclaimed_settings(reading, &|| &open_variables));
    let mut elsewhere = edited_elsewhere(reading, asked_about);
    if let Some((old, new)) = folder_of(&reading.old).zip(folder_of(&reading.new)) {
        let scope = &reading.new.scope;
        let mut changed = ledger::changed_files(&old, &new);
        changed.retain(|file| {
            !scope.is_excluded(&new.path.join(&file.path)) && !scope.is_unrelated(&file.path)
        });
        verdicts.unseen.extend(left_behind(reading, &changed));

        let [read_before, read_now] = [&reading.old, &reading.new].map(files_read);
        changed.retain(|file| !is_accounted_for(file, &read_before, &read_now));
        if !changed.is_empty() {
            let guessed = guessed_templates(&reading.new);
            let is_read = |path: &Path| {
                let real = new.path.join(path);
                read_now.contains(&*real) && !guessed.contains(&*real)
            };
            let context = Context {
                old,
                new,
                is_read: &is_read,
                is_unrelated: &|path| scope.is_unrelated(path),
                open_variables: &open_variables,
            };
            elsewhere.extend(account_for_files(changed, &context, scope, verdicts));
        }
    }
    if !elsewhere.is_empty() {
        let names = first_few(&elsewhere, MOST_NAMED);
        verdicts.notes.push(format!("changes outside the named paths are not planned: {names}"));
    }
}

/// Manifests that are all commented out, or brought back, are read on the side that has them.
fn is_accounted_for(
    file: &ChangedFile,
    read_before: &HashSet<&Path>,
    read_now: &HashSet<&Path>,
) -> bool {
    let (old, new) = (file.old.as_deref(), file.new.as_deref());
    let unread_old = old.filter(|real| !read_before.contains(real));
    let unread_new = new.filter(|real| !read_now.contains(real));
    file.form == ledger::Form::File
        && match (unread_old, unread_new) {
            (None, None) => true,
            (Some(unread), None) => new.is_some() && ledger::is_blank(unread),
            (None, Some(unread)) => old.is_some() && ledger::is_blank(unread),
            (Some(_), Some(_)) => false,
        }
}

/// Returns the names of the files outside the named paths that may change other machines.
fn account_for_files(
    unread: Vec<ChangedFile>,
    context: &Context<'_>,
    scope: &Scope,
    verdicts: &mut Verdicts,
) -> Vec<String> {
    let is_named = |file: &ChangedFile| scope.is_named(&context.new.path.join(&file.path));
    let (named, elsewhere): (Vec<_>, _) = unread.into_iter().partition(is_named);
    let accounts = ledger::account(&named, context);
    verdicts.unseen.extend(accounts.unseen);
    verdicts.notes.extend(accounts.notes);

    // What lies elsewhere is not asked about, unless it sets a variable of what is.
    let no_variables = Context { open_variables: &BTreeSet::new(), ..*context };
    let by_themselves = ledger::account(&elsewhere, &no_variables).unseen;
    let names: BTreeSet<_> = by_themselves.into_iter().map(|unseen| unseen.subject).collect();
    let all = ledger::account(&elsewhere, context).unseen;
    verdicts.unseen.extend(all.into_iter().filter(|unseen| !names.contains(&unseen.subject)));
    names.into_iter().collect()
}

/// The names of the edited nodes with machines that have nothing to do with the named paths.
fn edited_elsewhere(reading: &Reading<'_>, asked_about: &[usize]) -> Vec<String> {
    let pairs = reading.pairs();
    let asked_about: HashSet<_> = asked_about.iter().collect();
    let others = pairs.numbers().filter(|number| !asked_about.contains(number));
    let edited = others.map(|number| pairs.get(number)).filter(|pair| pair.is_edited());
    let may_wipe = |node: &&Node| node.mentions().machines || node.mentions().namespaces;
    let nodes = edited.filter_map(|pair| pair.nodes().find(may_wipe));
    nodes.map(|node| node.name.clone()).collect()
}

/// `None` if a side is only some files, beside which nothing counts.
fn folder_of<'a>(reader: &'a Reader<'_>) -> Option<Folder<'a>> {
    let path = reader.scope.top.as_path();
    let repository = reader.repository.as_ref().filter(|it| path.starts_with(it.root()))?;
    Some(Folder { path, repository })
}

/// The real paths of the files whose every change shows in what some node yields.
fn files_read<'a>(reader: &'a Reader<'_>) -> HashSet<&'a Path> {
    let mut read = HashSet::from_iter(reader.side.options.read_elsewhere.iter().map(Deref::deref));
    for node in reader.nodes.iter().filter(|node| !node.is_fragment()) {
        let inputs = node.parts.iter().flat_map(|part| part.used());
        read.extend(inputs.filter(|input| shows(reader, node, input)).map(|input| &*input.real));
        // Argo CD looks into each file of a folder, if only to learn whether it is to be skipped.
        let resources: HashSet<_> =
            node.parts.iter().flat_map(|it| it.files(Role::Resource)).collect();
        read.extend(
            node.asked.files.iter().map(PathBuf::as_path).filter(|it| !resources.contains(it)),
        );
    }
    read
}

/// The templates of the charts that nothing delivers. Any file of data may hold their real values.
fn guessed_templates<'a>(reader: &'a Reader<'_>) -> HashSet<&'a Path> {
    let charts = reader.nodes.iter().filter(|node| node.kind == BundleKind::Chart);
    charts.flat_map(|chart| &chart.parts).flat_map(|part| part.files(Role::Template)).collect()
}

/// Whether a change to this input shows in what the node yields.
fn shows(reader: &Reader<'_>, node: &Node, input: &PartInput) -> bool {
    // Of a template or a file of data, the loader keeps neither objects nor errors.
    let is_manifest = || {
        let file = reader.loader.index_of(&input.real).and_then(|it| reader.loader.files.get(it));
        let has_objects = |file: &File| file.objects.iter().any(|it| !it.kind.is_empty());
        file.is_some_and(|file| has_objects(file) || !file.errors.is_empty())
            || reader.loader.damage_of(&input.real).is_some()
    };
    match input.role {
        Role::Resource if input.contents.mentions.ytt => false,
        Role::Resource if node.kind == BundleKind::File => is_manifest(),
        // A folder that is applied as it is may also hold templates, and the values of charts.
        Role::Resource if !node.needs_building() && node.is_rendered() => is_manifest(),
        Role::Resource if !node.needs_building() => input.contents.mentions.objects,
        // A chart holds values files that this release of it does not use.
        Role::Other if is_manifest_name(&input.real) => {
            !node.inputs().any(|other| other.role == Role::Template)
                || input.contents.has_word("apiVersion")
        }
        _ => true,
    }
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
        // The variables of a deliverer stand in its values, or in the variables that it hands on.
        if let Some(deliverer) = node.deliverer.as_ref().filter(|_| node.mentions().machines) {
            names.extend(variables_in(&deliverer.object.unpack().to_string()).map(String::from));
        }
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
            names.extend(variables_in(&text).filter(|it| !is_given(it)).map(String::from));
        }
    }
    names
}

fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let variables = placeholder::scan(text).filter(|it| it.form == Form::Braced);
    variables.map(|it| plain_name(it.leading_name()))
}

/// A ConfigMap or a Secret may fill an open variable through something that is not in view.
fn unclaimed_settings<'v>(
    reading: &Reading<'_>,
    open_variables: &dyn Fn() -> &'v BTreeSet<String>,
) -> Vec<Unseen> {
    let pairs = reading.pairs();
    let touched = pairs.numbers().map(|number| pairs.get(number)).filter(|pair| pair.is_touched());
    let [read_before, read_now] = [&reading.old, &reading.new].map(objects_read);
    let mut old = BTreeMap::new();
    let mut new = BTreeMap::new();
    for pair in touched {
        old.extend(pair.old.into_iter().flat_map(|it| settings_of(&reading.old, it)));
        new.extend(pair.new.into_iter().flat_map(|it| settings_of(&reading.new, it)));
    }
    let with_machines = pairs.new.iter().filter(|node| node.mentions().machines);
    let missing: HashSet<_> = with_machines.flat_map(|node| &node.asked.missing).collect();
    let is_unclaimed = |setting: &&Setting| {
        let [before, now] = [&old, &new].map(|side| side.get(*setting));
        before.map(|it| &it.value) != now.map(|it| &it.value)
            && !before.is_some_and(|it| read_before.contains(&it.written))
            && !now.is_some_and(|it| read_now.contains(&it.written))
            && (missing.contains(&setting.name) || open_variables().contains(&setting.key))
    };
    let unseen = |Setting { kind, name, key }: &Setting| {
        let why = format!("it sets {key}, which may reach machines in a way that is not in view");
        Unseen::new(&format!("{kind} {name}"), why, "review the change by hand")
    };
    let unclaimed = BTreeSet::from_iter(old.keys().chain(new.keys()).filter(is_unclaimed));
    unclaimed.into_iter().map(unseen).collect()
}

/// The objects that some deliverer has been given.
fn objects_read(reader: &Reader<'_>) -> HashSet<Written> {
    reader.nodes.iter().flat_map(|node| &node.asked.objects).copied().collect()
}

/// A key of a ConfigMap or a Secret.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Setting {
    kind: String,
    name: String,
    key: String,
}

struct SettingValue {
    value: Value,
    written: Written,
}

fn settings_of(reader: &Reader<'_>, node: &Node) -> Vec<(Setting, SettingValue)> {
    let manifests = node.output.iter().flat_map(|output| output.manifests(&reader.loader.files));
    let mut settings = Vec::new();
    for (written, manifest) in
        manifests.filter(|(_, it)| matches!(&*it.kind, "ConfigMap" | "Secret"))
    {
        let object = manifest.object.unpack();
        let maps = ["data", "stringData"].map(|key| object.at(key).as_object());
        settings.extend(maps.into_iter().flatten().flatten().map(|(key, value)| {
            let [kind, name] = [&*manifest.kind, &*manifest.name].map(str::to_owned);
            (
                Setting { kind, name, key: key.clone() },
                SettingValue { value: value.clone(), written },
            )
        }));
    }
    settings
}
