//! `nodegate render`. Secrets are masked before the plan sees them, so that no quoting or encoding
//! of its own can carry one into the output.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::NodeConfigSpec;
use super::plan::preview;
use super::spec::{File, SecretKey, ValueFrom};
use crate::policy::{Json, Reading, RenderOptions, Rendering, Request, Resource, Section, View};
use crate::syntax::ssh_key;

const MASK: &str = "***";

/// The `data` that a Secret's manifest comes to. Admission never reads this view.
pub(super) struct SecretData(Map<String, Value>);

impl View for SecretData {
    const RESOURCE: Resource = Resource::SECRET;
    const READING: Reading = Reading::Live;

    fn read(secret: &Value) -> Self {
        let mut data = secret.at("data").as_object().cloned().unwrap_or_default();
        for value in data.values_mut() {
            // The API server takes base64 that is broken into lines.
            *value = json!(value.as_str().map(|text| text.replace(['\r', '\n'], "")));
        }
        let plain = secret.at("stringData").as_object().into_iter().flatten();
        data.extend(plain.map(|(key, v)| (key.clone(), json!(v.as_str().map(encoded)))));
        Self(data)
    }
}

fn encoded(text: &str) -> String {
    STANDARD.encode(text)
}

pub(super) fn render(
    request: &Request<'_, NodeConfigSpec>,
    options: &RenderOptions,
) -> Result<Rendering, String> {
    let config = request.new.raw;
    let spec = &request.new.spec;
    let mut secrets = Secrets::new();
    for reference in spec.references() {
        secrets.entry(reference.name).or_default().keys.extend(reference.key);
    }
    if let Some(name) = spec.bmc.as_ref().and_then(|bmc| bmc.credentials_name.as_deref()) {
        secrets.entry(name).or_default().keys.extend(["username", "password"]);
    }
    for (name, secret) in &mut secrets {
        let given = request.lookup.get::<SecretData>(config.namespace(), name).found();
        secret.data = given.map(|given| given.0.clone());
    }

    // The real values are tried even if they are not to be shown, so that an unusable one is
    // reported.
    let mut objects = derive(config.clone(), &secrets, request)?;
    let missing = secrets.iter().filter(|(_, secret)| secret.data.is_none());
    let missing: String = missing.map(|(name, _)| format!("{name}\n")).collect();
    if !options.show_secrets {
        secrets.values_mut().for_each(|secret| secret.data = None);
        objects = derive(masked(config.clone()), &secrets, request)?;
    }
    let section = Section { title: "Secrets that are not in the input".to_owned(), text: missing };
    Ok(Rendering {
        sections: Vec::from_iter(Some(section).filter(|s| !s.text.is_empty())),
        objects,
    })
}

type Secrets<'a> = BTreeMap<&'a str, Secret<'a>>;

#[derive(Default)]
struct Secret<'a> {
    /// Those that the NodeConfig reads.
    keys: BTreeSet<&'a str>,
    /// If absent, placeholders stand for the values.
    data: Option<Map<String, Value>>,
}

fn placeholder(name: &str, key: &str) -> String {
    format!("<{key} of Secret {name}>")
}

fn derive(
    mut config: Value,
    secrets: &Secrets<'_>,
    request: &Request<'_, NodeConfigSpec>,
) -> Result<Vec<Value>, String> {
    // A placeholder is not in the file's encoding, so it could not pass as a Secret's value. It is
    // written as inline content instead.
    for file in items(&mut config, "/spec/files") {
        let source = File::deserialize(&*file).ok().and_then(|file| file.content_from);
        let Some(ValueFrom { secret: SecretKey { name, key } }) = source else { continue };
        if secrets.get(name.as_str()).is_some_and(|secret| secret.data.is_none()) {
            let inline = json!({"content": placeholder(&name, &key), "contentFrom": null});
            json_patch::merge(file, &inline);
        }
    }
    let stored = |(name, secret): (&&str, &Secret<'_>)| {
        let stand_in = |key: &&str| ((*key).to_owned(), json!(encoded(&placeholder(name, key))));
        let data =
            secret.data.clone().unwrap_or_else(|| secret.keys.iter().map(stand_in).collect());
        ((*name).to_owned(), json!({"data": data}))
    };
    preview(&config, secrets.iter().map(stored).collect(), request.now)
}

fn masked(mut config: Value) -> Value {
    let mask = |parent: &mut Value, pointer| {
        if let Some(value) = parent.pointer_mut(pointer).filter(|value| *value != "") {
            *value = json!(MASK);
        }
    };
    mask(&mut config, "/spec/bmc/password");
    items(&mut config, "/spec/users").for_each(|user| mask(user, "/passwd"));
    for file in items(&mut config, "/spec/files") {
        if File::deserialize(&*file).ok().is_none_or(|file| is_private(&file)) {
            mask(file, "/content");
        }
    }
    config
}

/// Whether the file's content may be secret.
fn is_private(file: &File) -> bool {
    let is_unreadable_by_others = file.permissions.ends_with(['0', '1', '2', '3']);
    let is_encoded = file.encoding.as_ref().is_some_and(|encoding| !encoding.is_empty());
    let holds_key = file.content.as_deref().is_some_and(ssh_key::has_private_key);
    is_unreadable_by_others || is_encoded || holds_key
}

fn items<'v>(config: &'v mut Value, pointer: &str) -> impl Iterator<Item = &'v mut Value> {
    config.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
}
