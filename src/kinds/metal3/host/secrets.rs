//! The Secrets that a host names, and what they hold.

use super::HostSpec;
use super::spec::SecretReference;
use crate::apis::secret::{Content, Entry, SecretFile};
use crate::checks::image::Deployment;
use crate::checks::login::{self, EmptyValue, InFiles, NamedSecret, SECRET_CONTENT};
use crate::checks::{network_data, user_data};
use crate::policy::{
    FieldPath, Finding, Findings, Json, Path, Related, Request, Rule, SPEC, Seen, rules,
};
use crate::syntax::mac::Mac;
use crate::syntax::placeholder::{Form, has_form};
use crate::syntax::{document, libyaml, text};

rules! {
    /// Metal3 cannot read this Secret, since the host does not name it or names one in another
    /// namespace. It is a warning where the Secret may never be read.
    SECRET_REFERENCE = deny "host-secret-reference" in "host-setting";
    /// cloud-init would ignore this user data, or all of it after a syntax error, so the server
    /// boots with no users or keys. Only `check` sees this, where the Secret is among its files.
    USER_DATA = deny "user-data";
}

/// The sorts of data that Secrets give to the server's config drive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DriveData {
    User,
    Meta,
    Network,
    /// The ramdisk's network data also serves the installed system, if that has no other.
    RamdiskNetwork,
}

impl DriveData {
    /// The user data comes first, since it shows who reads the others.
    const ALL: [Self; 4] = [Self::User, Self::Meta, Self::Network, Self::RamdiskNetwork];

    /// The field that holds the Secret's name.
    pub(super) fn name_field(self) -> Path<'static> {
        Path::root(match self {
            Self::User => "spec.userData.name",
            Self::Meta => "spec.metaData.name",
            Self::Network => "spec.networkData.name",
            Self::RamdiskNetwork => "spec.preprovisioningNetworkDataName",
        })
    }

    /// The ramdisk's Secret is given by its name alone, and so has no reference.
    fn reference(self, spec: &HostSpec) -> Option<&SecretReference> {
        match self {
            Self::User => spec.user_data.as_ref(),
            Self::Meta => spec.meta_data.as_ref(),
            Self::Network => spec.network_data.as_ref(),
            Self::RamdiskNetwork => None,
        }
    }

    fn secret_name(self, spec: &HostSpec) -> &str {
        match self {
            Self::RamdiskNetwork => &spec.preprovisioning_network_data_name,
            _ => self.reference(spec).map_or("", |reference| &reference.name),
        }
    }

    /// The keys that Metal3 reads from the Secret. It takes the first that it finds.
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::User => &["userData", "value"],
            Self::Meta => &["metaData", "value"],
            Self::Network => &["networkData", "value"],
            Self::RamdiskNetwork => &["networkData", "value", "nmstate"],
        }
    }

    fn entry(self, secret: &SecretFile) -> Option<(&String, &Entry)> {
        self.keys().iter().find_map(|key| secret.entries.get_key_value(*key))
    }

    /// Whether Metal3 is sure to put it on the config drive.
    fn is_delivered(self, spec: &HostSpec) -> bool {
        let is_replaced = self == Self::RamdiskNetwork && spec.network_data.is_some();
        spec.deployment().writes_config_drive() && !is_replaced
    }
}

/// Who reads one of a host's Secrets.
#[derive(Clone, Copy)]
struct Readers<'a> {
    /// Whether Metal3 is sure to put it on the config drive.
    is_delivered: bool,
    runs_cloud_init: bool,
    /// The server's interfaces, if they are known.
    nics: &'a [Mac],
}

pub(super) fn check(request: &Request<'_, HostSpec>, nics: &[Mac], findings: &mut Findings) {
    let spec = &request.new.spec;
    let namespace = request.new.namespace();
    // Cluster API writes the Secrets of the hosts that it uses.
    let is_expected = check_login(request, findings) && spec.consumer_ref.is_null();
    let in_files = if is_expected { InFiles::Expected } else { InFiles::Optional };
    let mut runs_cloud_init = false;
    for part in DriveData::ALL {
        if !check_reference(part, spec, namespace, findings) {
            continue;
        }
        let named =
            NamedSecret { namespace, name: part.secret_name(spec), field: part.name_field() };
        let secret = login::find(request.lookup, named, in_files, findings);
        // Another tool fills a Secret that has no keys at all.
        if let Some(secret) = secret.filter(|secret| !secret.entries.is_empty()) {
            runs_cloud_init |= part == DriveData::User && holds_cloud_config(&secret);
            let readers = Readers { is_delivered: part.is_delivered(spec), runs_cloud_init, nics };
            check_content(part, &secret, readers, findings);
        }
    }
    check_registry_login(request, findings);
}

/// Returns whether the Secret is among the files.
fn check_login(request: &Request<'_, HostSpec>, findings: &mut Findings) -> bool {
    let bmc = &request.new.spec.bmc;
    let field = SPEC.field("bmc.credentialsName");
    if bmc.credentials_name.is_empty() && !bmc.address.is_empty() {
        // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go`
        // requires it in `getBMCSecretAndSetOwner`.
        let message = "must name a Secret with keys username and password";
        findings.required(&SECRET_REFERENCE, field, message);
    }
    let login =
        NamedSecret { namespace: request.new.namespace(), name: &bmc.credentials_name, field };
    login::check(request.lookup, login, EmptyValue::Refused, findings)
}

fn check_registry_login(request: &Request<'_, HostSpec>, findings: &mut Findings) {
    let spec = &request.new.spec;
    let Some(given) = &spec.image else { return };
    let field = SPEC.field("image.ociAuthSecretName");
    let login = NamedSecret {
        namespace: request.new.namespace(),
        name: &given.oci_auth_secret_name,
        field,
    };
    let secret = login::find(request.lookup, login, InFiles::Optional, findings);
    if secret.is_some_and(|secret| !secret.is_docker_login) {
        // Certain: baremetal-operator `internal/controller/metal3.io/image_auth_validator.go`
        // refuses another type in `Validate`, which runs only for an oci image.
        let is_read = given.image.is_oci() && spec.deployment() != Deployment::External;
        let message = "must name a Secret of type kubernetes.io/dockerconfigjson";
        findings.invalid(&SECRET_CONTENT, field, message).certain_if(is_read);
    }
}

/// Returns whether the Secret is to be looked for in the host's namespace.
fn check_reference(
    part: DriveData,
    spec: &HostSpec,
    namespace: &str,
    findings: &mut Findings,
) -> bool {
    let Some(reference) = part.reference(spec) else { return true };
    let is_delivered = part.is_delivered(spec);
    // Certain: baremetal-operator `internal/controller/metal3.io/host_config_data.go` fails on
    // another namespace, and on a Secret that it cannot get, in `getSecretDataWithFinalizer`.
    if !reference.namespace.is_empty() && reference.namespace != namespace {
        let reference_field = FieldPath::from(part.name_field()).parent();
        let field = reference_field.join(&Path::root("namespace").into());
        findings
            .forbidden(&SECRET_REFERENCE, field, "must be the host's namespace")
            .hint("copy the Secret here, and leave the namespace out")
            // kustomize and `kubectl -n` may give the host its namespace later.
            .certain_if(is_delivered && namespace != "default");
        return false;
    }
    if reference.name.is_empty() {
        findings
            .required(&SECRET_REFERENCE, part.name_field(), "must name a Secret")
            .certain_if(is_delivered);
    }
    true
}

fn holds_cloud_config(secret: &SecretFile) -> bool {
    match DriveData::User.entry(secret).map(|(_, entry)| &entry.content) {
        Some(Content::Bytes(bytes)) => user_data::is_cloud_config(bytes),
        _ => false,
    }
}

fn check_content(
    part: DriveData,
    secret: &Seen<SecretFile>,
    mut readers: Readers<'_>,
    findings: &mut Findings,
) {
    let Some((key, entry)) = part.entry(secret) else {
        // Certain: baremetal-operator `internal/controller/metal3.io/host_config_data.go` fails
        // without the key in `UserData` and `MetaData`. It takes missing network data for none.
        let is_needed = matches!(part, DriveData::User | DriveData::Meta);
        let message = format!("names a Secret with no key {}", part.keys().join(" or "));
        findings
            .invalid(&SECRET_CONTENT, part.name_field(), message)
            .related(Related::of(secret, Path::root("metadata.name"), "the Secret is here"))
            .certain_if(readers.is_delivered && is_needed);
        return;
    };
    // Only the ramdisk reads this key.
    readers.is_delivered &= key != "nmstate";
    let value = SecretValue { part, secret, key, entry };
    match &entry.content {
        Content::Bytes(bytes) if part == DriveData::User => {
            if let Some(user_data::UserDataFault { message: fault, is_certain }) =
                user_data::fault(bytes)
            {
                value
                    .report(&USER_DATA, &fault, findings)
                    .certain_if(is_certain && readers.is_delivered);
            }
        }
        Content::Bytes(bytes) => value.check_mapping(bytes, readers, findings),
        Content::NotBase64 => {
            // The API server stores no such Secret.
            let fault = "is not base64; write plain text under stringData";
            value.report(&SECRET_CONTENT, fault, findings);
        }
        Content::Unknown => {}
    }
}

/// The value that Metal3 reads from one of a host's Secrets.
struct SecretValue<'a> {
    part: DriveData,
    secret: &'a Seen<SecretFile>,
    key: &'a str,
    entry: &'a Entry,
}

impl SecretValue<'_> {
    fn report<'f>(
        &self,
        rule: &'static Rule,
        fault: &str,
        findings: &'f mut Findings,
    ) -> &'f mut Finding {
        findings
            .invalid(rule, self.part.name_field(), format!("in the Secret, {} {fault}", self.key))
            .related(Related::of(self.secret, self.entry.field.clone(), "it is written here"))
    }

    /// Judges metadata or network data.
    fn check_mapping(&self, bytes: &[u8], readers: Readers<'_>, findings: &mut Findings) {
        let (Ok(text) | Err(text)) = text::decode(bytes);
        if has_form(&text, Form::Action) || has_form(&text, Form::Braced) {
            return;
        }
        // Certain: baremetal-operator `pkg/provisioner/ironic/ironic.go` fails on what is no mapping in
        // `getConfigDrive`.
        match document::parse(&text).into_iter().next() {
            Some(Err(error)) => {
                // Go's parser takes some YAML that ours does not.
                let is_unreadable =
                    matches!(libyaml::parse(&text), Err(libyaml::Error::Syntax { .. }));
                let fault = format!("cannot be read in line {}: {}", error.line, error.message);
                self.report(&SECRET_CONTENT, &fault, findings)
                    .certain_if(readers.is_delivered && is_unreadable);
            }
            Some(Ok(read)) if !read.value.is_object() && !read.value.is_null() => {
                self.report(&SECRET_CONTENT, "is not a YAML or JSON mapping", findings)
                    .certain_if(readers.is_delivered);
            }
            Some(Ok(read)) if self.part != DriveData::Meta => {
                let is_read = readers.is_delivered && readers.runs_cloud_init;
                for problem in network_data::check(&read.value, readers.nics) {
                    let fault = format!("has a fault: {}", problem.message);
                    self.report(&network_data::NETWORK_DATA, &fault, findings)
                        .certain_if(problem.is_certain && is_read);
                }
            }
            _ => {}
        }
    }
}
