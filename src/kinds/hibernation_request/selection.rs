//! What a request would power off, and whether it may.

use std::collections::BTreeMap;

use super::HibernationRequestSpec;
use super::servers::{BareMetal, Operator};
use super::target::{Provider, TARGET};
use crate::apis::identity::CLUSTER_NAME;
use crate::apis::identity::Identified;
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::hibernation::HIBERNATING;
use crate::hibernation::membership::{self, Membership};
use crate::hibernation::own_node::{self, Match, OWN_NODE};
use crate::hibernation::transition::listed;
use crate::kinds::hive::cluster_deployment::Hibernatable;
use crate::policy::selector::LabelSelector;
use crate::policy::{Findings, Json, Lookup, Path, Premise, Request, SPEC, is_defaulted, rules};

rules! {
    /// Cluster API replaces a node that is off, which wipes its host. So the hosts of a request may
    /// belong to one Cluster only, which `clusterRef` must name. It is filled if there is one such
    /// Cluster. It is a warning if nothing asks for sleep yet. Whatever admission says, nodegate
    /// does not stop a machine whose Cluster is not held.
    CLUSTER_NOT_HELD = guard "cluster-not-held";
    /// Says how many hosts of which clusters a new request selects, if it powers them off at once,
    /// if they are not all of one cluster, or if its selector only excludes and so takes in every
    /// new host.
    SELECTED_HOSTS = warn "selected-hosts";
}

type Change<'a> = Request<'a, HibernationRequestSpec>;

pub(super) struct Selected {
    pub name: String,
    own_node: Option<Match>,
    pub membership: Option<Membership>,
    /// The cluster that its label names, whether or not Cluster API uses it.
    label: Option<String>,
}

/// The hosts that are known to match.
pub(super) fn select(hosts: BareMetal<'_>, namespace: &str, lookup: Lookup<'_>) -> Vec<Selected> {
    fn of<V: Identified>(
        selector: &LabelSelector,
        namespace: &str,
        lookup: Lookup<'_>,
    ) -> Vec<Selected> {
        let hosts = selector.select::<V>(Some(namespace), lookup);
        let selected = hosts.into_iter().flatten().map(|host| Selected {
            name: host.name.clone(),
            own_node: own_node::find(host.identity(), lookup),
            membership: membership::of(host.identity(), lookup),
            label: host.labels().get(CLUSTER_NAME).cloned(),
        });
        selected.collect()
    }
    match hosts.operator {
        // Other rules deny an empty or malformed selector.
        _ if hosts.selector.is_empty() || hosts.selector.constraints().is_none() => Vec::new(),
        Operator::Metal3 => of::<Host>(hosts.selector, namespace, lookup),
        Operator::Tinkerbell => of::<Hardware>(hosts.selector, namespace, lookup),
    }
}

impl HibernationRequestSpec {
    fn may_sleep(&self) -> bool {
        self.power_state == HIBERNATING
            || self.schedules.iter().any(|schedule| !schedule.hibernate.is_empty())
            || self.power_override.as_ref().is_some_and(|it| it.power_state == HIBERNATING)
    }
}

/// Call it only if the caller may use the target, because its findings tell what exists.
///
/// Only an edit that puts machines at risk is judged, so that a request can always wake them.
pub(super) fn check(request: &Change<'_>, findings: &mut Findings) {
    let new = &request.new.spec;
    let old = request.old.map(|old| &old.spec).filter(|old| old.target == new.target);
    let is_newly_at_risk = old.is_none_or(|old| new.may_sleep() && !old.may_sleep());
    let names_other_cluster = old.is_some_and(|old| old.cluster_ref != new.cluster_ref)
        && !is_defaulted(request.new.raw, SPEC.field("clusterRef.name"));
    let Some((name, provider)) = new.target.providers().next() else { return };
    let target = TARGET.field(name);

    let Some(hosts) = new.target.bare_metal() else {
        if is_newly_at_risk {
            check_own_cluster(request, provider, target, findings);
        }
        return;
    };
    if !is_newly_at_risk && !names_other_cluster {
        return;
    }
    let selected = select(hosts, request.new.namespace(), request.lookup);
    let field = target.field("selector");
    check_clusters(request, &selected, findings);
    if is_newly_at_risk {
        check_own_nodes(&selected, new.may_sleep(), field, findings);
    }
    if old.is_none() {
        report_selection(&selected, hosts.selector, request, field, findings);
    }
}

fn check_own_cluster(
    request: &Change<'_>,
    provider: Provider<'_>,
    target: Path<'_>,
    findings: &mut Findings,
) {
    let lookup = request.lookup;
    let may_sleep = request.new.spec.may_sleep();
    let mut check = |infra_id: &str, field| {
        own_node::check_infra_id(infra_id, may_sleep, target.field(field), lookup, findings);
    };
    match provider {
        Provider::Cloud(cloud) => {
            if let Some(infra_id) = cloud.infra_id() {
                check(infra_id, "infraID");
            }
        }
        Provider::ClusterDeployment(name) => {
            if let Some(found) = lookup.get::<Hibernatable>(request.new.namespace(), name).found() {
                check(&found.infra_id, "name");
            }
        }
        Provider::BareMetalHosts(_) | Provider::TinkerbellHardware(_) => {}
    }
}

fn check_own_nodes(hosts: &[Selected], may_sleep: bool, field: Path<'_>, findings: &mut Findings) {
    let own = hosts.iter().filter_map(|host| Some((&host.name, host.own_node.as_ref()?)));
    let own = Vec::from_iter(own);
    if let Some((host, found)) = own.iter().min_by_key(|(_, found)| !found.is_certain) {
        let message = format!("selects {host}, which {}", found.describe());
        let all = Vec::from_iter(own.iter().map(|(host, _)| (*host).clone()));
        findings
            .forbidden(&OWN_NODE, field, message)
            .hint(format!("nothing is stopped while it selects {}", listed(&all)))
            .certain_if(may_sleep && found.is_certain);
    }
}

/// The hosts that may not be stopped for one and the same reason.
#[derive(Default)]
struct UnheldHosts {
    names: Vec<String>,
    is_cluster_known: bool,
}

fn check_clusters(request: &Change<'_>, hosts: &[Selected], findings: &mut Findings) {
    let spec = &request.new.spec;
    let held = spec.cluster_ref.as_ref().map(|cluster| cluster.name.as_str());
    let mut by_reason = BTreeMap::<String, UnheldHosts>::new();
    for Selected { name, membership, .. } in hosts {
        if let Some(member) = membership
            && let Some(why) = member.obstacle(request.new.namespace(), held)
        {
            let unheld = by_reason.entry(why).or_default();
            unheld.names.push(name.clone());
            unheld.is_cluster_known |= member.cluster.is_some();
        }
    }
    let involves_several_clusters = by_reason.len() + usize::from(held.is_some()) > 1;
    let hint = if involves_several_clusters {
        "make one request for each Cluster, and name it in clusterRef"
    } else {
        "until then nothing is stopped"
    };
    for (why, unheld) in by_reason {
        let message = format!("each of these hosts ({}) {why}", listed(&unheld.names));
        let finding = findings.forbidden(&CLUSTER_NOT_HELD, SPEC.field("clusterRef"), message);
        finding.hint(hint).certain_if(spec.may_sleep());
        if !unheld.is_cluster_known {
            // Files may lack the Machine from which the webhook would fill the reference.
            finding.certain_assuming(Premise::IsFromCluster);
        }
    }
}

fn report_selection(
    hosts: &[Selected],
    selector: &LabelSelector,
    request: &Change<'_>,
    field: Path<'_>,
    findings: &mut Findings,
) {
    let counts = count_by_cluster(hosts, request.new.namespace());
    let only_excludes = only_excludes(selector);
    let is_wide = only_excludes || counts.len() > 1;
    let spec = &request.new.spec;
    let powers_off_at_once = spec.power_state == HIBERNATING && !spec.suspend;
    if hosts.is_empty() || !(is_wide || powers_off_at_once) {
        return;
    }
    let groups = Vec::from_iter(counts.iter().map(|(group, count)| format!("{count} {group}")));
    let plural = if hosts.len() == 1 { "" } else { "s" };
    let message = format!("selects {} host{plural}: {}", hosts.len(), listed(&groups));
    let finding = findings.invalid(&SELECTED_HOSTS, field, message);
    if only_excludes {
        finding.hint("it only excludes, so it will select every new host too");
    }
    if !is_wide {
        // A stored request has powered its hosts off already.
        finding.assuming(Premise::IsBeingWritten);
    }
}

/// The keys are words such as "of cluster dev", which follow the count in the message.
fn count_by_cluster(hosts: &[Selected], namespace: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for Selected { membership, label, .. } in hosts {
        let group = match (membership, label) {
            (Some(member), _) if member.namespace != namespace => {
                "of clusters in other namespaces".to_owned()
            }
            (Some(Membership { cluster: Some(cluster), .. }), _) | (_, Some(cluster)) => {
                format!("of cluster {cluster}")
            }
            _ => "of no known cluster".to_owned(),
        };
        *counts.entry(group).or_default() += 1;
    }
    counts
}

/// Whether the selector matches a host that has no labels at all.
fn only_excludes(selector: &LabelSelector) -> bool {
    let mut operators = selector.match_expressions.iter().map(|it| it.operator.as_str());
    selector.match_labels.is_empty() && operators.all(|it| matches!(it, "NotIn" | "DoesNotExist"))
}
