use jiff::ToSpan;

use super::*;

const TIMEOUT: Duration = Duration::from_secs(1800);

fn intent(wanted: Power) -> Intent {
    Intent {
        wanted: Some(wanted),
        suspended: false,
        resume_timeout: TIMEOUT,
        awaits_operators: true,
        stays_settled: false,
    }
}

fn machines(states: &[State]) -> Vec<Machine> {
    let machine = |(n, &state)| Machine { name: format!("m{n}"), state, ..Machine::default() };
    states.iter().enumerate().map(machine).collect()
}

fn at(seconds: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + seconds.seconds()
}

fn pass(
    intent: &Intent,
    observed: &Observed,
    last: &Progress,
    now: i64,
) -> (Vec<String>, PassResult) {
    let PowerPlan { power, to_order } = plan(intent, observed, last, at(now));
    (to_order.into_iter().map(|m| m.name).collect(), last.advance(intent, power, at(now)))
}

fn first_pass(wanted: Power, machines: Vec<Machine>) -> (Vec<String>, PowerStatus) {
    let observed = Observed { machines: Ok(machines), cluster: None };
    let (ordered, outcome) = pass(&intent(wanted), &observed, &Progress::default(), 0);
    (ordered, outcome.power)
}

fn up(cluster: Result<Health, Fault>) -> Observed {
    Observed { machines: Ok(machines(&[State::Running])), cluster: Some(cluster) }
}

#[test]
fn zero_machines_is_an_error_in_both_directions() {
    for wanted in [Power::Running, Power::Hibernating] {
        let (_, power) = first_pass(wanted, Vec::new());
        assert_eq!((power.phase, power.reason), (Phase::Unknown, Reason::NoMachines));
    }
}

#[test]
fn only_settled_machines_get_orders_and_unknown_ones_are_waited_for() {
    use State::{Halfway, InTransit, KeptOff, Running, Stopped, Unknown};
    let all = || machines(&[Running, Stopped, Halfway, InTransit, KeptOff, Unknown]);
    let (ordered, power) = first_pass(Power::Hibernating, all());
    assert_eq!(
        (ordered.join(" "), &*power.message),
        ("m0 m2".into(), "waiting for m0, m2, m3, m5")
    );
    let (ordered, power) = first_pass(Power::Running, all());
    assert_eq!(
        (ordered.join(" "), &*power.message),
        ("m1 m2".into(), "waiting for m1, m2, m3, m5")
    );
}

#[test]
fn machines_that_their_owners_keep_off_are_neither_running_nor_a_reason_to_sleep() {
    let (_, power) = first_pass(Power::Running, machines(&[State::KeptOff]));
    assert_eq!((power.phase, power.reason), (Phase::Unknown, Reason::KeptOff));
    let common = |states: &[State]| common_state(&machines(states));
    assert_eq!(common(&[State::KeptOff]), None);
    assert_eq!(common(&[State::KeptOff, State::Stopped]), Some(Power::Hibernating));
    assert_eq!(common(&[State::KeptOff, State::Running]), Some(Power::Running));
}

#[test]
fn one_unstoppable_machine_keeps_all_running_but_hinders_no_resume() {
    let mut all = machines(&[State::Running, State::Halfway]);
    all[1].unstoppable = Some("it has a local SSD".into());
    let (ordered, power) = first_pass(Power::Hibernating, all.clone());
    assert_eq!((ordered.len(), power.reason), (0, Reason::CannotStop));
    assert!(power.message.contains("m1 (it has a local SSD)"));
    assert_eq!(first_pass(Power::Running, all).0, ["m1"]);
}

#[test]
fn a_suspended_request_says_what_it_sees_and_orders_nothing() {
    let suspended = Intent { suspended: true, ..intent(Power::Hibernating) };
    let observed = Observed { machines: Ok(machines(&[State::Running])), cluster: None };
    let (ordered, PassResult { power, .. }) = pass(&suspended, &observed, &Progress::default(), 0);
    assert_eq!((ordered.len(), power.phase, power.reason), (0, Phase::Running, Reason::Suspended));
}

#[test]
fn a_hiccup_leaves_the_phase_but_bad_credentials_do_not() {
    let last =
        Progress { phase: Phase::Running, wanted: Some(Power::Running), ..Default::default() };
    let after = |wanted, fault| {
        let observed = Observed { machines: Err(fault), cluster: None };
        let PowerStatus { phase, reason, .. } = pass(&intent(wanted), &observed, &last, 0).1.power;
        (phase, reason)
    };
    let busy = || Fault::Unavailable(String::new());
    assert_eq!(after(Power::Running, busy()), (Phase::Running, Reason::ProviderUnavailable));
    assert_eq!(after(Power::Hibernating, busy()), (Phase::Unknown, Reason::ProviderUnavailable));
    let refused = Fault::Credentials(String::new());
    assert_eq!(after(Power::Running, refused), (Phase::Unknown, Reason::InvalidCredentials));
}

#[test]
fn in_hives_place_only_evidence_ends_a_settled_state() {
    let after = |stays_settled, phase: Phase, observed: &Observed| {
        let last = Progress { phase, wanted: phase.heading(), ..Default::default() };
        let intent = Intent { stays_settled, ..intent(phase.heading().unwrap()) };
        pass(&intent, observed, &last, 0).1.power.phase
    };
    for fault in [Fault::Unavailable, Fault::Credentials, Fault::Forbidden, Fault::Refused] {
        let unreachable = up(Err(fault(String::new())));
        assert_eq!(after(true, Phase::Running, &unreachable), Phase::Running);
        assert_eq!(after(true, Phase::StartingMachines, &unreachable), Phase::WaitingForNodes);
        assert_eq!(after(false, Phase::Running, &unreachable), Phase::WaitingForNodes);
        let unlisted = Observed { machines: Err(fault(String::new())), cluster: None };
        for phase in [Phase::Running, Phase::Hibernating] {
            assert_eq!(after(true, phase, &unlisted), phase);
        }
    }
    let sick = up(Ok(Health { unready_nodes: vec!["n1".to_owned()], ..Health::default() }));
    assert_eq!(after(true, Phase::Running, &sick), Phase::WaitingForNodes);
}

#[test]
fn a_resume_waits_for_the_api_the_nodes_and_the_operators_and_is_timed() {
    let health = |nodes: &[&str], operators: &[&str]| {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Ok(Health {
            ready_nodes: 1,
            unready_nodes: owned(nodes),
            unready_operators: Some(owned(operators)),
        })
    };
    let steps = [
        (0, Err(Fault::Unavailable(String::new())), Phase::WaitingForNodes, Reason::APIUnreachable),
        (10, health(&["n1"], &[]), Phase::WaitingForNodes, Reason::NodesNotReady),
        (
            20,
            health(&[], &[]),
            Phase::PausingForClusterOperatorsToSettle,
            Reason::OperatorsNotReady,
        ),
        (
            139,
            health(&[], &[]),
            Phase::PausingForClusterOperatorsToSettle,
            Reason::OperatorsNotReady,
        ),
        (140, health(&[], &["dns"]), Phase::WaitingForClusterOperators, Reason::OperatorsNotReady),
        (1800, health(&[], &["dns"]), Phase::WaitingForClusterOperators, Reason::ResumeTimedOut),
        (1900, health(&[], &[]), Phase::Running, Reason::Settled),
    ];
    let mut last = Progress { phase: Phase::Hibernating, ..Progress::default() };
    for (now, cluster, phase, reason) in steps {
        let (_, outcome) = pass(&intent(Power::Running), &up(cluster), &last, now);
        assert_eq!((outcome.power.phase, outcome.power.reason), (phase, reason), "at {now}");
        let took = (phase == Phase::Running).then_some((Power::Running, Duration::from_secs(1900)));
        assert_eq!(outcome.completed, took);
        last = outcome.progress;
    }
}

#[test]
fn drift_long_after_a_resume_gets_a_timeout_of_its_own() {
    let last =
        Progress { phase: Phase::Running, wanted: Some(Power::Running), ..Default::default() };
    let observed = Observed { machines: Ok(machines(&[State::Stopped])), cluster: None };
    let (ordered, outcome) = pass(&intent(Power::Running), &observed, &last, 86_400);
    assert_eq!((ordered.len(), outcome.power.reason), (1, Reason::MachinesOutstanding));
    assert_eq!(outcome.progress.began, at(86_400));
}

#[test]
fn a_resume_that_could_not_begin_is_timed_from_its_first_order() {
    // As after hours of bad credentials, or of `suspend` with the machines partly on.
    let last = Progress { wanted: Some(Power::Running), ..Default::default() };
    let off = Observed { machines: Ok(machines(&[State::Stopped])), cluster: None };
    let (_, outcome) = pass(&intent(Power::Running), &off, &last, 7200);
    assert_eq!(
        (outcome.power.reason, outcome.progress.began),
        (Reason::MachinesOutstanding, at(7200))
    );

    // Machines that are up already have kubelets whose certificate requests must still count.
    let (_, outcome) = pass(&intent(Power::Running), &up(Ok(Health::default())), &last, 7200);
    assert_eq!((outcome.power.reason, outcome.progress.began), (Reason::ResumeTimedOut, at(0)));
}

/// Machines that take a few passes to obey, behind a provider that fails while `stormy`.
#[test]
fn any_sequence_of_reversals_failures_and_restarts_ends_in_the_wanted_state() {
    const STORM: i64 = 40;
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = vec![(State::Running, 0); random.usize(1..6)];
        let (mut wanted, mut last) = (Power::Running, Progress::default());
        for step in 0..STORM + 10 {
            let mut mishap = |one_in: u8| step < STORM && random.u8(..one_in) == 0;
            if mishap(5) {
                wanted = if wanted == Power::Running { Power::Hibernating } else { Power::Running };
            }
            if mishap(10) {
                last = Progress::default();
            }
            for (state, passes_left) in &mut world {
                *passes_left = u8::saturating_sub(*passes_left, 1);
                if mishap(15) {
                    *state = if mishap(2) { State::Stopped } else { State::Halfway };
                }
            }
            let seen =
                |&(state, left): &(State, u8)| if left > 0 { State::InTransit } else { state };
            let seen = machines(&Vec::from_iter(world.iter().map(seen)));
            let observed = Observed {
                machines: if mishap(6) {
                    Err(Fault::Unavailable(String::new()))
                } else {
                    Ok(seen.clone())
                },
                cluster: Some(Ok(Health {
                    ready_nodes: usize::from(!mishap(3)),
                    ..Health::default()
                })),
            };
            let now = at(step * 30);
            let PowerPlan { power, to_order } = plan(&intent(wanted), &observed, &last, now);
            let mut refusals = Vec::new();
            for machine in to_order {
                assert_ne!(machine.state, State::InTransit, "seed {seed}");
                if mishap(4) {
                    refusals.push(Refusal {
                        machine: machine.name,
                        fault: Fault::Refused(String::new()),
                    });
                } else if !mishap(5) {
                    let goal =
                        if wanted == Power::Running { State::Running } else { State::Stopped };
                    world[machine.name.trim_start_matches('m').parse::<usize>().unwrap()] =
                        (goal, 3);
                }
            }
            let power = PowerStatus::of_refusals(wanted, &refusals).unwrap_or(power);
            let PassResult { power, progress, next_check, .. } =
                last.advance(&intent(wanted), power, now);
            let [asleep, ready] = power.phase.conditions(power.reason, "");
            assert!(!(asleep.holds() && ready.holds()), "seed {seed}");
            assert!((SOONEST_CHECK..=DRIFT_CHECK).contains(&next_check), "seed {seed}");
            if power.phase.is_settled() {
                assert_eq!(power.phase, Phase::settled_in(wanted), "seed {seed}");
                let is_true = seen.iter().all(|machine| machine.state.satisfies(wanted));
                assert!(is_true || observed.machines.is_err(), "seed {seed}");
            }
            last = progress;
        }
        assert_eq!(last.phase, Phase::settled_in(wanted), "seed {seed}");
    }
}
