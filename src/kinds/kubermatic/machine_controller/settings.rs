//! The rules about the name, the image and the flags.

use std::net::{IpAddr, Ipv6Addr};

use super::version::Version;
use super::{MachineControllerSpec, NAME};
use crate::policy::{Findings, Json, Object, Path, SPEC, rules};
use crate::syntax::names;

rules! {
    /// The objects of the stack have fixed names, so a namespace has room for one. Two
    /// MachineControllers would overwrite each other's pods.
    SINGLETON = enforce "machine-controller-name";
    /// The version is the image's tag and decides which flags are passed. An unknown flag stops
    /// the process, and those of releases before v1.45.0 are not supported.
    VERSION = deny "machine-controller-version";
    /// nodegate knows the flags of releases up to v1.66. A later one may have dropped some, and
    /// would then not start.
    VERSION_UNKNOWN = warn "machine-controller-version-unknown";
    /// The version is appended as the tag, so anything but a plain repository gives an image that
    /// cannot be pulled.
    IMAGE = deny "machine-controller-image";
    /// Before v1.60.0, machine-controller tells each node where the cluster's DNS service is.
    /// Without an address it uses 10.10.10.10, and pods resolve no names.
    CLUSTER_DNS = deny "machine-controller-cluster-dns";
    /// From v1.60.0 on, a bootstrap provider configures the nodes, and the address has no effect.
    CLUSTER_DNS_UNUSED = warn "machine-controller-cluster-dns-unused";
    /// The value is placed in a URL. With a scheme or a path in it, the pods would wait for ever.
    API_SERVER_HOST = deny "machine-controller-api-server";
}

pub(super) fn check(object: &Object<'_, MachineControllerSpec>, findings: &mut Findings) {
    let spec = &object.spec;
    // Another rule reports an object that has no name at all.
    let is_named = !object.name().is_empty() || !object.text("metadata.generateName").is_empty();
    if is_named && object.name() != NAME {
        findings
            .invalid(&SINGLETON, Path::root("metadata.name"), format!("must be {NAME}"))
            .showing(object.name())
            .hint("give each tenant a namespace of its own");
    }
    let version = check_version(&spec.version, findings);
    check_cluster_dns(spec.cluster_dns.as_deref(), version, findings);
    if !is_repository(&spec.image_repository) {
        let message = "must be a lower-case image repository, without scheme, tag or digest";
        findings
            .invalid(&IMAGE, SPEC.field("imageRepository"), message)
            .showing(&spec.image_repository)
            .hint(
                "write it like registry.example.test:5000/machine-controller, and put the tag in version",
            );
    }
    if let Some(server) = spec.wait_for_api_server.as_ref().filter(|s| !is_authority(&s.host)) {
        let message = "must be host or host:port, with an IPv6 address in brackets";
        findings
            .invalid(&API_SERVER_HOST, SPEC.field("waitForAPIServer.host"), message)
            .showing(&server.host);
    }
}

fn check_version(tag: &str, findings: &mut Findings) -> Option<Version> {
    let field = SPEC.field("version");
    let Some(version) = Version::parse(tag) else {
        findings.invalid(&VERSION, field, "must be a release such as v1.66.2").showing(tag);
        return None;
    };
    if version < Version::OLDEST {
        findings.invalid(&VERSION, field, "must be v1.45.0 or later").showing(tag);
    } else if version > Version::NEWEST {
        let message = "is later than v1.66, the last whose flags nodegate knows";
        findings.invalid(&VERSION_UNKNOWN, field, message).showing(tag);
    }
    Some(version)
}

fn check_cluster_dns(address: Option<&str>, version: Option<Version>, findings: &mut Findings) {
    let field = SPEC.field("clusterDNS");
    match (address, version.map(Version::configures_dns)) {
        (Some(address), _) if address.parse::<IpAddr>().is_err() => {
            findings.invalid(&CLUSTER_DNS, field, "must be an IP address").showing(address);
        }
        (Some(_), Some(false)) => {
            findings.forbidden(&CLUSTER_DNS_UNUSED, field, "has no effect from v1.60.0 on");
        }
        (None, Some(true)) => {
            findings
                .required(&CLUSTER_DNS, field, "must be set for versions before v1.60.0")
                .hint("use the cluster IP of the tenant's DNS service");
        }
        _ => {}
    }
}

/// Whether `text` is `host[:port]` as a URL holds it.
fn is_authority(text: &str) -> bool {
    let is_port = |port: &str| !port.starts_with('+') && port.parse().is_ok_and(|n: u16| n > 0);
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(h, _)| h);
    match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => !host.contains(':') && names::is_host(host),
    }
}

fn is_repository(text: &str) -> bool {
    let path = match text.split_once('/') {
        Some((registry, path)) if is_authority(registry) => path,
        _ => text,
    };
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 255
        && path.split('/').all(|part| {
            part.starts_with(is_plain)
                && part.ends_with(is_plain)
                && part.chars().all(|c| is_plain(c) || "._-".contains(c))
        })
}
