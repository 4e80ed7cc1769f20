//! The variables and builtins that the patches of one section can read.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{Section, Source, builtins};
use crate::model::class::VariableDefinition;
use crate::model::cluster::Variable;
use crate::model::{Location, Meta, Written};
use crate::policy::Json;
use crate::syntax::placeholder;

/// The names that lead to what a patch reads. Without any, it may read everything.
pub(crate) type Read = Vec<String>;

pub(crate) struct Inputs<'a> {
    all: Vec<Input<'a>>,
    /// What an inline patch sees.
    pub(super) data: Value,
}

/// One variable, or one builtin value.
pub(super) struct Input<'a> {
    pub path: Read,
    /// It is null if the input is not set.
    pub value: Value,
    pub holder: &'a Meta,
    pub location: Location,
    pub sort: InputSort<'a>,
}

pub(super) enum InputSort<'a> {
    Builtin,
    /// It stands for a builtin that only the cluster knows, such as a generated name.
    MadeUp,
    /// A variable that the class defines, with the value that the topology gives it.
    Defined {
        definition: Source<'a>,
        given: Option<&'a Value>,
    },
    /// A variable that only an extension, or a class that is not in view, can define.
    Undefined,
}

/// An input that differs between two renderings.
pub(crate) struct ChangedInput<'a> {
    pub source: Source<'a>,
    /// It is false for an edited default. Cluster API has written the former one into the stored
    /// Cluster, where it stays until the list of variables is applied anew.
    pub reaches_cluster: bool,
}

impl<'a> Inputs<'a> {
    pub(super) fn of(section: Section<'a>) -> Self {
        let mut all = variables(section);
        all.extend(builtins::of(section));
        Self { data: assemble(&all, |input| input.value.clone()), all }
    }

    /// The inputs that `reads` reach, and that differ from those of `old`.
    pub(crate) fn changed_since(&self, old: &Self, reads: &[Read]) -> Vec<ChangedInput<'a>> {
        let former = HashMap::<_, _>::from_iter(old.all.iter().map(|input| (&input.path, input)));
        let present = HashSet::<_>::from_iter(self.all.iter().map(|input| &input.path));
        let mut changed = Vec::new();
        for read in reads {
            for input in self.reached_by(read) {
                let before = former.get(&input.path).copied();
                if before.map_or(&Value::Null, |it| it.seen_by(read)) != input.seen_by(read) {
                    changed.push(input.change_from(before));
                }
            }
            let is_gone = |input: &&Input<'_>| {
                !input.seen_by(read).is_null() && !present.contains(&input.path)
            };
            let gone = old.reached_by(read).filter(is_gone);
            changed.extend(gone.map(|input| input.change_from(None)));
        }
        changed
    }

    /// Where the first variable that `reads` reach gets its value. The topology's come first.
    pub(crate) fn source_of_variable(&self, reads: &[Read]) -> Option<Source<'a>> {
        let reached = reads.iter().flat_map(|read| self.reached_by(read));
        let sources = reached.filter_map(|input| match &input.sort {
            InputSort::Defined { given: Some(_), .. } => Some((0, input.source())),
            InputSort::Defined { definition, .. } if !input.value.is_null() => {
                Some((1, definition.clone()))
            }
            _ => None,
        });
        sources.min_by_key(|(rank, _)| *rank).map(|(_, source)| source)
    }

    pub(super) fn has_placeholder(&self, reads: &[Read]) -> bool {
        reads.iter().any(|read| self.reached_by(read).any(|it| has_variable(it.seen_by(read))))
    }

    /// Whether a placeholder stands for the list of variables, or for the name of one.
    pub(super) fn has_unknown_names(&self) -> bool {
        self.all.iter().any(|input| input.path.is_empty())
    }

    pub(super) fn has_made_up_value(&self, reads: &[Read]) -> bool {
        let mut reached = reads.iter().flat_map(|read| self.reached_by(read));
        reached.any(|input| matches!(input.sort, InputSort::MadeUp))
    }

    /// The data with other made-up values, which shows whether a result depends on them.
    pub(super) fn data_made_up_anew(&self) -> Value {
        assemble(&self.all, |input| match (&input.sort, input.value.as_str()) {
            (InputSort::MadeUp, Some(text)) => json!(format!("z{text}z")),
            _ => input.value.clone(),
        })
    }

    fn reached_by(&self, read: &Read) -> impl Iterator<Item = &Input<'a>> {
        self.all.iter().filter(move |input| {
            // Otherwise the consent to a rollout would itself seem to cause one.
            let is_ours = input.path.last().is_some_and(|key| key.starts_with("nodegate.io/"));
            overlap(&input.path, read) && !(read.is_empty() && is_ours)
        })
    }
}

impl<'a> Input<'a> {
    fn source(&self) -> Source<'a> {
        Source::new(self.holder, &self.location)
    }

    /// The part of the value that `read` leads to, or the plain value that is in its way.
    fn seen_by(&self, read: &Read) -> &Value {
        let below = read.iter().skip(self.path.len()).filter(|_| !self.path.is_empty());
        below.fold(&self.value, |value, name| match value {
            Value::Object(members) => members.get(name).unwrap_or(&Value::Null),
            other => other,
        })
    }

    fn change_from(&self, before: Option<&Self>) -> ChangedInput<'a> {
        let given_before = before.and_then(|it| match it.sort {
            InputSort::Defined { given, .. } => given,
            _ => None,
        });
        match &self.sort {
            InputSort::Defined { definition, given } if *given == given_before => ChangedInput {
                source: definition.clone(),
                reaches_cluster: before.is_none_or(|it| it.value.is_null()),
            },
            _ => ChangedInput { source: self.source(), reaches_cluster: true },
        }
    }
}

/// Whether one path leads to the other, or both are the same.
pub(super) fn overlap(one: &[String], other: &[String]) -> bool {
    one.iter().zip(other).all(|(one, other)| one == other)
}

/// Whether a tool has yet to fill in some text in `value`.
pub(crate) fn has_variable(value: &Value) -> bool {
    match value {
        Value::String(text) => text.lines().any(|it| placeholder::Variable::in_value(it).is_some()),
        Value::Array(items) => items.iter().any(has_variable),
        Value::Object(members) => members.values().any(has_variable),
        _ => false,
    }
}

fn assemble(inputs: &[Input<'_>], value_of: impl Fn(&Input<'_>) -> Value) -> Value {
    let mut data = json!({});
    let is_seen = |it: &&Input<'_>| !it.value.is_null() && !matches!(it.sort, InputSort::Undefined);
    for input in inputs.iter().filter(is_seen) {
        super::pointer::set(&mut data, &input.path, value_of(input));
    }
    data
}

/// A group's override wins over the topology's value, and that over the class's default. It mirrors
/// `defaultClusterVariables` in cluster-api's `internal/topology/variables`.
fn variables(section: Section<'_>) -> Vec<Input<'_>> {
    let cluster = section.blueprint.cluster;
    let lists = section.group.map(|group| &group.overrides).into_iter();
    let lists = Vec::from_iter(lists.chain([&cluster.topology.variables]));
    let given = || lists.iter().flat_map(|list| list.iter());
    let undefined = |path, value, location: &Location| Input {
        path,
        value,
        holder: &cluster.meta,
        location: location.clone(),
        sort: InputSort::Undefined,
    };

    // Of two with the same name, the map keeps the later, so the overrides go last.
    let mut by_name = HashMap::<_, _>::from_iter(given().rev().map(|it| (it.name.as_str(), it)));
    let mut inputs = Vec::new();
    if let Some(class) = section.blueprint.class {
        for definition in &class.variables {
            let own = by_name.remove(definition.name.as_str());
            inputs.push(defined(section, &class.meta, definition, own));
        }
    }
    for variable in given().filter(|it| by_name.remove(it.name.as_str()).is_some()) {
        let value = variable.value.known().cloned().unwrap_or_default();
        inputs.push(undefined(
            vec![variable.name.as_str().into()],
            value,
            &variable.value.location,
        ));
    }
    // These may turn out to set any variable, so every read reaches them.
    let unnamed = given().filter(|it| it.name.has_placeholder());
    let unnamed = unnamed.map(|it| json!([it.name.as_str(), it.value.known()]));
    let unread = lists.iter().filter_map(|list| match &list.written {
        Written::Unknown(value) => Some((**value).clone()),
        _ => None,
    });
    let unknown = Vec::from_iter(unnamed.chain(unread));
    if !unknown.is_empty() {
        inputs.push(undefined(Read::new(), unknown.into(), &cluster.topology.variables.location));
    }
    inputs
}

fn defined<'a>(
    section: Section<'a>,
    class: &'a Meta,
    definition: &'a VariableDefinition,
    own: Option<&'a Variable>,
) -> Input<'a> {
    let cluster = section.blueprint.cluster;
    let given = own.and_then(|variable| variable.value.known());
    let mut value = given.or(definition.default.known()).cloned().unwrap_or_default();
    fill_defaults(&mut value, &definition.schema);
    let default = &definition.default;
    let place = if default.is_written() { &default.location } else { &definition.name.location };
    Input {
        path: vec![definition.name.as_str().to_owned()],
        value,
        holder: &cluster.meta,
        location: own.map_or(&cluster.topology.variables.location, |it| &it.value.location).clone(),
        sort: InputSort::Defined { definition: Source::new(class, place), given },
    }
}

/// Adds the defaults of the members, at any depth, as the API server does for a structural schema.
fn fill_defaults(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|it| fill_defaults(it, schema.at("items")))
        }
        Value::Object(members) => {
            let properties = schema.at("properties");
            for (name, property) in properties.as_object().into_iter().flatten() {
                let default = property.at("default");
                if !default.is_null() && members.get(name).is_none_or(Value::is_null) {
                    members.insert(name.clone(), default.clone());
                }
            }
            for (name, member) in members {
                let own = properties.get(name).unwrap_or(schema.at("additionalProperties"));
                fill_defaults(member, own);
            }
        }
        _ => {}
    }
}
