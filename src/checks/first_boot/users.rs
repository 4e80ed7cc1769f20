//! The accounts that are made at first boot.

use std::borrow::Borrow;
use std::collections::HashSet;

use super::templating::Templating;
use crate::model::Text;
use crate::model::bootstrap::User;
use crate::policy::{Findings, rules};
use crate::syntax::ssh_key;

rules! {
    /// useradd refuses the name, and cloud-init then skips every user after this one. It may have
    /// no leading `-`, no white space and no `:`. Some systems also refuse a `/` or more than 32
    /// bytes, which are warnings.
    USER_NAME = deny "user-name";
    /// cloud-init merges the two entries, and where they differ the later one is ignored.
    USER_DUPLICATE = warn "user-duplicate";
    /// useradd refuses a relative home or shell, and cloud-init then skips every user after this
    /// one. That does not happen if the image has the user already.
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

/// Login records have room for this many bytes, and older releases of useradd allow no more.
const LONGEST_PORTABLE_NAME: usize = 32;
const LONGEST_NAME: usize = 255;

pub(crate) fn check(
    users: impl IntoIterator<Item = impl Borrow<User>>,
    templating: Templating,
    findings: &mut Findings,
) {
    let mut earlier_names = HashSet::new();
    for user in users {
        let user: &User = user.borrow();
        if templating.can_judge(&user.name) {
            check_name(&user.name, findings);
        }
        let name = user.name.as_str();
        if !name.is_empty() && !earlier_names.insert(name.to_owned()) {
            let message = "should not be the name of an earlier user";
            findings.duplicate(&USER_DUPLICATE, &user.name, message);
        }
        check_account(user, templating, findings);
        check_password(user, templating, findings);
        for key in &user.ssh_keys {
            check_key(key, templating, findings);
        }
    }
}

// Certain: shadow `lib/chkname.c` refuses each of these in `is_valid_user_name`.
fn check_name(field: &Text, findings: &mut Findings) {
    let name = field.as_str();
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

fn check_account(user: &User, templating: Templating, findings: &mut Findings) {
    let is_known = |text: &Text| text.is_set() && templating.can_judge(text);
    for path in [&user.home, &user.shell] {
        if is_known(path) && !path.as_str().starts_with('/') {
            findings.invalid(&USER_PATH, path, "should be an absolute path").showing(path.as_str());
        }
    }
    if is_known(&user.gecos) && user.gecos.as_str().contains([':', '\n', '\r']) {
        findings.invalid(&USER_GECOS, &user.gecos, "should not contain ':' or a line break");
    }
    if is_known(&user.sudo) && !user.sudo.as_str().contains('=') {
        let message = r#"should be a sudoers rule, such as "ALL=(ALL) NOPASSWD:ALL""#;
        findings.invalid(&USER_SUDO, &user.sudo, message).hint("to give no rights, leave it out");
    }
}

fn check_password(user: &User, templating: Templating, findings: &mut Findings) {
    let hash = &user.password_hash;
    let secret = &user.password_from_secret;
    // In /etc/shadow, `!` and `*` mean that there is to be no password.
    let has_own_password = !matches!(hash.as_str(), "" | "!" | "!!" | "*");
    let source = if secret.is_written() && !hash.as_str().is_empty() {
        // Certain: cluster-api `bootstrap/kubeadm/webhooks/admission/kubeadmconfig.go` refuses
        // both in `validateUsers`. A NodeConfig has the same fields.
        findings.forbidden(&USER_PASSWORD, secret, "may not be set beside passwd");
        return;
    } else if secret.is_written() {
        &secret.location
    } else if has_own_password {
        &hash.location
    } else {
        return;
    };
    if has_own_password && !is_crypt_hash(hash.as_str()) && templating.can_judge(hash) {
        findings
            .invalid(&USER_PASSWORD_HASH, hash, "should be a hash, not the password")
            .hint("make one with: openssl passwd -6");
    }
    if !user.locks_password.is_written() || user.locks_password.is_true() {
        findings
            .invalid(&USER_PASSWORD_LOCKED, source, "cannot be used while the password is locked")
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

fn check_key(field: &Text, templating: Templating, findings: &mut Findings) {
    let key = field.as_str();
    let is_sound =
        || !key.trim().is_empty() && ssh_key::entries(key).all(ssh_key::is_authorized_key);
    if ssh_key::has_private_key(key) {
        // Certain: cloud-init `cloudinit/ssh_util.py` finds no key in it in `AuthKeyLineParser`,
        // and storing the object gives the key away.
        findings
            .forbidden(&SSH_PRIVATE_KEY, field, "must be a public key, not a private one")
            .hint("use the .pub file, and replace this key if the manifest was shared");
    } else if !is_sound() && templating.can_judge(field) {
        let message = "should be an authorized_keys line: [OPTIONS] TYPE KEY [COMMENT]";
        findings.invalid(&SSH_PUBLIC_KEY, field, message).hint("paste the whole .pub file");
    }
}
