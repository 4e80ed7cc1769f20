//! `nodegate audit`

pub(super) mod consents;
mod lookup;
mod publish;

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;
use kube::api::ListParams;
use serde_json::Value;

use self::consents::Consents;
use super::config_file::ConfigFile;
use super::selection::{self, Selection};
use crate::cli::audit::lookup::AuditLookup;
use crate::cluster::client::{self, root_cause};
use crate::cluster::lookup::LiveLookup;
use crate::cluster::objects::{Objects, has_code};
use crate::config::Config;
use crate::engine::{self, KINDS, ReviewContext};
use crate::fleet::SERVERS;
use crate::kinds::cluster_api::guard::sweep::standings;
use crate::policy::{Caller, Json, Origin, Reading, Resource};
use crate::report::guard::StandingConsent;
use crate::report::{ExitStatus, Format, Grouping, ObjectResult, Report, Unreadable};
use crate::syntax::names;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Read only this namespace [default: all]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// How many objects to ask for at a time
    #[arg(long, value_name = "N", default_value_t = 500)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    chunk_size: u32,
    /// How to report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Write PolicyReports to the cluster, in place of those of an earlier run. Findings are then no failure
    #[arg(long, conflicts_with = "output")]
    publish: bool,
    /// The kinds to judge: all, or names separated by commas
    #[arg(long, value_name = "LIST", default_value = "all", value_parser = selection::kinds)]
    kinds: Selection<Resource>,
    #[command(flatten)]
    config: ConfigFile,
    #[command(flatten)]
    connection: client::Connection,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let config = args.config.load()?;
    // The name goes into a URL.
    let is_name = args.namespace.as_deref().is_none_or(names::is_subdomain);
    ensure!(is_name, "--namespace must be the name of a namespace");
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    runtime.block_on(async {
        let objects = Objects::new(client::connect(&args.connection).await?);
        let report = audit(args, &objects, &config).await?;
        // What could not be listed would vanish from the reports.
        if !args.publish || !report.errors.is_empty() {
            return report.print(args.output, Grouping::ByRule);
        }
        publish::publish(&objects, &report, args.namespace.as_deref()).await?;
        Ok(ExitStatus::Admitted)
    })
}

async fn audit(args: &Args, objects: &Objects, config: &Config) -> anyhow::Result<Report> {
    // It is drawn on standard error, and only if that is a terminal.
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut lister = Lister {
        args,
        objects,
        progress: &progress,
        lookup: AuditLookup::new(args.namespace.clone()),
        errors: Vec::new(),
    };
    let stored = lister.list_all().await?;
    let Lister { lookup: listed, errors, .. } = lister;
    let live = LiveLookup::with(objects, &listed);

    progress.set_message("judging");
    progress.set_length(stored.len() as u64);
    progress.set_position(0);
    let (caller, now) = (Caller::strict(Origin::Stored), Timestamp::now());
    let mut results = Vec::new();
    for object in progress.wrap_iter(stored.iter()) {
        let Some(validator) = engine::validator_for(object) else { continue };
        let verdict = live
            .run_to_the_end(|lookup| {
                validator.audit(object, ReviewContext { caller, lookup, config, now })
            })
            .await;
        results.push(ObjectResult::new(object, verdict, None, &|_| None));
    }
    let mut report = Report { results, errors, ..Report::default() };
    // PolicyReports have no place for what follows.
    if !args.publish {
        let namespace = args.namespace.as_deref();
        let of_servers =
            stored.iter().filter(|it| SERVERS.iter().any(|kind| kind.kind == it.text("kind")));
        let of_servers = of_servers.filter_map(|it| StandingConsent::on(it.text("kind"), it, now));
        let consents = Consents::read(objects, namespace, of_servers.collect()).await;
        let clusters =
            live.run_to_the_end(|it| standings(it, namespace, &config.guard.exempt)).await;
        report.notes.extend(consents.note());
        report
            .notes
            .extend((!clusters.is_complete).then(|| "Clusters could not be listed".to_owned()));
        report.clusters = clusters.into_iter().map(Into::into).collect();
        report.consents = consents.standing;
    }
    Ok(report)
}

struct Lister<'a> {
    args: &'a Args,
    objects: &'a Objects,
    progress: &'a ProgressBar,
    lookup: AuditLookup,
    errors: Vec<Unreadable>,
}

impl Lister<'_> {
    /// Returns the objects to judge, having noted them and whatever their rules read.
    async fn list_all(&mut self) -> anyhow::Result<Vec<Value>> {
        let judged: BTreeSet<_> = KINDS
            .iter()
            .filter(|kind| {
                kind.profile.admission.reviews_writes()
                    && self.args.kinds.0.contains(&kind.profile.resource)
            })
            .map(|kind| kind.profile.resource)
            .collect();
        let mut stored = Vec::new();
        // An object is served in every version of its kind.
        let mut uids = HashSet::new();
        for resource in &judged {
            let is_new = |object: &Value| uids.insert(object.uid().to_owned());
            stored.extend(self.list(resource).await?.into_iter().filter(is_new));
        }
        let present: HashSet<_> = stored.iter().map(|o| (o.group(), o.text("kind"))).collect();
        let sources =
            engine::sources(|resource| present.contains(&(resource.group, resource.kind)));
        let mut tried = judged;
        for source in sources.iter().filter(|source| source.reading == Reading::Cached) {
            for resource in lookup::versions(source) {
                if !self.lookup.holds(source) && tried.insert(resource) {
                    self.list(&resource).await?;
                }
            }
        }
        Ok(stored)
    }

    /// Fails only if no other list could succeed either.
    async fn list(&mut self, resource: &Resource) -> anyhow::Result<Vec<Value>> {
        self.progress.set_message(resource.to_string());
        let (namespace, size) = (self.args.namespace.as_deref(), self.args.chunk_size);
        let mut pages = self.objects.pages(resource, namespace, ListParams::default().limit(size));
        let mut items = Vec::new();
        loop {
            let page = match pages.next().await {
                Ok(Some(page)) => page,
                Ok(None) => break,
                Err(error) if has_code(&error, 404) => {
                    self.lookup.add_unserved(resource);
                    return Ok(items);
                }
                Err(kube::Error::Api(status)) if status.code != 401 => {
                    let why = format!("cannot list {resource}: {}", status.message);
                    self.errors.push(Unreadable::new(None, why));
                    return Ok(items);
                }
                Err(error) => bail!("cannot read the cluster: {}", root_cause(&error)),
            };
            items.extend(page.items);
            self.progress.set_length(items.len() as u64 + page.remaining);
            self.progress.set_position(items.len() as u64);
        }
        self.lookup.add_all(resource, &items);
        Ok(items)
    }
}
