//! Leader election on a Lease, after client-go's algorithm.
//!
//! kube-lease-manager is not used because it writes without a `resourceVersion` and judges expiry
//! by another machine's clock, and either can give two leaders.

use std::net::SocketAddr;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::client::lost_race;
use super::client::root_cause;
use crate::telemetry::METRICS;

const NAME: &str = "nodegate";
/// How long a Lease must stand unchanged before another replica takes it.
const LEASE_SECONDS: u16 = 15;
/// How long the leader carries on without a renewal. It stops well before a rival may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_PERIOD: Duration = Duration::from_secs(2);
const CAMPAIGN_PERIOD: Duration = Duration::from_secs(1);
const CALL_TIMEOUT: Duration = Duration::from_secs(4);
/// If the last renewal is this old, the holder has gone: no two clocks differ by so much.
const ABANDONED_SECONDS: i64 = 60;

pub(crate) struct Election {
    leases: Api<Lease>,
    candidate: Candidate,
}

impl Election {
    /// `bound` is an address that this process has bound, which no other on its host can have.
    pub(crate) fn new(client: Client, namespace: &str, bound: SocketAddr) -> Self {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname")
            .or_else(|_| std::env::var("HOSTNAME"))
            .unwrap_or_else(|_| "localhost".into());
        let seat = format!("{}_{bound}_", host.trim());
        let identity = format!("{seat}{:x}", Timestamp::now().as_nanosecond());
        let candidate = Candidate { seat, identity, seen: None };
        Self { leases: Api::namespaced(client, namespace), candidate }
    }

    /// Runs `work` whenever this replica leads, and drops it when the Lease is lost.
    /// Returns after `stop`, with the Lease released.
    pub(crate) async fn run<F: Future>(mut self, stop: &CancellationToken, work: impl Fn() -> F) {
        stop.run_until_cancelled(async {
            loop {
                let acquired_at = self.campaign().await;
                info!(identity = self.candidate.identity, "leading");
                let _leading = METRICS.leading();
                let work = async {
                    work().await;
                    std::future::pending().await
                };
                tokio::select! {
                    biased;
                    () = self.hold(acquired_at) => warn!("lost the Lease; controllers stopped"),
                    () = work => {}
                }
            }
        })
        .await;
        match timeout(CALL_TIMEOUT, self.release()).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => warn!(error = root_cause(&error), "cannot release the Lease"),
            Err(_) => warn!("timed out releasing the Lease"),
        }
    }

    async fn campaign(&mut self) -> Instant {
        loop {
            let started = Instant::now();
            if self.attempt().await == Some(true) {
                return started;
            }
            sleep(CAMPAIGN_PERIOD).await;
        }
    }

    /// Renews the Lease, and returns when this replica can no longer be sure of it.
    async fn hold(&mut self, mut renewed_at: Instant) {
        loop {
            let renewal = async {
                sleep(RENEW_PERIOD).await;
                (Instant::now(), self.attempt().await)
            };
            match timeout_at(renewed_at + RENEW_DEADLINE, renewal).await {
                Ok((started, Some(true))) => renewed_at = started,
                Ok((_, None)) => {}
                Ok((_, Some(false))) | Err(_) => return,
            }
        }
    }

    /// Whether the Lease is ours, or `None` if that could not be found out.
    async fn attempt(&mut self) -> Option<bool> {
        match timeout(CALL_TIMEOUT, self.claim()).await {
            Ok(Ok(is_ours)) => return Some(is_ours),
            Ok(Err(error)) if lost_race(&error) => {}
            Ok(Err(error)) => warn!(error = root_cause(&error), "cannot claim Lease {NAME}"),
            Err(_) => warn!("timed out claiming Lease {NAME}"),
        }
        None
    }

    async fn claim(&mut self) -> kube::Result<bool> {
        let found = self.leases.get_opt(NAME).await?;
        let spec = found.as_ref().and_then(|lease| lease.spec.clone());
        let Some(spec) = self.candidate.claim(spec, Instant::now(), Timestamp::now()) else {
            return Ok(false);
        };
        let spec = Some(spec);
        let params = PostParams::default();
        match found {
            Some(lease) => self.leases.replace(NAME, &params, &Lease { spec, ..lease }).await?,
            None => {
                let metadata = ObjectMeta { name: Some(NAME.into()), ..ObjectMeta::default() };
                self.leases.create(&params, &Lease { metadata, spec }).await?
            }
        };
        Ok(true)
    }

    async fn release(&self) -> kube::Result<()> {
        while let Some(mut lease) = self.leases.get_opt(NAME).await?
            && let Some(spec) = lease.spec.as_mut().filter(|spec| self.candidate.holds(spec))
        {
            spec.holder_identity = None;
            match self.leases.replace(NAME, &PostParams::default(), &lease).await {
                // A renewal was still on its way.
                Err(error) if lost_race(&error) => {}
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }
}

/// The decisions of one process, apart from I/O.
struct Candidate {
    /// The start of `identity`: host and address, which stay the same when the process restarts.
    seat: String,
    identity: String,
    /// The Lease as last read.
    seen: Option<SeenLease>,
}

struct SeenLease {
    spec: LeaseSpec,
    unchanged_since: Instant,
}

impl Candidate {
    fn holds(&self, spec: &LeaseSpec) -> bool {
        spec.holder_identity.as_ref() == Some(&self.identity)
    }

    /// The Lease to write, or `None` while it is someone else's.
    fn claim(
        &mut self,
        found: Option<LeaseSpec>,
        now: Instant,
        wall: Timestamp,
    ) -> Option<LeaseSpec> {
        let is_first_look = self.seen.is_none();
        // The holder of a deleted Lease has not noticed yet, and will make it again.
        let mut spec = found.or_else(|| Some(self.seen.as_ref()?.spec.clone())).unwrap_or_default();
        self.seen.take_if(|seen| seen.spec != spec);
        let seen =
            self.seen.get_or_insert_with(|| SeenLease { spec: spec.clone(), unchanged_since: now });
        let unchanged_for = now - seen.unchanged_since;

        if !self.holds(&spec) {
            let holder = spec.holder_identity.as_deref().unwrap_or_default();
            let seconds = spec.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok());
            let has_expired = unchanged_for.as_secs() >= seconds.unwrap_or(LEASE_SECONDS.into());
            let is_abandoned = spec.renew_time.as_ref().is_some_and(|renewed| {
                wall.as_second() - renewed.0.as_second() > ABANDONED_SECONDS
            });
            // The holder is taken for dead if this process has replaced it, or if it has long been
            // silent. That is done only once, so that a wrong guess cannot start a tug of war.
            let is_dead = is_first_look && (holder.starts_with(&self.seat) || is_abandoned);
            if !(holder.is_empty() || has_expired || is_dead) {
                return None;
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(MicroTime(wall));
            spec.lease_transitions =
                Some(spec.lease_transitions.map_or(0, |n| n.saturating_add(1)));
        }
        spec.renew_time = Some(MicroTime(wall));
        spec.lease_duration_seconds = Some(LEASE_SECONDS.into());
        Some(spec)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(seat: &str, run: u8) -> Candidate {
        Candidate { seat: format!("{seat}_"), identity: format!("{seat}_{run}"), seen: None }
    }

    /// Claims at a number of seconds after the start of the test.
    fn clock() -> impl Fn(&mut Candidate, Option<&LeaseSpec>, u16) -> Option<LeaseSpec> {
        let start = Instant::now();
        move |candidate, found, seconds| {
            let wall = Timestamp::from_second(seconds.into()).unwrap();
            candidate.claim(found.cloned(), start + Duration::from_secs(seconds.into()), wall)
        }
    }

    #[test]
    fn a_rival_takes_over_fifteen_seconds_after_it_saw_the_last_renewal() {
        let (claim, mut a, mut b) = (clock(), candidate("a", 1), candidate("b", 1));
        let lease = claim(&mut a, None, 0).unwrap();
        assert_eq!(claim(&mut b, Some(&lease), 1), None);
        let lease = claim(&mut a, Some(&lease), 10).unwrap();
        assert_eq!(claim(&mut b, Some(&lease), 11), None);
        assert_eq!(claim(&mut b, Some(&lease), 25), None);
        let lease = claim(&mut b, Some(&lease), 26).unwrap();
        assert_eq!(lease.lease_transitions, Some(1));
        assert_eq!(claim(&mut a, Some(&lease), 27), None);
    }

    #[test]
    fn nobody_waits_for_a_holder_that_is_known_to_be_gone() {
        let claim = clock();
        let lease = claim(&mut candidate("a", 1), None, 0).unwrap();
        let released = LeaseSpec { holder_identity: None, ..lease.clone() };
        assert!(claim(&mut candidate("b", 1), Some(&released), 1).is_some());
        assert!(claim(&mut candidate("a", 2), Some(&lease), 1).is_some());
        assert!(claim(&mut candidate("b", 1), Some(&lease), 61).is_some());
    }

    #[test]
    fn twins_with_one_seat_do_not_take_turns() {
        let (claim, mut first) = (clock(), candidate("a", 1));
        let lease = claim(&mut first, None, 0).unwrap();
        let lease = claim(&mut candidate("a", 2), Some(&lease), 1).unwrap();
        assert_eq!(claim(&mut first, Some(&lease), 2), None);
    }

    #[test]
    fn deleting_the_lease_does_not_make_a_second_leader() {
        let (claim, mut a, mut b) = (clock(), candidate("a", 1), candidate("b", 1));
        let lease = claim(&mut a, None, 0).unwrap();
        assert_eq!(claim(&mut b, Some(&lease), 1), None);
        assert_eq!(claim(&mut b, None, 2), None);
        assert!(claim(&mut a, None, 2).is_some());
    }
}
