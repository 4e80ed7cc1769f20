//! The clusters generator, after Argo CD's `applicationset/generators/cluster.go`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::generator::{Run, selects};
use super::{OWN_CLUSTER_NAME, OWN_CLUSTER_SERVER, normalized};
use crate::delivery::Surroundings;
use crate::delivery::spec::{Switch, Text};
use crate::delivery::stored::{self, Stored};
use crate::policy::selector::{LabelSelector, Labels};
use crate::syntax::envsubst;

const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Clusters {
    selector: LabelSelector,
    values: BTreeMap<String, Text>,
    flat_list: Switch,
}

/// The Secrets in view that each register a cluster.
pub(super) fn registered(surroundings: &dyn Surroundings) -> Vec<Stored> {
    let mut secrets = stored::secrets(surroundings);
    secrets.retain(|it| it.metadata.labels.get(SECRET_TYPE).is_some_and(|it| **it == *"cluster"));
    secrets
}

impl Clusters {
    pub(super) fn generate(&self, run: &Run<'_>) -> Result<Vec<Value>, String> {
        let clusters = match run.clusters() {
            [] if self.flat_list.is_on() => {
                return Err("it lists clusters that are not in view".into());
            }
            [] => {
                run.has_unknown_cluster.set(true);
                vec![self.unknown(&run.text)]
            }
            secrets => self.among(secrets),
        };
        let with_values = |it| run.templates.with_values(run.templates.shaped(it), &self.values);
        let all = clusters.into_iter().map(with_values).collect::<Result<Vec<_>, _>>()?;
        Ok(if self.flat_list.is_on() { vec![json!({"clusters": all})] } else { all })
    }

    /// Argo CD's own cluster needs no Secret, but then has no labels to be selected by.
    fn among(&self, secrets: &[Stored]) -> Vec<Value> {
        let is_selected = |it: &&Stored| selects(&self.selector, &texts(&it.metadata.labels));
        let mut all = Vec::from_iter(secrets.iter().filter(is_selected).map(parameters));
        let has_own =
            all.iter().any(|it| it.get("server").is_some_and(|it| it == OWN_CLUSTER_SERVER));
        if self.selector.is_empty() && !has_own {
            all.push(json!({
                "name": OWN_CLUSTER_NAME,
                "nameNormalized": OWN_CLUSTER_NAME,
                "server": OWN_CLUSTER_SERVER,
                "project": "",
            }));
        }
        all
    }

    /// One cluster that stands for all which the selector may match. It has each label and
    /// annotation that `text` asks for. Another selector gives other placeholders.
    fn unknown(&self, text: &str) -> Value {
        let selector = json!(self.selector).to_string();
        let placeholder = |name: &str| {
            let name = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            Value::from(envsubst::sealed(&format!("CLUSTER_{name}"), &selector))
        };
        let used = |place: &str| {
            Map::from_iter(keys_after(place, text).map(|key| (key.to_owned(), placeholder(key))))
        };
        let mut labels = used("metadata.labels");
        labels.extend(self.selector.match_labels.iter().map(|(key, it)| (key.clone(), json!(it))));
        json!({
            "name": placeholder("name"),
            "nameNormalized": placeholder("name"),
            "server": placeholder("server"),
            "project": placeholder("project"),
            "metadata": {"labels": labels, "annotations": used("metadata.annotations")},
        })
    }
}

/// The keys that JSON `text` takes from the map `place`, after a dot or with `index`.
fn keys_after<'t>(place: &'t str, text: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(place)
        .skip(1)
        .filter_map(|after| {
            let key = after.trim_start_matches(['.', ' ', '\\', '"', '`']);
            key.split(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c)).next()
        })
        .filter(|key| !key.is_empty())
}

fn texts(map: &BTreeMap<String, Text>) -> Labels {
    map.iter().map(|(key, value)| (key.clone(), value.0.clone())).collect()
}

fn parameters(secret: &Stored) -> Value {
    let entry = |key: &str| {
        let name = format!("CLUSTER_{}", key.to_uppercase());
        let fetched = || secret.more.as_ref().map(|origin| envsubst::sealed(&name, origin));
        secret.entries.get(key).map(|it| it.text(&name)).or_else(fetched).unwrap_or_default()
    };
    let name = entry("name");
    json!({
        "name": name,
        "nameNormalized": if envsubst::is_sealed(&name) { name.clone() } else { normalized(&name) },
        "server": entry("server"),
        "project": entry("project"),
        "metadata": {
            "labels": texts(&secret.metadata.labels),
            "annotations": texts(&secret.metadata.annotations),
        },
    })
}
