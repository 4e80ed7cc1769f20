//! The syntax of Kubernetes label keys and values.

use super::names;

/// Whether `text` is a name, with an optional subdomain and `/` before it.
pub(crate) fn is_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => names::is_subdomain(prefix) && is_name(name),
        None => is_name(text),
    }
}

/// Whether `text` is a name, or empty.
pub(crate) fn is_value(text: &str) -> bool {
    text.is_empty() || is_name(text)
}

fn is_name(text: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(alphanumeric)
        && text.ends_with(alphanumeric)
        && text.chars().all(|c| alphanumeric(c) || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys() {
        assert!(["a", "Rack_1.b-c", "example.test/Rack", "0/0"].into_iter().all(is_key));
        let bad = ["", "/a", "a/", "a/b/c", "Example.test/a", "a_b/c", "-a", "a.", "a b", "é"];
        assert!(!bad.into_iter().any(is_key));
    }

    #[test]
    fn values() {
        assert!(["", "1", "A_b.c-d"].into_iter().all(is_value));
        assert!(![" ", "a/b", "_a", "a-", "a:b", "${RACK}", "a\n"].into_iter().any(is_value));
    }

    #[test]
    fn lengths() {
        let key = |prefix, name| format!("{}/{}", "a".repeat(prefix), "a".repeat(name));
        assert!(is_key(&key(253, 63)));
        assert!(!is_key(&key(254, 63)));
        assert!(!is_key(&key(253, 64)));
        assert!(is_value(&"a".repeat(63)));
        assert!(!is_value(&"a".repeat(64)));
    }
}
