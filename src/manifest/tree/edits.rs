//! For each bundle: the texts in which a person sets what it yields, and the lines that a change edits.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::change::Reading;
use super::node::{Node, Written};
use super::pairs::{Pair, Pairs};
use super::part::PartInput;
use super::reader::Reader;
use crate::engine::BundleKind;
use crate::manifest::place::{Line, Passage, Place, Trace};
use crate::manifest::renderer::Role;
use crate::policy::FieldPath;

/// One of them is shown, and a change to more is no edit by hand.
const MOST_LINES: usize = 200;

pub(super) struct Traces<'a> {
    reading: &'a Reading<'a>,
    pairs: Pairs<'a>,
    /// By the name of the file, which says on which side it is.
    files: HashMap<String, Passage>,
    /// By the number of the pair.
    edits: HashMap<usize, Rc<Edits>>,
}

#[derive(Default)]
struct Edits {
    removed: Vec<Line>,
    added: Vec<Line>,
}

impl<'a> Traces<'a> {
    pub(super) fn new(reading: &'a Reading<'a>) -> Self {
        Self { reading, pairs: reading.pairs(), files: HashMap::new(), edits: HashMap::new() }
    }

    pub(super) fn of_old(&mut self, index: usize) -> Trace {
        let edits = self.edits_of(self.pairs.number_of_old(index));
        let edits = edits.removed.iter().chain(&edits.added).cloned().collect();
        Trace { settings: Vec::new(), edits }
    }

    pub(super) fn of_new(&mut self, index: usize) -> Trace {
        let edits = self.edits_of(index);
        let edits = edits.added.iter().chain(&edits.removed).cloned().collect();
        let reader = &self.reading.new;
        let is_rendered = |node: &&Node| node.deliverer.is_some() || node.needs_building();
        let node =
            reader.nodes.get(index).filter(is_rendered).filter(|it| it.may_matter(&reader.scope));
        let settings = node.map(|node| self.settings_of(reader, node)).unwrap_or_default();
        Trace { settings, edits }
    }

    /// Those that override others come first.
    fn settings_of(&mut self, reader: &Reader<'_>, node: &Node) -> Vec<Passage> {
        let mut passages = objects_of(reader, node);
        let is_setting = |role| matches!(role, Role::Settings | Role::Patch);
        let inputs = node.inputs().filter(|input| is_setting(input.role)).map(|input| &input.real);
        passages
            .extend(node.asked.files.iter().rev().chain(inputs).map(|it| self.file(reader, it)));
        passages
    }

    fn file(&mut self, reader: &Reader<'_>, real: &Path) -> Passage {
        let known = self.files.entry(reader.loader.shown(real));
        known.or_insert_with_key(|name| Passage::of_file(name.clone(), real)).clone()
    }

    fn edits_of(&mut self, number: usize) -> Rc<Edits> {
        if let Some(known) = self.edits.get(&number) {
            return known.clone();
        }
        let pair = self.pairs.get(number);
        let is_plain_file = pair.nodes().all(|node| node.kind == BundleKind::File);
        let has_older_side = self.reading.compares();
        let edits = if has_older_side && pair.is_edited() && !is_plain_file {
            self.find_edits(pair)
        } else {
            Edits::default()
        };
        self.edits.entry(number).or_insert(Rc::new(edits)).clone()
    }

    fn find_edits(&mut self, pair: Pair<'a>) -> Edits {
        let Reading { old: old_reader, new: new_reader, .. } = self.reading;
        let mut edits = self.edits_of_deliverer(pair);
        let Some((old, new)) = pair.both() else { return edits };
        let old_files = self.changed_files(old_reader, old, new);
        let new_files = self.changed_files(new_reader, new, old);
        edits.extend(Edits::between(&old_files, &new_files));
        edits
    }

    /// A deliverer that is rendered may have been changed by anything that its parent reads.
    fn edits_of_deliverer(&mut self, pair: Pair<'a>) -> Edits {
        let Reading { old: old_reader, new: new_reader, .. } = self.reading;
        let passages =
            |reader, node: Option<&Node>| node.map(|it| objects_of(reader, it)).unwrap_or_default();
        let own = Edits::between(&passages(old_reader, pair.old), &passages(new_reader, pair.new));
        let parent = match pair {
            Pair { new: Some(new), .. } => new.parent,
            Pair { old, .. } => {
                old.and_then(|old| old.parent).map(|it| self.pairs.number_of_old(it))
            }
        };
        let Some(above) = parent.map(|parent| self.edits_of(parent)) else { return own };
        let is_edited_above = |line: &Line| above.removed.iter().any(|it| it.file == line.file);
        let is_its_own_edit = match pair.both() {
            Some((old, new)) => {
                let [before, after] =
                    [old, new].map(|it| it.deliverer.as_ref().map(|it| &it.object));
                before == after && old.settings.digest == new.settings.digest || !own.is_empty()
            }
            None => above.is_empty() || own.removed.iter().any(is_edited_above),
        };
        if is_its_own_edit {
            return own;
        }
        Edits { removed: above.removed.clone(), added: above.added.clone() }
    }

    /// The files of `node` that `other` lacks, or has otherwise. Those that list others come first.
    fn changed_files(&mut self, reader: &Reader<'_>, node: &Node, other: &Node) -> Vec<Passage> {
        let kept: HashSet<_> = other.inputs().map(|input| &input.path).collect();
        // A file that is only no longer listed has not been edited.
        let is_edited =
            |it: &&PartInput| kept.contains(&it.path) || !self.reading.has_on_both_sides(&it.path);
        let mut changed = Vec::from_iter(node.inputs_unlike(other).filter(is_edited));
        changed.sort_by_key(|input| input.role != Role::Settings);
        let reals = node.asked.files.iter().chain(changed.iter().map(|input| &input.real));
        reals.take(MOST_LINES).map(|real| self.file(reader, real)).collect()
    }
}

impl Reading<'_> {
    fn has_on_both_sides(&self, path: &Path) -> bool {
        [&self.old, &self.new].iter().all(|side| side.scope.top.join(path).exists())
    }
}

/// Where a node's deliverer is written, and the objects that it reads.
fn objects_of(reader: &Reader<'_>, node: &Node) -> Vec<Passage> {
    let trace = Trace::default();
    let passage = |Written { file, manifest }: Written| {
        let place = Place::nth(&reader.loader.files, file, manifest, &trace)?;
        Passage::of_object(place.of_field(&FieldPath::default()))
    };
    let own = node.deliverer.iter().map(|deliverer| deliverer.written);
    own.chain(node.asked.objects.iter().rev().copied()).filter_map(passage).collect()
}

impl Edits {
    /// The lines that only one side has. Their order and the files that they are in do not count.
    fn between(old: &[Passage], new: &[Passage]) -> Self {
        let only_in = |own: &[Passage], other: &[Passage]| {
            let others: HashSet<_> = other.iter().flat_map(|it| it.text.lines()).collect();
            let lines = own.iter().flat_map(|passage| passage.lines(|line| !others.contains(line)));
            lines.take(MOST_LINES).collect()
        };
        Self { removed: only_in(old, new), added: only_in(new, old) }
    }

    fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    fn extend(&mut self, more: Self) {
        self.removed.extend(more.removed);
        self.added.extend(more.added);
    }
}
