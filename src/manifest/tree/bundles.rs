//! From the nodes that have been read to what the engine is told of them.

use std::collections::HashSet;
use std::sync::Arc;

use super::change::Reading;
use super::edits::Traces;
use super::forest::lineage;
use super::node::Node;
use super::pairs::Pairs;
use super::part::Work;
use super::reader::Reader;
use super::verdicts::Verdicts;
use super::{Applied, Change, Extent, Tree};
use crate::apis::consent::next_wipe_number;
use crate::engine::{Bundle, BundleKind, Condition, PlaceOfConsent, Standing};
use crate::manifest::renderer::Role;

const OTHER_REVISION: &str =
    "its source names a revision that is not at hand, and may not follow this change";
const UNBUILT_DELIVERER: &str = "what delivers it cannot be built, and may have other settings";
const UNKNOWN_VALUES: &str =
    "it is rendered without some values, which are encrypted or not in view";

/// The indexes of the nodes of each side whose objects go to the engine.
pub(super) struct Chosen {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

impl Chosen {
    pub(super) fn among(reading: &Reading<'_>, asked_about: &[usize]) -> Self {
        let pairs = reading.pairs();
        let asked_about: HashSet<_> = asked_about.iter().collect();
        let is_chosen = |number: &usize| {
            let pair = pairs.get(*number);
            let is_open = pair.nodes().any(Node::is_rendered);
            let is_always_read =
                |it: &Node| it.kind == BundleKind::File || reading.extent() != Extent::Changes;
            // What lies outside the named paths counts only if a change has to do with it.
            let is_near = |it: &Node| {
                (it.mentions().machines || it.is_opaque())
                    && reading.shared.wanted.contains(&it.digest)
            };
            if asked_about.contains(number) {
                is_open || pair.nodes().any(is_always_read)
            } else {
                !pair.is_touched() && pair.nodes().any(is_near)
            }
        };
        let numbers = Vec::from_iter(pairs.numbers().filter(is_chosen));
        let is_whole =
            |nodes: &[Node], it: &usize| nodes.get(*it).is_some_and(|it| !it.is_fragment());
        let old = numbers.iter().filter_map(|number| pairs.old_index(*number));
        let mut old = Vec::from_iter(old.filter(|index| is_whole(pairs.old, index)));
        old.sort_unstable();
        Self { old, new: numbers.into_iter().filter(|index| is_whole(pairs.new, index)).collect() }
    }
}

pub(super) fn gather(reading: Reading<'_>, chosen: &Chosen, verdicts: Verdicts) -> Change {
    let pairs = reading.pairs();
    let mut traces = Traces::new(&reading);
    let mut old = Vec::new();
    for index in &chosen.old {
        let number = pairs.number_of_old(*index);
        let applied = applied(pairs.old, *index, number, &pairs, &verdicts);
        old.extend(applied.map(|applied| Applied { trace: traces.of_old(*index), ..applied }));
    }
    let mut new = Vec::new();
    for index in &chosen.new {
        let applied = applied(pairs.new, *index, *index, &pairs, &verdicts);
        new.extend(applied.map(|applied| Applied { trace: traces.of_new(*index), ..applied }));
    }
    let Reading { old: old_reader, new: new_reader, .. } = reading;
    let mut change = Change { old: tree(old_reader, old), new: tree(new_reader, new) };
    change.new.unchecked.extend(verdicts.notes);
    change.new.unseen.extend(verdicts.unseen);
    change
}

fn applied(
    nodes: &[Node],
    index: usize,
    number: usize,
    pairs: &Pairs<'_>,
    verdicts: &Verdicts,
) -> Option<Applied> {
    let node = nodes.get(index)?;
    // A deliverer may only seem to be gone, because what yields it cannot be rendered.
    let has_failed = |number: usize| {
        verdicts.incomplete.contains(&number)
            && pairs.new.get(number).and_then(Node::fault).is_some()
    };
    let condition = if pairs.nearest_survivor(number).is_some_and(has_failed) {
        Condition::Incomplete
    } else if pairs.old_index(number).is_some_and(|old| pairs.is_left_behind(old)) {
        Condition::LeftBehind
    } else if node.parts.iter().any(|part| matches!(part.work, Work::Missing)) {
        Condition::Missing
    } else if let Some(why) = pairs.get(number).risk {
        Condition::AtRisk(why)
    } else {
        Condition::Whole
    };
    let bundle = Bundle {
        id: number,
        kind: node.kind,
        home: node.holder.home.clone(),
        cluster: node.holder.cluster.clone(),
        standing: node.standing,
        handling: node.handling,
        condition,
        doubt: if node.standing == Standing::Applied {
            doubt_about(nodes, index)
        } else {
            node.doubt
        },
        has_consent: pairs.has_consent(number),
        place_of_consent: place_of_consent(pairs, number),
    };
    Some(Applied {
        bundle: Arc::new(bundle),
        namespace: node.holder.namespace.clone(),
        files: node.output.as_ref()?.files.clone(),
        ..Applied::default()
    })
}

/// An object that is made from a template has no manifest of its own, so consent is best given on
/// its deliverer, or on the ApplicationSet that generates that.
fn place_of_consent(pairs: &Pairs<'_>, number: usize) -> Option<PlaceOfConsent> {
    let node = pairs.new.get(number)?;
    let is_chart = node.recipes().any(|it| !it.remotes().is_empty() && it.inputs().is_empty())
        || node.inputs().any(|input| input.role == Role::Template);
    let generates = |it: &&Node| it.parts.iter().any(|part| matches!(part.work, Work::Objects(_)));
    let generator = node.parent.filter(|it| pairs.new.get(*it).as_ref().is_some_and(generates));
    let old = pairs.get(generator.unwrap_or(number)).old?.deliverer.as_ref()?;
    (is_chart || node.substitution.is_some()).then(|| PlaceOfConsent {
        identity: old.identity.clone(),
        next_number: next_wipe_number(&old.object.unpack()),
    })
}

fn doubt_about(nodes: &[Node], index: usize) -> Option<&'static str> {
    let node = nodes.get(index)?;
    if node.parts.iter().any(|part| part.assumption.is_doubtful) {
        Some(OTHER_REVISION)
    } else if lineage(nodes, index).skip(1).any(|it| it.needs_building() && it.fault().is_some()) {
        Some(UNBUILT_DELIVERER)
    } else {
        node.unknown_values.map(|_| UNKNOWN_VALUES)
    }
}

fn tree(reader: Reader<'_>, bundles: Vec<Applied>) -> Tree {
    let Reader { loader, scope, .. } = reader;
    let yielded = bundles.iter().flat_map(|applied| &applied.files);
    let sources =
        yielded.clone().filter_map(|it| loader.files.get(*it)).flat_map(|it| it.sources());
    let used = yielded.chain(sources).copied().collect();
    let loaded = loader.finish(&used, |real| scope.is_named(real));
    Tree { files: loaded.files, bundles, unchecked: loaded.notes, unseen: loaded.unseen }
}
