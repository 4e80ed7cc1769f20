//! SSH keys, as users paste them.

use ssh_key::{Certificate, PublicKey};

/// Whether `text` holds a private key, in PEM, OpenSSH, PGP, ssh.com or PuTTY form.
pub(crate) fn has_private_key(text: &str) -> bool {
    let is_armour = |rest: &str| {
        let label = rest.split(['-', '\n']).next().unwrap_or_default();
        label.contains("PRIVATE KEY")
    };
    text.contains("BEGIN ") && text.split("BEGIN ").skip(1).any(is_armour)
        || text.contains("PuTTY-User-Key-File-")
}

/// The lines of an authorized_keys file that are neither blank nor comments.
pub(crate) fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Whether `line` is `[OPTIONS] TYPE KEY [COMMENT]`.
///
/// The crate's own parser of such lines refuses tabs, and options with a space inside quotes.
pub(crate) fn is_authorized_key(line: &str) -> bool {
    starts_with_key(line) || starts_with_key(after_options(line))
}

fn starts_with_key(text: &str) -> bool {
    let key = text.split_ascii_whitespace().take(2).collect::<Vec<_>>().join(" ");
    PublicKey::from_openssh(&key).is_ok() || Certificate::from_openssh(&key).is_ok()
}

fn after_options(line: &str) -> &str {
    let mut quoted = false;
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.as_str().starts_with('"') => drop(chars.next()),
            '"' => quoted = !quoted,
            ' ' | '\t' if !quoted => break,
            _ => {}
        }
    }
    chars.as_str()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) const PUBLIC: &str =
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f";
    pub(crate) const PRIVATE: &str =
        "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n-----END OPENSSH PRIVATE KEY-----\n";

    #[test]
    fn options_and_comments_are_part_of_a_line() {
        for line in [
            PUBLIC.to_owned(),
            PUBLIC.replace(' ', "\t"),
            format!("{PUBLIC} a comment, with \"quotes"),
            format!(r#"no-pty,command="echo \"a b\"" {PUBLIC} backup"#),
        ] {
            assert!(is_authorized_key(&line), "{line}");
        }
    }

    #[test]
    fn damaged_keys_are_not_keys() {
        for line in [
            String::new(),
            PUBLIC.replace("HR4f", ""),
            PUBLIC.replace("ssh-ed25519", "ssh-rsa"),
            PUBLIC.replace("ssh-ed25519 ", ""),
            format!("command=\"open {PUBLIC}"),
        ] {
            assert!(!is_authorized_key(&line), "{line}");
        }
    }

    #[test]
    fn private_keys_are_known_by_their_armour() {
        let private =
            [PRIVATE, "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----", "PuTTY-User-Key-File-3: x"];
        assert!(private.into_iter().all(has_private_key));
        let other = [PUBLIC, "-----BEGIN PUBLIC KEY-----", "# keep your PRIVATE KEY safe"];
        assert!(!other.into_iter().any(has_private_key));
    }
}
