//! When the machines are to sleep: `powerState`, `schedules`, `override` and `resumeTimeout`.

use jiff::Timestamp;

use super::HibernationRequestSpec;
use super::spec::{Override, Schedule};
use super::timeline::MOST_DAYS_OFF;
use crate::hibernation;
use crate::policy::{Findings, Path, Request, SPEC, rules};
use crate::syntax::cron::{self, Cron};
use crate::syntax::duration;

rules! {
    /// Powering off is never a default, so a request must say what it wants. With both fields,
    /// the schedules would never take effect.
    STATE_OR_SCHEDULES = deny "state-or-schedules";
    /// A schedule with no cron expression, an unreadable one or one for a day that does not exist
    /// never fires.
    SCHEDULE_CRON = deny "schedule-cron";
    /// Without a known time zone, nobody can tell when the schedule fires.
    SCHEDULE_TIME_ZONE = deny "schedule-time-zone";
    /// Machines cannot sleep and wake in the same minute, so one of the two would be lost.
    SCHEDULE_CONFLICT = deny "schedule-conflict";
    /// Every schedule is evaluated at each review and each reconcile, so there may be at most 32.
    SCHEDULE_COUNT = enforce "schedule-count";
    /// If a day off cannot be read, the machines would wake on that day. Days off in an entry
    /// without `resume` do nothing, which is only a warning.
    SCHEDULE_EXCEPT = deny "schedule-except";
    /// Once asleep, the machines stay so until somebody wakes them.
    SCHEDULE_NEVER_RESUMES = warn "schedule-never-resumes";
    /// An override whose end cannot be read, or has passed, has no effect. On create a past end is
    /// only a warning, so that a backup can be restored.
    OVERRIDE_UNTIL = deny "override-until";
    /// The schedules have no effect until somebody removes the override.
    OVERRIDE_ENDLESS = warn "override-endless";
    /// Without a positive timeout, every resume would be reported as failed.
    RESUME_TIMEOUT = deny "resume-timeout";
    /// Without a readable timeout, nobody can tell how long pods get to leave.
    DRAIN_TIMEOUT = deny "drain-timeout";
}

const MAX_SCHEDULES: usize = 32;
const SCHEDULES: Path<'static> = SPEC.field("schedules");

pub(super) fn check(request: &Request<'_, HibernationRequestSpec>, findings: &mut Findings) {
    let spec = &request.new.spec;
    check_state(spec, findings);
    check_schedules(&spec.schedules, findings);
    let has_faults =
        [&SCHEDULE_CRON, &SCHEDULE_CONFLICT, &SCHEDULE_COUNT].iter().any(|rule| findings.has(rule));
    let are_schedules_new = request.old.is_none_or(|old| old.spec.schedules != spec.schedules);
    if are_schedules_new && !has_faults {
        super::simulation::check(&spec.schedules, request.now, findings);
    }
    if let Some(given) = &spec.power_override {
        check_override(request, given, findings);
    }
    check_timeouts(spec, findings);
}

fn check_timeouts(spec: &HibernationRequestSpec, findings: &mut Findings) {
    if let Some(timeout) = &spec.drain_timeout
        && let Err(error) = duration::parse(timeout)
    {
        let field = SPEC.field("drainTimeout");
        findings.invalid(&DRAIN_TIMEOUT, field, error.to_string()).showing(timeout);
    }
    if let Some(timeout) = &spec.resume_timeout {
        let message = match duration::parse(timeout) {
            Ok(duration) if !duration.is_zero() => return,
            Ok(_) => "must be longer than zero".to_owned(),
            Err(error) => error.to_string(),
        };
        findings.invalid(&RESUME_TIMEOUT, SPEC.field("resumeTimeout"), message).showing(timeout);
    }
}

fn check_state(spec: &HibernationRequestSpec, findings: &mut Findings) {
    let field = SPEC.field("powerState");
    if spec.power_state.is_empty() {
        if spec.schedules.is_empty() {
            let message = "must be Running or Hibernating, unless there are schedules";
            findings.required(&STATE_OR_SCHEDULES, field, message);
        }
        return;
    }
    hibernation::check_state(&spec.power_state, field, findings);
    if !spec.schedules.is_empty() {
        findings
            .forbidden(&STATE_OR_SCHEDULES, field, "may not be set together with schedules")
            .hint("to depart from the schedules for a while, use override");
    }
}

fn check_schedules(schedules: &[Schedule], findings: &mut Findings) {
    if schedules.len() > MAX_SCHEDULES {
        let message = format!("must have at most {MAX_SCHEDULES} entries");
        findings.too_long(&SCHEDULE_COUNT, SCHEDULES, message);
    }
    for (path, schedule) in SCHEDULES.items(schedules).take(MAX_SCHEDULES) {
        check_schedule(schedule, path, findings);
    }
    if schedules.iter().any(|schedule| !schedule.hibernate.is_empty())
        && schedules.iter().all(|schedule| schedule.resume.is_empty())
    {
        findings
            .invalid(&SCHEDULE_NEVER_RESUMES, SCHEDULES, "no entry ever wakes the machines")
            .hint("add a resume time, or wake them with override");
    }
}

fn check_schedule(schedule: &Schedule, path: Path<'_>, findings: &mut Findings) {
    if schedule.hibernate.is_empty() && schedule.resume.is_empty() {
        findings.required(&SCHEDULE_CRON, path, "must have hibernate, resume or both");
    }
    let hibernate = read_cron(&schedule.hibernate, path.field("hibernate"), findings);
    let resume = read_cron(&schedule.resume, path.field("resume"), findings);
    if let Some(time) = hibernate.zip(resume).and_then(|(off, on)| off.shared_time(&on)) {
        let time = time.strftime("%H:%M");
        let message = format!("may not hibernate and resume in the same minute, as at {time}");
        findings.invalid(&SCHEDULE_CONFLICT, path, message);
    }
    check_days_off(schedule, path.field("except"), findings);
    if cron::zone(&schedule.time_zone).is_none() {
        let message = "must be an IANA time zone, such as Europe/Berlin or UTC";
        findings
            .invalid(&SCHEDULE_TIME_ZONE, path.field("timeZone"), message)
            .showing(&schedule.time_zone);
    }
}

fn check_days_off(schedule: &Schedule, path: Path<'_>, findings: &mut Findings) {
    if schedule.except.len() > MOST_DAYS_OFF {
        let message = format!("must have at most {MOST_DAYS_OFF} entries");
        findings.too_long(&SCHEDULE_EXCEPT, path, message).hint("remove those that have passed");
    }
    for (field, text) in path.items(&schedule.except).filter(|(_, text)| cron::days(text).is_none())
    {
        let message =
            "must be a date such as 2027-01-01, or a rising range such as 2026-12-24..2026-12-31";
        findings.invalid(&SCHEDULE_EXCEPT, field, message).showing(text);
    }
    if !schedule.except.is_empty() && schedule.resume.is_empty() {
        findings
            .invalid(&SCHEDULE_EXCEPT, path, "does nothing in an entry without resume")
            .hint("move it beside resume")
            .doubtful();
    }
}

fn read_cron(text: &str, field: Path<'_>, findings: &mut Findings) -> Option<Cron> {
    if text.is_empty() {
        return None;
    }
    let parsed = text.parse::<Cron>();
    if let Err(error) = &parsed {
        let finding = findings.invalid(&SCHEDULE_CRON, field, error.to_string()).showing(text);
        if text.contains("TZ=") {
            finding.hint("give the zone in timeZone");
        } else if *error == cron::Error::FieldCount {
            finding.hint("\"0 20 * * 1-5\" is 20:00 on weekdays");
        }
    }
    parsed.ok()
}

fn check_override(
    request: &Request<'_, HibernationRequestSpec>,
    given: &Override,
    findings: &mut Findings,
) {
    let path = SPEC.field("override");
    hibernation::check_state(&given.power_state, path.field("powerState"), findings);
    let field = path.field("until");
    let Some(text) = &given.until else {
        if !request.new.spec.schedules.is_empty() {
            findings
                .required(&OVERRIDE_ENDLESS, field, "is not set, so the schedules have no effect")
                .hint("set it, or remember to remove the override");
        }
        return;
    };
    let Ok(until) = text.parse::<Timestamp>() else {
        let message = "must be a time with an offset, such as 2027-01-04T07:00:00Z";
        findings.invalid(&OVERRIDE_UNTIL, field, message).showing(text);
        return;
    };
    // An override that has simply run out stays in the spec, and must not hinder other edits.
    let stored = request.old.and_then(|old| old.spec.power_override.as_ref()).filter(|stored| {
        stored.until.as_ref().is_some_and(|text| text.parse().ok() == Some(until))
    });
    if until <= request.now && stored.is_none_or(|old| old.power_state != given.power_state) {
        let message = "must be in the future, or the override has no effect";
        findings
            .invalid(&OVERRIDE_UNTIL, field, message)
            .showing(text)
            .hint("to end an override, remove it")
            .certain_if(request.old.is_some() && stored.is_none());
    }
}
