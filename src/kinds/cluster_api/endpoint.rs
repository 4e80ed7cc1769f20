//! The address under which a cluster's API is reached.

use std::net::IpAddr;

use super::bootstrap::KubeVip;
use crate::model::cluster::{Cluster, Endpoint};
use crate::model::{AnyPart, Meta, Part};
use crate::neighbours::Neighbours;
use crate::policy::{Findings, rules};
use crate::syntax::ip::Range;
use crate::syntax::names;

rules! {
    /// Cluster API joins the host and the port itself, so the host is a bare name or address. It is a
    /// warning if the control plane is not kubeadm's, or the Cluster has an endpoint of its own.
    FORM = deny "endpoint";
    /// Something else may answer at this endpoint: it is another cluster's too, a machine can be
    /// given its address, or the Cluster and its provider's object disagree about it.
    CONFLICT = warn "endpoint-conflict";
    /// A running cluster keeps its endpoint, which is in its certificates and on its nodes.
    EDIT = warn "endpoint-edit" in "endpoint-conflict";
    /// Nothing would answer at this endpoint, because kube-vip serves another address, or the API
    /// server listens on another port.
    KUBE_VIP = warn "endpoint-kube-vip" in "endpoint-conflict";
}

/// An endpoint, with what is known of the object that it is written in.
pub(super) struct Subject<'a> {
    pub endpoint: &'a Endpoint,
    /// The endpoint before this update.
    pub old: Option<&'a Endpoint>,
    /// The Cluster, or its provider's object.
    pub holder: &'a Meta,
    /// The addresses that the holder gives to machines.
    pub machine_ranges: &'a [Range],
    pub cluster: Option<&'a Part<Cluster>>,
}

pub(super) fn check(subject: &Subject<'_>, neighbours: Neighbours<'_>, findings: &mut Findings) {
    let host = &subject.endpoint.host;
    // The provider of a managed control plane, such as EKS, writes a URL here itself.
    let is_managed = subject.cluster.is_some_and(|it| it.control_plane.kind.contains("Managed"));
    if is_managed && host.as_str().starts_with("https://") {
        return;
    }
    check_form(subject, findings);
    if !names::is_host(host.as_str()) {
        return;
    }
    if subject.old.is_some_and(|old| old.is_set() && old.host != *host) {
        let message =
            "does not reach a running cluster, whose certificates and nodes keep the old one";
        findings.forbidden(&EDIT, host, message);
    }
    check_other_clusters(subject, neighbours, findings);
    if let Some(cluster) = subject.cluster {
        check_machine_addresses(subject, cluster, neighbours, findings);
        check_kube_vip(subject.endpoint, cluster, neighbours, findings);
    }
}

fn check_form(subject: &Subject<'_>, findings: &mut Findings) {
    let Endpoint { host, port } = subject.endpoint;
    let is_used_by_kubeadm = subject.cluster.is_none_or(|cluster| {
        let may_run_kubeadm =
            cluster.control_plane.kind.is_empty() || cluster.control_plane.runs_kubeadm();
        may_run_kubeadm
            && (!cluster.endpoint.is_set() || cluster.endpoint.is_same_as(subject.endpoint))
    });
    // Certain: cluster-api `util/kubeconfig/kubeconfig.go` joins the host and the port into the
    // server's URL in `CreateSecret`.
    if !names::is_host(host.as_str()) {
        findings
            .invalid(&FORM, host, "must be a name or an address, without scheme, port or brackets")
            .showing(host.as_str())
            .certain_if(is_used_by_kubeadm);
    } else if !(1..=65535).contains(&subject.endpoint.port_number()) {
        findings.invalid(&FORM, port, "must be a port, 1 to 65535").certain_if(is_used_by_kubeadm);
    }
}

fn check_other_clusters(
    subject: &Subject<'_>,
    neighbours: Neighbours<'_>,
    findings: &mut Findings,
) {
    let own = &subject.holder.id;
    for other in neighbours.of_kind(&own.namespace, &own.kind) {
        let theirs = match &other {
            AnyPart::Cluster(cluster) => &cluster.endpoint,
            AnyPart::InfrastructureCluster(cluster) => &cluster.endpoint,
            _ => continue,
        };
        let other = other.meta();
        if other.id != *own && theirs.is_same_as(subject.endpoint) {
            let message = format!("is also the endpoint of {}", other.id.name);
            let finding = findings.invalid(&CONFLICT, &subject.endpoint.host, message);
            finding.related.extend(other.related(&theirs.host, "the same endpoint"));
            return;
        }
    }
}

fn check_machine_addresses(
    subject: &Subject<'_>,
    cluster: &Part<Cluster>,
    neighbours: Neighbours<'_>,
    findings: &mut Findings,
) {
    let host = &subject.endpoint.host;
    let Ok(address) = host.as_str().parse::<IpAddr>() else { return };
    if subject.machine_ranges.iter().any(|range| range.contains(address)) {
        findings.invalid(&CONFLICT, host, "is among the addresses for machines");
    }
    for pool in neighbours.address_pools_of(cluster).iter().filter(|pool| pool.hands_out(address)) {
        let message = format!("can be given to a machine by pool {}", pool.name());
        let finding = findings.invalid(&CONFLICT, host, message);
        finding.related.extend(pool.meta.related(&pool.meta.spec, "this pool has the address"));
    }
}

fn check_kube_vip(
    endpoint: &Endpoint,
    cluster: &Cluster,
    neighbours: Neighbours<'_>,
    findings: &mut Findings,
) {
    let Some(control_plane) = neighbours.control_plane_of(cluster) else { return };
    let Some(bootstrap) = control_plane.own_bootstrap() else { return };
    let Some(kube_vip) = KubeVip::find(bootstrap).filter(KubeVip::serves_api) else { return };

    let wanted = endpoint.host.as_str().parse::<IpAddr>().ok();
    if kube_vip.address().zip(wanted).is_some_and(|(served, wanted)| served != wanted) {
        findings.invalid(&KUBE_VIP, &endpoint.host, "is not the address that kube-vip serves");
    }
    let listening = bootstrap.api_server_port();
    if !kube_vip.balances_load() && endpoint.port_number() != listening {
        let message =
            format!("is not the API server's port, {listening}, and kube-vip forwards none");
        findings
            .invalid(&KUBE_VIP, &endpoint.port, message)
            .hint("set localAPIEndpoint.bindPort for init and join");
    }
}
