//! What the deployment says of its nodes: their labels, taints and static network.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use super::setting::member;
use crate::adapters::Cursor;
use crate::model::{At, Block, List, Text};
use crate::policy::{FieldPath, Findings, Path, rules};
use crate::syntax::{ip, labels};

rules! {
    /// A node gets its labels and taints in one update, so one malformed label loses them all.
    LABEL = deny "machine-deployment-node-label" in "machine-deployment-node";
    /// A node gets its labels and taints in one update, so one malformed taint loses them all.
    TAINT = deny "machine-deployment-node-taint" in "machine-deployment-node";
    /// With this static network a node is unlikely to be reachable.
    NETWORK = warn "machine-deployment-node-network" in "machine-deployment-node";
}

pub(super) struct NodeSettings {
    /// As it is written, since the CRD lets a label have a value of any type.
    labels: At<Value>,
    taints: List<Block<Taint>>,
    network: StaticNetwork,
}

struct Taint {
    key: Text,
    value: Text,
    effect: Text,
}

struct StaticNetwork {
    family: Text,
    cidr: Text,
    gateway: Text,
}

impl NodeSettings {
    pub(super) fn read(object: &Cursor<'_>) -> Self {
        let machine = object.at("spec.template.spec");
        let network = member(&machine.at("providerSpec.value"), "network");
        Self {
            labels: machine.at("metadata.labels").json(),
            taints: machine.at("taints").blocks(|taint| Taint {
                key: taint.at("key").text(),
                value: taint.at("value").text(),
                effect: taint.at("effect").text(),
            }),
            network: StaticNetwork {
                family: network.at("ipFamily").text(),
                cidr: network.at("cidr").text(),
                gateway: network.at("gateway").text(),
            },
        }
    }

    pub(super) fn check(&self, replicas: i32, findings: &mut Findings) {
        self.check_labels(findings);
        self.taints.iter().for_each(|taint| check_taint(taint, findings));
        self.network.check(replicas, findings);
    }

    fn check_labels(&self, findings: &mut Findings) {
        for (key, value) in self.labels.known().and_then(Value::as_object).into_iter().flatten() {
            if !labels::is_key(key) || !value.as_str().is_some_and(labels::is_value) {
                let field = FieldPath::from(&self.labels).join(&Path::root("").key(key).into());
                let message = "must be a label, with a quoted value of at most 63 letters, digits, \
                    '-', '_' and '.'";
                findings.invalid(&LABEL, field, message);
            }
        }
    }
}

fn check_taint(taint: &Block<Taint>, findings: &mut Findings) {
    if !labels::is_key(taint.key.as_str()) || !labels::is_value(taint.value.as_str()) {
        findings.invalid(&TAINT, taint, "must have a key and a value that are valid for a label");
    }
    let effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
    findings.one_of(&TAINT, &taint.effect, taint.effect.as_str(), &effects);
}

impl StaticNetwork {
    fn check(&self, replicas: i32, findings: &mut Findings) {
        if !["", "IPv4", "IPv6", "IPv4+IPv6", "IPv6+IPv4"].contains(&self.family.as_str()) {
            let message = "should be IPv4, IPv6, IPv4+IPv6 or IPv6+IPv4";
            findings.invalid(&NETWORK, &self.family, message);
        }
        if !self.cidr.is_set() {
            return;
        }
        let Ok(subnet) = self.cidr.as_str().parse::<IpNet>() else {
            findings.invalid(&NETWORK, &self.cidr, "should be an address with its prefix length");
            return;
        };
        let gateway = self.gateway.as_str().parse::<IpAddr>();
        if replicas > 1 {
            findings.invalid(&NETWORK, &self.cidr, "gives every replica the same address");
        } else if gateway.is_ok_and(|address| ip::is_off_link(address, subnet)) {
            findings.invalid(&NETWORK, &self.gateway, "is outside the subnet");
        }
    }
}
