//! From a generator to sets of parameters, after Argo CD's `applicationset/generators`.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::clusters::{self, Clusters};
use super::git::Git;
use super::template::{Syntax, Templates, flattened};
use crate::delivery::stored::Stored;
use crate::delivery::{Source, Surroundings, spec};
use crate::policy::selector::{LabelSelector, Labels};

const MOST_APPLICATIONS: usize = 10_000;
/// What running a generator costs, in bytes, beside what it makes.
const COST_OF_RUN: usize = 1024;
const MALFORMED: &str = "one of its generators is malformed";

/// The work on one ApplicationSet.
pub(super) struct Run<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub templates: Templates,
    /// Its spec as JSON.
    pub text: String,
    /// Whether one cluster stands for those that are not in view.
    pub has_unknown_cluster: Cell<bool>,
    /// The selectors that were passed over, since they may ask about such a cluster.
    pub undecided: RefCell<Vec<Value>>,
    clusters: OnceCell<Vec<Stored>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct List {
    elements: Vec<Value>,
    elements_yaml: String,
}

/// A matrix or a merge.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Combination {
    generators: Vec<Value>,
    merge_keys: Vec<String>,
}

/// The kinds of generator in one entry of `generators`, each with its settings.
pub(super) fn kinds(entry: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entry
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(kind, it)| *kind != "selector" && !it.is_null())
}

/// The folders in which the git generators of `entry` look.
pub(super) fn folders(entry: &Value) -> Vec<(Source, String)> {
    let mut found = Vec::new();
    for (kind, settings) in kinds(entry) {
        let git = spec::read::<Git>(settings).filter(|_| kind == "git");
        found.extend(git.iter().flat_map(Git::folders));
        let nested = settings.get("generators").and_then(Value::as_array);
        found.extend(nested.into_iter().flatten().flat_map(folders));
    }
    found
}

/// Unlike Kubernetes, Argo CD allows any text as a value (`applicationset/utils/selector.go`).
pub(super) fn selects(selector: &LabelSelector, labels: &Labels) -> bool {
    selector.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
        && selector.match_expressions.iter().all(|expression| {
            let value = labels.get(&expression.key);
            let is_listed = value.is_some_and(|value| expression.values.contains(value));
            match expression.operator.as_str() {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => value.is_some(),
                operator => operator == "DoesNotExist" && value.is_none(),
            }
        })
}

fn read<T: DeserializeOwned>(settings: &Value) -> Result<T, String> {
    Ok(spec::read(settings).ok_or(MALFORMED)?)
}

pub(super) fn check_count(count: usize) -> Result<(), String> {
    if count > MOST_APPLICATIONS {
        Err("it generates over 10,000 Applications".into())
    } else {
        Ok(())
    }
}

impl<'a> Run<'a> {
    pub(super) fn new(spec: &Value, syntax: Syntax, surroundings: &'a dyn Surroundings) -> Self {
        Self {
            surroundings,
            templates: Templates::new(syntax),
            text: spec.to_string(),
            has_unknown_cluster: Cell::default(),
            undecided: RefCell::default(),
            clusters: OnceCell::new(),
        }
    }

    pub(super) fn clusters(&self) -> &[Stored] {
        self.clusters.get_or_init(|| clusters::registered(self.surroundings))
    }

    /// The parameters that the generator `kind` of `entry` makes and its selector lets pass.
    pub(super) fn generate(&self, entry: &Value, kind: &str) -> Result<Vec<Value>, String> {
        self.templates.charge(COST_OF_RUN)?;
        let settings = entry.get(kind).ok_or(MALFORMED)?;
        let had_unknown_cluster = self.has_unknown_cluster.replace(false);
        let mut all = match kind {
            "list" => self.list(read(settings)?),
            "git" => read::<Git>(settings)?.generate(self),
            "clusters" => read::<Clusters>(settings)?.generate(self),
            "matrix" => self.matrix(&read(settings)?),
            "merge" => self.merge(&read(settings)?),
            _ => Err(format!("it uses the generator {kind}")),
        }?;
        check_count(all.len())?;
        match entry.get("selector").filter(|it| !it.is_null()) {
            Some(it) if self.has_unknown_cluster.get() => {
                self.undecided.borrow_mut().push(it.clone())
            }
            Some(selector) => {
                let selector = read(selector)?;
                all.retain(|parameters| selects(&selector, &flattened(parameters)));
            }
            None => {}
        }
        self.has_unknown_cluster.set(had_unknown_cluster || self.has_unknown_cluster.get());
        Ok(all)
    }

    fn nested(&self, entry: &Value) -> Result<Vec<Value>, String> {
        match Vec::from_iter(kinds(entry)).as_slice() {
            [(kind, _)] => self.generate(entry, kind),
            _ => Err(MALFORMED.into()),
        }
    }

    fn list(&self, list: List) -> Result<Vec<Value>, String> {
        let mut elements = list.elements;
        match spec::parse(&list.elements_yaml) {
            Some(Value::Array(more)) => elements.extend(more),
            Some(none) if spec::is_zero(&none) => {}
            _ => return Err(MALFORMED.into()),
        }
        let shaped = |it: Value| it.is_object().then(|| self.templates.shaped(it));
        Ok(elements.into_iter().map(shaped).collect::<Option<_>>().ok_or(MALFORMED)?)
    }

    /// The second generator may use the parameters of the first, which also override its own.
    fn matrix(&self, matrix: &Combination) -> Result<Vec<Value>, String> {
        let [first, second] = matrix.generators.as_slice() else { return Err(MALFORMED.into()) };
        let is_fixed = !second.to_string().contains("{{");
        let fixed = is_fixed.then(|| self.nested(second)).transpose()?;
        let mut all = Vec::new();
        for outer in self.nested(first)? {
            let inner = match &fixed {
                Some(inner) => inner.clone(),
                None => self.nested(&self.interpolated(second, &outer)?)?,
            };
            check_count(all.len() + inner.len())?;
            for mut parameters in inner {
                let differs = |(key, value): (&String, &Value)| {
                    parameters.get(key).is_some_and(|it| it != value)
                };
                if self.templates.syntax == Syntax::Plain
                    && outer.as_object().into_iter().flatten().any(differs)
                {
                    return Err("the generators of its matrix give one parameter two values".into());
                }
                spec::merge(&mut parameters, outer.clone());
                self.templates.charge(parameters.to_string().len())?;
                all.push(parameters);
            }
        }
        Ok(all)
    }

    /// See `RenderGeneratorParams`. The `values` of a generator may also use its own parameters.
    fn interpolated(&self, entry: &Value, parameters: &Value) -> Result<Value, String> {
        let member = |(key, value): (&String, &Value)| {
            let filled = match (key.as_str(), value) {
                ("values", Value::Object(values)) => {
                    let early = |it: &str| Value::from(self.templates.fill_early(it, parameters));
                    values
                        .iter()
                        .map(|(key, it)| (key, it.as_str().map_or(it.clone(), early)))
                        .collect()
                }
                ("git" | "clusters" | "matrix" | "merge", _) => {
                    self.interpolated(value, parameters)?
                }
                ("generators", Value::Array(entries)) => entries
                    .iter()
                    .map(|it| self.interpolated(it, parameters))
                    .collect::<Result<_, _>>()?,
                _ => self.templates.fill(value, parameters)?,
            };
            Ok((key.clone(), filled))
        };
        entry.as_object().into_iter().flatten().map(member).collect()
    }

    /// Later generators override the sets of the first that have the same merge keys.
    fn merge(&self, merge: &Combination) -> Result<Vec<Value>, String> {
        let [first, others @ ..] = merge.generators.as_slice() else {
            return Err(MALFORMED.into());
        };
        let by_key = |entry: &Value| {
            let mut sets = BTreeMap::new();
            for set in self.nested(entry)? {
                let key = Value::from_iter(merge.merge_keys.iter().map(|it| set.get(it).cloned()));
                if sets.insert(key.to_string(), set).is_some() {
                    return Err("a generator of its merge gives the same keys twice".to_owned());
                }
            }
            Ok(sets)
        };
        let mut merged = by_key(first)?;
        for other in others {
            for (key, set) in by_key(other)? {
                if let Some(base) = merged.get_mut(&key) {
                    spec::merge(base, set);
                }
            }
        }
        if self.has_unknown_cluster.get() {
            return Err("it merges the parameters of clusters that are not in view".into());
        }
        Ok(merged.into_values().collect())
    }
}
