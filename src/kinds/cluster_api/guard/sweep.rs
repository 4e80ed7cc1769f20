//! The machines that go with a Namespace or a CRD, and those that are guarded at all.

use jiff::Timestamp;

use super::Sort;
use super::survey::{Survey, Width};
use super::usage::{Usage, is_exempt, is_in_use};
use crate::apis::cluster_api::GROUP;
use crate::checks::guard::{MOST_NAMED, SweptMachines};
use crate::effects::sweep::Sweep;
use crate::model::{AnyPart, Id};
use crate::policy::{Answer, Exemption, InView, Lookup, Request};
use crate::syntax::text::first_few;

/// What deleting `request.new`, a Namespace or a CRD, would do to clusters that have no consent.
pub(crate) fn losses<S>(request: &Request<'_, S>) -> SweptMachines {
    let sweep = Sweep::read(request.new.raw);
    let width =
        if matches!(sweep, Sweep::Namespace { .. }) { Width::Namespace } else { Width::Everything };
    let survey = Survey::new(request.lookup, width);
    let parts = swept(sweep, survey);
    let guarding = Guarding { survey, exemptions: request.settings.exemptions, now: request.now };
    let mut hits = Vec::from_iter(parts.found.iter().filter_map(|part| guarding.hit(part)));
    let is_complete = parts.is_complete && !hits.iter().any(|hit| hit.usage.is_unknown());
    hits.retain(|hit| !hit.usage.is_unknown());
    SweptMachines { loss: describe(&hits, survey), is_complete }
}

/// The outermost objects that go. In files, a group may be in view without its Cluster.
fn swept(sweep: Sweep<'_>, survey: Survey<'_>) -> InView<AnyPart> {
    match sweep {
        Sweep::Definition { group, kind, .. } if Sort::of(group, kind).is_some() => {
            survey.every(group, kind, None)
        }
        Sweep::Definition { .. } => InView::none(),
        Sweep::Namespace { name } => {
            let mut parts = survey.every(GROUP, "Cluster", Some(name));
            if parts.is_complete {
                return parts;
            }
            for kind in ["MachineDeployment", "MachinePool"] {
                let groups = survey.every(GROUP, kind, Some(name)).into_iter();
                parts.found.extend(groups.filter(|it| survey.cluster_of(it).found().is_none()));
            }
            parts
        }
    }
}

struct Guarding<'a> {
    survey: Survey<'a>,
    exemptions: &'a [Exemption],
    now: Timestamp,
}

/// An object whose machines are in use.
struct Hit<'a> {
    id: &'a Id,
    usage: Usage,
}

impl Guarding<'_> {
    /// It is `None` if the object could be deleted by itself, too.
    fn hit<'p>(&self, part: &'p AnyPart) -> Option<Hit<'p>> {
        let meta = part.meta();
        let cluster = self.survey.cluster_of(part);
        let of_cluster = cluster.clone().found();
        let mut lives = of_cluster.iter().map(|it| &it.meta.life).chain([&meta.life]);
        if lives.any(|it| it.is_being_deleted || it.deletion_consent.holds_at(self.now))
            || is_exempt(meta, &cluster, self.exemptions)
        {
            return None;
        }
        Some(Hit { id: &meta.id, usage: self.usage(part)? })
    }

    fn usage(&self, part: &AnyPart) -> Option<Usage> {
        let meta = part.meta();
        let machine = match Sort::of(&meta.group, &meta.id.kind)? {
            Sort::Machine => part.clone(),
            sort @ Sort::InfrastructureMachine => match self.survey.user_of(part, sort) {
                Answer::Unknown => return Some(Usage::unknown()),
                answer => answer.found()?,
            },
            sort => return self.survey.usage_of(part, sort),
        };
        let AnyPart::Machine(machine) = machine else { return None };
        is_in_use(&machine).then(|| Usage::of_one(machine))
    }
}

fn describe(hits: &[Hit<'_>], survey: Survey<'_>) -> Option<String> {
    let all = Usage::together(hits.iter().map(|hit| &hit.usage))?;
    let name = |Hit { id, .. }: &Hit<'_>| format!("{} {}/{}", id.kind, id.namespace, id.name);
    let whose = first_few(&Vec::from_iter(hits.iter().map(name)), MOST_NAMED);
    Some(format!("wipe {} of {whose}", all.describe(survey)))
}

/// How the guard stands towards one Cluster.
pub(crate) struct Standing {
    pub cluster: Id,
    pub protection: Protection,
}

#[derive(Clone, Copy)]
pub(crate) enum Protection {
    /// So many of its machines are in use. That is 0 if only a control plane runs, which has none.
    Guarded(u64),
    /// It has never come up, or it is being deleted.
    NotInUse,
    Exempt,
    /// Its machines could not be read.
    Unknown,
}

/// Every Cluster of one namespace, or of all.
pub(crate) fn standings(
    lookup: Lookup<'_>,
    namespace: Option<&str>,
    exemptions: &[Exemption],
) -> InView<Standing> {
    let survey =
        Survey::new(lookup, if namespace.is_some() { Width::Namespace } else { Width::Everything });
    survey.every(GROUP, "Cluster", namespace).filter_map(|part| {
        let meta = part.meta();
        let protection = match survey.usage_of(&part, Sort::Cluster) {
            _ if is_exempt(meta, &survey.cluster_of(&part), exemptions) => Protection::Exempt,
            Some(usage) if usage.is_unknown() => Protection::Unknown,
            Some(usage) if !meta.life.is_being_deleted => Protection::Guarded(usage.count),
            _ => Protection::NotInUse,
        };
        Some(Standing { cluster: meta.id.clone(), protection })
    })
}
