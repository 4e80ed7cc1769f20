//! `nodegate plan`

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, anyhow, ensure};
use serde_json::Value;

use super::offline::{Earlier, Entry, Files, Input, Rules, Run, in_namespace};
use crate::apis::{cluster_api, metal3, stack, tinkerbell};
use crate::cluster::client::{self, root_cause};
use crate::cluster::objects::Objects;
use crate::engine::validator_for;
use crate::manifest::Tree;
use crate::policy::{Json, Resource, Trigger};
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
            .block_on(read_cluster(&files, &args.connection))?;
        (files.old, files.is_live) = (Tree::of_objects("<cluster>", &stored), true);
    }
    let run = Run::new(&files);
    let mut report = run.judge_all()?;
    report.unchecked.extend(files.old.unchecked.iter().cloned());
    report.unchecked.extend(args.live.then(|| "deletions and changes to Secrets are not planned against a cluster; use --base for those".to_owned()));
    let mut changes = Vec::new();
    for set in &run.sets {
        let all = || set.objects.members.iter().chain(&set.objects.deleted);
        for (entry, effect) in set.objects.plan() {
            let [_, _, namespace, _] = entry.identity.parts();
            let holder = |cause: &Trigger| {
                match &cause.object {
                None => Some(entry.place),
                Some((kind, name)) => all().find(|it: &&Entry<'_>| matches!(it.identity.parts(), [_, k, n, m] if (k, m) == (kind, name) && ["", namespace].contains(&n))).map(|it| it.place),
            }
            };
            changes.push(Planned::new(&entry.identity, entry.place, effect, holder));
        }
    }
    Plan::new(changes, report, files.new.is_unbuilt || files.old.is_unbuilt, args.max_wipes)
        .print(args.output)
}

/// The objects of the input's kinds and namespaces, each in the input's version, and the servers and machines there.
async fn read_cluster(
    files: &Files,
    connection: &client::Connection,
) -> anyhow::Result<Vec<Value>> {
    let client = client::connect(connection).await?;
    let (mut types, mut namespaces) = (BTreeSet::new(), BTreeSet::new());
    for place in files.new.sets().flat_map(|(_, places)| places) {
        let object = in_namespace(place.manifest.object.unpack(), &files.namespace);
        if validator_for(&object).is_some_and(|it| it.profile.reviews_writes)
            || object.group().ends_with(cluster_api::GROUP)
        {
            types.insert((object.text("apiVersion").to_owned(), object.text("kind").to_owned()));
            namespaces.insert(object.namespace().to_owned());
        }
    }
    let mut resources = Vec::new();
    for (version, kind) in types {
        let served = match client.list_api_group_resources(&version).await {
            Ok(list) => {
                list.resources.into_iter().find(|it| it.kind == kind && !it.name.contains('/'))
            }
            Err(kube::Error::Api(status)) if status.code == 404 => None,
            Err(error) => return Err(anyhow!("cannot read the cluster: {}", root_cause(&error))),
        };
        // Stored in another version, its objects would all seem new.
        let served =
            served.with_context(|| format!("the cluster does not serve {version} {kind}"))?;
        let (group, version) = version.leak().split_once('/').unwrap_or_default();
        resources.push(Resource {
            namespaced: served.namespaced,
            ..Resource::new(group, version, kind.leak(), served.name.leak())
        });
    }
    let of_provider = |kind, plural| {
        [true, false]
            .map(|is_newer| cluster_api::resource(stack::INFRASTRUCTURE, is_newer, kind, plural))
    };
    resources.extend([
        metal3::HOST,
        tinkerbell::HARDWARE,
        cluster_api::machine(true),
        cluster_api::machine(false),
    ]);
    resources.extend(
        [
            of_provider("Metal3Machine", "metal3machines"),
            of_provider("TinkerbellMachine", "tinkerbellmachines"),
        ]
        .concat(),
    );
    resources.extend(
        stack::VIEWS
            .iter()
            .flat_map(|view| [true, false].map(|is_newer| stack::version(view, is_newer))),
    );

    let (objects, mut stored, mut listed) = (Objects::new(client), Vec::new(), HashSet::new());
    for (resource, namespace) in resources
        .iter()
        .flat_map(|resource| namespaces.iter().map(move |namespace| (resource, namespace)))
    {
        let scope = (resource.group, resource.kind, resource.namespaced.then_some(namespace));
        if !listed.contains(&scope) {
            let found = objects
                .list_whole(resource, namespace)
                .await
                .map_err(|error| anyhow!("cannot list {resource}: {}", root_cause(&error)))?;
            listed.extend(found.is_some().then_some(scope));
            stored.extend(found.into_iter().flatten());
        }
    }
    Ok(stored)
}
