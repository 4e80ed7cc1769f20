//! `nodegate plan`

mod live;

use anyhow::{Context, ensure};

use super::offline::{Earlier, Entry, Input, Rules, Run, Set};
use crate::cluster::client;
use crate::manifest::{Place, Tree};
use crate::policy::Trigger;
use crate::report::ExitStatus;
use crate::report::plan::{Format, PlanReport, Planned};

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
    /// Fail if more machines than this are wiped, or may be
    #[arg(long, value_name = "N")]
    max_wipes: Option<u64>,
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
    let mut files = args.input.read(&args.earlier, &args.rules)?;
    if args.live {
        let stored = tokio::runtime::Runtime::new()
            .context("cannot start the runtime")?
            .block_on(live::read(&files, &args.connection))?;
        files.old = Tree::of_objects("<cluster>", &stored);
        files.is_live = true;
    }
    let run = Run::new(&files);
    let mut report = run.judge_all()?;
    if args.live {
        let note = "deletions and changes to Secrets are not planned against a cluster";
        report.unchecked.push(format!("{note}; use --base for those"));
    }
    let mut changes = Vec::new();
    for set in &run.batch.sets {
        for (entry, effect) in set.objects.plan() {
            let holder = |cause: &Trigger| holder(set, entry, cause);
            changes.push(Planned::new(&entry.identity, entry.place, effect, holder));
        }
    }
    let is_incomplete = files.new.is_incomplete || files.old.is_incomplete;
    PlanReport::new(changes, report, is_incomplete, args.max_wipes).print(args.output)
}

/// Where the object is written in which `cause` lies.
fn holder<'a>(set: &Set<'a>, affected: &Entry<'a>, cause: &Trigger) -> Option<Place<'a>> {
    let Some((kind, name)) = &cause.object else { return Some(affected.place) };
    let is_it = |Entry { identity, .. }: &&Entry<'_>| {
        let namespace = cause.namespace.as_deref().unwrap_or(affected.identity.namespace());
        let is_in_reach = ["", namespace].contains(&identity.namespace());
        identity.kind() == kind && identity.name() == name && is_in_reach
    };
    set.objects.members.iter().chain(&set.objects.deleted).find(is_it).map(|entry| entry.place)
}
