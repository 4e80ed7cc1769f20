//! What a change to a HibernationRequest does to its machines now.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::timeline::Timeline;
use super::{HibernationRequestSpec, selection};
use crate::hibernation::Power;
use crate::policy::{Action, Count, Effect, Json, Transition};

/// The request on one side of the change.
struct Side<'a> {
    object: &'a Value,
    spec: HibernationRequestSpec,
}

impl<'a> Side<'a> {
    fn read(object: &'a Value) -> Self {
        let spec = HibernationRequestSpec::deserialize(object.at("spec")).unwrap_or_default();
        Self { object, spec }
    }

    /// The state that it wants at `now`, if its schedules have been in force for a long time.
    fn wanted_by_old_schedules(&self, now: Timestamp) -> Option<Power> {
        Timeline::new(&self.spec, None).wanted(now).filter(|_| !self.spec.suspend)
    }

    /// The same for new schedules, which leave the machines as they are until their first tick.
    fn wanted_by_new_schedules(&self, now: Timestamp) -> Option<Power> {
        Timeline::as_stored(self.object, &self.spec, now).wanted(now).filter(|_| !self.spec.suspend)
    }
}

pub(super) fn plan(change: &Transition<'_>) -> Vec<Effect> {
    let old = change.old.map(Side::read);
    let new = change.new.map(Side::read);
    let Some(request) = new.as_ref().or(old.as_ref()) else { return Vec::new() };
    // The typed schedules are compared, because a time zone of UTC may be written or left out.
    let keeps_schedules = old
        .as_ref()
        .zip(new.as_ref())
        .is_some_and(|(old, new)| old.spec.schedules == new.spec.schedules);
    let before = old.as_ref().and_then(|old| old.wanted_by_old_schedules(change.now));
    let after = match &new {
        Some(new) if keeps_schedules => new.wanted_by_old_schedules(change.now),
        Some(new) => new.wanted_by_new_schedules(change.now),
        None => None,
    };
    let is_retargeted = !change.changes(&["spec.target"]).is_empty();
    let effect = |action| effect_on_machines(action, request, change);
    vec![match (before, after) {
        (Some(Power::Hibernating), _) if new.is_none() => {
            effect(Action::Release).noting("its machines stay asleep")
        }
        (_, Some(Power::Hibernating)) if before != after || is_retargeted => {
            effect(Action::PowerOff)
        }
        (Some(Power::Hibernating), Some(Power::Running)) => effect(Action::PowerOn),
        (None, Some(Power::Running)) if old.is_some() => {
            effect(Action::PowerOn).noting("if they are off")
        }
        _ if keeps_schedules => return Vec::new(),
        _ => {
            let causes = change.changes(&["spec.schedules"]);
            return Vec::from_iter(Effect::deferred(
                causes,
                "it counts from the next scheduled time",
            ));
        }
    }]
}

/// Only bare-metal hosts can be counted, because the machines of a cloud are not among the objects.
fn effect_on_machines(action: Action, request: &Side<'_>, change: &Transition<'_>) -> Effect {
    let select = |hosts| selection::select(hosts, request.object.namespace(), change.after);
    let selected = request.spec.target.bare_metal().map(select).unwrap_or_default();
    let count =
        if selected.is_empty() { Count::Unknown } else { Count::Exactly(selected.len() as u64) };
    let causes =
        change.changes(&["spec.powerState", "spec.override", "spec.suspend", "spec.target"]);
    Effect {
        servers: selected.into_iter().map(|host| host.name).collect(),
        ..Effect::new(action, count, causes)
    }
}
