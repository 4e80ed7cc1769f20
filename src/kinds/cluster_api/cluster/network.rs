//! The ranges of Pods and Services, against each other and against the nodes.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::kinds::cluster_api::review::Review;
use crate::model::bootstrap::Arguments;
use crate::model::cluster::{Cluster, Endpoint};
use crate::model::{List, Release, Text};
use crate::policy::{Findings, Premise, rules};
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

/// A list with more is wrong anyway, and ranges are compared in pairs.
const MOST_ENTRIES: usize = 8;
/// The fewest and the most host bits that the Services' range may have: in IPv4, /28 and /12.
const FEWEST_SERVICE_BITS: u8 = 4;
const MOST_SERVICE_BITS: u8 = 20;
/// A node's prefix may be at most this many bits longer than that of the Pods' range.
const MOST_NODE_BITS: u8 = 16;

/// A range, and the entry of the list that gives it.
struct Listed<'a> {
    network: IpNet,
    entry: &'a Text,
}

impl Listed<'_> {
    fn is_ipv4(&self) -> bool {
        self.network.addr().is_ipv4()
    }
}

/// Whether kubeadm validates the Cluster's ranges.
#[derive(Clone, Copy, PartialEq)]
enum Kubeadm {
    /// Another distribution runs the cluster, or the control plane gives ranges of its own.
    DoesNotRead,
    MayRead,
    Reads,
}

/// `endpoint` is the Cluster's own, or else that of its provider's object.
pub(super) fn check(
    review: &Review<'_, Cluster>,
    endpoint: Option<&Endpoint>,
    findings: &mut Findings,
) {
    let cluster = review.new;
    let control_plane = review.neighbours.control_plane_of(cluster);
    let bootstrap = control_plane.as_ref().and_then(|it| it.own_bootstrap());
    // Before v1.11, a control plane that is out of view may give ranges of its own.
    let may_be_overridden = bootstrap.is_none() && !cluster.meta.needs_at_least(Release(11));
    let kubeadm = if !cluster.control_plane.runs_kubeadm()
        || bootstrap.is_some_and(|it| it.overrides_ranges())
    {
        Kubeadm::DoesNotRead
    } else if review.old.is_some() || may_be_overridden {
        // Only `kubeadm init` reads the ranges, and in an update that may be over.
        Kubeadm::MayRead
    } else {
        Kubeadm::Reads
    };

    let pods = read(&cluster.pod_ranges, kubeadm, findings);
    let services = read(&cluster.service_ranges, kubeadm, findings);
    check_edit(review, |it| &it.pod_ranges, findings);
    check_edit(review, |it| &it.service_ranges, findings);
    for range in &services {
        check_services(range, &pods, kubeadm, findings);
    }
    check_families(cluster, &pods, &services, findings);
    check_overlap_with_nodes(review, endpoint, pods.iter().chain(&services), findings);
    if let Some(bootstrap) = bootstrap.filter(|_| kubeadm != Kubeadm::DoesNotRead) {
        for range in &pods {
            check_node_blocks(review, range, &bootstrap.controller_manager, findings);
        }
    }
}

fn read<'a>(list: &'a List<Text>, kubeadm: Kubeadm, findings: &mut Findings) -> Vec<Listed<'a>> {
    let mut ranges = Vec::new();
    for entry in list.iter().take(MOST_ENTRIES) {
        // Cluster API joins the entries with commas, so one may hold two ranges.
        for text in entry.as_str().split(',') {
            if let Ok(network) = text.trim().parse() {
                ranges.push(Listed { network, entry });
            } else {
                // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses it in `validateCIDRBlocks`.
                findings
                    .invalid(&RANGE, entry, "must be a range such as 10.244.0.0/16")
                    .showing(text);
            }
        }
    }
    let ipv4 = ranges.iter().filter(|range| range.is_ipv4()).count();
    // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses a second range of a family in `ValidateIPNetFromString`.
    if ipv4 > 1 || ranges.len() - ipv4 > 1 {
        findings
            .invalid(&RANGE, list, "may have only one range of each family")
            .certain_if(kubeadm == Kubeadm::Reads);
    }
    ranges
}

fn check_edit(
    review: &Review<'_, Cluster>,
    pick: fn(&Cluster) -> &List<Text>,
    findings: &mut Findings,
) {
    if review.changed_from(pick).is_some_and(List::is_written) {
        let message = "does not reach a running cluster, and new machines would disagree with it";
        findings.forbidden(&RANGE, pick(review.new), message).doubtful();
    }
}

fn check_services(
    range: &Listed<'_>,
    pods: &[Listed<'_>],
    kubeadm: Kubeadm,
    findings: &mut Findings,
) {
    let all_bits = range.network.max_prefix_len();
    let bits = all_bits - range.network.prefix_len();
    if kubeadm != Kubeadm::DoesNotRead && !(FEWEST_SERVICE_BITS..=MOST_SERVICE_BITS).contains(&bits)
    {
        let message = format!(
            "must be between /{} and /{}",
            all_bits - MOST_SERVICE_BITS,
            all_bits - FEWEST_SERVICE_BITS
        );
        // From Kubernetes 1.33 on, the API server takes a larger range too.
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses fewer than ten addresses in `ValidateIPNetFromString`.
        findings
            .invalid(&RANGE, range.entry, message)
            .certain_if(kubeadm == Kubeadm::Reads && bits < FEWEST_SERVICE_BITS);
    }
    if pods.iter().any(|pods| Range::from(pods.network).shared(range.network.into()).is_some()) {
        findings.invalid(&OVERLAP, range.entry, "overlaps the Pods' range");
    }
}

fn check_families(
    cluster: &Cluster,
    pods: &[Listed<'_>],
    services: &[Listed<'_>],
    findings: &mut Findings,
) {
    let mut entries = cluster.pod_ranges.iter().chain(&cluster.service_ranges);
    if pods.is_empty() || services.is_empty() || entries.any(Text::has_placeholder) {
        return;
    }
    let has_pods_family =
        |range: &Listed<'_>| pods.iter().any(|it| it.is_ipv4() == range.is_ipv4());
    if !services.iter().any(has_pods_family) {
        findings
            .invalid(&RANGE, &cluster.service_ranges, "has no range of the Pods' family")
            .doubtful();
    }
}

fn check_overlap_with_nodes<'a>(
    review: &Review<'_, Cluster>,
    endpoint: Option<&Endpoint>,
    ranges: impl Iterator<Item = &'a Listed<'a>>,
    findings: &mut Findings,
) {
    let address = endpoint.and_then(|endpoint| endpoint.host.as_str().parse::<IpAddr>().ok());
    let pools = review.neighbours.address_pools_of(review.new);
    for Listed { network, entry } in ranges {
        if address.is_some_and(|address| network.contains(&address)) {
            findings.invalid(&OVERLAP, *entry, "holds the control plane's endpoint");
        } else if let Some(pool) = pools.iter().find(|pool| pool.overlaps((*network).into())) {
            let message = format!("holds the nodes' addresses from pool {}", pool.name());
            let finding = findings.invalid(&OVERLAP, *entry, message);
            finding.related.extend(pool.meta.related(&pool.meta.spec, "the nodes' pool"));
        }
    }
}

/// The prefix length of each node's block of a Pod range.
struct NodeMask {
    /// The controller manager's flag for the range's family.
    flag: &'static str,
    /// The length that kubeadm validates. It does not read the flag that names no family.
    validated: u8,
    /// The length that the controller manager uses.
    used: u8,
}

impl NodeMask {
    /// It is `None` if the controller manager allocates no blocks, or a variable hides their size.
    fn of(range: &Listed<'_>, flags: &Arguments) -> Option<Self> {
        let is_unfilled =
            flags.iter().any(|it| it.name.contains("node-cidr") && it.value.has_placeholder());
        if is_unfilled || flags.value("allocate-node-cidrs") == "false" {
            return None;
        }
        let (flag, default) = if range.is_ipv4() {
            ("node-cidr-mask-size-ipv4", 24)
        } else {
            ("node-cidr-mask-size-ipv6", 64)
        };
        let length = |flag| flags.value(flag).parse::<u8>().ok();
        Some(Self {
            flag,
            validated: length(flag).unwrap_or(default),
            used: length(flag).or(length("node-cidr-mask-size")).unwrap_or(default),
        })
    }
}

fn check_node_blocks(
    review: &Review<'_, Cluster>,
    range: &Listed<'_>,
    flags: &Arguments,
    findings: &mut Findings,
) {
    let Some(NodeMask { flag, validated, used }) = NodeMask::of(range, flags) else { return };
    let prefix = range.network.prefix_len();
    let fits = |mask: &u8| mask.checked_sub(prefix).is_some_and(|bits| bits <= MOST_NODE_BITS);
    if let Some(mask) = [validated, used].into_iter().find(|mask| !fits(mask)) {
        let widest = mask.saturating_sub(MOST_NODE_BITS);
        let message = format!("must be between /{widest} and /{mask}, as each node gets a /{mask}");
        let are_flags_known = !flags.iter().any(|flag| flag.value.has_placeholder());
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses the mask that it reads in `ValidatePodSubnetNodeMask`.
        findings
            .invalid(&RANGE, range.entry, message)
            .hint(format!("change the range, or the controller manager's {flag}"))
            .certain_if(mask == validated && review.old.is_none() && are_flags_known)
            .certain_assuming(Premise::OthersAreSettled);
        return;
    }
    let blocks = 1_u64 << (used - prefix);
    let groups = review.neighbours.groups_of(review.new);
    let nodes: u64 = groups.into_iter().map(|group| group.size.most()).sum();
    if blocks <= nodes {
        let message = format!("has blocks for {blocks} nodes, and a rollout needs {}", nodes + 1);
        findings.invalid(&TOO_SMALL, range.entry, message);
    }
}
