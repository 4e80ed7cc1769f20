//! Which kubelet certificate requests of a waking cluster may be approved.
//!
//! A kubelet writes its own Node, so what a certificate may name comes from the machines instead.

use std::collections::BTreeSet;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use jiff::Timestamp;
use serde_json::Value;
use x509_parser::prelude::{
    FromDer, GeneralName, ParsedCriAttribute, ParsedExtension, X509CertificationRequest,
};

use super::health::{Readiness, time};
use super::machine::Machine;
use crate::apis::identity::Identity;
use crate::policy::Json;

const CLIENT_SIGNER: &str = "kubernetes.io/kube-apiserver-client-kubelet";
const SERVING_SIGNER: &str = "kubernetes.io/kubelet-serving";
const NODE_PREFIX: &str = "system:node:";
const NODES: &str = "system:nodes";
const AUTHENTICATED: &str = "system:authenticated";
const BOOTSTRAPPER: &str =
    "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
const BOOTSTRAPPERS: &str = "system:serviceaccounts:openshift-machine-config-operator";

/// Why a request is left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum DenialReason {
    #[error("it has been decided")]
    Decided,
    #[error("it is older than the resume")]
    Old,
    #[error("it is not for a kubelet signer")]
    Signer,
    #[error("it holds no validly signed PKCS#10 request")]
    Malformed,
    #[error("its subject is not a node's")]
    Subject,
    #[error("its usages are not a kubelet's")]
    Usages,
    #[error("it asks for more than DNS names and IP addresses")]
    Extension,
    #[error("its sender cannot speak for the node")]
    Sender,
    #[error("its node does not exist")]
    NoNode,
    #[error("its node belongs to no machine, or to several")]
    NoMachine,
    #[error("its names and addresses are not those of the node's machine")]
    Names,
}

/// What is known of the cluster.
pub(crate) struct ClusterState<'a> {
    pub since: Timestamp,
    pub nodes: &'a Readiness,
    /// OpenShift's Machines. If there are any, `machines` is not consulted.
    pub openshift: &'a [Value],
    pub machines: &'a [Machine],
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Client,
    Serving,
}

/// The names and addresses that a request asks for, or that a machine has.
#[derive(Default)]
struct Names {
    dns: Vec<String>,
    addresses: Vec<IpAddr>,
}

/// The checks that need nothing but the request, so that the rest is read only when it matters.
pub(crate) fn is_open(request: &Value, since: Timestamp) -> bool {
    purpose(request, since).is_ok()
}

/// The name of the node whose request this provably is.
pub(crate) fn judge(request: &Value, evidence: &ClusterState<'_>) -> Result<String, DenialReason> {
    let purpose = purpose(request, evidence.since)?;
    let (node, asked) = parse(request.text("spec.request"))?;

    let mut usages = strings(request, "spec.usages");
    // Kubelets ask for this with RSA keys only.
    usages.remove("key encipherment");
    let auth = if purpose == Purpose::Client { "client auth" } else { "server auth" };
    require(usages == BTreeSet::from(["digital signature", auth]), DenialReason::Usages)?;

    let (sender, mut groups) = (request.text("spec.username"), strings(request, "spec.groups"));
    groups.remove("system:serviceaccounts");
    let is_node = sender.strip_prefix(NODE_PREFIX) == Some(&node)
        && groups.is_superset(&BTreeSet::from([NODES, AUTHENTICATED]));
    let is_bare = asked.dns.is_empty() && asked.addresses.is_empty();
    match purpose {
        Purpose::Client => {
            let is_ready = *evidence.nodes.get(&node).ok_or(DenialReason::NoNode)?;
            // All of OpenShift's nodes share this account, and one that works has no need of it.
            let is_bootstrap = sender == BOOTSTRAPPER
                && groups == BTreeSet::from([BOOTSTRAPPERS, AUTHENTICATED])
                && !is_ready;
            require(is_node || is_bootstrap, DenialReason::Sender)?;
            evidence.names_of(&node, purpose)?;
            require(is_bare, DenialReason::Names)?;
        }
        Purpose::Serving => {
            require(is_node, DenialReason::Sender)?;
            require(
                !is_bare && evidence.names_of(&node, purpose)?.cover(&asked),
                DenialReason::Names,
            )?;
        }
    }
    Ok(node)
}

fn purpose(request: &Value, since: Timestamp) -> Result<Purpose, DenialReason> {
    let decides = |it: &Value| matches!(it.text("type"), "Approved" | "Denied" | "Failed");
    require(!request.list("status.conditions").iter().any(decides), DenialReason::Decided)?;
    // The time of creation has whole seconds.
    let created = time(request, "metadata.creationTimestamp");
    require(created.is_some_and(|at| at.as_second() >= since.as_second()), DenialReason::Old)?;
    match request.text("spec.signerName") {
        CLIENT_SIGNER => Ok(Purpose::Client),
        SERVING_SIGNER => Ok(Purpose::Serving),
        _ => Err(DenialReason::Signer),
    }
}

/// The node in the subject of `spec.request`, and the alternative names.
fn parse(encoded: &str) -> Result<(String, Names), DenialReason> {
    let text = BASE64_STANDARD.decode(encoded).map_err(|_| DenialReason::Malformed)?;
    // With a second block, the signer's parser might read another one than ours does.
    let blocks = pem::parse_many(&text).map_err(|_| DenialReason::Malformed)?;
    let [block] = blocks.as_slice() else { return Err(DenialReason::Malformed) };
    require(block.tag() == "CERTIFICATE REQUEST", DenialReason::Malformed)?;
    let (rest, request) = X509CertificationRequest::from_der(block.contents())
        .map_err(|_| DenialReason::Malformed)?;
    require(rest.is_empty() && request.verify_signature().is_ok(), DenialReason::Malformed)?;

    let info = &request.certification_request_info;
    let subject = &info.subject;
    let organization = only(subject.iter_organization()).and_then(|it| it.as_str().ok());
    require(organization == Some(NODES), DenialReason::Subject)?;
    let node = only(subject.iter_common_name())
        .and_then(|name| name.as_str().ok()?.strip_prefix(NODE_PREFIX))
        .filter(|node| !node.is_empty())
        .ok_or(DenialReason::Subject)?;

    let mut names = Names::default();
    for attribute in info.iter_attributes() {
        let ParsedCriAttribute::ExtensionRequest(asked) = attribute.parsed_attribute() else {
            return Err(DenialReason::Extension);
        };
        for extension in &asked.extensions {
            let ParsedExtension::SubjectAlternativeName(list) = extension.parsed_extension() else {
                return Err(DenialReason::Extension);
            };
            list.general_names.iter().try_for_each(|name| names.add(name))?;
        }
    }
    Ok((node.to_owned(), names))
}

impl Names {
    fn add(&mut self, name: &GeneralName<'_>) -> Result<(), DenialReason> {
        match *name {
            GeneralName::DNSName(name) => self.dns.push(name.to_owned()),
            GeneralName::IPAddress(bytes) => {
                let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
                let address = v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
                self.addresses.push(address.map_err(|_| DenialReason::Malformed)?);
            }
            _ => return Err(DenialReason::Extension),
        }
        Ok(())
    }

    fn cover(&self, asked: &Self) -> bool {
        asked.dns.iter().all(|name| includes(&self.dns, name))
            && asked.addresses.iter().all(|address| self.addresses.contains(address))
    }
}

impl ClusterState<'_> {
    /// Those of the one machine that is this node's.
    fn names_of(&self, node: &str, purpose: Purpose) -> Result<Names, DenialReason> {
        if self.openshift.is_empty() {
            let its =
                self.machines.iter().filter(|machine| includes(&machine.identity.host_names, node));
            let Identity { host_names, addresses, .. } =
                &only(its).ok_or(DenialReason::NoMachine)?.identity;
            return Ok(Names { dns: host_names.clone(), addresses: addresses.clone() });
        }
        let is_its = |machine: &&Value| match purpose {
            Purpose::Client => includes(&addresses(machine, &["InternalDNS"]), node),
            Purpose::Serving => machine.text("status.nodeRef.name") == node,
        };
        let machine = only(self.openshift.iter().filter(is_its)).ok_or(DenialReason::NoMachine)?;
        let ips = addresses(machine, &["InternalIP", "ExternalIP"]);
        Ok(Names {
            dns: addresses(machine, &["InternalDNS", "ExternalDNS", "Hostname"]),
            addresses: ips.iter().filter_map(|address| address.parse().ok()).collect(),
        })
    }
}

fn addresses(machine: &Value, types: &[&str]) -> Vec<String> {
    let all = machine.list("status.addresses").iter();
    let typed = all.filter(|address| types.contains(&address.text("type")));
    typed.map(|address| address.text("address").to_owned()).collect()
}

/// Kubelets write their host's name in lower case.
fn includes(names: &[String], wanted: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(wanted))
}

fn strings<'a>(object: &'a Value, field: &str) -> BTreeSet<&'a str> {
    object.list(field).iter().filter_map(Value::as_str).collect()
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn require(holds: bool, otherwise: DenialReason) -> Result<(), DenialReason> {
    if holds { Ok(()) } else { Err(otherwise) }
}

#[cfg(test)]
mod tests;
