//! The operator's file. `engine::configure` checks it against the kinds.

use std::collections::BTreeMap;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::policy::selector::{LabelSelector, Labels};
use crate::policy::{Amount, Exemption, Grant, Json, Rollouts, Rounding, Rule, Settings, Severity};

pub(crate) const MODES: &[&str] = &["enforce", "warn"];
pub(crate) const ROLLOUT_VERDICTS: &[&str] = &["warn", "deny"];
pub(crate) const LEVELS: &[&str] = &["deny", "warn", "off"];

/// An empty file gives the built-in behaviour.
#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Config {
    /// enforce (the default), or warn to turn denials into warnings.
    pub mode: Option<String>,
    /// Another mode for some namespaces, by name.
    pub namespace_modes: BTreeMap<String, String>,
    /// Whether annotation nodegate.io/waive is honoured. It is by default.
    pub waivers: Option<bool>,
    /// deny, warn or off, by the rule's name.
    pub rules: BTreeMap<String, String>,
    /// Pin the image of every TinkerbellMachineTemplate that does not say otherwise.
    pub pin_images: bool,
    /// Values for fields that a new object leaves out. The first entry that has a field wins.
    pub defaults: Vec<SiteDefault>,
    /// Groups of NodeConfigs, and how many of each may be wiped at a time. The first match counts.
    /// The others go one at a time in each namespace.
    pub rollouts: Vec<Rollout>,
    /// The guard against wiping servers.
    pub guard: Guard,
    /// Checks of the image and the BMC before a host is given its image.
    pub preflight: Preflight,
    /// Base URLs that take the place of all of a cloud's own, its login service included.
    pub endpoints: Endpoints,
    /// Whether a ClusterDeployment that names an AWS role and no Secret may have that role assumed
    /// with nodegate's own credentials, or failing those with Hive's service provider's.
    pub ambient_credentials: bool,
    /// Who may use nodegate's own identity in a cloud, and for which machines.
    pub workload_identity: Vec<Grant>,
    /// The Giant Swarm installation on Azure.
    pub azure: Azure,
    /// What the commands that read files leave out, as lines of a .gitignore at the repository's
    /// root. The server ignores it.
    pub exclude: Vec<String>,
    /// Settings of `nodegate plan`. The server ignores them.
    pub plan: Plan,
    /// Whether a rule that is set to `deny` only has its usual verdict.
    #[serde(skip)]
    pub ignores_deny: bool,
    /// Whether the command prints what a change does to machines, so that no warning has to.
    #[serde(skip)]
    pub prints_effects: bool,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Guard {
    /// Further controllers that may wipe servers, such as system:serviceaccount:NAMESPACE:NAME.
    pub trusted_users: Vec<String>,
    /// warn (the default), or deny to make every rollout and scale-down need allow-wipe.
    pub rollouts: Option<String>,
    /// Throw-away clusters, which may be deleted and scaled without consent.
    pub exempt: Vec<Exemption>,
}

impl Guard {
    pub(crate) fn denies_rollouts(&self) -> bool {
        self.rollouts.as_deref() == Some("deny")
    }
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Plan {
    /// The names of charts, the URLs of remote bases and the paths that hold no machines. Each may
    /// be a pattern as in .gitignore.
    pub unrelated: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Azure {
    /// Its region, such as westeurope. Node pools get it by default, and may have no other.
    pub location: Option<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Endpoints {
    /// For EC2, Auto Scaling and STS.
    pub aws: Option<String>,
    /// For Resource Manager and Entra ID.
    pub azure: Option<String>,
    /// For Compute Engine and OAuth.
    pub gcp: Option<String>,
    /// For VPC and IAM.
    pub ibmcloud: Option<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SiteDefault {
    /// The kind, such as NodeConfig or NodeConfig.bootstrap.tmax.io.
    pub kind: String,
    /// Where it applies. Everywhere, if absent.
    pub namespaces: Option<Vec<String>>,
    /// Part of that kind's spec.
    pub spec: Value,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Preflight {
    /// The networks that the checks may call, such as 192.0.2.0/24. With none, they are off.
    pub networks: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Rollout {
    /// The namespaces of its members. All, if absent.
    pub namespaces: Option<Vec<String>>,
    /// The labels of its members.
    pub selector: LabelSelector,
    /// A number, or a percentage of the members such as 10%.
    pub max_unavailable: Value,
}

impl Rollout {
    pub(crate) fn selects(&self, namespace: &str, labels: &Labels) -> bool {
        let here = |names: &Vec<String>| names.iter().any(|name| name == namespace);
        self.namespaces.as_ref().is_none_or(here) && self.selector.matches(labels)
    }

    /// How many members may be wiped at a time, which is at least one. It is `None` unless
    /// `maxUnavailable` is a positive number, or a percentage from 1% to 100%.
    pub(crate) fn limit(&self, members: impl FnOnce() -> usize) -> Option<usize> {
        let limit = match Amount::read(&self.max_unavailable)? {
            Amount::Count(count @ 1..) => count.unsigned_abs(),
            share @ Amount::Percent(1..=100) => share.of(members() as u64, Rounding::Down)?,
            _ => return None,
        };
        limit.max(1).try_into().ok()
    }
}

impl Endpoints {
    /// Each cloud's name, as a request's target spells it, with the URL that is set for that cloud.
    pub(crate) fn by_cloud(&self) -> impl Iterator<Item = (&'static str, Option<&str>)> {
        let Self { aws, azure, gcp, ibmcloud } = self;
        let all = [("aws", aws), ("azure", azure), ("gcp", gcp), ("ibmcloud", ibmcloud)];
        all.into_iter().map(|(cloud, url)| (cloud, url.as_deref()))
    }
}

impl Preflight {
    pub(crate) fn networks(&self) -> Vec<IpNet> {
        self.networks.iter().filter_map(|network| network.parse().ok()).collect()
    }
}

impl Config {
    pub(crate) fn only_warns(&self, namespace: &str) -> bool {
        self.namespace_modes.get(namespace).or(self.mode.as_ref()).is_some_and(|it| it == "warn")
    }

    pub(crate) fn settings(&self) -> Settings<'_> {
        Settings {
            pin_images: self.pin_images,
            grants: &self.workload_identity,
            azure_location: self.azure.location.as_deref(),
            ignores_waivers: self.waivers == Some(false),
            holds_servers: false,
            exemptions: &self.guard.exempt,
            rollouts: match (self.guard.denies_rollouts(), self.prints_effects) {
                (true, _) => Rollouts::Denied,
                (false, true) => Rollouts::Unreported,
                (false, false) => Rollouts::Warned,
            },
        }
    }

    /// What the operator has set for `rule`, or else for its family.
    fn level(&self, rule: &Rule) -> Option<&str> {
        rule.names().find_map(|name| self.rules.get(name)).map(String::as_str)
    }

    /// Whether the operator has set `rule` to `deny`.
    pub(crate) fn insists_on(&self, rule: &Rule) -> bool {
        self.level(rule) == Some("deny") && !self.ignores_deny
    }

    /// The severity of a finding of `rule`, which is `usual` unless the operator has set another.
    /// It is `None` if the rule is off.
    pub(crate) fn severity(&self, rule: &Rule, usual: Severity) -> Option<Severity> {
        match self.level(rule) {
            Some("deny") if self.ignores_deny => Some(usual),
            Some("deny") => Some(Severity::Error),
            Some("warn") => Some(Severity::Warning),
            Some(_) => None,
            None => Some(usual),
        }
    }

    /// The partial specs that apply to `object`, in order of precedence.
    pub(crate) fn site_defaults(&self, object: &Value) -> impl Iterator<Item = &Value> {
        let applies = |entry: &&SiteDefault| {
            let here = |names: &Vec<String>| names.iter().any(|name| name == object.namespace());
            entry.kind.split_once('.') == Some((object.text("kind"), object.group()))
                && entry.namespaces.as_ref().is_none_or(here)
        };
        self.defaults.iter().filter(applies).map(|entry| &entry.spec)
    }

    /// The settings with which a controller judges stored objects. Rules that the operator has
    /// relaxed stay relaxed. Rules that were made stricter do not count, so that a controller
    /// abandons no working object. Nor does warn mode count, so that it acts on no bad one.
    pub(crate) fn for_controllers(&self) -> Self {
        Self {
            rules: self.rules.clone(),
            ignores_deny: true,
            waivers: self.waivers,
            workload_identity: self.workload_identity.clone(),
            ..Self::default()
        }
    }
}
