//! BMC addresses as Metal3 writes them. Not left to a URL parser, because `host:623` is no URL.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use super::names;

const REDFISH_DRIVERS: &[&str] = &[
    "redfish",
    "redfish-virtualmedia",
    "redfish-uefihttp",
    "idrac-redfish",
    "idrac-virtualmedia",
    "ilo5-redfish",
    "ilo5-virtualmedia",
];
const REMOVED_DRIVERS: &[&str] = &["idrac", "ilo4", "ilo4-virtualmedia", "ilo5", "irmc", "ibmc"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Driver {
    Ipmi,
    /// IPMI, served by a virtual BMC.
    Libvirt,
    Redfish,
    /// A vendor's own protocol that Metal3 no longer supports.
    Removed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BmcAddress {
    pub driver: Driver,
    /// Whether the scheme ends in `+http`.
    pub plain_http: bool,
    /// Whether the driver has the BMC fetch what is booted, rather than use PXE.
    pub boots_images: bool,
    /// In lower case, or an IP address in its shortest form.
    pub host: String,
    /// Whether the host was written as Metal3 requires: no underscore, final dot or IPv6 zone.
    pub has_strict_host: bool,
    pub port: u16,
    /// Whether that is the protocol's usual port.
    pub has_usual_port: bool,
    /// The Redfish system, without a final slash. It is empty if the address names none.
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Error {
    #[error("must use a scheme that Metal3 knows: ipmi, libvirt, {}", REDFISH_DRIVERS.join(", "))]
    Scheme,
    #[error("must not hold credentials")]
    Credentials,
    #[error("must name a host or an IP address, with IPv6 in brackets")]
    Host,
    #[error("must have a port from 1 to 65535")]
    Port,
    #[error("must start with a scheme such as redfish:// if it has a path")]
    PathWithoutScheme,
    #[error("must not hold white space")]
    WhiteSpace,
}

impl BmcAddress {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("ipmi", text));
        let rest = rest.split(['?', '#']).next().unwrap_or_default();
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let path = path.trim_end_matches('/');
        if authority.contains('@') {
            return Err(Error::Credentials);
        }
        if text.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(Error::WhiteSpace);
        }
        if !path.is_empty() && !text.contains("://") {
            return Err(Error::PathWithoutScheme);
        }
        let scheme = scheme.to_ascii_lowercase();
        let (driver, plain_http) = parse_scheme(&scheme)?;
        let boots_images = scheme.contains("-virtualmedia") || scheme.contains("-uefihttp");
        let (host, port) = parse_authority(authority)?;
        // Metal3 takes the service's root for no path, and then uses the only system.
        let path = if path == "/redfish/v1" { "" } else { path };
        let (usual_port, path) = match driver {
            Driver::Ipmi | Driver::Libvirt => (623, ""),
            Driver::Redfish | Driver::Removed => (if plain_http { 80 } else { 443 }, path),
        };
        let port = port.unwrap_or(usual_port);
        let has_strict_host = !(authority.contains(['_', '%'])
            || authority.contains(".:")
            || authority.ends_with('.'));
        let has_usual_port = port == usual_port;
        let path = path.into();
        Ok(Self {
            driver,
            plain_http,
            boots_images,
            host,
            has_strict_host,
            port,
            has_usual_port,
            path,
        })
    }

    pub(crate) fn speaks_ipmi(&self) -> bool {
        matches!(self.driver, Driver::Ipmi | Driver::Libvirt)
    }

    /// Equal for two spellings of one BMC. Virtual BMCs and blades share a host, so port and
    /// path count too.
    pub(crate) fn identity(&self) -> String {
        let family = if self.speaks_ipmi() { "ipmi" } else { "redfish" };
        format!("{family} {} {} {}", self.host, self.port, self.path)
    }
}

/// `text` in a form that Metal3 reads. To it, the name in `name:623` is a scheme.
pub(crate) fn for_metal3(text: &str) -> Cow<'_, str> {
    let is_read = text.contains("://") || !text.contains(':') || text.parse::<SocketAddr>().is_ok();
    if is_read { text.into() } else { format!("ipmi://{text}").into() }
}

/// A host's address in the form that [`BmcAddress::parse`] takes. Metal3 also reads `SCHEME:HOST`,
/// an empty port and a space within the path, and it ignores credentials.
pub(crate) fn from_metal3(text: &str) -> Cow<'_, str> {
    let (scheme, rest) = match split_known_scheme(text) {
        Some(parts) => parts,
        None if text.is_empty() || text.contains("://") => return text.into(),
        None => ("ipmi", text),
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let path = if path.ends_with(' ') { path.to_owned() } else { path.replace(' ', "%20") };
    format!("{scheme}://{}{path}", host.strip_suffix(':').unwrap_or(host)).into()
}

/// Whether Metal3 cannot read a host's address without `ipmi://` before it.
pub(crate) fn needs_scheme(text: &str) -> bool {
    let is_ip_with_empty_port = format!("{text}623").parse::<SocketAddr>().is_ok();
    split_known_scheme(text).is_none() && !is_ip_with_empty_port && for_metal3(text) != text
}

fn split_known_scheme(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once(':')?;
    parse_scheme(&scheme.to_ascii_lowercase()).ok()?;
    Some((scheme, rest.strip_prefix("//").unwrap_or(rest)))
}

fn parse_scheme(scheme: &str) -> Result<(Driver, bool), Error> {
    let (name, transport) = scheme.split_once('+').unwrap_or((scheme, "https"));
    let driver = match scheme {
        "ipmi" => Driver::Ipmi,
        "libvirt" => Driver::Libvirt,
        _ if !matches!(transport, "http" | "https") => return Err(Error::Scheme),
        _ if REDFISH_DRIVERS.contains(&name) => Driver::Redfish,
        _ if REMOVED_DRIVERS.contains(&name) => Driver::Removed,
        _ => return Err(Error::Scheme),
    };
    Ok((driver, transport == "http"))
}

fn parse_authority(authority: &str) -> Result<(String, Option<u16>), Error> {
    let (host, port) = if let Some(bracketed) = authority.strip_prefix('[') {
        let (address, port) = bracketed.split_once(']').ok_or(Error::Host)?;
        let without_zone = address.split('%').next().unwrap_or_default();
        let address: Ipv6Addr = without_zone.parse().map_err(|_| Error::Host)?;
        (IpAddr::V6(address).to_canonical().to_string(), port)
    } else {
        let (host, port) = authority.split_at(authority.rfind(':').unwrap_or(authority.len()));
        if host.contains(':') || !names::is_host(host) {
            return Err(Error::Host);
        }
        (host.trim_end_matches('.').to_ascii_lowercase(), port)
    };
    if port.is_empty() {
        return Ok((host, None));
    }
    let digits = port.strip_prefix(':').filter(|digits| !digits.starts_with('+'));
    let port = digits.and_then(|digits| digits.parse().ok()).filter(|port| *port > 0);
    Ok((host, Some(port.ok_or(Error::Port)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(text: &str) -> String {
        BmcAddress::parse(text).unwrap().identity()
    }

    #[test]
    fn spellings_of_one_bmc_are_the_same() {
        for (one, other) in [
            ("192.0.2.1", "IPMI://192.0.2.1:623?privilegelevel=OPERATOR"),
            ("[2001:db8::1]:623", "libvirt://[2001:DB8:0:0::1]/"),
            ("[::ffff:192.0.2.1]", "192.0.2.1"),
            ("redfish://bmc/redfish/v1/", "redfish://bmc"),
            ("redfish://BMC.example.test./s/1/", "idrac-redfish+https://bmc.example.test:443/s/1"),
            ("redfish+http://bmc/s/1", "redfish-virtualmedia+http://bmc:80/s/1"),
        ] {
            assert_eq!(identity(one), identity(other));
        }
    }

    #[test]
    fn port_path_and_protocol_tell_bmcs_apart() {
        for (one, other) in [
            ("bmc:6230", "bmc:6231"),
            ("redfish://bmc/s/1", "redfish://bmc/s/2"),
            ("bmc:443", "redfish://bmc"),
        ] {
            assert_ne!(identity(one), identity(other));
        }
    }

    #[test]
    fn a_scheme_is_added_only_where_metal3_needs_one() {
        for kept in ["bmc", "192.0.2.1:623", "[2001:db8::1]:623", "redfish://bmc:443"] {
            assert_eq!(for_metal3(kept), kept);
        }
        for bare in ["bmc.example.test:623", "[2001:db8::1]", "192.0.2.1:623?privilegelevel=USER"] {
            assert_eq!(for_metal3(bare), format!("ipmi://{bare}"));
        }
    }

    #[test]
    fn names_what_is_wrong() {
        for (text, error) in [
            ("https://bmc/s/1", Error::Scheme),
            ("ipmi+http://bmc", Error::Scheme),
            ("redfish+ftp://bmc", Error::Scheme),
            ("redfish://root:secret@bmc", Error::Credentials),
            ("redfish:///s/1", Error::Host),
            ("2001:db8::1", Error::Host),
            ("192.0.2.300", Error::Host),
            ("[192.0.2.1]", Error::Host),
            ("bmc:0", Error::Port),
            ("bmc:65536", Error::Port),
            ("bmc:", Error::Port),
            ("[2001:db8::1]623", Error::Port),
            ("bmc/redfish/v1", Error::PathWithoutScheme),
            ("redfish://bmc/s/1\n", Error::WhiteSpace),
        ] {
            assert_eq!(BmcAddress::parse(text), Err(error), "{text}");
        }
    }
}
