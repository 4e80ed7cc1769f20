//! The cloud-init user data of a NodeConfig.
//!
//! It is built as a tree and then written out, so no value can change the document's structure.

#[cfg(test)]
#[cfg(feature = "cloud-init-tests")]
mod cloud_init_tests;
mod document;
pub(super) mod encoding;
pub(super) mod templating;
#[cfg(test)]
pub(super) mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use self::document::{Document, Node};
use self::encoding::Decoder;
use self::templating::Templating;
use super::spec::{File, NodeConfigSpec, Ntp, SecretKey, User, ValueFrom};
use crate::policy::{FieldPath, Path, SPEC};
use crate::syntax::{jinja, ssh_key};

/// The most that a Secret holds.
const LIMIT: usize = 1 << 20;
/// Many fields can name one large Secret, so the document could fill the memory before its size is
/// known. This is more than [`LIMIT`], since comments among keys are dropped.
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

/// What is wrong with a Secret's value. Each message states the requirement.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("must be UTF-8 text")]
    NotText,
    #[error("must be one line with a password hash")]
    NotOneLine,
    #[error("must hold public keys, not a private key")]
    PrivateKey,
    #[error("must fit, with the values before it, into the 1 MiB of user data")]
    NoRoom,
    #[error(transparent)]
    Encoding(#[from] encoding::Error),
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
        let templating = Templating::of(spec);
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
        let (files, users) = (SPEC.field("files"), SPEC.field("users"));
        let files = files.items(&spec.files).map(|(at, file)| self.file(file, &accounts, at));
        let files = Node::list(files);
        let commands = SPEC.field("cloudInitCommands");
        let commands = Node::list(self.all_typed(&spec.cloud_init_commands, commands));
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
                    secret_content(bytes, declared, decoder)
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
                .read(from, path.field("passwdFrom"), |bytes, _| secret_hash(bytes))
                .map(Node::text),
            None => self.given(&user.passwd, path.field("passwd")),
        };
        let mut keys = self.all_typed(&user.ssh_authorized_keys, path.field("sshAuthorizedKeys"));
        if let Some(from) = &user.ssh_authorized_keys_from {
            let field = path.field("sshAuthorizedKeysFrom");
            let lines = self.read(from, field, |bytes, _| secret_keys(bytes));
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

    /// Text from the spec, which is the only kind that can be a template.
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

/// A file's bytes as text that YAML can carry, and the encoding which that text then has.
fn secret_content<'a>(
    bytes: &'a [u8],
    declared: Option<&'a str>,
    decoder: &mut Decoder,
) -> Result<(Cow<'a, str>, Option<&'a str>), Unusable> {
    match decoder.decode(bytes, declared) {
        // A Secret has no way to waive the limit, and cloud-init has none.
        Ok(_) | Err(encoding::Error::TooLarge) => {}
        Err(error) => return Err(error.into()),
    }
    let in_base64 = |encoding| (BASE64_STANDARD.encode(bytes).into(), Some(encoding));
    Ok(match (declared, str::from_utf8(bytes)) {
        (Some(encoding::GZIP), _) => in_base64(encoding::GZIP_BASE64),
        // Escapes would make a run of zeros, which is valid UTF-8, far larger than base64 does.
        (_, Ok(text)) if !text.contains('\0') => (text.into(), declared),
        (None, _) => in_base64(encoding::BASE64),
        (Some(_), _) => return Err(Unusable::NotText),
    })
}

/// Without the byte order mark and the final line break that editors and shells add.
fn secret_text(bytes: &[u8]) -> Result<&str, Unusable> {
    let text = str::from_utf8(bytes).map_err(|_| Unusable::NotText)?;
    Ok(text.trim_start_matches('\u{feff}').trim())
}

fn secret_hash(bytes: &[u8]) -> Result<&str, Unusable> {
    let hash = secret_text(bytes)?;
    if hash.is_empty() || hash.contains(char::is_control) {
        return Err(Unusable::NotOneLine);
    }
    Ok(hash)
}

fn secret_keys(bytes: &[u8]) -> Result<Vec<&str>, Unusable> {
    let text = secret_text(bytes)?;
    if ssh_key::has_private_key(text) {
        return Err(Unusable::PrivateKey);
    }
    Ok(ssh_key::entries(text).collect())
}

/// What comes into being with the users, which is after cloud-init has written its files.
#[derive(Default)]
struct Accounts<'a> {
    users: BTreeSet<&'a str>,
    groups: BTreeSet<&'a str>,
    homes: BTreeSet<PathBuf>,
}

impl<'a> Accounts<'a> {
    fn of(users: &'a [User]) -> Self {
        let mut accounts = Self::default();
        // Every image has root already, and its files must not wait for the end of the boot.
        let is_new = |name: &&str| !matches!(*name, "" | "root");
        for user in users {
            let groups = user.groups.split(',').chain([&*user.name, &*user.primary_group]);
            accounts.groups.extend(groups.map(str::trim).filter(is_new));
            if is_new(&user.name.as_str()) {
                accounts.users.insert(&user.name);
                accounts.homes.insert(match user.home_dir.as_str() {
                    "" => format!("/home/{}", user.name).into(),
                    home => home.into(),
                });
            }
        }
        accounts
    }

    /// Written too early, the file could not be given to its owner, or would leave a home that
    /// belongs to root.
    fn must_precede(&self, file: &File) -> bool {
        /// Bounds the work that a path of a million components can cause.
        const DEEPEST_HOME: usize = 16;
        let (user, group) = file.owner.split_once(':').unwrap_or((&file.owner, ""));
        let mut directory = PathBuf::new();
        self.users.contains(user.trim())
            || self.groups.contains(group.trim())
            || std::path::Path::new(&file.path).components().take(DEEPEST_HOME).any(|component| {
                directory.push(component);
                self.homes.contains(&directory)
            })
    }
}
