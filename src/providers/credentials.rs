//! The contents of a Secret. They have no `Debug`, so that they cannot end up in a log.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::hibernation::machine::Fault;
use crate::policy::Json;
use crate::syntax::text;

/// They stay in memory for as long as the object that names them exists.
const MOST_KIB: usize = 256;

#[derive(Clone, PartialEq)]
pub(crate) struct Credentials {
    secret: String,
    values: BTreeMap<String, String>,
}

impl Credentials {
    pub(crate) fn of(secret: &Value) -> Result<Self, Fault> {
        let decode = |(key, value): (&String, &Value)| {
            let bytes = BASE64_STANDARD.decode(value.as_str()?).ok()?;
            // `--from-file` keeps the editor's final newline.
            Some((key.clone(), text::decode(&bytes).ok()?.trim().to_owned()))
        };
        let values = secret.at("data").as_object().into_iter().flatten().filter_map(decode);
        let read = Self { secret: secret.name().to_owned(), values: values.collect() };
        let size: usize = read.values.iter().map(|(key, value)| key.len() + value.len()).sum();
        if size > MOST_KIB << 10 {
            return Err(read.fault(&format!(
                "has over {MOST_KIB} KiB of text; give the credentials one of their own"
            )));
        }
        Ok(read)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn require(&self, key: &str) -> Result<&str, Fault> {
        self.get(key).ok_or_else(|| self.fault(&format!("has no key {key}")))
    }

    /// The text fields of the JSON object under `key`, as credentials of their own.
    pub(crate) fn document(&self, key: &str) -> Result<Self, Fault> {
        let fields: BTreeMap<String, Value> = serde_json::from_str(self.require(key)?)
            .map_err(|_| self.fault(&format!("has no JSON object under {key}")))?;
        let text = |(name, value): (String, Value)| Some((name, value.as_str()?.to_owned()));
        let values = fields.into_iter().filter_map(text).collect();
        Ok(Self { secret: format!("{} ({key})", self.secret), values })
    }

    /// For documents written for Go programs, which match names in any letter case.
    pub(crate) fn require_in_any_case(&self, key: &str) -> Result<&str, Fault> {
        let spelling = self.values.keys().find(|name| name.eq_ignore_ascii_case(key));
        self.require(spelling.map_or(key, String::as_str))
    }

    /// `complaint` continues the sentence "Secret NAME …", and must quote none of its contents.
    pub(crate) fn fault(&self, complaint: &str) -> Fault {
        Fault::Credentials(format!("Secret {} {complaint}", self.secret))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_past_the_limit_is_refused() {
        let of_size = |size| {
            Credentials::of(
                &serde_json::json!({"data": {"k": BASE64_STANDARD.encode("x".repeat(size))}}),
            )
        };
        assert!(of_size(200 << 10).is_ok());
        assert!(
            matches!(of_size(300 << 10), Err(Fault::Credentials(why)) if why.contains("256 KiB"))
        );
    }
}
