//! The Secrets that a host names, and what they hold.

use serde_json::Value;

use super::{HostSpec, inventory};
use crate::apis::secret::{Content, SecretFile};
use crate::checks::disks::HOST_SETTING;
use crate::checks::image::Deployment;
use crate::checks::login::{self, SECRET_CONTENT};
use crate::checks::{network_data, user_data};
use crate::policy::{Field, FieldPath, Findings, Json, Path, Related, Request, SPEC, Seen, rules};
use crate::syntax::mac::Mac;
use crate::syntax::placeholder::{Form, has_form};
use crate::syntax::{document, libyaml, text};

rules! {
    /// cloud-init would ignore this user data, or all of it after a syntax error, so the server
    /// boots with no users or keys. Only `check` sees this, where the Secret is among its files.
    USER_DATA = deny "user-data";
    /// cloud-init cannot use this network_data.json, so the server boots without its addresses.
    /// What it would only drop or misread is a warning, and so is every fault unless the host's
    /// user data shows that it runs cloud-init. Only `check` sees this, where the Secrets are among
    /// its files.
    NETWORK_DATA = deny "network-data";
}

const RAMDISK: &str = "preprovisioningNetworkDataName";

/// Who reads one of a host's Secrets.
struct Readers<'a> {
    /// Whether Metal3 is sure to put it on the config drive.
    is_delivered: bool,
    runs_cloud_init: bool,
    /// The server's interfaces, if they are known.
    nics: &'a [Mac],
}

pub(super) fn check(request: &Request<'_, HostSpec>, hardware: &Value, findings: &mut Findings) {
    let (host, deployment) = (request.new.raw, request.new.spec.deployment());
    let (spec, namespace) = (Field::root(host).get("spec"), host.namespace());
    // Cluster API writes the Secrets of the hosts that it uses.
    let is_expected = check_login(request, findings) && !spec.get("consumerRef").is_set();
    let (nics, mut runs_cloud_init) = (inventory::macs(hardware), false);
    for name in ["userData", "metaData", "networkData", RAMDISK] {
        let reference = spec.get(name);
        // The ramdisk's network data also serves the installed system, if that has no other.
        let is_delivered = deployment.writes_config_drive()
            && (name != RAMDISK || !spec.get("networkData").is_set());
        if !check_reference(&reference, namespace, is_delivered, findings) {
            continue;
        }
        let secret_name = if name == RAMDISK { reference } else { reference.get("name") };
        let field = FieldPath::from(&secret_name);
        let secret =
            login::find(request, (namespace, secret_name.str()), &field, is_expected, findings);
        if let Some(secret) = secret.filter(|secret| !secret.entries.is_empty()) {
            runs_cloud_init |= name == "userData" && holds_cloud_config(&secret);
            let readers = Readers { is_delivered, runs_cloud_init, nics: &nics };
            check_content(name, &secret, &field, &readers, findings);
        }
    }
    check_registry_login(request, findings);
}

/// Returns whether the Secret is among the files.
fn check_login(request: &Request<'_, HostSpec>, findings: &mut Findings) -> bool {
    let (bmc, field) = (&request.new.spec.bmc, SPEC.field("bmc.credentialsName"));
    if bmc.credentials_name.is_empty() && !bmc.address.is_empty() {
        // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go`
        // requires it in `getBMCSecretAndSetOwner`.
        let message = "must name a Secret with keys username and password";
        findings.required(&HOST_SETTING, field, message);
    }
    login::check(request, (request.new.raw.namespace(), &bmc.credentials_name), field, findings)
}

fn check_registry_login(request: &Request<'_, HostSpec>, findings: &mut Findings) {
    let (host, spec) = (request.new.raw, &request.new.spec);
    let name = Field::root(host).get("spec.image.ociAuthSecretName");
    let secret =
        login::find(request, (host.namespace(), name.str()), &(&name).into(), false, findings);
    if secret.is_some_and(|secret| !secret.is_docker_login) {
        // Certain: baremetal-operator `internal/controller/metal3.io/image_auth_validator.go`
        // refuses another type in `Validate`, which runs only for an oci image.
        let is_read = spec.image.as_ref().is_some_and(|given| given.image.is_oci())
            && spec.deployment() != Deployment::External;
        let message = "must name a Secret of type kubernetes.io/dockerconfigjson";
        findings.invalid(&SECRET_CONTENT, &name, message).certain_if(is_read);
    }
}

/// Returns whether the Secret is to be looked for in the host's namespace.
fn check_reference(
    reference: &Field<'_>,
    namespace: &str,
    is_delivered: bool,
    findings: &mut Findings,
) -> bool {
    // Certain: baremetal-operator `internal/controller/metal3.io/host_config_data.go` fails on
    // another namespace, and on a Secret that it cannot get, in `getSecretDataWithFinalizer`.
    if !["", namespace].contains(&reference.text("namespace")) {
        findings
            .forbidden(&HOST_SETTING, &reference.get("namespace"), "must be the host's namespace")
            .hint("copy the Secret here, and leave the namespace out")
            // kustomize and `kubectl -n` may give the host its namespace later.
            .certain_if(is_delivered && namespace != "default");
        return false;
    }
    if reference.value.is_object() && !reference.get("name").is_set() {
        findings
            .required(&HOST_SETTING, &reference.get("name"), "must name a Secret")
            .certain_if(is_delivered);
    }
    true
}

fn holds_cloud_config(secret: &SecretFile) -> bool {
    let entry = ["userData", "value"].iter().find_map(|key| secret.entries.get(*key));
    entry.is_some_and(
        |it| matches!(&it.content, Content::Bytes(bytes) if user_data::is_cloud_config(bytes)),
    )
}

fn check_content(
    name: &str,
    secret: &Seen<SecretFile>,
    field: &FieldPath,
    readers: &Readers<'_>,
    findings: &mut Findings,
) {
    let keys: &[&str] =
        if name == RAMDISK { &["networkData", "value", "nmstate"] } else { &[name, "value"] };
    let found = keys.iter().find_map(|key| secret.entries.get_key_value(*key));
    let Some((key, entry)) = found else {
        // Certain: baremetal-operator `internal/controller/metal3.io/host_config_data.go` fails
        // without the key in `UserData` and `MetaData`. It takes missing network data for none.
        let message = format!("names a Secret with no key {}", keys.join(" or "));
        findings
            .invalid(&SECRET_CONTENT, field.clone(), message)
            .related(Related::of(secret, Path::root("metadata.name"), "the Secret is here"))
            .certain_if(readers.is_delivered && matches!(name, "userData" | "metaData"));
        return;
    };
    let mut report = |rule: &'static _, fault: &str, is_certain| {
        findings
            .invalid(rule, field.clone(), format!("in the Secret, {key} {fault}"))
            .related(Related::of(secret, entry.field.clone(), "it is written here"))
            .certain_if(is_certain);
    };
    let bytes = match &entry.content {
        Content::Bytes(bytes) => bytes,
        Content::NotBase64 => {
            // The API server stores no such Secret.
            let fault = "is not base64; write plain text under stringData";
            return report(&SECRET_CONTENT, fault, true);
        }
        Content::Unknown => return,
    };
    let is_delivered = readers.is_delivered && key != "nmstate";
    if name == "userData" {
        if let Some(user_data::UserDataFault { message: fault, is_certain }) =
            user_data::fault(bytes)
        {
            report(&USER_DATA, &fault, is_certain && is_delivered);
        }
        return;
    }
    let (Ok(text) | Err(text)) = text::decode(bytes);
    if has_form(&text, Form::Action) || has_form(&text, Form::Braced) {
        return;
    }
    // Certain: baremetal-operator `pkg/provisioner/ironic/ironic.go` fails on what is no mapping in
    // `getConfigDrive`.
    match document::parse(&text).into_iter().next() {
        Some(Err(error)) => {
            // Go's parser takes some YAML that ours does not.
            let is_unreadable = matches!(libyaml::parse(&text), Err(libyaml::Error::Syntax { .. }));
            let fault = format!("cannot be read in line {}: {}", error.line, error.message);
            report(&SECRET_CONTENT, &fault, is_delivered && is_unreadable);
        }
        Some(Ok(read)) if !read.value.is_object() && !read.value.is_null() => {
            report(&SECRET_CONTENT, "is not a YAML or JSON mapping", is_delivered);
        }
        Some(Ok(read)) if name != "metaData" => {
            for problem in network_data::check(&read.value, readers.nics) {
                let is_certain = problem.is_certain && is_delivered && readers.runs_cloud_init;
                report(&NETWORK_DATA, &format!("has a fault: {}", problem.message), is_certain);
            }
        }
        _ => {}
    }
}
