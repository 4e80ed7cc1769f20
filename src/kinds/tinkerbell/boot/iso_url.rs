//! `bootOptions.isoURL`, which the BMC fetches once the provider has put the host's MAC in it.
//!
//! These are all warnings: the server need not be Tinkerbell's, and BMCs differ in what they take.

use std::net::IpAddr;

use url::{Host, Url};

use crate::policy::{Findings, Path, rules};
use crate::syntax::mac::Mac;
use crate::syntax::placeholder::{Form, has_form};

rules! {
    /// Tinkerbell's ISO server answers 404 unless the path starts with /iso/ and ends in .iso.
    PATH = warn "iso-url-path";
    /// The BMC fetches the ISO, so the URL needs a host that it can reach over the network. Most
    /// BMCs speak only HTTP and HTTPS. A missing, loopback or unspecified host is reported.
    HOST = warn "iso-url-host";
    /// Since v0.6.3 the provider adds each host's MAC to the path itself, and substitutes nothing.
    /// A MAC address, `:macAddress` or `{{` in the path is reported. A Workflow's URL, in contrast,
    /// must have the MAC before the file's name.
    PLACEHOLDER = warn "iso-url-placeholder";
}

pub(super) const USUAL_FORM: &str = "Tinkerbell serves it as http://ADDRESS:7171/iso/hook.iso";

/// Whether the URL is fetched as it is written.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::kinds::tinkerbell) enum IsoUrl {
    /// It is a Workflow's, which the BMC fetches as it is.
    Complete,
    /// Cluster API's provider adds the MAC address.
    WithoutMac,
}

pub(super) fn check(url: &str, form: IsoUrl, field: Path<'_>, findings: &mut Findings) {
    let (origin, path) = split(url);
    if let Some(message) = unreachable(origin) {
        findings.invalid(&HOST, field, message).showing(url).hint(USUAL_FORM);
    }
    match form {
        IsoUrl::Complete => check_path_with_mac(url, path, field, findings),
        IsoUrl::WithoutMac => check_path_without_mac(url, path, field, findings),
    }
}

fn check_path_with_mac(url: &str, path: &str, field: Path<'_>, findings: &mut Findings) {
    let last_folder = path.rsplit('/').nth(1);
    let lacks_mac = path.starts_with("/iso/") && !last_folder.is_some_and(is_mac);
    if lacks_mac || has_mac_placeholder(path) {
        let message = "should have the server's MAC address before the file's name";
        findings.invalid(&PLACEHOLDER, field, message).showing(url);
    }
}

fn check_path_without_mac(url: &str, path: &str, field: Path<'_>, findings: &mut Findings) {
    if !path.starts_with("/iso/") || !path.ends_with(".iso") {
        let message = "should have a path that starts with /iso/ and ends in .iso";
        findings.invalid(&PATH, field, message).showing(url).hint(USUAL_FORM);
    }
    if has_mac_placeholder(path) || path.split('/').any(is_mac) {
        findings
            .invalid(&PLACEHOLDER, field, "should hold no MAC address or placeholder")
            .showing(url)
            .hint("remove it: each host's MAC is added before the file name");
    }
}

fn has_mac_placeholder(path: &str) -> bool {
    path.contains(":macAddress") || has_form(path, Form::Action)
}

/// What comes before the path, and the path as typed.
///
/// `Url` alone would not do: it reads `http:///iso/hook.iso` as having the host `iso`, where Go
/// sees none.
fn split(url: &str) -> (&str, &str) {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    let authority = url.find("://").map_or(0, |at| at + "://".len());
    let path = url.match_indices('/').map(|(at, _)| at).find(|&at| at >= authority);
    url.split_at(path.unwrap_or(url.len()))
}

/// Why a BMC is unlikely to get anything from this scheme and host.
fn unreachable(origin: &str) -> Option<&'static str> {
    let url = Url::parse(origin).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
    let local = match url.as_ref().filter(|_| origin.contains("://")).and_then(Url::host) {
        None => return Some("should start with http:// or https:// and a host"),
        Some(Host::Domain(name)) => name.trim_end_matches('.') == "localhost",
        Some(Host::Ipv4(ip)) => is_local(ip.into()),
        Some(Host::Ipv6(ip)) => is_local(ip.to_canonical()),
    };
    local.then_some("should name a host that the BMC can reach, not a loopback or unspecified one")
}

fn is_mac(segment: &str) -> bool {
    Mac::parse(&segment.replace('-', ":")).is_some()
}
