//! The Secrets that a host names, and what they hold.

use serde_json::Value;

use super::{HostSpec, inventory};
use crate::apis::secret::{Content, SecretFile};
use crate::checks::disks::HOST_SETTING;
use crate::checks::login::{self, SECRET_CONTENT};
use crate::checks::{network_data, user_data};
use crate::policy::{Field, FieldPath, Findings, Json, Path, Related, Request, SPEC, Seen, rules};
use crate::syntax::{document, text};

rules! {
    /// cloud-init would ignore this user data, or all of it after a syntax error, so the server
    /// boots with no users or keys. Only `check` sees this, where the Secret is among its files.
    USER_DATA = deny "user-data";
    /// cloud-init cannot use this network_data.json, so the server boots without its addresses.
    /// What it would only drop or misread is a warning. Only `check` sees this, where the Secret is
    /// among its files.
    NETWORK_DATA = deny "network-data";
}

const RAMDISK: &str = "preprovisioningNetworkDataName";

pub(super) fn check(request: &Request<'_, HostSpec>, hardware: &Value, findings: &mut Findings) {
    let (host, bmc) = (request.new.raw, &request.new.spec.bmc);
    let (spec, namespace) = (Field::root(host).get("spec"), host.namespace());
    let field = SPEC.field("bmc.credentialsName");
    if bmc.credentials_name.is_empty() && !bmc.address.is_empty() {
        findings.required(
            &HOST_SETTING,
            field,
            "must name a Secret with keys username and password",
        );
    }
    let has_login = login::check(request, (namespace, &bmc.credentials_name), field, findings);

    for name in ["userData", "metaData", "networkData", RAMDISK] {
        let reference = spec.get(name);
        let secret_name = if name == RAMDISK { reference.clone() } else { reference.get("name") };
        if !["", namespace].contains(&reference.text("namespace")) {
            findings
                .forbidden(
                    &HOST_SETTING,
                    &reference.get("namespace"),
                    "must be the host's namespace",
                )
                .hint("copy the Secret here, and leave the namespace out")
                // kustomize and `kubectl -n` may give the host its namespace later.
                .deny_only_if(namespace != "default");
            continue;
        }
        if reference.value.is_object() && name != RAMDISK && !secret_name.is_set() {
            findings
                .required(&HOST_SETTING, &secret_name, "must name a Secret")
                .deny_only_if(spec.get("image").is_set());
        }
        // Cluster API writes the Secrets of the hosts that it uses.
        let is_expected = has_login && !spec.get("consumerRef").is_set();
        let field = FieldPath::from(&secret_name);
        let secret =
            login::find(request, (namespace, secret_name.str()), &field, is_expected, findings);
        if let Some(secret) = secret.filter(|secret| !secret.entries.is_empty()) {
            check_content(name, &secret, &field, hardware, findings);
        }
    }
    let name = spec.get("image.ociAuthSecretName");
    let secret = login::find(request, (namespace, name.str()), &(&name).into(), false, findings);
    if secret.is_some_and(|secret| !secret.is_docker_login) {
        findings.invalid(
            &SECRET_CONTENT,
            &name,
            "must name a Secret of type kubernetes.io/dockerconfigjson",
        );
    }
}

fn check_content(
    name: &str,
    secret: &Seen<SecretFile>,
    field: &FieldPath,
    hardware: &Value,
    findings: &mut Findings,
) {
    let keys: &[&str] =
        if name == RAMDISK { &["networkData", "value", "nmstate"] } else { &[name, "value"] };
    let found = keys.iter().find_map(|key| secret.entries.get_key_value(*key));
    let Some((key, entry)) = found else {
        let related = Related::of(secret, Path::root("metadata.name"), "the Secret is here");
        findings
            .invalid(
                &SECRET_CONTENT,
                field.clone(),
                format!("names a Secret with no key {}", keys.join(" or ")),
            )
            .related(related)
            // Metal3 takes missing network data for none.
            .deny_only_if(matches!(name, "userData" | "metaData"));
        return;
    };
    let mut report = |rule: &'static _, fault: &str, is_certain| {
        findings
            .invalid(rule, field.clone(), format!("in the Secret, {key} {fault}"))
            .related(Related::of(secret, entry.field.clone(), "it is written here"))
            .deny_only_if(is_certain);
    };
    let bytes = match &entry.content {
        Content::Bytes(bytes) => bytes,
        Content::NotBase64 => {
            return report(
                &SECRET_CONTENT,
                "is not base64; write plain text under stringData",
                true,
            );
        }
        Content::Unknown => return,
    };
    if name == "userData" {
        return user_data::fault(bytes)
            .into_iter()
            .for_each(|(fault, is_certain)| report(&USER_DATA, &fault, is_certain));
    }
    let (Ok(text) | Err(text)) = text::decode(bytes);
    let is_rendered = !text.contains("{{") && !text.contains("${");
    match document::parse(&text).into_iter().next() {
        Some(Err(error)) if is_rendered => {
            report(
                &SECRET_CONTENT,
                &format!("cannot be read in line {}: {}", error.line, error.message),
                true,
            );
        }
        Some(Ok(read)) if !read.value.is_object() => {
            report(&SECRET_CONTENT, "is not a YAML or JSON mapping", true)
        }
        Some(Ok(read)) if name != "metaData" && is_rendered => {
            for problem in network_data::check(&read.value, &inventory::macs(hardware)) {
                report(
                    &NETWORK_DATA,
                    &format!("has a fault: {}", problem.message),
                    problem.is_certain,
                );
            }
        }
        _ => {}
    }
}
