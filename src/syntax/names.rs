//! The syntax of Kubernetes names and of host names.

use std::net::IpAddr;

/// Whether `text` is an RFC 1123 subdomain, as most object names must be.
pub(crate) fn is_subdomain(text: &str) -> bool {
    let lower_alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 253
        && text.split(['.']).all(|label| {
            label.starts_with(lower_alphanumeric)
                && label.ends_with(lower_alphanumeric)
                && label.chars().all(|c| lower_alphanumeric(c) || c == '-')
        })
}

/// Metal3's parser also takes a UUID without its hyphens.
pub(crate) fn is_uuid(text: &str) -> bool {
    let groups = || text.split('-').map(str::len);
    let is_hex = text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    is_hex && (groups().eq([8, 4, 4, 4, 12]) || groups().eq([32]))
}

/// Whether `text` can be a key of a Secret or a ConfigMap.
pub(crate) fn is_data_key(text: &str) -> bool {
    (1..=253).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && text != "."
        && !text.starts_with("..")
}

/// Whether a resolver could look `text` up. Underscores occur in real networks; a name that ends
/// in a number is a mistyped address.
pub(crate) fn is_host_name(text: &str) -> bool {
    let text = text.strip_suffix('.').unwrap_or(text);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
    };
    let is_number = |label: &str| label.chars().all(|c| c.is_ascii_digit());
    text.len() <= 253 && text.split(['.']).all(is_label) && !text.rsplit('.').take(1).all(is_number)
}

/// Whether `text` is a host name or an IP address, without brackets or port.
pub(crate) fn is_host(text: &str) -> bool {
    is_host_name(text) || text.parse::<IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subdomains() {
        assert!(["a", "a-b.c0", "0"].into_iter().all(is_subdomain));
        assert!(!["", "A", "a_b", "-a", "a.", "a/b", ".."].into_iter().any(is_subdomain));
    }

    #[test]
    fn hosts() {
        let good = ["bmc_1", "0.NTP.example.test.", "192.0.2.1", "2001:db8::1"];
        assert!(good.into_iter().all(is_host));
        let bad = ["", ".", "192.0.2.256", "192.0.2", "a b", "a..b", "ntp://a", "a:123"];
        assert!(!bad.into_iter().any(is_host));
    }
}
