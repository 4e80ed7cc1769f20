//! What ConfigMaps and Secrets hold, also where another object stands for a Secret.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use super::spec::{self, Metadata, Object, Text};
use super::{ObjectName, Surroundings};
use crate::syntax::envsubst;

const SEALED_SECRETS: &str = "bitnami.com";
const EXTERNAL_SECRETS: &str = "external-secrets.io";
/// How each value starts that SOPS has encrypted.
const SOPS_MARK: &str = "ENC[AES256_GCM,";

#[derive(Default)]
pub(super) struct Stored {
    pub metadata: Metadata,
    pub entries: BTreeMap<String, Entry>,
    /// Where further entries come from, whose keys are not in view.
    pub more: Option<String>,
}

pub(super) enum Entry {
    Plain(String),
    /// The ciphertext of a value, or the settings with which it is fetched.
    Sealed(String),
}

impl Entry {
    fn of(text: &str) -> Self {
        if text.contains(SOPS_MARK) { Self::Sealed(text.into()) } else { Self::Plain(text.into()) }
    }

    fn of_base64(text: &str) -> Self {
        let bytes = STANDARD.decode(text.replace(['\r', '\n'], "")).ok();
        let decoded = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
        decoded.map_or_else(|| Self::Sealed(text.into()), |decoded| Self::of(&decoded))
    }

    /// The value, or else a placeholder with this name.
    pub(super) fn text(&self, name: &str) -> String {
        match self {
            Self::Plain(value) => value.clone(),
            Self::Sealed(origin) => envsubst::sealed(name, origin),
        }
    }
}

/// A ConfigMap, a Secret, or the template for one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    metadata: Metadata,
    data: BTreeMap<String, Text>,
    string_data: BTreeMap<String, Text>,
    template_from: Vec<Value>,
    merge_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SealedSecret {
    encrypted_data: BTreeMap<String, String>,
    template: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ExternalSecret {
    secret_store_ref: Value,
    data: Vec<Value>,
    data_from: Vec<Value>,
    target: Target,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    name: String,
    template: Option<Data>,
}

/// The ConfigMap or Secret of this name, if it is in view.
pub(super) fn find(
    kind: &str,
    namespace: &str,
    name: &str,
    surroundings: &dyn Surroundings,
) -> Option<Stored> {
    let object = |group, kind| surroundings.object(&ObjectName { group, kind, namespace, name });
    if kind != "Secret" {
        return config_map(&object("", kind)?);
    }
    let is_wanted = |it: &Stored| *it.metadata.name == *name;
    // An ExternalSecret may have another name than its Secret.
    let among_all = || {
        let all = surroundings.objects(EXTERNAL_SECRETS, "ExternalSecret");
        let mut secrets = all.iter().filter_map(external_secret);
        secrets.find(|it| is_wanted(it) && *it.metadata.namespace == *namespace)
    };
    object("", "Secret")
        .and_then(|it| secret(&it))
        .or_else(|| sealed_secret(&object(SEALED_SECRETS, "SealedSecret")?))
        .or_else(|| external_secret(&object(EXTERNAL_SECRETS, "ExternalSecret")?).filter(is_wanted))
        .or_else(among_all)
}

/// All Secrets that are in view.
pub(super) fn secrets(surroundings: &dyn Surroundings) -> Vec<Stored> {
    let plain = surroundings.objects("", "Secret");
    let sealed = surroundings.objects(SEALED_SECRETS, "SealedSecret");
    let external = surroundings.objects(EXTERNAL_SECRETS, "ExternalSecret");
    (plain.iter().filter_map(secret))
        .chain(sealed.iter().filter_map(sealed_secret))
        .chain(external.iter().filter_map(external_secret))
        .collect()
}

fn config_map(object: &Value) -> Option<Stored> {
    let Data { metadata, data, .. } = spec::read(object)?;
    let entries = data.into_iter().map(|(key, value)| (key, Entry::of(&value))).collect();
    Some(Stored { metadata, entries, more: None })
}

fn secret(object: &Value) -> Option<Stored> {
    let Data { metadata, data, string_data, .. } = spec::read(object)?;
    let encoded = data.into_iter().map(|(key, value)| (key, Entry::of_base64(&value)));
    let plain = string_data.into_iter().map(|(key, value)| (key, Entry::of(&value)));
    Some(Stored { metadata, entries: encoded.chain(plain).collect(), more: None })
}

fn sealed_secret(object: &Value) -> Option<Stored> {
    let SealedSecret { encrypted_data, template } = spec::read(spec::of(object))?;
    let mut entries = BTreeMap::from_iter(templated(template.data, &json!(encrypted_data)));
    entries.extend(encrypted_data.into_iter().map(|(key, value)| (key, Entry::Sealed(value))));
    Some(Stored { metadata: template.metadata, entries, more: None })
}

fn external_secret(object: &Value) -> Option<Stored> {
    let Object::<ExternalSecret> { metadata: own, spec } = spec::read(object)?;
    let store = &spec.secret_store_ref;
    let name = Text(spec::non_empty(&spec.target.name).unwrap_or(&own.name).to_owned());
    let namespace = own.namespace.clone();
    let template = spec.target.template.unwrap_or(Data { metadata: own, ..Data::default() });
    let inputs = json!([store, spec.data, spec.data_from, template.template_from]);
    let keeps_fetched = template.data.is_empty() || template.merge_policy == "Merge";
    let fetched = spec.data.iter().filter(|_| keeps_fetched).filter_map(|item| {
        let origin = json!([store, item]).to_string();
        Some((item.get("secretKey")?.as_str()?.to_owned(), Entry::Sealed(origin)))
    });
    let has_more =
        keeps_fetched && !spec.data_from.is_empty() || !template.template_from.is_empty();
    Some(Stored {
        metadata: Metadata { name, namespace, ..template.metadata },
        entries: fetched.chain(templated(template.data, &inputs)).collect(),
        more: has_more.then(|| json!([store, spec.data_from, template.template_from]).to_string()),
    })
}

/// The entries that a template makes from `inputs`.
fn templated(
    data: BTreeMap<String, Text>,
    inputs: &Value,
) -> impl Iterator<Item = (String, Entry)> {
    let inputs = envsubst::sealed("inputs", &inputs.to_string());
    data.into_iter().map(move |(key, Text(text))| {
        (key, if text.contains("{{") { Entry::Sealed(text + &inputs) } else { Entry::Plain(text) })
    })
}
