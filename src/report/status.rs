//! The table of `nodegate status`, and what it says of one server.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::output::print_styled;
use super::text::{STRONG, paint};
use super::{count, printable};
use crate::fleet::diagnosis::Diagnosis;
use crate::fleet::{Health, Server};
use crate::syntax::text::first_few;

const HEADER: [&str; 9] =
    ["NAMESPACE", "NAME", "KIND", "STATE", "FOR", "IMAGE", "POWER", "CONSUMER", "ERROR"];
/// How many of the servers that halt a rollout are named.
const MOST_NAMED: usize = 3;

/// Its columns only grow, so that rows which are printed later line up.
pub(crate) struct Table {
    widths: [usize; HEADER.len()],
    has_namespaces: bool,
    has_header: bool,
}

impl Table {
    /// A table of the servers in one namespace, or in all. Only the latter has a column for it.
    pub(crate) fn for_scope(namespace: Option<&str>) -> Self {
        Self {
            widths: HEADER.map(str::len),
            has_namespaces: namespace.is_none(),
            has_header: false,
        }
    }

    pub(crate) fn print(&mut self, servers: &[Server]) -> anyhow::Result<()> {
        let now = Timestamp::now();
        let mut rows = Vec::from_iter(servers.iter().map(|it| (style(it.health), cells(it, now))));
        if !rows.is_empty() && !std::mem::replace(&mut self.has_header, true) {
            rows.insert(0, (STRONG, HEADER.map(str::to_owned)));
        }
        for (_, cells) in &rows {
            self.widths
                .iter_mut()
                .zip(cells)
                .for_each(|(width, cell)| *width = cell.width().max(*width));
        }
        let line = |(style, cells): &(Style, [String; HEADER.len()])| {
            let shown = cells.iter().zip(self.widths).skip(usize::from(!self.has_namespaces));
            let padded =
                shown.map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width() + 2));
            paint(*style, String::from_iter(padded).trim_end()) + "\n"
        };
        print_styled([String::from_iter(rows.iter().map(line))])
    }
}

fn style(health: Health) -> Style {
    match health {
        Health::Failed => AnsiColor::Red.on_default(),
        Health::Blocked => AnsiColor::Yellow.on_default(),
        Health::Busy | Health::Queued | Health::Fine => Style::new(),
    }
}

fn cells(server: &Server, now: Timestamp) -> [String; HEADER.len()] {
    let Server { kind, namespace, name, state, reason, power, consumer, error, .. } = server;
    let state = if reason.is_empty() { state.clone() } else { format!("{state} ({reason})") };
    let age =
        server.since.map(|since| age(now.duration_since(since).as_secs())).unwrap_or_default();
    let path = server.image.split('?').next().unwrap_or_default();
    let image = path.rsplit('/').next().unwrap_or_default();
    let cells: [&str; HEADER.len()] =
        [namespace, name, kind, &state, &age, image, power, consumer, error];
    cells.map(|cell| if cell.is_empty() { "-".to_owned() } else { printable(cell) })
}

/// An age in a single unit, which is chosen as kubectl does.
fn age(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        120..7200 => format!("{}m", seconds / 60),
        7200..172_800 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86400),
    }
}

#[derive(Default, PartialEq, Serialize)]
pub(crate) struct Totals {
    servers: usize,
    states: BTreeMap<String, usize>,
    failed: usize,
    blocked: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    rollout: Option<Rollout>,
}

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Rollout {
    /// Those that have left it while it was watched.
    done: usize,
    reinstalling: usize,
    queued: usize,
    halted_by: Vec<String>,
}

impl Totals {
    /// `rolled` gathers the servers that have been in a rollout.
    pub(crate) fn of(servers: &[Server], rolled: &mut BTreeSet<String>) -> Self {
        let mut totals = Self { servers: servers.len(), ..Self::default() };
        let mut rollout = Rollout::default();
        for server in servers {
            *totals.states.entry(server.state.clone()).or_default() += 1;
            totals.failed += usize::from(server.health == Health::Failed);
            totals.blocked += usize::from(server.health == Health::Blocked);
            let id = format!("{}/{}", server.namespace, server.name);
            if server.has_turn && server.health == Health::Failed {
                rollout.halted_by.push(id.clone());
            } else if server.has_turn {
                rollout.reinstalling += 1;
            } else if server.reason == "Queued"
                || rolled.contains(&id) && server.health != Health::Fine
            {
                rollout.queued += 1;
            } else {
                rollout.done += usize::from(rolled.contains(&id));
                continue;
            }
            rolled.insert(id);
        }
        Self { rollout: (rollout != Rollout::default()).then_some(rollout), ..totals }
    }

    pub(crate) fn print(&self) -> anyhow::Result<()> {
        let mut states = Vec::from_iter(&self.states);
        states.sort_by_key(|(_, number)| std::cmp::Reverse(**number));
        let states =
            Vec::from_iter(states.iter().map(|(state, number)| format!("{number} {state}")));
        let mut line = count(self.servers, "server");
        if self.servers > 0 {
            line += &format!(
                ": {}; {} failed, {} blocked",
                states.join(", "),
                self.failed,
                self.blocked
            );
        }
        if let Some(Rollout { done, reinstalling, queued, halted_by }) = &self.rollout {
            let done = if *done > 0 { format!("{done} done, ") } else { String::new() };
            line += &format!("; rollout: {done}{reinstalling} reinstalling, {queued} queued");
            if !halted_by.is_empty() {
                line += &format!(", halted by {}", first_few(halted_by, MOST_NAMED));
            }
        }
        print_styled([paint(STRONG, &line) + "\n"])
    }
}

pub(crate) fn print_diagnosis(Diagnosis { servers, causes }: &Diagnosis) -> anyhow::Result<()> {
    let namespace = servers.first().map_or("", |server| &server.namespace);
    Table::for_scope(Some(namespace)).print(servers)?;
    let mut text =
        if causes.is_empty() { "\nNothing is wrong.\n".to_owned() } else { String::new() };
    for cause in causes {
        text += &format!("\n{} {}\n", paint(STRONG, "why:"), printable(&cause.why));
        if !cause.fix.is_empty() {
            text += &format!("{} {}\n", paint(STRONG, "fix:"), printable(&cause.fix));
        }
    }
    print_styled([text])
}
