//! What `check`, `plan`, `default` and `render` share: giving the files to the engine, and making a
//! report of what it says.

mod input;

use std::collections::BTreeSet;

use jiff::Timestamp;

pub(super) use input::{Earlier, Files, Input, Rules};

use crate::engine::batch::{Baseline, Batch, BatchInput, ClusterSet, Judgement};
use crate::engine::{Identity, Member};
use crate::manifest::{Place, Tree};
use crate::policy::Related;
use crate::report::{ObjectResult, Report, Unreadable};
use crate::syntax::envsubst::plain_name;

/// Parsers recurse, and a thread's usual stack is smaller than the main one's.
const STACK_BYTES: usize = 32 << 20;
/// Fewer objects are not worth a thread of their own.
const FEWEST_PER_THREAD: usize = 64;

pub(super) type Entry<'a> = Member<Place<'a>>;
pub(super) type Set<'a> = ClusterSet<'a, Place<'a>>;

/// The files, and their objects with their defaults.
pub(super) struct Run<'a> {
    files: &'a Files,
    pub batch: Batch<'a, Place<'a>>,
}

impl<'a> Run<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        let baseline = if files.is_live {
            // A stored object that has no namespace lies in none.
            Baseline::Cluster(files.old.snapshot(""))
        } else {
            Baseline::Manifests(files.old.snapshot(&files.namespace))
        };
        let input = BatchInput {
            new: files.new.snapshot(&files.namespace),
            baseline,
            cluster_rules: files.rules.snapshot(&files.namespace),
            has_unreadable_parts: files.new.files().iter().any(|file| !file.errors.is_empty()),
        };
        Self { files, batch: Batch::new(input, &files.config, Timestamp::now()) }
    }

    /// Judges every object, on as many threads as are of use.
    pub(super) fn judge_all(&self) -> anyhow::Result<Report> {
        let entries = Vec::from_iter(self.batch.members());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let per_thread = entries.len().div_ceil(cores).max(FEWEST_PER_THREAD);
        let results = std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for part in entries.chunks(per_thread) {
                let work = move || Vec::from_iter(part.iter().map(|(set, it)| judge(set, it)));
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                threads.push(thread.spawn_scoped(scope, work)?);
            }
            let parts = threads.into_iter().map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            anyhow::Ok(parts.flatten().collect())
        })?;
        Ok(self.report(results))
    }

    /// The report on the files. `results` has what [`judge`] said of each member, in their order.
    pub(super) fn report(&self, results: Vec<Option<ObjectResult>>) -> Report {
        let Files { new, old, rules, .. } = self.files;
        let unjudged = self.batch.members().zip(&results).filter(|(_, result)| result.is_none());
        let skipped = self.batch.count_skipped(unjudged.map(|((_, entry), _)| entry));

        let mut results = Vec::from_iter(results.into_iter().flatten());
        let mut unchecked = [&new.unchecked[..], &old.unchecked, &rules.unchecked].concat();
        unchecked.extend(note_on_variables(&results));
        for set in &self.batch.sets {
            let deletions = set.judge_deletions();
            results.extend(deletions.map(|(entry, it)| result_of(set, entry, it).deleted()));
        }
        let files = [rules, old, new].into_iter().flat_map(Tree::files);
        Report {
            results,
            errors: files.flat_map(Unreadable::parts_of).collect(),
            skipped: skipped.documents,
            skipped_kinds: skipped.kinds,
            skipped_machine_objects: skipped.machine_objects,
            unchecked,
            notes: self.files.notes.clone(),
            ..Report::default()
        }
    }
}

/// `None` for an object that nothing judges.
pub(super) fn judge<'a>(set: &Set<'a>, entry: &Entry<'a>) -> Option<ObjectResult> {
    Some(result_of(set, entry, set.judge(entry)?).with_repeats(entry.place))
}

/// Gives the findings their places in the files.
fn result_of<'a>(set: &Set<'a>, entry: &Entry<'a>, judgement: Judgement) -> ObjectResult {
    let locate = |Related { resource, namespace, name, .. }: &Related| {
        let identity = Identity::new(resource.group, resource.kind, namespace, name);
        set.objects.find(&identity).map(|other| other.place)
    };
    let Judgement { object, verdict, variables } = judgement;
    let mut result = ObjectResult::new(&object, verdict, Some(entry.place), &locate);
    result.variables = variables;
    result
}

fn note_on_variables(results: &[ObjectResult]) -> Option<String> {
    let names: BTreeSet<_> =
        results.iter().flat_map(|result| &result.variables).map(|it| plain_name(it)).collect();
    if names.is_empty() {
        return None;
    }
    let names = Vec::from_iter(names).join(", ");
    Some(format!(
        "values with these variables are not judged: {names}; \
         fill them in first, as --var and --env-file do for ${{NAME}}"
    ))
}
