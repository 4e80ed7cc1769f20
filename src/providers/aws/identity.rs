//! Who we are to AWS: a Secret's keys or nodegate's own, and the role that they assume.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;

use super::query::{Query, Region, Xml};
use super::signing::{Keys, presign};
use crate::hibernation::machine::Fault;
use crate::kinds::hibernation_request::cloud::aws::AssumeRole;
use crate::providers::api::Expiring;
use crate::providers::own_identity::Environment;
use crate::providers::{Credentials, Login};

pub(crate) const EKS_TOKEN_PREFIX: &str = "k8s-aws-v1.";
/// The shortest that STS grants.
const SESSION: Duration = Duration::from_secs(900);

enum Source {
    Keys(Keys),
    Own(Environment),
}

/// The error is the name of the setting that is missing.
fn keys(setting: impl Fn(&str) -> Option<String>) -> Result<Keys, &'static str> {
    let require = |name: &'static str| setting(name).ok_or(name);
    Ok(Keys {
        id: require("aws_access_key_id")?,
        secret: require("aws_secret_access_key")?,
        session_token: setting("aws_session_token"),
    })
}

/// The Secret's keys, and the role that its config file has them assume.
pub(super) fn keys_in(secret: &Credentials) -> Result<(Keys, Option<AssumeRole>), Fault> {
    let file = secret.get("aws_config");
    let setting = |profile_name: &str, name: &str| match file {
        Some(file) => profile(file, profile_name).remove(name),
        None => secret.get(name).map(str::to_owned),
    };
    if setting("default", "credential_process").is_some() {
        return Err(secret.fault("sets credential_process, but nodegate runs no commands"));
    }
    let role = setting("default", "role_arn").map(|role_arn| AssumeRole {
        role_arn,
        external_id: setting("default", "external_id").unwrap_or_default(),
    });
    let source =
        setting("default", "source_profile").filter(|it| role.is_some() && it != "default");
    // To ignore it would be to act in another account than was meant.
    if source.as_ref().is_some_and(|source| setting(source, "role_arn").is_some()) {
        return Err(
            secret.fault("sets role_arn in its source profile too; name that role in assumeRole")
        );
    }
    let place = match (file, &source) {
        (None, _) => "",
        (_, None) => " in the default profile of aws_config",
        (_, Some(_)) => " in the source profile of aws_config",
    };
    let found = keys(|name| setting(source.as_deref().unwrap_or("default"), name));
    Ok((found.map_err(|name| secret.fault(&format!("has no key {name}{place}")))?, role))
}

pub(super) fn profile(file: &str, wanted: &str) -> BTreeMap<String, String> {
    let (mut settings, mut is_wanted) = (BTreeMap::new(), false);
    for line in file.lines().map(str::trim) {
        if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let words: Vec<_> = section.split_whitespace().collect();
            is_wanted = matches!(words.as_slice(), [name] | ["profile", name] if *name == wanted);
        } else if let Some((name, value)) = line.split_once('=').filter(|_| is_wanted) {
            // No key holds a space, so whatever follows one is a comment.
            let value = value.split_whitespace().next();
            settings.extend(value.map(|value| (name.trim().to_lowercase(), value.to_owned())));
        }
    }
    settings
}

/// Makes signed calls in one region.
pub(super) struct Account {
    region: Region,
    source: Source,
    /// Each is assumed with the keys of the one before.
    roles: Vec<AssumeRole>,
    session: Expiring<Keys>,
}

impl Account {
    pub(super) fn new(
        region: Region,
        login: &Login,
        own: Environment,
        role: Option<AssumeRole>,
    ) -> Result<Self, Fault> {
        let (source, first) = match login {
            Login::Secret(secret) => {
                keys_in(secret).map(|(keys, role)| (Source::Keys(keys), role))?
            }
            Login::Own { .. } => (Source::Own(own), None),
        };
        Ok(Self {
            region,
            source,
            roles: first.into_iter().chain(role).collect(),
            session: Expiring::new(),
        })
    }

    /// What `aws eks get-token` prints. It is good only for the cluster of this name.
    pub(super) async fn eks_token(&self, cluster: &str) -> Result<String, Fault> {
        let keys = self.session.get(self.log_in()).await?;
        let url =
            presign(self.region.url("sts")?, cluster, &keys, &self.region.name, Timestamp::now());
        Ok(format!("{EKS_TOKEN_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(url)))
    }

    pub(super) async fn ask<T>(
        &self,
        query: Query,
        read: impl FnOnce(Xml<'_>) -> Option<T>,
    ) -> Result<T, Fault> {
        let keys = self.session.get(self.log_in()).await?;
        self.region.ask(query, &keys, read).await
    }

    pub(super) async fn tell(&self, query: Query) -> Result<(), Fault> {
        self.ask(query, |_| Some(())).await
    }

    async fn log_in(&self) -> Result<(Keys, Duration), Fault> {
        let (mut keys, mut lifetime) = match &self.source {
            Source::Keys(keys) => (keys.clone(), SESSION),
            Source::Own(environment) => {
                let (own, lifetime) = environment.aws(&self.region.url("sts")?).await?;
                (
                    Keys {
                        id: own.access_key_id,
                        secret: own.secret_access_key,
                        session_token: own.session_token,
                    },
                    lifetime,
                )
            }
        };
        for role in &self.roles {
            (keys, lifetime) = (self.assume(role, &keys).await?, SESSION);
        }
        Ok((keys, lifetime))
    }

    async fn assume(&self, role: &AssumeRole, keys: &Keys) -> Result<Keys, Fault> {
        let query = Query::sts("AssumeRole")
            .with("RoleArn", &role.role_arn)
            .with("RoleSessionName", "nodegate")
            .with("DurationSeconds", &SESSION.as_secs().to_string())
            .with_any("ExternalId", Some(&*role.external_id).filter(|id| !id.is_empty()));
        let read = |reply: Xml<'_>| {
            let granted = reply.child("AssumeRoleResult/Credentials")?;
            Some(Keys {
                id: granted.text("AccessKeyId")?,
                secret: granted.text("SecretAccessKey")?,
                session_token: Some(granted.text("SessionToken")?),
            })
        };
        self.region.ask(query, keys, read).await
    }
}
