//! Compares two renderings of a group, and traces each difference to what a person has edited.

use std::collections::HashSet;

use crate::adapters;
use crate::adapters::topology::{
    Difference, Object, Patched, Read, Rendered, Source, Step, Traced, Writer, has_variable,
    template_differences,
};
use crate::kinds::cluster_api::plan::group::reason;
use crate::kinds::cluster_api::plan::rollout::{Reach, Reason};
use crate::model::class::{Class, Makes};
use crate::model::group::Group;
use crate::model::{AnyPart, Meta, Part, Role};
use crate::policy::{FieldPath, Trigger};

const UNSEEN_CLASS: &str = "if the class, which is not in view, then gives other templates";
const UNSEEN_TEMPLATE: &str = "if the template, which is not in view, then differs";
const UNRENDERED: &str = "if a patch that cannot be rendered then gives other templates";
const MAY_BE_EQUAL: &str = "unless a default, a conversion or a placeholder makes it no change";
const STORED_DEFAULT: &str = "unless the stored Cluster keeps the variable's former default";
const IN_PLACE: &str = "if the pool's provider rolls for it";

/// One group, rendered before and after a change.
pub(super) struct Comparison<'r, 'a> {
    pub old: &'r Rendered<'a>,
    pub new: &'r Rendered<'a>,
}

/// An edit for which machines are replaced.
struct Cause {
    trigger: Trigger,
    /// The condition on which they are, if it is not certain.
    doubt: Option<&'static str>,
}

impl Cause {
    fn doubted(self, doubt: Option<&'static str>) -> Self {
        Self { doubt: doubt.or(self.doubt), ..self }
    }
}

/// The control plane that a section is rendered to.
pub(super) struct ControlPlane<'r, 'a> {
    object: Object<'r, 'a>,
    pub group: std::sync::Arc<Part<Group>>,
}

impl<'r, 'a> ControlPlane<'r, 'a> {
    pub(super) fn of(section: &'r Rendered<'a>) -> Option<Self> {
        let object = section.object_from(section.template(Makes::ControlPlane)?)?;
        let group = Group::of(&adapters::convert(&object.value))?.clone();
        Some(Self { object, group })
    }
}

impl Comparison<'_, '_> {
    /// The edits after which the group's machines are outdated, each named once.
    pub(super) fn reasons(
        &self,
        control_planes: Option<&[ControlPlane<'_, '_>; 2]>,
    ) -> Vec<Reason> {
        let mut causes = self.of_topology();
        causes.extend(self.of_class());
        let mut reasons =
            Vec::from_iter(control_planes.map(|it| self.of_control_plane(it, &mut causes)));
        causes.sort_by_key(|cause| cause.doubt);
        for alike in causes.chunk_by(|one, other| one.doubt == other.doubt) {
            let doubt = alike.first().and_then(|cause| cause.doubt);
            reasons.push(Reason {
                causes: alike.iter().map(|cause| cause.trigger.clone()).collect(),
                reach: if doubt.is_some() { Reach::PerhapsAll } else { Reach::All },
                note: doubt.unwrap_or_default(),
            });
        }
        reasons.sort_by_key(|reason| !matches!(reason.reach, Reach::All));
        let mut seen = HashSet::new();
        for reason in &mut reasons {
            reason.causes.retain(|it| seen.insert((it.object.clone(), it.field.clone())));
        }
        reasons
    }

    /// The version and the failure domains, which no patch can change.
    fn of_topology(&self) -> Vec<Cause> {
        let (old, new) = (self.old.section, self.new.section);
        let mut causes = Vec::new();
        let (before, version) =
            (&old.blueprint.cluster.topology.version, &new.blueprint.cluster.topology.version);
        if version.is_other_version_than(before) {
            let is_unfilled = version.has_placeholder() || before.has_placeholder();
            causes.push(Cause {
                trigger: Trigger::at(version),
                doubt: is_unfilled.then_some(MAY_BE_EQUAL),
            });
        }
        let (was, is) = (old.failure_domain(), new.failure_domain());
        if was.map(|(_, domain)| domain) != is.map(|(_, domain)| domain) {
            let own = old
                .group
                .zip(new.group)
                .map(|(old, new)| (&old.failure_domain, &new.failure_domain));
            let trigger = match own.filter(|(old, new)| old != new) {
                Some((_, edited)) => Some(Trigger::at(edited)),
                None => is.or(was).map(|(holder, domain)| self.in_class(holder, domain)),
            };
            let is_seen = old.blueprint.class.is_some() && new.blueprint.class.is_some();
            let is_own = own.is_some_and(|(old, new)| old.is_set() && new.is_set());
            let doubt = (!is_seen && !is_own).then_some(UNSEEN_CLASS);
            causes.extend(trigger.map(|trigger| Cause { trigger, doubt }));
        }
        let [was, is] = [old, new].map(|side| {
            side.passed_on()
                .rev()
                .map(|(holder, it)| (holder, &it.failure_domains))
                .find(|(_, it)| it.is_written())
        });
        if was.map(|(_, domains)| domains) != is.map(|(_, domains)| domains) {
            let trigger = is.or(was).map(|(holder, it)| self.trigger(&Source::new(holder, it)));
            causes.extend(trigger.map(|trigger| Cause { trigger, doubt: Some(IN_PLACE) }));
        }
        causes
    }

    fn of_class(&self) -> Vec<Cause> {
        let blueprint = self.new.section.blueprint;
        let class_name =
            |doubt| Cause { trigger: Trigger::at(&blueprint.cluster.topology.class.name), doubt };
        if self.old.templates.is_empty() != self.new.templates.is_empty() {
            return vec![class_name(Some(UNSEEN_CLASS))];
        }
        if self.new.templates.is_empty() {
            return self
                .of_inputs(&[Read::new()])
                .map(|it| it.doubted(Some(UNSEEN_CLASS)))
                .collect();
        }
        let mut causes = Vec::new();
        for is in &self.new.templates {
            let Some(was) = self.old.template(is.of_class.makes) else {
                causes.extend(self.of_reference(is).map(|it| it.doubted(Some(UNSEEN_TEMPLATE))));
                continue;
            };
            causes.extend(self.of_template(was, is));
            let doubt = if is.written.is_some() { UNRENDERED } else { UNSEEN_TEMPLATE };
            causes.extend(
                self.of_unknown_steps(was, is).into_iter().map(|it| it.doubted(Some(doubt))),
            );
        }
        causes
    }

    fn of_template(&self, was: &Patched<'_>, is: &Patched<'_>) -> Vec<Cause> {
        if was.written.is_none() || is.written.is_none() {
            let (old, new) = (&was.of_class.reference, &is.of_class.reference);
            let is_same = old.target() == new.target()
                && old.written_type == new.written_type
                && was.written.is_some() == is.written.is_some();
            let cause = self.of_reference(is).filter(|_| !is_same);
            return Vec::from_iter(cause.map(|it| it.doubted(Some(UNSEEN_TEMPLATE))));
        }
        if is.of_class.makes == Makes::ControlPlane {
            return Vec::new();
        }
        let explain = |Difference { field, is_certain }| {
            let in_place = (!self.new.stays_template(is)).then_some(IN_PLACE);
            let doubt = in_place.or((!is_certain).then_some(MAY_BE_EQUAL));
            self.of_field(was, is, &field).into_iter().map(move |cause| cause.doubted(doubt))
        };
        template_differences(&was.document, &is.document).into_iter().flat_map(explain).collect()
    }

    /// A control plane is edited in place, and its provider decides what replaces machines. The
    /// certain edits make the reason that is returned, and the others are added to `doubtful`.
    fn of_control_plane(
        &self,
        [old, new]: &[ControlPlane<'_, '_>; 2],
        doubtful: &mut Vec<Cause>,
    ) -> Reason {
        let (mut certain, mut edits) = (Vec::new(), Vec::new());
        for edit in new.group.meta.rolling_edits(&old.group.meta) {
            let values = [edit.field.find(&old.object.value), edit.field.find(&new.object.value)];
            let doubt = values.into_iter().flatten().any(has_variable).then_some(MAY_BE_EQUAL);
            let causes = self.of_control_plane_field(new, &edit.field).into_iter();
            let (sure, unsure): (Vec<_>, _) =
                causes.map(|it| it.doubted(doubt)).partition(|it| it.doubt.is_none());
            edits.extend((!sure.is_empty()).then_some(edit));
            certain.extend(sure.into_iter().map(|cause| cause.trigger));
            doubtful.extend(unsure);
        }
        Reason { causes: certain, ..reason(edits) }
    }

    /// What was edited to change this field of the rendered control plane.
    pub(super) fn trace(
        &self,
        control_plane: &ControlPlane<'_, '_>,
        field: &FieldPath,
    ) -> Vec<Trigger> {
        self.of_control_plane_field(control_plane, field).into_iter().map(|it| it.trigger).collect()
    }

    fn of_control_plane_field(
        &self,
        control_plane: &ControlPlane<'_, '_>,
        field: &FieldPath,
    ) -> Vec<Cause> {
        let templates = self.old.template(Makes::ControlPlane).zip(control_plane.object.template);
        match (control_plane.object.trace(field), templates) {
            (Traced::Template(field), Some((was, is))) => self.of_field(was, is, &field),
            (Traced::Cluster(source), _) => {
                vec![Cause { trigger: self.trigger(&source), doubt: None }]
            }
            _ => Vec::new(),
        }
    }

    /// Why two patched templates differ at `field`. It gives at least one cause.
    fn of_field(&self, was: &Patched<'_>, is: &Patched<'_>, field: &FieldPath) -> Vec<Cause> {
        let is_only_in = |step: &Step<'_>, other: &Patched<'_>| {
            step.is_known() && !other.steps.iter().any(|it| it.does_same_as(step))
        };
        let added = is.steps_at(field).filter(|step| is_only_in(step, was));
        let mut causes = Vec::from_iter(added.flat_map(|step| self.of_step(step)));
        if causes.is_empty() {
            let gone = was.steps_at(field).filter(|step| is_only_in(step, is));
            causes.extend(gone.flat_map(|step| self.of_step(step)));
        }
        match is.writer_of(field) {
            Writer::Template(at) if causes.is_empty() || is_edited_at(was, is, &at) => {
                causes.extend(self.of_written_field(was, is, at));
            }
            // The same steps have run in another order.
            Writer::Step(step) if causes.is_empty() => causes.extend(self.of_edited_step(step)),
            Writer::Template(_) | Writer::Step(_) => {}
        }
        let doubt = (was.is_in_doubt_at(field) || is.is_in_doubt_at(field)).then_some(UNRENDERED);
        causes.into_iter().map(|cause| cause.doubted(doubt)).collect()
    }

    /// An operation that only one side applies, or that gives another value.
    fn of_step(&self, step: &Step<'_>) -> Vec<Cause> {
        let is_in =
            |side: &Rendered<'_>| side.section.blueprint.class.is_some_and(|it| has_step(it, step));
        let by_inputs = Vec::from_iter(self.of_inputs(&step.all_reads()));
        if is_in(self.old) && is_in(self.new) && !by_inputs.is_empty() {
            by_inputs
        } else {
            Vec::from_iter(self.of_edited_step(step))
        }
    }

    /// The operation, or if the class no longer has it, its patch or the list of patches.
    fn of_edited_step(&self, step: &Step<'_>) -> Option<Cause> {
        let class = self.new.section.blueprint.class?;
        let field = match class.patches.iter().find(|patch| patch.name == step.patch.name) {
            Some(patch) if std::ptr::eq(patch, step.patch) => step.field(),
            Some(patch) => patch.into(),
            None => (&class.patches).into(),
        };
        Some(Cause { trigger: self.in_class(&class.meta, field), doubt: None })
    }

    /// What cannot be rendered may differ if it is written otherwise, or reads what has changed.
    fn of_unknown_steps(&self, was: &Patched<'_>, is: &Patched<'_>) -> Vec<Cause> {
        let unknown = Vec::from_iter(was.steps.iter().chain(&is.steps).filter(|it| !it.is_known()));
        if unknown.is_empty() {
            return Vec::new();
        }
        let mut reads = Vec::from_iter(unknown.iter().flat_map(|step| step.all_reads()));
        reads.sort_unstable();
        reads.dedup();
        let mut causes = Vec::from_iter(self.of_inputs(&reads));
        let same =
            was.steps.iter().zip(&is.steps).take_while(|(a, b)| a.is_written_like(b)).count();
        let first_other = is.steps.get(same).filter(|_| is.steps.len() >= was.steps.len());
        causes.extend(
            first_other.or(was.steps.get(same)).into_iter().flat_map(|it| self.of_step(it)),
        );
        causes
    }

    fn of_inputs(&self, reads: &[Read]) -> impl Iterator<Item = Cause> + use<> {
        let changed = self.new.inputs.changed_since(&self.old.inputs, reads);
        let causes = changed.into_iter().map(|input| Cause {
            trigger: self.trigger(&input.source),
            doubt: (!input.reaches_cluster).then_some(STORED_DEFAULT),
        });
        Vec::from_iter(causes).into_iter()
    }

    fn of_written_field(
        &self,
        was: &Patched<'_>,
        is: &Patched<'_>,
        field: FieldPath,
    ) -> Option<Cause> {
        let template = is.written.as_ref()?.meta();
        if was.written.as_ref()?.meta().id != template.id {
            return self.of_reference(is);
        }
        Some(Cause { trigger: template.trigger(field), doubt: None })
    }

    fn of_reference(&self, template: &Patched<'_>) -> Option<Cause> {
        let class = &self.new.section.blueprint.class?.meta;
        Some(Cause {
            trigger: self.in_class(class, &template.of_class.reference.name),
            doubt: None,
        })
    }

    fn trigger(&self, source: &Source<'_>) -> Trigger {
        if source.object.id == *self.new.section.blueprint.cluster.id() {
            return source.field.clone().into();
        }
        self.in_class(source.object, source.field.clone())
    }

    /// If the Cluster has chosen another class or worker class, that is the edit, and not the field.
    fn in_class(&self, class: &Meta, field: impl Into<FieldPath>) -> Trigger {
        let (old, new) = (self.old.section, self.new.section);
        let chosen = &new.blueprint.cluster.topology.class;
        match new.group {
            _ if *chosen != old.blueprint.cluster.topology.class => Trigger::at(&chosen.name),
            Some(group) if old.slot() != new.slot() => Trigger::at(&group.worker_class),
            _ => class.trigger(field),
        }
    }
}

fn has_step(class: &Class, step: &Step<'_>) -> bool {
    let patches = class.patches.iter().filter(|patch| patch.enabled_if == step.patch.enabled_if);
    let definitions = patches.flat_map(|patch| &patch.definitions);
    definitions.flat_map(|it| &it.operations).any(|operation| Some(operation) == step.operation)
}

fn is_edited_at(was: &Patched<'_>, is: &Patched<'_>, field: &FieldPath) -> bool {
    let written = |template: &Option<AnyPart>| {
        field.find(&template.as_ref()?.meta().document.unpack()).cloned()
    };
    written(&was.written) != written(&is.written)
}

/// Cluster API changes nothing of a topology while one of its patches fails. These are the edits
/// that end such a failure, in whichever section.
pub(super) fn of_mended_patches(was: &[Rendered<'_>], is: &[Rendered<'_>]) -> Vec<Trigger> {
    let (Some(old), Some(new)) = (was.iter().find(|it| it.faults().next().is_some()), is.first())
    else {
        return Vec::new();
    };
    let still_fails =
        |step: &Step<'_>| is.iter().flat_map(Rendered::faults).any(|it| it.is_written_like(step));
    let new = super::same_group(old, is).unwrap_or(new);
    let mended = was.iter().flat_map(Rendered::faults).filter(|step| !still_fails(step));
    let causes = mended.flat_map(|step| Comparison { old, new }.of_step(step));
    causes.map(|cause| cause.trigger).collect()
}
