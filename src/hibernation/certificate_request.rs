//! Which kubelet certificate requests of a waking cluster may be approved.
//!
//! A kubelet writes its own Node, so the Node proves nothing. The names and addresses that a
//! certificate may carry come from the machines instead.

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
use super::openshift::OpenShiftMachine;
use crate::apis::identity::MachineIdentity;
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

/// A CertificateSigningRequest.
struct SigningRequest<'a> {
    signer: &'a str,
    /// The PKCS#10 request, as PEM in base64.
    encoded: &'a str,
    usages: BTreeSet<&'a str>,
    sender: &'a str,
    sender_groups: BTreeSet<&'a str>,
    created: Option<Timestamp>,
    is_decided: bool,
}

impl<'a> SigningRequest<'a> {
    fn read(request: &'a Value) -> Self {
        let strings = |field| request.list(field).iter().filter_map(Value::as_str).collect();
        let decides = |it: &Value| matches!(it.text("type"), "Approved" | "Denied" | "Failed");
        Self {
            signer: request.text("spec.signerName"),
            encoded: request.text("spec.request"),
            usages: strings("spec.usages"),
            sender: request.text("spec.username"),
            sender_groups: strings("spec.groups"),
            created: time(request, "metadata.creationTimestamp"),
            is_decided: request.list("status.conditions").iter().any(decides),
        }
    }

    /// Fails unless this is an open request of a kubelet, made at `since` or later.
    fn purpose(&self, since: Timestamp) -> Result<Purpose, DenialReason> {
        require(!self.is_decided, DenialReason::Decided)?;
        // Kubernetes records the time of creation in whole seconds.
        let is_recent = self.created.is_some_and(|at| at.as_second() >= since.as_second());
        require(is_recent, DenialReason::Old)?;
        match self.signer {
            CLIENT_SIGNER => Ok(Purpose::Client),
            SERVING_SIGNER => Ok(Purpose::Serving),
            _ => Err(DenialReason::Signer),
        }
    }

    fn has_usages_for(&self, purpose: Purpose) -> bool {
        let mut usages = self.usages.clone();
        // Kubelets ask for this with RSA keys only.
        usages.remove("key encipherment");
        let auth = if purpose == Purpose::Client { "client auth" } else { "server auth" };
        usages == BTreeSet::from(["digital signature", auth])
    }

    fn is_sent_by_node(&self, node: &str) -> bool {
        self.sender.strip_prefix(NODE_PREFIX) == Some(node)
            && self.sender_groups.is_superset(&BTreeSet::from([NODES, AUTHENTICATED]))
    }

    fn is_sent_by_bootstrapper(&self) -> bool {
        let mut groups = self.sender_groups.clone();
        groups.remove("system:serviceaccounts");
        self.sender == BOOTSTRAPPER && groups == BTreeSet::from([BOOTSTRAPPERS, AUTHENTICATED])
    }
}

/// Whether the request is undecided, recent and for a kubelet's signer. This needs no other
/// object, so the controller asks it before it reads any.
pub(crate) fn is_open(request: &Value, since: Timestamp) -> bool {
    SigningRequest::read(request).purpose(since).is_ok()
}

/// The name of the node whose request this provably is.
pub(crate) fn judge(request: &Value, evidence: &ClusterState<'_>) -> Result<String, DenialReason> {
    let request = SigningRequest::read(request);
    let purpose = request.purpose(evidence.since)?;
    let (node, asked) = parse(request.encoded)?;
    require(request.has_usages_for(purpose), DenialReason::Usages)?;

    let is_node = request.is_sent_by_node(&node);
    let asks_for_names = !asked.dns.is_empty() || !asked.addresses.is_empty();
    match purpose {
        Purpose::Client => {
            let is_ready = *evidence.nodes.get(&node).ok_or(DenialReason::NoNode)?;
            // All of OpenShift's nodes share the bootstrapper's account, so it may speak only for
            // a node that does not work. One that works can speak for itself.
            let is_bootstrap = request.is_sent_by_bootstrapper() && !is_ready;
            require(is_node || is_bootstrap, DenialReason::Sender)?;
            evidence.names_of(&node, purpose)?;
            require(!asks_for_names, DenialReason::Names)?;
        }
        Purpose::Serving => {
            require(is_node, DenialReason::Sender)?;
            require(asks_for_names, DenialReason::Names)?;
            require(evidence.names_of(&node, purpose)?.cover(&asked), DenialReason::Names)?;
        }
    }
    Ok(node)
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
    /// The names and addresses of the node's machine. It fails unless there is exactly one.
    fn names_of(&self, node: &str, purpose: Purpose) -> Result<Names, DenialReason> {
        if self.openshift.is_empty() {
            let its =
                self.machines.iter().filter(|machine| includes(&machine.identity.host_names, node));
            let MachineIdentity { host_names, addresses, .. } =
                &only(its).ok_or(DenialReason::NoMachine)?.identity;
            return Ok(Names { dns: host_names.clone(), addresses: addresses.clone() });
        }
        let is_its = |machine: &OpenShiftMachine<'_>| match purpose {
            Purpose::Client => includes(&machine.addresses_of(&["InternalDNS"]), node),
            Purpose::Serving => machine.node == node,
        };
        let its = self.openshift.iter().map(OpenShiftMachine::read).filter(is_its);
        let machine = only(its).ok_or(DenialReason::NoMachine)?;
        let ips = machine.addresses_of(&["InternalIP", "ExternalIP"]);
        Ok(Names {
            dns: machine.addresses_of(&["InternalDNS", "ExternalDNS", "Hostname"]),
            addresses: ips.iter().filter_map(|address| address.parse().ok()).collect(),
        })
    }
}

/// Ignores letter case, because kubelets write their host's name in lower case.
fn includes(names: &[String], wanted: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(wanted))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn require(holds: bool, otherwise: DenialReason) -> Result<(), DenialReason> {
    if holds { Ok(()) } else { Err(otherwise) }
}

#[cfg(test)]
mod tests;
