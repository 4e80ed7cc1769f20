//! The cluster's ID, the names that follow from it, and its size.

use super::AzureConfigSpec;
use super::spec::{DnsZone, Scaling};
use crate::kinds::azure::giant_swarm::names::{self, Inputs};
use crate::kinds::azure::giant_swarm::{CLUSTER_LABEL, LABELS, limits};
use crate::policy::{Draft, Findings, Json, Path, Request, SPEC, rules};

rules! {
    /// azure-operator takes the cluster's ID from the label `giantswarm.io/cluster` in some places
    /// and from `spec.cluster.id` in others, so the two must be set and agree.
    CLUSTER_ID = deny "azure-cluster-id";
    /// The cluster's DNS zone is delegated from an existing one, which Azure must be able to find
    /// by its name and resource group.
    DNS_ZONE = deny "azure-dns-zone";
    /// Azure documents a limit of 63 characters for a DNS zone, without saying whether that is for
    /// each label or for the whole name.
    DNS_ZONE_LENGTH = warn "azure-dns-zone-length";
    /// No number of workers satisfies bounds that are negative or the wrong way round.
    SCALING = deny "azure-scaling";
}

pub(super) const ID: Path<'static> = Path::root("spec.cluster.id");

pub(super) fn fill_label(request: &Request<'_, AzureConfigSpec>, draft: &mut Draft<'_>) {
    let stored = request.old.and_then(|old| old.label(CLUSTER_LABEL)).filter(|id| !id.is_empty());
    let id = stored.unwrap_or(&request.new.spec.cluster.id);
    // The API server would refuse some bad IDs as labels, before we could say what is wrong.
    let is_usable = stored.is_some() || names::violation(&of_id(id)).is_none();
    if is_usable && !id.is_empty() {
        draft.fill_metadata(LABELS.key(CLUSTER_LABEL), id);
    }
}

fn of_id(id: &str) -> Inputs<'_> {
    Inputs { id, ..Inputs::default() }
}

pub(super) fn check(request: &Request<'_, AzureConfigSpec>, findings: &mut Findings) {
    let AzureConfigSpec { azure, cluster } = &request.new.spec;
    let id = cluster.id.as_str();
    if id.is_empty() {
        findings.required(
            &CLUSTER_ID,
            ID,
            "must be set, since the cluster's resources are named after it",
        );
    } else if let Some(label) = request.new.label(CLUSTER_LABEL).filter(|label| *label != id) {
        findings
            .invalid(&CLUSTER_ID, LABELS.key(CLUSTER_LABEL), "must equal spec.cluster.id")
            .showing(label);
    }
    if request.old.is_none_or(|old| old.spec.cluster.id != id) {
        names::check(&of_id(id), ID, findings);
    }
    let customer = Inputs { customer: &cluster.customer.id, ..Inputs::default() };
    names::check(&customer, SPEC.field("cluster.customer.id"), findings);

    // A bad ID is reported once, and not again with each zone.
    if !id.is_empty() && names::violation(&of_id(id)).is_none() {
        let zones = &azure.dns_zones;
        let path = SPEC.field("azure.dnsZones");
        for (name, zone) in
            [("api", &zones.api), ("etcd", &zones.etcd), ("ingress", &zones.ingress)]
        {
            check_zone(id, zone, path.field(name), findings);
        }
    }
    check_scaling(&cluster.scaling, findings);
}

fn check_zone(id: &str, zone: &DnsZone, path: Path<'_>, findings: &mut Findings) {
    let inputs = Inputs { zone: &zone.name, ..of_id(id) };
    let field = path.field("name");
    if let Some(own_zone) = names::dns_zone(&inputs) {
        let is_refused = names::check(&inputs, field, findings).is_some();
        if !is_refused && own_zone.len() > 63 {
            let message = format!("gives the DNS zone {own_zone:?}, which has over 63 characters");
            findings.invalid(&DNS_ZONE_LENGTH, field, message);
        }
    } else {
        findings.required(&DNS_ZONE, field, "must name the zone above the cluster's own");
    }
    let group = path.field("resourceGroup");
    if zone.resource_group.is_empty() {
        findings.required(&DNS_ZONE, group, "must name the resource group that holds the zone");
    } else if let Some(violation) = limits::RESOURCE_GROUP.violation(&zone.resource_group) {
        findings.invalid(&DNS_ZONE, group, violation).showing(&zone.resource_group);
    }
}

fn check_scaling(&Scaling { min, max }: &Scaling, findings: &mut Findings) {
    if min < 0 {
        findings.invalid(&SCALING, SPEC.field("cluster.scaling.min"), "must not be negative");
    }
    if max < min.max(0) {
        let message = format!("must be at least {}", min.max(0));
        findings.invalid(&SCALING, SPEC.field("cluster.scaling.max"), message);
    }
}
