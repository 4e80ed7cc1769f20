//! An ApplicationSet, after `GenerateApplications` in Argo CD's `applicationset/controllers`.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::generator::{self, Run};
use super::template::Syntax;
use super::{FINALIZER, application, source};
use crate::delivery::spec::{self, Object, Switch, non_empty};
use crate::delivery::{Content, Delivery, Handling, Source, Surroundings, Tool, paths};

const API_VERSION: &str = "argoproj.io/v1alpha1";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    generators: Vec<Value>,
    template: Value,
    template_patch: String,
    go_template: Switch,
    go_template_options: Vec<String>,
    sync_policy: SyncPolicy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SyncPolicy {
    preserve_resources_on_deletion: Switch,
    applications_sync: String,
}

pub(in crate::delivery) fn describe(
    object: &Value,
    surroundings: &dyn Surroundings,
) -> Option<Delivery> {
    let set: Object<Spec> = spec::read(object)?;
    let run = Run::new(spec::of(object), set.spec.syntax(), surroundings);
    let prunes =
        !["create-only", "create-update"].contains(&&*set.spec.sync_policy.applications_sync);
    Some(Delivery {
        contents: set.contents(&run),
        cluster: None,
        namespace: non_empty(&set.metadata.namespace).map(str::to_owned),
        substitution: None,
        handling: Handling {
            tool: Tool::ArgoCd,
            prunes,
            // Only a finalizer gives the controller the time to disown the Applications.
            cascades: prunes || !set.metadata.finalizers.iter().any(|it| it == FINALIZER),
            ..Handling::PRESUMED
        },
    })
}

impl Spec {
    fn syntax(&self) -> Syntax {
        let option = self.go_template_options.iter().rfind(|it| it.starts_with("missingkey="));
        let missing_key_is_error = option.is_some_and(|it| it == "missingkey=error");
        if self.go_template.is_on() { Syntax::Go { missing_key_is_error } } else { Syntax::Plain }
    }

    /// What a generator's own template sets overrides the common one (`mergeGeneratorTemplate`).
    fn template_for(&self, generator: &Value) -> Value {
        let mut template = self.template.clone();
        if let Some(own) = generator.get("template").filter(|it| it.is_object()) {
            spec::merge(&mut template, spec::without_zeros(own));
        }
        template
    }

    /// Stands for what one generator makes, once for each folder on which that depends.
    fn unknown(&self, why: &str, entry: &Value, template: &Value) -> Vec<Content> {
        let mut folders = generator::folders(entry);
        let has_git = !folders.is_empty();
        for source in sources(template).iter().filter(|it| it.chart.is_empty()) {
            // The git generator's own folders hold what its parameter `path` names.
            let is_found_by_git =
                has_git && source.path.starts_with("{{") && source.path.contains("path");
            if !is_found_by_git {
                folders.push((unfilled(source), paths::fixed_start(&source.path)));
            }
        }
        folders.dedup();
        let preserves = self.sync_policy.preserve_resources_on_deletion.is_on();
        let settings =
            json!([entry, template, self.template_patch, self.go_template_options, preserves]);
        let content =
            |folder| Content::Unknown { why: why.into(), settings: settings.clone(), folder };
        if folders.is_empty() {
            vec![content(None)]
        } else {
            folders.into_iter().map(Some).map(content).collect()
        }
    }

    /// Stands for the choices that one made-up cluster cannot show.
    fn choices(&self, run: &Run<'_>) -> Option<Content> {
        let mut actions = run.text.split("{{").skip(1).map(|it| it.trim_start_matches(['-', ' ']));
        let has_branches =
            actions.any(|it| ["if ", "with ", "range "].iter().any(|word| it.starts_with(word)));
        let undecided = run.undecided.take();
        let templates =
            has_branches.then(|| json!([self.template, self.template_patch, self.generators]));
        (run.has_unknown_cluster.get() && (has_branches || !undecided.is_empty())).then(|| {
            Content::Unknown {
                why: "it chooses by clusters that are not in view".into(),
                settings: json!([undecided, templates]),
                folder: None,
            }
        })
    }
}

fn sources(application: &Value) -> Vec<source::Spec> {
    let spec: application::Spec = spec::read(spec::of(application)).unwrap_or_default();
    spec.sources().iter().filter_map(spec::read).collect()
}

/// The repository of a template's source. A revision that is itself a template may be any.
fn unfilled(source: &source::Spec) -> Source {
    let revision = if source.target_revision.contains("{{") { "" } else { &source.target_revision };
    super::git_source(&source.repo_url, revision)
}

impl Object<Spec> {
    fn contents(&self, run: &Run<'_>) -> Vec<Content> {
        let mut applications = Vec::new();
        let mut contents = Vec::new();
        for entry in &self.spec.generators {
            for (kind, generator) in generator::kinds(entry) {
                let template = self.spec.template_for(generator);
                let made = run.generate(entry, kind).and_then(|all| {
                    generator::check_count(applications.len() + all.len())?;
                    all.iter()
                        .map(|it| self.application(&template, it, run))
                        .collect::<Result<Vec<_>, _>>()
                });
                match made {
                    Ok(made) => applications.extend(made),
                    Err(why) => contents.extend(self.spec.unknown(&why, entry, &template)),
                }
            }
        }
        // Argo CD refuses all but the first Application of a name.
        let mut names = HashSet::new();
        applications.retain(|it| names.insert(it.pointer("/metadata/name").map(Value::to_string)));
        if !applications.is_empty() {
            contents.insert(0, Content::Objects(applications));
            contents.extend(self.spec.choices(run));
        }
        contents
    }

    fn application(
        &self,
        template: &Value,
        parameters: &Value,
        run: &Run<'_>,
    ) -> Result<Value, String> {
        let mut application = run.templates.fill(template, parameters)?;
        let mut finalizers = finalizers_of(&application);
        if finalizers.is_empty() && !self.spec.sync_policy.preserve_resources_on_deletion.is_on() {
            finalizers.push(FINALIZER.into());
        }
        if !self.spec.template_patch.is_empty() {
            let patch =
                spec::parse(&run.templates.fill_text(&self.spec.template_patch, parameters)?);
            let patch =
                patch.filter(Value::is_object).ok_or("its templatePatch gives no YAML map")?;
            json_patch::merge(&mut application, &patch);
            // This is the only list that a strategic merge does not replace.
            let added = Vec::from_iter(
                finalizers_of(&patch).into_iter().filter(|it| !finalizers.contains(it)),
            );
            finalizers.extend(added);
        }
        if sources(&application).iter().any(|it| it.path.contains("${CLUSTER_")) {
            return Err("its path depends on clusters that are not in view".into());
        }
        let owner = json!({"apiVersion": API_VERSION, "kind": "ApplicationSet", "name": *self.metadata.name});
        let mut metadata = json!({"finalizers": finalizers, "ownerReferences": [owner]});
        if let Some(namespace) = non_empty(&self.metadata.namespace) {
            spec::merge(&mut metadata, json!({"namespace": namespace}));
        }
        let own = json!({"apiVersion": API_VERSION, "kind": "Application", "metadata": metadata});
        spec::merge(&mut application, own);
        Ok(application)
    }
}

fn finalizers_of(application: &Value) -> Vec<String> {
    let metadata = application.get("metadata").and_then(spec::read::<spec::Metadata>);
    metadata.unwrap_or_default().finalizers
}
