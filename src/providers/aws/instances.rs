//! The calls to EC2.

use std::net::IpAddr;

use jiff::Timestamp;

use super::identity::Account;
use super::query::{Query, Xml};
use crate::hibernation::machine::{Fault, Refusal};
use crate::providers::api::{ListPage, pages};

const BATCH: usize = 50;

#[derive(Default)]
pub(super) struct Instance {
    pub id: String,
    pub state: String,
    /// The code of the last change of state.
    pub reason: Option<String>,
    pub group: Option<String>,
    pub instance_type: String,
    pub is_spot: bool,
    pub has_local_root: bool,
    /// The service that would replace it if it stopped, and that nodegate cannot suspend.
    pub manager: Option<&'static str>,
    /// When it was last started.
    pub started: Option<Timestamp>,
    pub host_names: Vec<String>,
    pub addresses: Vec<IpAddr>,
}

impl Instance {
    pub(super) fn is_gone(&self) -> bool {
        matches!(self.state.as_str(), "shutting-down" | "terminated")
    }

    pub(super) fn obstacle(&self) -> Option<&'static str> {
        if self.is_spot {
            Some("it is a spot instance; a request with spot: Terminate would terminate it")
        } else {
            self.has_local_root.then_some("its root volume is an instance store")
        }
    }

    /// The list shows no instance store volumes, and asking for the type's would need another
    /// permission. A `d` after the generation marks them, except in the families listed here.
    pub(super) fn has_instance_store(&self) -> bool {
        const SERIES: [&str; 8] = ["d", "dl", "f", "h", "i", "im", "is", "trn"];
        const FAMILIES: [&str; 21] = [
            "c1", "c3", "g2", "g5", "g6", "g6e", "g6f", "g7e", "gr6", "gr6f", "m1", "m2", "m3",
            "p5", "p5e", "p5en", "p6", "p6e", "r3", "x1", "x1e",
        ];
        let family = self.instance_type.split(['.', '-']).next().unwrap_or_default();
        let (series, options) = family.split_once(|c: char| c.is_ascii_digit()).unwrap_or_default();
        options.contains('d') || SERIES.contains(&series) || FAMILIES.contains(&family)
    }

    /// Why it stopped, if nobody ordered that. This is the only sign of a start that failed late.
    pub(super) fn trouble(&self) -> Option<String> {
        let is_ordered = |code: &&String| code.starts_with("Client.UserInitiated");
        let reason =
            self.reason.as_ref().filter(|code| self.state == "stopped" && !is_ordered(code));
        reason.map(|code| format!("stopped by {code}"))
    }

    fn read(item: Xml<'_>) -> Option<Self> {
        let mut addresses = Vec::from_iter(item.text("privateIpAddress"));
        addresses.extend(item.text("ipAddress"));
        for interface in item.items("networkInterfaceSet") {
            for (set, field) in
                [("privateIpAddressesSet", "privateIpAddress"), ("ipv6AddressesSet", "ipv6Address")]
            {
                addresses.extend(interface.items(set).iter().filter_map(|one| one.text(field)));
            }
        }
        addresses.sort();
        addresses.dedup();
        let private_name = item.text("privateDnsName");
        let short_name = private_name.as_ref().and_then(|n| Some(n.split_once('.')?.0.to_owned()));
        let id = item.text("instanceId")?;
        let names = [private_name, short_name, item.text("dnsName"), Some(id.clone())];
        Some(Self {
            id,
            state: item.text("instanceState/name")?,
            reason: item.text("stateReason/code"),
            group: tag(item, "aws:autoscaling:groupName"),
            instance_type: item.text("instanceType").unwrap_or_default(),
            is_spot: item.text("instanceLifecycle").as_deref() == Some("spot"),
            has_local_root: item.text("rootDeviceType").as_deref() == Some("instance-store"),
            manager: manager(item),
            started: item.text("launchTime").and_then(|time| time.parse().ok()),
            host_names: names.into_iter().flatten().collect(),
            addresses: addresses.iter().filter_map(|address| address.parse().ok()).collect(),
        })
    }
}

fn manager(item: Xml<'_>) -> Option<&'static str> {
    let has = |key| tag(item, key).is_some();
    if has("eks:kubernetes-node-pool-name")
        || item.text("operator/managed").as_deref() == Some("true")
    {
        Some("EKS Auto Mode, or another service of AWS,")
    } else {
        (has("karpenter.sh/nodepool") || has("karpenter.sh/provisioner-name"))
            .then_some("Karpenter")
    }
}

fn tag(item: Xml<'_>, key: &str) -> Option<String> {
    item.items("tagSet").iter().find(|tag| tag.text("key").as_deref() == Some(key))?.text("value")
}

/// The cluster's instances, with those that have lately been terminated.
pub(super) async fn list(account: &Account, infra_id: &str) -> Result<Vec<Instance>, Fault> {
    let key = &format!("kubernetes.io/cluster/{infra_id}");
    pages(|cursor| {
        let query = Query::ec2("DescribeInstances")
            .with("Filter.1.Name", &format!("tag:{key}"))
            .with("Filter.1.Value.1", "owned")
            .with("MaxResults", "100")
            .with_optional("NextToken", cursor.as_deref());
        account.ask(query, move |reply| {
            let reservations = reply.items("reservationSet").into_iter();
            let items = reservations.flat_map(|reservation| reservation.items("instancesSet"));
            // The tag is checked again, because EC2 would take a `*` in the infraID for a wildcard.
            let owned = items.filter(|item| tag(*item, key).as_deref() == Some("owned"));
            let items = owned.map(Instance::read).collect::<Option<_>>()?;
            Some(ListPage { items, cursor: reply.text("nextToken") })
        })
    })
    .await
}

pub(super) async fn order(account: &Account, action: &'static str, ids: &[&str]) -> Vec<Refusal> {
    in_batches(ids, |batch| account.tell(Query::ec2(action).with_list("InstanceId", batch))).await
}

/// One instance can fail a whole call, so a refused batch is halved until that one is alone.
pub(super) async fn in_batches<F: Future<Output = Result<(), Fault>>>(
    ids: &[&str],
    send: impl Fn(&[&str]) -> F,
) -> Vec<Refusal> {
    let mut batches = Vec::from_iter(ids.chunks(BATCH));
    let mut refusals = Vec::new();
    while let Some(batch) = batches.pop() {
        match send(batch).await {
            Ok(()) => {}
            Err(Fault::Refused(_) | Fault::Forbidden(_)) if batch.len() > 1 => {
                batches.extend(batch.chunks(batch.len().div_ceil(2)));
            }
            Err(fault) => refusals.extend(Refusal::of_all(batch.iter().copied(), &fault)),
        }
    }
    refusals
}
