//! `--wait`: following a request's status.

use std::time::Duration;

use anyhow::{anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;
use serde_json::Value;

use crate::cli::api::explain;
use crate::cluster::objects::{Objects, has_code};
use crate::hibernation::Power;
use crate::hibernation::reason::Reason;
use crate::kinds::hibernation_request::HIBERNATION_REQUEST;
use crate::policy::Json;
use crate::report::output::print;
use crate::report::printable;
use crate::syntax::duration;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Goal {
    pub power: Power,
    /// The generation that asked for it.
    pub generation: i64,
    pub until: Option<Timestamp>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Progress {
    Reached,
    Failed(String),
    /// The status is from before the latest change, and tells nothing.
    Unseen,
    Underway {
        done: u64,
        total: u64,
        step: String,
    },
}

impl Goal {
    pub(super) fn progress(&self, request: &Value, now: Timestamp) -> Progress {
        let status = request.at("status");
        let wanted = self.power.as_str();
        let generation = request.at("metadata.generation").as_i64();
        if status.at("observedGeneration").as_i64() != generation {
            return Progress::Unseen;
        }
        let state = status.text("powerState");
        let reason = status.text("reason");
        let is_wanted = status.text("desiredPowerState") == wanted;
        let step = match status.text("message") {
            "" => printable(state),
            message => printable(&format!("{state}: {message}")),
        };
        if is_wanted && state == wanted {
            Progress::Reached
        } else if Reason::parse(reason).is_final() {
            Progress::Failed(format!("{step} ({reason})"))
        } else if is_wanted {
            let count = |field| status.at("machines").at(field).as_u64().unwrap_or_default();
            let done = count(if self.power == Power::Running { "running" } else { "stopped" });
            Progress::Underway { done, total: count("total"), step }
        } else if generation != Some(self.generation) {
            Progress::Failed("somebody has since changed what the request wants".to_owned())
        } else if self.until.is_some_and(|until| until <= now) {
            Progress::Failed("the override ran out first".to_owned())
        } else {
            Progress::Unseen
        }
    }
}

pub(super) async fn until_reached(
    objects: &Objects,
    request: &Value,
    goal: &Goal,
    timeout: Duration,
) -> anyhow::Result<()> {
    let subject = format!("{}/{}", request.namespace(), request.name());
    let state = goal.power.as_str();
    let mut display = ProgressDisplay::new()?;
    let outcome = tokio::time::timeout(timeout, follow(objects, request, goal, &mut display)).await;
    display.bar.finish_and_clear();
    outcome
        .unwrap_or_else(|_| {
            Err(anyhow!("timed out after {} at: {}", duration::format(timeout), display.line))
        })
        .map_err(|why| why.context(format!("{subject} is not {state}")))?;
    print(&format!("{subject} is {state}\n"))
}

async fn follow(
    objects: &Objects,
    request: &Value,
    goal: &Goal,
    display: &mut ProgressDisplay,
) -> anyhow::Result<()> {
    loop {
        match objects.get(&HIBERNATION_REQUEST, request.namespace(), request.name()).await {
            Ok(Some(found)) if found.uid() == request.uid() => {
                match goal.progress(&found, Timestamp::now()) {
                    Progress::Reached => return Ok(()),
                    Progress::Failed(why) => bail!(why),
                    Progress::Unseen => display.show("waiting for nodegate to see the change"),
                    Progress::Underway { done, total, step } => {
                        display.bar.set_length(total);
                        display.bar.set_position(done);
                        display.show(&format!("{done}/{total} machines, {step}"));
                    }
                }
            }
            Ok(_) => bail!("the request was deleted"),
            Err(error) if has_code(&error, 401) || has_code(&error, 403) => bail!(explain(&error)),
            Err(error) => display.show(&format!("cannot read the request: {}", explain(&error))),
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// On standard error: a bar on a terminal, and otherwise a line for each change.
struct ProgressDisplay {
    bar: ProgressBar,
    line: String,
}

impl ProgressDisplay {
    fn new() -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("{bar:20} {elapsed:>3} {msg}")?;
        let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, line: "waiting for the API server".to_owned() })
    }

    fn show(&mut self, line: &str) {
        if self.bar.is_hidden() && line != self.line {
            eprintln!("{line}");
        }
        line.clone_into(&mut self.line);
        self.bar.set_message(line.to_owned());
    }
}
