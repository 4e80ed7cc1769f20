//! The ranges of Pods and Services, against each other and against the nodes.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use crate::apis::stack;
use crate::kinds::cluster_api::bootstrap::arguments::Arguments;
use crate::kinds::cluster_api::matching::holds_placeholder;
use crate::kinds::cluster_api::pools::{self, Pool};
use crate::kinds::cluster_api::review::{Review, has_placeholder};
use crate::kinds::cluster_api::{machines, outline};
use crate::policy::{Field, Findings, Json, SPEC, rules};
use crate::syntax::ip::Range;

rules! {
    /// kubeadm or the control plane refuses this range, so the first machine never comes up. There
    /// is at most one of each family, and a Pod range holds between 1 and 65,536 node blocks.
    /// It is a warning where kubeadm may never read the range: in an update, or if the control
    /// plane could give ranges of its own.
    RANGE = deny "cluster-range";
    /// Traffic for nodes or for the endpoint would be routed to Pods or Services, or the reverse.
    OVERLAP = warn "cluster-range-overlap";
    /// Each node takes a block of the Pod range, a /24 or a /64 by default. Nodes beyond the last
    /// block get no Pods, unless the network plug-in allocates by itself.
    TOO_SMALL = warn "cluster-range-small";
}

type Ranges<'a> = Vec<(Field<'a>, IpNet)>;

fn read<'a>(list: &Field<'a>, is_certain: bool, findings: &mut Findings) -> Ranges<'a> {
    let mut ranges = Ranges::new();
    for block in list.items().take(8) {
        // Cluster API joins the blocks with commas, so one may hold two.
        for text in block.str().split(',') {
            match text.trim().parse() {
                Ok(range) => ranges.push((block.clone(), range)),
                // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses it in `validateCIDRBlocks`.
                Err(_) => {
                    _ = findings
                        .invalid(&RANGE, &block, "must be a range such as 10.244.0.0/16")
                        .showing(text)
                }
            }
        }
    }
    let ipv4 = ranges.iter().filter(|(_, range)| range.addr().is_ipv4()).count();
    // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses a second range of a family in `ValidateIPNetFromString`.
    if ipv4 > 1 || ranges.len() - ipv4 > 1 {
        findings
            .invalid(&RANGE, list, "may have only one range of each family")
            .certain_if(is_certain);
    }
    ranges
}

pub(super) fn check(review: &Review<'_>, endpoint: Option<&Value>, findings: &mut Findings) {
    let (cluster, stack) = (review.object.value, review.stack);
    let control_plane = stack.control_plane_of(cluster);
    let kubeadm = control_plane
        .as_ref()
        .map_or(&Value::Null, |it| it.at("spec.kubeadmConfigSpec.clusterConfiguration"));
    let is_kubeadm = cluster.text("spec.controlPlaneRef.kind") == "KubeadmControlPlane"
        && kubeadm.at("networking").is_null();
    // Only `kubeadm init` reads the ranges. Before v1.11, which brought v1beta2, a control plane
    // that is out of view may override them.
    let reaches_kubeadm = is_kubeadm
        && review.old.is_none()
        && (control_plane.is_some() || outline::is_newer(cluster));
    let [pod_list, service_list] =
        ["clusterNetwork.pods.cidrBlocks", "clusterNetwork.services.cidrBlocks"]
            .map(|list| review.spec.get(list));
    let (pods, services) = (
        read(&pod_list, reaches_kubeadm, findings),
        read(&service_list, reaches_kubeadm, findings),
    );
    for list in [&pod_list, &service_list]
        .into_iter()
        .filter(|list| review.changed_from(list).is_some_and(|old| !old.is_null()))
    {
        findings
            .forbidden(
                &RANGE,
                list,
                "does not reach a running cluster, and new machines would disagree with it",
            )
            .doubtful();
    }

    for (field, range) in &services {
        let host_bits = range.max_prefix_len() - range.prefix_len();
        if is_kubeadm && !(4..=20).contains(&host_bits) {
            let (widest, narrowest) = (range.max_prefix_len() - 20, range.max_prefix_len() - 4);
            // From 1.33 the API server itself takes any size.
            // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses fewer than ten addresses in `ValidateIPNetFromString`.
            findings
                .invalid(&RANGE, field, format!("must be between /{widest} and /{narrowest}"))
                .certain_if(reaches_kubeadm && host_bits < 4);
        }
        if pods.iter().any(|(_, pods)| Range::from(*pods).shared((*range).into()).is_some()) {
            findings.invalid(&OVERLAP, field, "overlaps the Pods' range");
        }
    }
    let shares_family = |(_, service): &(_, IpNet)| {
        pods.iter().any(|(_, pods)| pods.addr().is_ipv4() == service.addr().is_ipv4())
    };
    let is_filled = !holds_placeholder(&pod_list) && !holds_placeholder(&service_list);
    if is_filled && !pods.is_empty() && !services.is_empty() && !services.iter().any(shares_family)
    {
        findings.invalid(&RANGE, &service_list, "has no range of the Pods' family").doubtful();
    }

    let endpoint = endpoint.and_then(|endpoint| endpoint.text("host").parse::<IpAddr>().ok());
    let node_pools = pools::of_cluster(cluster, stack);
    for (field, range) in pods.iter().chain(&services) {
        if endpoint.is_some_and(|address| range.contains(&address)) {
            findings.invalid(&OVERLAP, field, "holds the control plane's endpoint");
        } else if let Some(pool) =
            node_pools.iter().find(|pool| Pool::of(pool).overlaps((*range).into()))
        {
            let finding = findings.invalid(
                &OVERLAP,
                field,
                format!("holds the nodes' addresses from pool {}", pool.name()),
            );
            finding.related.extend(stack::place(pool, SPEC, "the nodes' pool"));
        }
    }
    if is_kubeadm && control_plane.is_some() {
        check_node_blocks(
            review,
            &pods,
            &Arguments::of(&Field::root(kubeadm).get("controllerManager.extraArgs")),
            findings,
        );
    }
}

fn check_node_blocks(
    review: &Review<'_>,
    pods: &Ranges<'_>,
    flags: &Arguments<'_>,
    findings: &mut Findings,
) {
    let is_unfilled =
        flags.all.iter().any(|flag| flag.name.contains("node-cidr") && has_placeholder(flag.value));
    if is_unfilled || flags.value("allocate-node-cidrs") == "false" {
        return;
    }
    let nodes: u64 = review
        .stack
        .machine_groups(review.object.value)
        .iter()
        .map(|group| machines::most(group))
        .sum();
    let size = |flag| flags.value(flag).parse::<u8>().ok();
    for (field, range) in pods {
        let (flag, usual) = if range.addr().is_ipv4() {
            ("node-cidr-mask-size-ipv4", 24)
        } else {
            ("node-cidr-mask-size-ipv6", 64)
        };
        // kubeadm does not read the flag without a family, although the controller manager does.
        let (checked, used) = (
            size(flag).unwrap_or(usual),
            size(flag).or(size("node-cidr-mask-size")).unwrap_or(usual),
        );
        if let Some(mask) = [checked, used]
            .into_iter()
            .find(|mask| !matches!(mask.checked_sub(range.prefix_len()), Some(0..=16)))
        {
            // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses the mask that it reads in `ValidatePodSubnetNodeMask`.
            let is_certain = mask == checked && review.old.is_none() && review.is_settled();
            findings
                .invalid(
                    &RANGE,
                    field,
                    format!(
                        "must be between /{} and /{mask}, as each node gets a /{mask}",
                        mask.saturating_sub(16)
                    ),
                )
                .hint(format!("change the range, or the controller manager's {flag}"))
                .certain_if(is_certain && !flags.has_placeholder());
        } else if let blocks = 1_u64 << (used - range.prefix_len())
            && blocks <= nodes
        {
            findings.invalid(
                &TOO_SMALL,
                field,
                format!("has blocks for {blocks} nodes, and a rollout needs {}", nodes + 1),
            );
        }
    }
}
