//! What a request would power off, and whether it may.

use std::collections::BTreeMap;

use super::servers::{BareMetal, Operator};
use super::target::{Provider, TARGET};
use super::{HibernationRequestSpec, is_write};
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
use crate::policy::{Findings, Json, Lookup, Origin, Path, Request, SPEC, is_defaulted, rules};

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
        // Other rules refuse these.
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

/// For a caller who may use the target. Other edits are not judged, so that a request can always
/// wake its machines.
pub(super) fn check(request: &Change<'_>, findings: &mut Findings) {
    let (new, lookup) = (&request.new.spec, request.lookup);
    let old = request.old.map(|old| &old.spec).filter(|old| old.target == new.target);
    let may_sleep = new.may_sleep();
    let is_newly_at_risk = old.is_none_or(|old| may_sleep && !old.may_sleep());
    let names_other_cluster = old.is_some_and(|old| old.cluster_ref != new.cluster_ref)
        && !is_defaulted(request.new.raw, SPEC.field("clusterRef.name"));
    let Some((name, provider)) = new.target.providers().next() else { return };
    let (target, namespace) = (TARGET.field(name), request.new.namespace());

    if let Some(hosts) = new.target.bare_metal() {
        if !is_newly_at_risk && !names_other_cluster {
            return;
        }
        let (selected, field) = (select(hosts, namespace, lookup), target.field("selector"));
        check_clusters(request, &selected, findings);
        if is_newly_at_risk {
            check_own_nodes(&selected, may_sleep, field, findings);
        }
        if old.is_none() {
            tell_of(&selected, hosts.selector, request, field, findings);
        }
    } else if is_newly_at_risk {
        let (infra_id, member) = match provider {
            Provider::Cloud(cloud) => (cloud.infra_id().map(str::to_owned), "infraID"),
            Provider::ClusterDeployment(name) => {
                let found = lookup.get::<Hibernatable>(namespace, name).found();
                (found.map(|deployment| deployment.infra_id.clone()), "name")
            }
            _ => return,
        };
        if let Some(infra_id) = infra_id {
            own_node::check_infra_id(&infra_id, may_sleep, target.field(member), lookup, findings);
        }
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

fn check_clusters(request: &Change<'_>, hosts: &[Selected], findings: &mut Findings) {
    let (spec, namespace) = (&request.new.spec, request.new.namespace());
    let held = spec.cluster_ref.as_ref().map(|cluster| cluster.name.as_str());
    let mut unheld = BTreeMap::<String, (Vec<String>, bool)>::new();
    for Selected { name, membership, .. } in hosts {
        if let Some(member) = membership
            && let Some(why) = member.obstacle(namespace, held)
        {
            let (names, is_known) = unheld.entry(why).or_default();
            names.push(name.clone());
            *is_known |= member.cluster.is_some();
        }
    }
    let hint = if unheld.len() + usize::from(held.is_some()) > 1 {
        "make one request for each Cluster, and name it in clusterRef"
    } else {
        "until then nothing is stopped"
    };
    for (why, (names, is_known)) in unheld {
        let message = format!("each of these hosts ({}) {why}", listed(&names));
        findings
            .forbidden(&CLUSTER_NOT_HELD, SPEC.field("clusterRef"), message)
            .hint(hint)
            // Files may lack the Machine from which the webhook would fill the reference.
            .certain_if(spec.may_sleep() && (is_known || request.caller.origin != Origin::File));
    }
}

fn tell_of(
    hosts: &[Selected],
    selector: &LabelSelector,
    request: &Change<'_>,
    field: Path<'_>,
    findings: &mut Findings,
) {
    let mut counts = BTreeMap::<String, usize>::new();
    for Selected { membership, label, .. } in hosts {
        let group = match (membership, label) {
            (Some(member), _) if member.namespace != request.new.namespace() => {
                "of clusters in other namespaces".to_owned()
            }
            (Some(Membership { cluster: Some(cluster), .. }), _) | (_, Some(cluster)) => {
                format!("of cluster {cluster}")
            }
            _ => "of no known cluster".to_owned(),
        };
        *counts.entry(group).or_default() += 1;
    }
    let only_excludes = selector.match_labels.is_empty()
        && selector
            .match_expressions
            .iter()
            .all(|e| matches!(&*e.operator, "NotIn" | "DoesNotExist"));
    let spec = &request.new.spec;
    let acts_now = is_write(request) && spec.power_state == HIBERNATING && !spec.suspend;
    if hosts.is_empty() || !(only_excludes || acts_now || counts.len() > 1) {
        return;
    }
    let groups = Vec::from_iter(counts.iter().map(|(group, count)| format!("{count} {group}")));
    let (count, plural) = (hosts.len(), if hosts.len() == 1 { "" } else { "s" });
    let message = format!("selects {count} host{plural}: {}", listed(&groups));
    let finding = findings.invalid(&SELECTED_HOSTS, field, message);
    if only_excludes {
        finding.hint("it only excludes, so it will select every new host too");
    }
}
