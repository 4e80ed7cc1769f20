//! Holds an image back until the image, its checksum and the BMC have been tried. The plan says
//! what to try and when; the controller does the trying.

use serde_json::{Value, json};

use super::{Need, Obstacle, Planner, Progress, Stop};
use crate::apis::condition::Condition;
use crate::kinds::node_config::{NODE_CONFIG, bmc_secret_name};
use crate::policy::{Json, Write};

/// On the NodeConfig. A new value has a refused login tried once more.
pub(crate) const RETRY: &str = "nodegate.io/retry";
const LOGIN_REFUSED: &str = "LoginRefused";
const CONDITIONS: [&str; 3] = ["ImageReachable", "ChecksumListed", "BmcAccepted"];

pub(crate) enum Preflight {
    Off,
    /// On, but nothing has been tried yet.
    Due,
    Done(ProbeResults),
}

pub(crate) struct Targets {
    pub image: String,
    /// Empty if Metal3 will use none.
    pub checksum: String,
    /// It is `None` if the BMC has refused this login before, so that the account is not locked.
    pub login: Option<Login>,
}

pub(crate) struct Login {
    pub address: String,
    pub username: Vec<u8>,
    pub password: Vec<u8>,
    pub verify_certificate: bool,
}

pub(crate) struct ProbeResults {
    pub image: ProbeResult,
    pub checksum: ProbeResult,
    pub bmc: ProbeResult,
}

pub(crate) enum ProbeResult {
    Passed(&'static str),
    NotChecked(String),
    Failed(String),
    LoginRefused,
}

impl ProbeResult {
    fn condition(&self, name: &str) -> Condition {
        match self {
            Self::Passed(message) => Condition::met(name, "Passed", *message),
            Self::NotChecked(message) => Condition::unknown(name, "NotChecked", message),
            Self::Failed(message) => Condition::unmet(name, "Failed", message),
            Self::LoginRefused => {
                let message = format!(
                    "the BMC refused the credentials; correct them, or change annotation {RETRY} \
                     to try them again"
                );
                Condition::unmet(name, LOGIN_REFUSED, message)
            }
        }
    }
}

/// Whether preflight has stopped trying a stored NodeConfig's BMC, because that refused the login.
pub(crate) fn is_login_refused(config: &Value) -> bool {
    config.list("status.conditions").iter().any(|it| it.text("reason") == LOGIN_REFUSED)
}

fn is_result(condition: &Condition) -> bool {
    CONDITIONS.contains(&condition.name.as_str())
}

fn has_failed(condition: &Condition) -> bool {
    condition.status == "False"
}

impl Planner<'_> {
    /// The results are stored before they are acted on, so that no restart forgets a refusal.
    pub(super) fn check_preflight(&self) -> Progress {
        let ProbeResults { image, checksum, bmc } = match &self.inputs.preflight {
            Preflight::Off => return Ok(()),
            Preflight::Due => return Err(Stop::Need(Need::Probes(Box::new(self.targets()?)))),
            Preflight::Done(outcomes) => outcomes,
        };
        let generation = self.stored.generation;
        let results: Vec<_> = std::iter::zip([image, checksum, bmc], CONDITIONS)
            .map(|(outcome, name)| outcome.condition(name))
            .map(|new| new.stamped(&self.status.conditions, generation, self.inputs.now))
            .collect();
        let mut status = self.status.clone();
        status.conditions.retain(|condition| !is_result(condition));
        status.conditions.extend(results.iter().cloned());
        status.refused_login =
            matches!(bmc, ProbeResult::LoginRefused).then(|| self.login_version());
        if let Some(write) = Write::status(NODE_CONFIG, self.config, &json!(status)) {
            return Err(Stop::write(write));
        }
        let causes: Vec<_> = results.into_iter().filter(has_failed).map(|c| c.message).collect();
        if causes.is_empty() {
            Ok(())
        } else {
            Err(Stop::wait("PreflightFailed", causes.join("; ")))
        }
    }

    /// The stored results that still mean something. A failure is dropped once the NodeConfig is
    /// synced, because it then holds nothing up.
    pub(super) fn preflight_results(
        &self,
        obstacle: Option<&Obstacle>,
    ) -> impl Iterator<Item = Condition> {
        let is_synced = obstacle.is_none();
        let is_on = !matches!(self.inputs.preflight, Preflight::Off);
        let stands = move |c: &&Condition| is_on && is_result(c) && !(is_synced && has_failed(c));
        self.status.conditions.iter().filter(stands).cloned()
    }

    fn targets(&self) -> Progress<Targets> {
        let image = self.wanted_image();
        let skips_certificate =
            self.spec.bmc.as_ref().and_then(|bmc| bmc.disable_certificate_verification);
        let secret = bmc_secret_name(self.config.name());
        // Metal3 also removes the white space around a user name or password.
        let credential = |key| self.read(&secret, key).map(|value| value.trim_ascii().to_vec());
        let login = Login {
            address: self.spec.bmc_address().to_owned(),
            username: credential("username")?,
            password: credential("password")?,
            verify_certificate: skips_certificate != Some(true),
        };
        let checksum = if image.format == "live-iso" { "" } else { image.checksum };
        Ok(Targets {
            image: image.url.to_owned(),
            checksum: checksum.to_owned(),
            login: (self.status.refused_login != Some(self.login_version())).then_some(login),
        })
    }

    /// A text that changes whenever a refused login is worth another try. It holds the Secret's
    /// version and not a hash of the password, from which readers of the status could guess the
    /// password.
    fn login_version(&self) -> String {
        let secret = self.secrets.get(&bmc_secret_name(self.config.name()));
        let uid = secret.map_or("", Json::uid);
        let version = secret.map_or("", |secret| secret.text("metadata.resourceVersion"));
        let address = self.stored.bmc_address;
        let retry = self.config.annotation(RETRY).unwrap_or_default();
        format!("{address} secret={uid}/{version} retry={retry}")
    }
}
