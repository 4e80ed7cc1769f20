//! The address under which a cluster's API is reached.

use std::net::IpAddr;

use serde_json::Value;

use super::bootstrap::kube_vip::{self, KubeVip};
use super::pools::{self, Pool};
use super::review::Review;
use crate::apis::stack;
use crate::policy::{Field, Findings, Json, SPEC, rules};
use crate::syntax::ip::Range;
use crate::syntax::names;

rules! {
    /// Cluster API joins the host and the port itself, so the host is a bare name or address. It is a
    /// warning if the control plane is not kubeadm's, or the Cluster has an endpoint of its own.
    FORM = deny "endpoint";
    /// Nothing would answer at this endpoint, or something else would: it is another cluster's, a
    /// pool can hand it to a machine, or kube-vip serves another address or port.
    CONFLICT = warn "endpoint-conflict";
}

const USUAL_PORT: i64 = 6443;

fn port(endpoint: &Value) -> i64 {
    endpoint.at("port").as_i64().filter(|port| *port != 0).unwrap_or(USUAL_PORT)
}

pub(crate) fn check(
    review: &Review<'_>,
    endpoint: &Field<'_>,
    cluster: Option<&Value>,
    findings: &mut Findings,
) {
    let (host, stack) = (endpoint.get("host"), review.stack);
    if !check_form(endpoint, cluster, findings) {
        return;
    }
    if review.changed_from(&host).is_some_and(|old| !old.is_null() && old != "") {
        findings.forbidden(
            &CONFLICT,
            &host,
            "does not reach a running cluster, whose certificates and nodes keep the old one",
        );
    }
    let is_twin = |other: &&stack::Object| {
        let theirs = other.at("spec.controlPlaneEndpoint");
        other.name() != review.name()
            && (theirs.text("host"), port(theirs)) == (host.str(), port(endpoint.value))
    };
    if let Some(twin) = stack.all(review.object.text("kind")).iter().find(is_twin) {
        let finding =
            findings.invalid(&CONFLICT, &host, format!("is also the endpoint of {}", twin.name()));
        finding.related.extend(stack::place(
            twin,
            SPEC.field("controlPlaneEndpoint.host"),
            "the same endpoint",
        ));
    }
    let Some(cluster) = cluster else { return };
    if let Ok(address) = host.str().parse::<IpAddr>() {
        let inline = ["spec.ipv4Config.addresses", "spec.ipv6Config.addresses"]
            .iter()
            .flat_map(|field| review.object.value.list(field));
        if inline
            .filter_map(|range| Range::parse(range.as_str()?))
            .any(|range| range.contains(address))
        {
            findings.invalid(&CONFLICT, &host, "is among the addresses for machines");
        }
        for pool in pools::of_cluster(cluster, stack)
            .iter()
            .filter(|pool| Pool::of(pool).hands_out(address))
        {
            let finding = findings.invalid(
                &CONFLICT,
                &host,
                format!("can be given to a machine by pool {}", pool.name()),
            );
            finding.related.extend(stack::place(pool, SPEC, "this pool has the address"));
        }
    }
    let Some(control_plane) = stack.control_plane_of(cluster) else { return };
    let config = Field::root(control_plane.at("spec.kubeadmConfigSpec"));
    let Some(vip) = KubeVip::find(&config).filter(KubeVip::serves_api) else { return };
    if vip
        .address()
        .zip(host.str().parse::<IpAddr>().ok())
        .is_some_and(|(served, wanted)| served != wanted)
    {
        findings.invalid(&CONFLICT, &host, "is not the address that kube-vip serves");
    }
    let bound = kube_vip::bind_port(&config);
    if !vip.is_on("lb_enable") && port(endpoint.value) != bound {
        findings
            .invalid(
                &CONFLICT,
                &endpoint.get("port"),
                format!("is not the API server's port, {bound}, and kube-vip forwards none"),
            )
            .hint("set localAPIEndpoint.bindPort for init and join");
    }
}

/// Returns whether the host is a bare name or address.
fn check_form(endpoint: &Field<'_>, cluster: Option<&Value>, findings: &mut Findings) -> bool {
    let (host, cluster) = (endpoint.get("host"), cluster.unwrap_or(&Value::Null));
    let control_plane = cluster.text("spec.controlPlaneRef.kind");
    let is_kubeadm = matches!(control_plane, "" | "KubeadmControlPlane");
    // The provider of a managed control plane, such as EKS, writes a URL here itself.
    if control_plane.contains("Managed") && host.str().starts_with("https://") {
        return false;
    }
    let own = cluster.at("spec.controlPlaneEndpoint");
    let is_used = is_kubeadm && (own.text("host").is_empty() || own == endpoint.value);
    // Certain: cluster-api `util/kubeconfig/kubeconfig.go` joins the host and the port into the
    // server's URL in `CreateSecret`.
    if !names::is_host(host.str()) {
        findings
            .invalid(&FORM, &host, "must be a name or an address, without scheme, port or brackets")
            .showing(host.str())
            .certain_if(is_used);
        return false;
    }
    if !(1..=65535).contains(&port(endpoint.value)) {
        findings
            .invalid(&FORM, &endpoint.get("port"), "must be a port, 1 to 65535")
            .certain_if(is_used);
    }
    true
}

/// For an infrastructure cluster that nodegate does not judge. Its Cluster is told instead.
pub(super) fn check_elsewhere(
    review: &Review<'_>,
    infrastructure: &Value,
    findings: &mut Findings,
) {
    let (object, mut theirs) = (Field::root(infrastructure), Findings::default());
    let other = Review { spec: object.get("spec"), object, old: None, stack: review.stack };
    let endpoint = other.spec.get("controlPlaneEndpoint");
    if !super::review::has_placeholder(endpoint.text("host")) {
        check(&other, &endpoint, Some(review.object.value), &mut theirs);
    }
    for found in theirs.into_vec() {
        let message =
            format!("in the {}, {} {}", infrastructure.text("kind"), found.field, found.message);
        findings.invalid(found.rule, SPEC.field("infrastructureRef"), message).doubtful();
    }
}
