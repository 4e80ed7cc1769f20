//! `nodegate plan`

mod live;

use std::cell::LazyCell;

use anyhow::{Context, ensure};

use super::offline::{Earlier, Entry, Input, Rules, Run, Set};
use crate::cluster::client;
use crate::engine;
use crate::engine::batch::SetPlan;
use crate::engine::consent::Consents;
use crate::manifest::{Extent, Place, Tree};
use crate::policy::Trigger;
use crate::report::ExitStatus;
use crate::report::plan::{Destination, Format, Gate, PlanReport, Planned};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    earlier: Earlier,
    /// Compare with the cluster that kubectl would use. It is only read
    #[arg(long, conflicts_with_all = ["old", "base"])]
    live: bool,
    #[command(flatten)]
    rules: Rules,
    /// Fail if a wipe, or a change that cannot be followed, lacks consent
    #[arg(long)]
    require_consent: bool,
    /// Fail if more machines than this are wiped, or may be, with consent or without
    #[arg(long, value_name = "N")]
    max_wipes: Option<u64>,
    /// Also fail on warnings, and on what could not be checked
    #[arg(long)]
    strict: bool,
    /// How to report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    connection: client::Connection,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    ensure!(
        args.live || args.earlier.is_given(),
        "say what to compare with: --base GIT_REF, --old PATH or --live"
    );
    let extent = if args.live { Extent::Everything } else { Extent::Changes };
    let mut files = args.input.read(&args.earlier, &args.rules, extent)?;
    files.config.prints_effects = true;
    let mut doubts = live::Doubts::default();
    if args.live {
        let live = tokio::runtime::Runtime::new()
            .context("cannot start the runtime")?
            .block_on(live::read(&files, &args.connection))?;
        files.old = Tree::of_objects("<cluster>", &live.stored);
        files.is_live = true;
        doubts = live.doubts;
    }
    let run = Run::new(&files);
    let mut report = run.judge_all()?;
    report.is_strict = args.strict;
    if args.live {
        let note = "deletions and changes to Secrets are not planned against a cluster";
        report.notes.push(format!("{note}; use --base for those"));
    }
    let unseen = files.new.unseen.iter().chain(&files.old.unseen);
    let gate = Gate { max_wipes: args.max_wipes, requires_consent: args.require_consent };
    let mut plans = run.batch.plan();
    for planned in plans.iter_mut().flat_map(|plan| &mut plan.effects) {
        doubts.correct(&planned.member.identity, &mut planned.effect);
    }
    PlanReport::new(changes(plans), unseen, report, gate).print(args.output)
}

fn changes<'a>(plans: Vec<SetPlan<'_, 'a, Place<'a>>>) -> Vec<Planned> {
    let has_several = plans.len() > 1;
    let mut changes = Vec::new();
    for (index, SetPlan { set, effects }) in plans.into_iter().enumerate() {
        let destination = Destination { index, name: set.name.clone().filter(|_| has_several) };
        let consents = LazyCell::new(|| Consents::of(&set.objects));
        for engine::Planned { member: entry, effect } in effects {
            let holder = |cause: &Trigger| holder(set, entry, cause);
            let consent = effect.action.wipes().then(|| consents.to(entry, effect.action));
            let change = Planned::new(&entry.identity, entry.place, effect, holder);
            changes.push(change.in_cluster(destination.clone()).with_consent(consent));
        }
    }
    changes
}

/// Where the object is written in which `cause` lies.
fn holder<'a>(set: &Set<'a>, affected: &Entry<'a>, cause: &Trigger) -> Option<Place<'a>> {
    let Some((kind, name)) = &cause.object else { return Some(affected.place) };
    let is_it = |Entry { identity, .. }: &&Entry<'_>| {
        let namespace = cause.namespace.as_deref().unwrap_or(affected.identity.namespace());
        let is_in_reach = ["", namespace].contains(&identity.namespace());
        identity.kind() == kind && identity.name() == name && is_in_reach
    };
    set.objects
        .members
        .iter()
        .chain(&set.objects.deleted)
        .chain(&set.objects.others)
        .find(is_it)
        .map(|entry| entry.place)
}
