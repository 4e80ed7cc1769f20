//! The keys that each provider has, from the JSON Schema in `clouds.json`.
//!
//! A `Shape` cannot judge them, because machine-controller reads keys in any case.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{CURRENT_SYSTEMS, Deployment, FORMAT, IMAGE, REQUIRED, Setting, UNKNOWN_KEY, member};
use crate::adapters::Cursor;
use crate::policy::Findings;
use crate::syntax::placeholder::has_placeholder;
use crate::syntax::spelling::closest;

/// Looking for a near miss is slow, and no provider has nearly this many keys.
const MOST_KEYS: usize = 256;

#[derive(Default, Deserialize)]
struct CloudsFile {
    #[serde(rename = "$defs")]
    providers: BTreeMap<String, ProviderSchema>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ProviderSchema {
    /// The systems for which the provider knows an image, unless that is all of them.
    #[serde(rename = "x-systems")]
    systems: Option<Vec<String>>,
    #[serde(default)]
    required: Vec<String>,
    properties: BTreeMap<String, KeySchema>,
    additional_properties: bool,
}

#[derive(Deserialize)]
struct KeySchema {
    r#type: Option<KeyType>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum KeyType {
    Integer,
}

pub(super) fn of_provider(name: &str) -> Option<&'static ProviderSchema> {
    static FILE: LazyLock<CloudsFile> =
        LazyLock::new(|| serde_json::from_str(include_str!("../clouds.json")).unwrap_or_default());
    FILE.providers.get(name)
}

impl ProviderSchema {
    pub(super) fn check_system(&self, deployment: &Deployment, findings: &mut Findings) {
        let Some(systems) = &self.systems else { return };
        let system = deployment.system.as_str();
        let lacks_image =
            CURRENT_SYSTEMS.contains(&system) && !systems.iter().any(|it| it == system);
        if lacks_image && !deployment.names_an_image {
            let message =
                format!("has no image at this provider, which knows {}", systems.join(", "));
            findings.invalid(&IMAGE, &deployment.system, message);
        }
    }

    pub(super) fn check_keys(&'static self, spec: &Cursor<'_>, findings: &mut Findings) {
        for key in &self.required {
            let setting = Setting::read(&member(spec, key));
            if !setting.is_set() {
                findings.required(&REQUIRED, &setting, "must be set");
            }
        }
        let integers = self.properties.iter().filter(|(_, it)| it.r#type == Some(KeyType::Integer));
        for (key, _) in integers {
            let setting = Setting::read(&member(spec, key));
            let is_unfilled = setting.value().as_str().is_some_and(has_placeholder);
            if setting.is_set() && setting.integer().is_none() && !is_unfilled {
                findings.invalid(&FORMAT, &setting, "must be an unquoted integer");
            }
        }
        if !self.additional_properties {
            self.check_unknown_keys(spec, findings);
        }
    }

    fn check_unknown_keys(&self, spec: &Cursor<'_>, findings: &mut Findings) {
        let known = Vec::from_iter(self.properties.keys().map(String::as_str));
        for (name, value) in spec.members().take(MOST_KEYS) {
            if known.iter().any(|key| key.eq_ignore_ascii_case(name)) {
                continue;
            }
            let message = "is a key that machine-controller v1.66 refuses";
            let finding = findings.forbidden(&UNKNOWN_KEY, &value.text(), message);
            // Any other name may be a piece of a secret, at which a suggestion would hint.
            let is_word = name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            if let Some(meant) = closest(name, &known).filter(|_| is_word) {
                finding.hint(format!("did you mean {meant}?"));
            }
        }
    }
}
