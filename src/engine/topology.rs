//! Judges the objects that Cluster API makes from a topology, by the rules of their kinds.
//!
//! Nobody can edit those objects. So each finding is traced to the Cluster, the class or the
//! template that has caused it, and is reported when that one is judged. Admission does none of
//! this, since it watches few of the templates and would render a topology on every write.

mod overlay;
mod show;
#[cfg(test)]
pub(super) mod tests;

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use self::overlay::Overlay;
pub(super) use self::show::rendering;
use super::{Change, ReviewContext, Secrets, Validator, Verdict, placeholders, validator_for};
use crate::adapters;
use crate::adapters::topology::{Blueprint, Object, Patched, Rendered, Source, Traced, Writer};
use crate::kinds::cluster_api;
use crate::model::class::Class;
use crate::model::cluster::Cluster;
use crate::model::{AnyPart, Id, Part};
use crate::neighbours::{Arriving, Neighbours};
use crate::policy::{Finding, Findings, Json, Lookup, Origin, Premise, Related};

/// A class and its templates are judged as they are rendered for at most this many Clusters.
const MOST_CLUSTERS: usize = 8;
/// These rules are about applying a manifest again, which nobody does to a rendered object.
const ABOUT_APPLYING: [&str; 1] = ["azure-template-blank-ssh-key"];

/// Adds to an object's own `findings` those that it causes in rendered objects.
pub(super) fn add_findings(
    change: Change<'_>,
    context: ReviewContext<'_>,
    findings: &mut Vec<Finding>,
) {
    let stored = Neighbours::new(context.lookup);
    if matches!(context.caller.origin, Origin::Webhook { .. }) || !takes_part(change.new, stored) {
        return;
    }
    let subject = Arriving::new(adapters::convert(change.new));
    let neighbours = stored.with(&subject);
    let trial = Trial { subject: &subject.part, is_update: change.old.is_some(), context };
    let own = findings.len();
    let mut seen = HashSet::new();
    for cluster in clusters_using(&subject.part, neighbours) {
        let Some(class) = neighbours.follow::<Class>(&cluster.topology.class) else { continue };
        let find = |id: &Id| neighbours.get(id);
        let blueprint = Blueprint { cluster: &cluster, class: Some(&class), find: &find };
        for Caused { mut finding, gist } in trial.findings(blueprint) {
            finding.certain_assuming(Premise::IsManifest);
            if seen.insert((finding.field.clone(), gist)) && !is_told(&finding, findings, own) {
                findings.push(finding);
            }
        }
    }
}

/// Whether it is a Cluster with a topology, a class, or a template of a class in view.
fn takes_part(object: &Value, neighbours: Neighbours<'_>) -> bool {
    let kind = object.text("kind");
    let has_role = match kind {
        "Cluster" => !object.at("spec.topology").is_null(),
        "ClusterClass" => true,
        _ => {
            kind.ends_with("Template")
                && !neighbours.naming::<Class>(&Id::of(object)).found.is_empty()
        }
    };
    has_role && adapters::converts(object.group(), kind)
}

/// Of Clusters that have the same version, groups and variables, one stands for all.
fn clusters_using(subject: &AnyPart, neighbours: Neighbours<'_>) -> Vec<Arc<Part<Cluster>>> {
    let classes = match subject {
        AnyPart::Cluster(cluster) => return vec![cluster.clone()],
        AnyPart::Class(class) => vec![class.clone()],
        template => neighbours.naming::<Class>(&template.meta().id).found,
    };
    let mut sorts = HashSet::new();
    let is_new_sort = |cluster: &Arc<Part<Cluster>>| {
        let topology = &cluster.topology;
        let workers = topology.groups.iter().map(|group| &group.worker_class);
        let variables = topology.variables.iter().map(|variable| &variable.name);
        let texts =
            [&topology.class.name, &topology.version].into_iter().chain(workers).chain(variables);
        sorts.insert(Vec::from_iter(texts.map(|text| text.as_str().to_owned())))
    };
    let clusters = classes.iter().flat_map(|class| neighbours.naming::<Cluster>(class.id()));
    clusters.filter(is_new_sort).take(MOST_CLUSTERS).collect()
}

/// Whether one of the first `own` findings says it already. If that one only doubted it, because a
/// patch might have mended it, it gives way to the certain one.
fn is_told(new: &Finding, findings: &mut [Finding], own: usize) -> bool {
    for known in findings.iter_mut().take(own) {
        if known.subject() == new.subject() {
            if new.is_error() && !known.is_error() {
                *known = new.clone();
            }
            return true;
        }
        if known.is_error()
            && (known.field.starts_with(&new.field) || new.field.starts_with(&known.field))
        {
            return true;
        }
    }
    false
}

/// A finding on the subject.
struct Caused {
    finding: Finding,
    /// Its message without the part that says in which rendered object it was found.
    gist: String,
}

struct Trial<'a> {
    /// The object that is being judged.
    subject: &'a AnyPart,
    is_update: bool,
    context: ReviewContext<'a>,
}

impl Trial<'_> {
    fn findings(&self, blueprint: Blueprint<'_>) -> Vec<Caused> {
        let sections = Vec::from_iter(blueprint.sections().map(|section| section.render()));
        let mut faults = Findings::default();
        for section in &sections {
            match self.subject {
                AnyPart::Cluster(_) => cluster_api::check_patches_for_cluster(section, &mut faults),
                AnyPart::Class(_) => cluster_api::check_patches_of_class(section, &mut faults),
                _ => {}
            }
        }
        let as_caused = |finding: Finding| Caused { gist: finding.message.clone(), finding };
        let mut caused = Vec::from_iter(faults.into_vec().into_iter().map(as_caused));

        let of_section =
            |section| complete_objects(section).into_iter().map(move |it| (section, it));
        let objects = Vec::from_iter(sections.iter().flat_map(of_section));
        let values = Vec::from_iter(objects.iter().map(|(_, object)| object.as_if_written()));
        let overlay = Overlay::new(self.context, &blueprint.with_references(&sections), &values);
        for ((section, object), value) in objects.iter().zip(&values) {
            if self.may_have_caused_faults_in(object) {
                let mut found = self.judge(value, Lookup(&overlay));
                for finding in &mut found {
                    finding.related.retain(|it| values.iter().all(|made| made.name() != it.name));
                }
                caused.extend(found.into_iter().filter_map(|it| self.retell(it, section, object)));
            }
        }
        caused
    }

    /// It saves judging an object whose findings would all be traced to others.
    fn may_have_caused_faults_in(&self, object: &Object<'_, '_>) -> bool {
        let template = object.template;
        match self.subject {
            AnyPart::Cluster(_) => {
                template.is_none_or(|it| !it.steps.is_empty()) || object.has_size()
            }
            AnyPart::Class(_) => template.is_some_and(|it| !it.steps.is_empty() || !is_judged(it)),
            subject => template
                .and_then(|it| it.written.as_ref())
                .is_some_and(|it| it.meta().id == subject.meta().id),
        }
    }

    fn judge(&self, object: &Value, lookup: Lookup<'_>) -> Vec<Finding> {
        let Some(validator) = judging(object).filter(|it| (it.profile.is_judged)(object, lookup))
        else {
            return Vec::new();
        };
        // What only a cluster's first machine reads is no longer certain to be read in an update.
        let change = Change { new: object, old: self.is_update.then_some(object) };
        let mut findings = validator.ungraded(change, ReviewContext { lookup, ..self.context });
        findings.retain(|finding| !ABOUT_APPLYING.contains(&&*finding.rule.name));
        if findings.is_empty() {
            return findings;
        }
        let mut verdict = Verdict { findings, ..Verdict::default() };
        placeholders::excuse(&mut verdict, object);
        let secrets = Secrets::of(object);
        verdict.findings.iter_mut().for_each(|finding| secrets.mask(finding));
        verdict.findings
    }

    /// Moves a finding on a rendered object to its source, if that is in the subject.
    fn retell(
        &self,
        mut finding: Finding,
        section: &Rendered<'_>,
        object: &Object<'_, '_>,
    ) -> Option<Caused> {
        let Blame { source, through } = blame(&finding, section, object)?;
        if source.object.id != self.subject.meta().id {
            return None;
        }
        let gist = finding.message.clone();
        if matches!(self.subject, AnyPart::Class(_) | AnyPart::Cluster(_)) {
            let kind = object.value.text("kind");
            let holder = match section.section.group {
                Some(_) => format!("{kind} of {}", section.section.title()),
                None => format!("rendered {kind}"),
            };
            finding.message = format!("in the {holder}, {} {gist}", finding.field);
            // Variables and the values of patches may be secret.
            (finding.value, finding.line) = (None, None);
        }
        finding.field = source.field;
        finding.related.extend(through);
        Some(Caused { finding, gist })
    }
}

/// The objects of which nothing is unknown. A rule could miss in the others what a patch adds.
fn complete_objects<'r, 'a>(section: &'r Rendered<'a>) -> Vec<Object<'r, 'a>> {
    let are_all_complete = section.templates.iter().all(Patched::is_complete);
    let mut objects = section.objects();
    objects.retain(|object| object.template.map_or(are_all_complete, Patched::is_complete));
    objects
}

fn judging(object: &Value) -> Option<&'static Validator> {
    validator_for(object).filter(|validator| validator.profile.admission.reviews_writes())
}

fn is_judged(template: &Patched<'_>) -> bool {
    judging(&template.document).is_some()
}

/// Where a person would mend a finding.
struct Blame<'r> {
    source: Source<'r>,
    /// The other place that is involved.
    through: Option<Related>,
}

/// It is `None` for a value that is made up, or that other rules judge where it is written.
fn blame<'r>(
    finding: &Finding,
    section: &'r Rendered<'_>,
    object: &Object<'r, '_>,
) -> Option<Blame<'r>> {
    let Blueprint { cluster, class, .. } = section.section.blueprint;
    let field = match object.trace(&finding.field) {
        Traced::Template(field) => field,
        Traced::Cluster(source) => return Some(Blame { source, through: None }),
        Traced::Elsewhere => return None,
    };
    let (class, template) = (&class?.meta, object.template?);
    let for_cluster = cluster.meta.related(&cluster.topology, "as rendered for this Cluster");
    Some(match template.writer_of(&field) {
        Writer::Step(step) if !step.is_known() => return None,
        Writer::Step(step) => match section.inputs.source_of_variable(&step.reads) {
            Some(source) => Blame { source, through: class.related(step.field(), "the patch") },
            None => Blame { source: Source::new(class, step.field()), through: for_cluster },
        },
        // The rules of a kind outside the model have said the same of the template as written.
        Writer::Template(_) if judging(&template.document).is_some_and(|it| !it.is_in_stack) => {
            return None;
        }
        Writer::Template(field) if is_judged(template) => Blame {
            source: Source::new(template.written.as_ref()?.meta(), field),
            through: for_cluster,
        },
        Writer::Template(_) => {
            Blame { source: Source::new(class, &template.of_class.reference), through: for_cluster }
        }
    })
}
