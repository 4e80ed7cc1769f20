//! `users`.

use std::collections::HashSet;

use super::spec::User;
use super::templating::Templating;
use crate::policy::{Findings, Path, rules};
use crate::syntax::ssh_key;

rules! {
    /// useradd refuses the name, and cloud-init then skips every user after this one. It may have
    /// no leading `-`, no white space and no `:`. Some systems also refuse a `/` or more than 32
    /// bytes, which are warnings.
    USER_NAME = deny "user-name";
    /// cloud-init merges the two entries, and where they differ the later one is ignored.
    USER_DUPLICATE = warn "user-duplicate";
    /// useradd refuses a relative home or shell, and cloud-init then skips every user after this
    /// one. It is not asked if the image has the user already.
    USER_PATH = warn "user-path";
    /// The text is a field of /etc/passwd, so useradd refuses it, and cloud-init then skips every
    /// user after this one. It should hold no `:` and no line break, unless the image has the
    /// user already.
    USER_GECOS = warn "user-gecos";
    /// One malformed line in sudoers can stop sudo from working for everyone. A rule without `=` is
    /// reported.
    USER_SUDO = warn "user-sudo";
    /// An account has one password, so the other would be ignored.
    USER_PASSWORD = deny "user-password";
    /// The value goes into /etc/shadow as it is. Unless it is a hash, no password will match it.
    USER_PASSWORD_HASH = warn "user-password-hash";
    /// cloud-init locks every password unless told otherwise, so this one could not be used.
    USER_PASSWORD_LOCKED = warn "user-password-locked";
    /// A private key lets nobody in, and whoever can read the object could copy it.
    SSH_PRIVATE_KEY = deny "ssh-private-key";
    /// sshd ignores a line that it cannot read, so its owner could not log in.
    SSH_PUBLIC_KEY = warn "ssh-public-key";
}

/// The room for a name in the login records, to which older releases of useradd keep.
const LONGEST_PORTABLE_NAME: usize = 32;
const LONGEST_NAME: usize = 255;

pub(crate) fn check(
    users: &[User],
    templating: Templating,
    spec: Path<'_>,
    findings: &mut Findings,
) {
    let mut seen = HashSet::new();
    for (path, user) in spec.field("users").items(users) {
        if templating.is_literal(&user.name) {
            check_name(&user.name, path.field("name"), findings);
        }
        if !user.name.is_empty() && !seen.insert(&user.name) {
            let message = "should not be the name of an earlier user";
            findings.duplicate(&USER_DUPLICATE, path.field("name"), message);
        }
        check_account(user, templating, path, findings);
        check_password(user, templating, path, findings);
        for (field, key) in path.field("sshAuthorizedKeys").items(&user.ssh_authorized_keys) {
            check_key(key, templating, field, findings);
        }
    }
}

// Certain: shadow `lib/chkname.c` refuses each of these in `is_valid_user_name`.
fn check_name(name: &str, field: Path<'_>, findings: &mut Findings) {
    if name.is_empty() {
        findings.required(&USER_NAME, field, "must give the login name");
    } else if name.contains(|c: char| c.is_whitespace() || c.is_control() || ":/".contains(c)) {
        // Debian's useradd has taken a slash, and white space that is not ASCII.
        let is_certain =
            name.contains(|c: char| c.is_ascii_whitespace() || matches!(c, ':' | '\0'));
        // Not shown, as it may be `user:password`.
        findings
            .invalid(&USER_NAME, field, "may not contain white space, ':' or '/'")
            .certain_if(is_certain);
    } else if name.starts_with('-') {
        findings.invalid(&USER_NAME, field, "may not start with '-'").showing(name);
    } else if name.len() > LONGEST_PORTABLE_NAME {
        let message = format!("may not be longer than {LONGEST_PORTABLE_NAME} bytes");
        findings.too_long(&USER_NAME, field, message).certain_if(name.len() > LONGEST_NAME);
    }
}

fn check_account(user: &User, templating: Templating, path: Path<'_>, findings: &mut Findings) {
    let is_known = |text: &str| !text.is_empty() && templating.is_literal(text);
    for (field, value) in [("homeDir", &user.home_dir), ("shell", &user.shell)] {
        if is_known(value) && !value.starts_with('/') {
            findings
                .invalid(&USER_PATH, path.field(field), "should be an absolute path")
                .showing(value);
        }
    }
    if is_known(&user.gecos) && user.gecos.contains([':', '\n', '\r']) {
        findings.invalid(
            &USER_GECOS,
            path.field("gecos"),
            "should not contain ':' or a line break",
        );
    }
    if is_known(&user.sudo) && !user.sudo.contains('=') {
        let message = r#"should be a sudoers rule, such as "ALL=(ALL) NOPASSWD:ALL""#;
        findings
            .invalid(&USER_SUDO, path.field("sudo"), message)
            .hint("to give no rights, leave it out");
    }
}

fn check_password(user: &User, templating: Templating, path: Path<'_>, findings: &mut Findings) {
    let (inline, from_secret) = (path.field("passwd"), path.field("passwdFrom"));
    let field = match (user.passwd.as_str(), &user.passwd_from) {
        // In /etc/shadow, `!` and `*` mean that there is to be no password.
        ("" | "!" | "!!" | "*", None) => return,
        ("", Some(_)) => from_secret,
        (_, Some(_)) => {
            // Certain: cluster-api `bootstrap/kubeadm/webhooks/admission/kubeadmconfig.go` refuses
            // both in `validateUsers`. A NodeConfig has the same fields.
            findings.forbidden(&USER_PASSWORD, from_secret, "may not be set beside passwd");
            return;
        }
        (passwd, None) => {
            if !is_crypt_hash(passwd) && templating.is_literal(passwd) {
                findings
                    .invalid(&USER_PASSWORD_HASH, inline, "should be a hash, not the password")
                    .hint("make one with: openssl passwd -6");
            }
            inline
        }
    };
    if user.lock_password != Some(false) {
        findings
            .invalid(&USER_PASSWORD_LOCKED, field, "cannot be used while the password is locked")
            .hint("set lockPassword: false");
    }
}

/// Whether `text` is `$SCHEME$SETTINGS$DIGEST`. DES hashes, which look like any password of 13
/// characters, do not count.
fn is_crypt_hash(text: &str) -> bool {
    let parts: Vec<&str> = text.splitn(8, '$').collect();
    let ["", scheme, _, .., digest] = parts.as_slice() else { return false };
    let length = match *scheme {
        "1" => 22..=22,
        "5" | "7" | "y" | "gy" => 43..=43,
        "2a" | "2b" | "2x" | "2y" => 53..=53,
        "6" => 86..=86,
        _ => 22..=usize::MAX,
    };
    length.contains(&digest.len())
        && digest.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '/')
}

fn check_key(key: &str, templating: Templating, field: Path<'_>, findings: &mut Findings) {
    let is_sound =
        || !key.trim().is_empty() && ssh_key::entries(key).all(ssh_key::is_authorized_key);
    if ssh_key::has_private_key(key) {
        // Certain: cloud-init `cloudinit/ssh_util.py` finds no key in it in `AuthKeyLineParser`,
        // and storing the object gives the key away.
        findings
            .forbidden(&SSH_PRIVATE_KEY, field, "must be a public key, not a private one")
            .hint("use the .pub file, and replace this key if the manifest was shared");
    } else if !is_sound() && templating.is_literal(key) {
        let message = "should be an authorized_keys line: [OPTIONS] TYPE KEY [COMMENT]";
        findings.invalid(&SSH_PUBLIC_KEY, field, message).hint("paste the whole .pub file");
    }
}
