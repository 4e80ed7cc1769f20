//! `nodegate plan`

mod live;

use anyhow::{Context, ensure};

use super::offline::{Earlier, Entry, Input, Rules, Run, Set};
use crate::cluster::client;
use crate::manifest::{Place, Tree};
use crate::policy::Trigger;
use crate::report::ExitStatus;
use crate::report::plan::{Format, Plan, Planned};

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
        (files.old, files.is_live) = (Tree::of_objects("<cluster>", &stored), true);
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
    Plan::new(changes, report, files.new.is_incomplete || files.old.is_incomplete, args.max_wipes)
        .print(args.output)
}

/// Where the object is written in which `cause` lies.
fn holder<'a>(set: &Set<'a>, affected: &Entry<'a>, cause: &Trigger) -> Option<Place<'a>> {
    let Some((kind, name)) = &cause.object else { return Some(affected.place) };
    let [_, _, namespace, _] = affected.identity.parts();
    let is_it = |entry: &&Entry<'_>| {
        let [_, its_kind, its_namespace, its_name] = entry.identity.parts();
        (its_kind, its_name) == (kind, name) && ["", namespace].contains(&its_namespace)
    };
    set.objects.members.iter().chain(&set.objects.deleted).find(is_it).map(|entry| entry.place)
}
