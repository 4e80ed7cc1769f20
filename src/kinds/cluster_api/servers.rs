//! Whether there are enough physical servers for a group of machines.

use super::review::Review;
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::kinds::metal3;
use crate::model::Part;
use crate::model::group::Group;
use crate::model::machine::{MachineTemplate, Stock};
use crate::policy::selector::Labels;
use crate::policy::{Findings, Lookup, Premise, rules};
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// There are too few servers, so a new machine waits for ever. By default a rollout adds a
    /// machine before it removes one, which takes a spare server.
    TOO_FEW_SERVERS = warn "too-few-servers";
}

/// The servers that a machine template selects.
pub(super) struct Selected {
    servers: Vec<Server>,
    /// Whether any shows a sign of being in use or free. The manifests of servers show none.
    is_state_known: bool,
}

struct Server {
    name: String,
    /// Whether a new machine could get it, now or once it has been inspected.
    may_be_free: bool,
    may_be_in_use: bool,
}

impl Selected {
    /// It is `None` if the template picks from no stock, or nothing is known of that stock.
    pub(super) fn by(template: &Part<MachineTemplate>, lookup: Lookup<'_>) -> Option<Self> {
        match &template.servers.as_ref()?.stock {
            Stock::Hosts(_) => {
                let hosts = metal3::machine_template::hosts::selected(template, lookup)?;
                let servers = hosts.iter().map(|host| Server {
                    name: host.name.clone(),
                    may_be_free: host.is_free || host.is_idle() && !host.is_available(),
                    may_be_in_use: host.state.is_empty() || !host.is_idle(),
                });
                let is_state_known = hosts.iter().any(|host| !host.state.is_empty());
                Some(Self { servers: servers.collect(), is_state_known })
            }
            Stock::Hardware(affinity) => {
                let hardware = affinity.selected(lookup)?;
                let is_state_known = hardware.iter().any(|server| server.is_claimed);
                let servers = hardware.iter().map(|server| Server {
                    name: server.name.clone(),
                    may_be_free: !server.is_claimed,
                    may_be_in_use: server.is_claimed || !is_state_known,
                });
                Some(Self { servers: servers.collect(), is_state_known })
            }
        }
    }

    /// The names of those that are not known to be free.
    pub(super) fn perhaps_in_use(self) -> Vec<String> {
        self.servers.into_iter().filter(|it| it.may_be_in_use).map(|it| it.name).collect()
    }

    fn count(&self) -> u64 {
        self.servers.len() as u64
    }

    fn most_free(&self) -> u64 {
        self.servers.iter().filter(|server| server.may_be_free).count() as u64
    }
}

/// Whether a variable, in the template's selector or in a server's labels, could select more.
fn may_select_more(template: &Part<MachineTemplate>, lookup: Lookup<'_>) -> bool {
    let is_unfilled = |labels: &Labels| {
        labels.iter().any(|(key, value)| has_placeholder(key) || has_placeholder(value))
    };
    let Some(selector) = &template.servers else { return false };
    selector.has_placeholder
        || match selector.stock {
            Stock::Hosts(_) => {
                let hosts = lookup.with_key::<Host>(&template.id().namespace);
                hosts.iter().flatten().any(|host| is_unfilled(&host.labels))
            }
            Stock::Hardware(_) => {
                lookup.all::<Hardware>().iter().flatten().any(|server| is_unfilled(&server.labels))
            }
        }
}

pub(super) fn check(
    review: &Review<'_, Group>,
    template: &Part<MachineTemplate>,
    findings: &mut Findings,
) {
    let lookup = review.neighbours.lookup;
    let Some(selected) = Selected::by(template, lookup) else { return };
    let size = &review.new.size;
    let wanted = size.wanted().unwrap_or(1);
    let is_short = selected.count() < wanted;
    let is_new_and_fits = !is_short && review.old.is_none();
    if is_new_and_fits || may_select_more(template, lookup) {
        return;
    }
    if is_short {
        let message = format!(
            "needs {wanted} servers, and its machine template selects {}",
            selected.count()
        );
        findings
            .invalid(&TOO_FEW_SERVERS, &size.replicas, message)
            .assuming(Premise::OthersAreSettled);
    }
    let Some(old) = review.old else { return };
    for finding in findings.added_by(|it| check_update(review.new, old, &selected, it)) {
        // In a manifest this would only repeat the finding above, so it is kept only in a cluster.
        if is_short {
            finding.assuming(Premise::IsFromCluster);
        }
    }
}

fn check_update(
    new: &Part<Group>,
    old: &Part<Group>,
    selected: &Selected,
    findings: &mut Findings,
) {
    let (wanted, free) = (new.size.wanted().unwrap_or(1), selected.most_free());
    let added = old.size.wanted().map_or(0, |before| wanted.saturating_sub(before));
    if free < added {
        let message = format!("needs {added} more servers, and {free} are free");
        findings.invalid(&TOO_FEW_SERVERS, &new.size.replicas, message);
        return;
    }
    // Where the servers show no state, the group's own machines are taken to be using them.
    let spare =
        if selected.is_state_known { free } else { selected.count().saturating_sub(wanted) };
    let waits = spare == 0 && new.needs_spare_machine() && new.rollout.is_known();
    if waits && !new.rollout_causes_since(old).is_empty() {
        let message = "makes this rollout wait for a spare server, and there is none";
        let finding = findings
            .invalid(&TOO_FEW_SERVERS, &new.rollout.max_surge, message)
            .hint("add a server, or set maxSurge to 0, and a deployment's maxUnavailable to 1");
        if !selected.is_state_known {
            finding.assuming(Premise::IsManifest);
        }
    }
}
