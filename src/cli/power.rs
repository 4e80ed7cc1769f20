//! `nodegate hibernate` and `nodegate resume`

mod plan;
#[cfg(test)]
mod tests;
mod until;
mod wait;

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use kube::Api;
use kube::api::{DynamicObject, Patch, PatchParams};
use serde_json::{Value, json};

use self::plan::OverridePlan;
use self::until::positive_duration;
use super::api::{FIELD_MANAGER, explain};
use crate::cluster::client;
use crate::cluster::objects::{Objects, api_resource};
use crate::hibernation::Power;
use crate::kinds::hibernation_request::HIBERNATION_REQUEST;
use crate::kinds::hibernation_request::kept_override;
use crate::policy::Json;
use crate::report::output::print;
use crate::syntax::{cron, names};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The HibernationRequest
    name: String,
    /// Its namespace [default: that of the kubeconfig's context]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// For how long, such as 90m or 3d [default: until the schedules next ask for the opposite;
    /// without schedules, until undone]
    #[arg(long = "for", value_name = "DURATION", value_parser = positive_duration)]
    period: Option<Duration>,
    /// Until when, such as 20:00, "Monday 08:00" or "2027-01-04 08:00", in the first schedule's time zone, or else yours
    #[arg(long, value_name = "TIME", conflicts_with = "period")]
    until: Option<String>,
    /// Only remove the override, so that the request's own powerState or schedules decide again
    #[arg(long, conflicts_with_all = ["period", "until", "wait"])]
    undo: bool,
    /// Follow the machines until they get there, and fail if they cannot
    #[arg(long)]
    wait: bool,
    /// How long to wait
    #[arg(long, value_name = "DURATION", default_value = "1h", requires = "wait")]
    #[arg(value_parser = positive_duration)]
    timeout: Duration,
    #[command(flatten)]
    connection: client::Connection,
}

impl Args {
    /// How long the override is to last, by `--for` or by `--until`.
    fn period_from(&self, now: Timestamp, request: &Value) -> anyhow::Result<Option<Duration>> {
        let Some(until) = &self.until else { return Ok(self.period) };
        let zone = match request.list("spec.schedules").first() {
            Some(schedule) => cron::zone(schedule.text("timeZone")).unwrap_or(TimeZone::UTC),
            None => TimeZone::system(),
        };
        Ok(Some(now.duration_until(until::moment(until, &zone, now)?).unsigned_abs()))
    }
}

pub(super) fn run(args: &Args, power: Power) -> anyhow::Result<()> {
    let is_name = args.namespace.as_deref().is_none_or(names::is_subdomain);
    ensure!(is_name, "--namespace must be the name of a namespace");
    ensure!(names::is_subdomain(&args.name), "NAME must be a request's name, without its kind");
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    runtime.block_on(ask_for(power, args))
}

async fn ask_for(power: Power, args: &Args) -> anyhow::Result<()> {
    let client = client::connect(&args.connection).await?;
    let name = &args.name;
    let namespace = args.namespace.as_deref().unwrap_or(client.default_namespace());
    let objects = Objects::new(client.clone());
    let request = objects
        .get(&HIBERNATION_REQUEST, namespace, name)
        .await
        .map_err(|error| anyhow!("cannot read {namespace}/{name}: {}", explain(&error)))?
        .with_context(|| {
            format!(
                "there is no HibernationRequest {name} in namespace {namespace}; \
                 to list them: kubectl get hib --all-namespaces{}",
                args.connection.flags()
            )
        })?;

    let now = Timestamp::now();
    let period = args.period_from(now, &request)?;
    let plan = if args.undo {
        OverridePlan::undo(&request, now)?
    } else {
        OverridePlan::new(&request, power, period, now)?
    };
    let written = write_override(client.clone(), &request, plan.power_override())
        .await
        .map_err(|error| anyhow!("cannot change {namespace}/{name}: {}", explain(&error)))?;
    print(&format!("{}\n", plan.report(&args.connection.flags())))?;
    if request.flag("spec.suspend") {
        eprintln!("warning: {name} is suspended; nothing happens until spec.suspend is unset");
    }
    if args.wait {
        let generation = written.metadata.generation.unwrap_or_default();
        let goal = wait::Goal { power, generation, until: plan.until };
        wait::until_reached(&objects, &request, &goal, args.timeout).await?;
    }
    Ok(())
}

/// A merge patch, because an apply cannot remove an override that somebody else wrote.
async fn write_override(
    client: kube::Client,
    request: &Value,
    power_override: Value,
) -> kube::Result<DynamicObject> {
    let api =
        Api::namespaced_with(client, request.namespace(), &api_resource(&HIBERNATION_REQUEST));
    let mut patch = kept_override::patch(&power_override);
    // The uid keeps the write from a namesake that has replaced the request.
    json_patch::merge(&mut patch, &json!({"metadata": {"uid": request.uid()}}));
    api.patch(request.name(), &PatchParams::apply(FIELD_MANAGER), &Patch::Merge(patch)).await
}
