//! The cloud-init user data of a NodeConfig.
//!
//! It is built as a tree and then written out, so no value can change the document's structure.

mod accounts;
#[cfg(test)]
#[cfg(feature = "cloud-init-tests")]
pub(super) mod cloud_init_tests;
mod document;
mod from_secret;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;

use serde_json::Value;

use self::accounts::Accounts;
use self::document::{Document, Node};
use self::from_secret::Unusable;
use super::spec::{File, NodeConfigSpec, Ntp, SecretKey, User, ValueFrom};
use crate::checks::first_boot::encoding::Decoder;
use crate::checks::first_boot::templating::Templating;
use crate::policy::{FieldPath, Path, SPEC};
use crate::syntax::jinja;

/// The most that a Secret holds.
const LIMIT: usize = 1 << 20;
/// The most that is read from Secrets for one document. Many fields can name one large Secret, so
/// the document could otherwise fill the memory before its size is known. It is more than
/// [`LIMIT`], because comments among SSH keys are read and then dropped.
const MOST_READ: usize = 2 * LIMIT;

/// Why there is no user data. The messages name fields and Secrets, and never show their content.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{field}: Secret {name:?} does not exist or has no key {key:?}")]
    MissingSecret { field: FieldPath, name: String, key: String },
    #[error("{field}: key {key:?} of Secret {name:?} {fault}")]
    UnusableSecret { field: FieldPath, name: String, key: String, fault: Unusable },
    #[error("{field}: must be valid Jinja: {fault}")]
    Template { field: FieldPath, fault: jinja::Error },
    #[error("the user data has {size} bytes, and a Secret holds at most {LIMIT}")]
    TooLarge { size: usize },
}

/// Renders the user data, asking `secret` for the value of each Secret key that the spec names.
///
/// The same input always gives the same text.
pub(crate) fn render<'s>(
    spec: &NodeConfigSpec,
    secret: &dyn Fn(&SecretKey) -> Option<&'s [u8]>,
) -> Result<String, Error> {
    let (document, errors) = Builder::new(spec, secret).build();
    errors.into_iter().next().map_or_else(|| write(&document), Err)
}

/// Every error that [`render`] would meet, whatever the Secrets hold.
pub(super) fn certain_errors(spec: &NodeConfigSpec) -> Vec<Error> {
    let (document, mut errors) = Builder::new(spec, &|_| None).build();
    errors.retain(|error| !matches!(error, Error::MissingSecret { .. }));
    errors.extend(write(&document).err());
    errors
}

/// Whether [`certain_errors`] would find none in this spec. Most are far too short to reach the
/// limit and hold no Jinja, which is quicker to see than the document is to build.
pub(super) fn is_harmless(spec: &Value) -> bool {
    most_bytes(spec).is_some_and(|size| size < LIMIT / 2)
}

/// The most that `value` can add to the document. Unknown if it may hold Jinja.
fn most_bytes(value: &Value) -> Option<usize> {
    /// Indentation, keys, and the call around a template.
    const PER_VALUE: usize = 256;
    /// A control character under Jinja becomes `{{ "\u0001" }}`.
    const PER_BYTE: usize = 16;
    let content = match value {
        Value::String(text) if jinja::has_tag(text) => return None,
        Value::String(text) => PER_BYTE * text.len(),
        Value::Array(items) => items.iter().map(most_bytes).sum::<Option<_>>()?,
        Value::Object(members) => members.values().map(most_bytes).sum::<Option<_>>()?,
        _ => 0,
    };
    Some(PER_VALUE + content)
}

fn write(document: &Document<'_>) -> Result<String, Error> {
    let text = document.write();
    if text.len() > LIMIT { Err(Error::TooLarge { size: text.len() }) } else { Ok(text) }
}

/// Leaves out whatever fails and carries on, so that one pass finds every error.
struct Builder<'a, 's> {
    spec: &'a NodeConfigSpec,
    secret: &'a dyn Fn(&SecretKey) -> Option<&'s [u8]>,
    templating: Templating,
    /// Whether cloud-init is to run Jinja over the document.
    jinja: bool,
    typed_bytes: usize,
    read_bytes: usize,
    decoder: Decoder,
    errors: Vec<Error>,
}

impl<'a, 's: 'a> Builder<'a, 's> {
    fn new(spec: &'a NodeConfigSpec, secret: &'a dyn Fn(&SecretKey) -> Option<&'s [u8]>) -> Self {
        let templating = Templating::named(spec.templating.as_deref());
        let jinja = templating == Templating::Jinja;
        Self {
            spec,
            secret,
            templating,
            jinja,
            typed_bytes: 0,
            read_bytes: 0,
            decoder: Decoder::new(),
            errors: Vec::new(),
        }
    }

    fn build(mut self) -> (Document<'a>, Vec<Error>) {
        let spec = self.spec;
        let accounts = Accounts::of(&spec.users);
        let files = SPEC.field("files");
        let files = files.items(&spec.files).map(|(at, file)| self.file(file, &accounts, at));
        let files = Node::list(files);
        let commands = SPEC.field("cloudInitCommands");
        let commands = Node::list(self.all_typed(&spec.cloud_init_commands, commands));
        let users = SPEC.field("users");
        let users = Node::list(users.items(&spec.users).map(|(at, user)| self.user(user, at)));
        let ntp = spec.ntp.as_ref().map(|ntp| self.ntp(ntp));
        let root = [("write_files", files), ("runcmd", commands), ("users", users), ("ntp", ntp)];
        (Document { root: Node::map(root), jinja: self.jinja }, self.errors)
    }

    fn file(&mut self, file: &'a File, accounts: &Accounts<'_>, path: Path<'_>) -> Node<'a> {
        let declared = file.encoding.as_deref();
        let (content, encoding) = match &file.content_from {
            Some(from) => self
                .read(from, path.field("contentFrom"), |bytes, decoder| {
                    from_secret::content(bytes, declared, decoder)
                })
                .map_or((None, None), |(content, encoding)| (Some(Node::Text(content)), encoding)),
            None => {
                let content = file.content.as_deref().unwrap_or_default();
                (Some(self.typed(content, path.field("content"))), declared)
            }
        };
        Node::map([
            ("path", Some(self.typed(&file.path, path.field("path")))),
            ("owner", self.given(&file.owner, path.field("owner"))),
            ("permissions", self.given(&file.permissions, path.field("permissions"))),
            ("encoding", encoding.map(Node::text)),
            ("defer", accounts.must_precede(file).then_some(Node::Bool(true))),
            ("content", content),
        ])
    }

    fn user(&mut self, user: &'a User, path: Path<'_>) -> Node<'a> {
        let passwd = match &user.passwd_from {
            Some(from) => self
                .read(from, path.field("passwdFrom"), |bytes, _| from_secret::hash(bytes))
                .map(Node::text),
            None => self.given(&user.passwd, path.field("passwd")),
        };
        let mut keys = self.all_typed(&user.ssh_authorized_keys, path.field("sshAuthorizedKeys"));
        if let Some(from) = &user.ssh_authorized_keys_from {
            let field = path.field("sshAuthorizedKeysFrom");
            let lines = self.read(from, field, |bytes, _| from_secret::keys(bytes));
            keys.extend(lines.into_iter().flatten().map(Node::text));
        }
        // cloud-init's own `inactive` is a number of days: a boolean fails its schema and disables
        // nothing. An account that expired on day 1 is how shadow(5) spells "disabled".
        let expiry = (user.inactive == Some(true)).then(|| Node::text("1970-01-02"));
        Node::map([
            ("name", Some(self.typed(&user.name, path.field("name")))),
            ("gecos", self.given(&user.gecos, path.field("gecos"))),
            ("groups", self.given(&user.groups, path.field("groups"))),
            ("homedir", self.given(&user.home_dir, path.field("homeDir"))),
            ("expiredate", expiry),
            ("shell", self.given(&user.shell, path.field("shell"))),
            ("passwd", passwd),
            ("primary_group", self.given(&user.primary_group, path.field("primaryGroup"))),
            ("lock_passwd", user.lock_password.map(Node::Bool)),
            ("sudo", self.given(&user.sudo, path.field("sudo"))),
            ("ssh_authorized_keys", Node::list(keys)),
        ])
    }

    fn ntp(&mut self, ntp: &'a Ntp) -> Node<'a> {
        // cloud-init's schema refuses a server that is listed twice.
        let mut seen = BTreeSet::new();
        let path = SPEC.field("ntp.servers");
        let servers = path.items(&ntp.servers).filter(|(_, server)| seen.insert(*server));
        let servers = Node::list(servers.map(|(path, server)| self.typed(server, path)));
        Node::map([("enabled", ntp.enabled.map(Node::Bool)), ("servers", servers)])
    }

    /// Text that the author typed into the spec. Only such text can be a template; a Secret's value
    /// never is.
    fn typed(&mut self, text: &'a str, field: Path<'_>) -> Node<'a> {
        self.typed_bytes += text.len();
        if self.typed_bytes > LIMIT {
            // The document will be refused, so parsing more would only delay the answer.
            return Node::text(text);
        }
        if !jinja::has_tag(text) {
            return Node::text(text);
        }
        match self.templating.parse(text) {
            Ok(template) if template.is_literal() => Node::text(text),
            Ok(template) => {
                self.jinja = true;
                Node::Template(template)
            }
            Err(fault) => {
                self.errors.push(Error::Template { field: field.into(), fault });
                Node::text(text)
            }
        }
    }

    fn given(&mut self, text: &'a str, field: Path<'_>) -> Option<Node<'a>> {
        (!text.is_empty()).then(|| self.typed(text, field))
    }

    fn all_typed(&mut self, texts: &'a [String], field: Path<'_>) -> Vec<Node<'a>> {
        field.items(texts).map(|(field, text)| self.typed(text, field)).collect()
    }

    fn read<T>(
        &mut self,
        from: &ValueFrom,
        field: Path<'_>,
        interpret: impl FnOnce(&'a [u8], &mut Decoder) -> Result<T, Unusable>,
    ) -> Option<T> {
        let SecretKey { name, key } = from.secret.clone();
        let value = (self.secret)(&from.secret).map(|bytes| {
            self.read_bytes = self.read_bytes.saturating_add(bytes.len());
            if self.read_bytes > MOST_READ {
                return Err(Unusable::NoRoom);
            }
            interpret(bytes, &mut self.decoder)
        });
        let error = match value {
            Some(Ok(value)) => return Some(value),
            Some(Err(fault)) => Error::UnusableSecret { field: field.into(), name, key, fault },
            None => Error::MissingSecret { field: field.into(), name, key },
        };
        self.errors.push(error);
        None
    }
}
