//! Who we are to AWS: a Secret's keys or nodegate's own, and the role that they assume.

use std::collections::BTreeMap;
use std::time::Duration;

use super::query::{Query, Region, Xml};
use super::signing::Keys;
use crate::config::Config;
use crate::hibernation::machine::Fault;
use crate::kinds::hibernation_request::cloud::aws::{AssumeRole, Aws};
use crate::providers::Credentials;
use crate::providers::api::Expiring;

/// The shortest that STS grants.
const SESSION: Duration = Duration::from_secs(900);

pub(super) enum CredentialSource {
    Keys(Keys),
    WebIdentity { token_file: String, role_arn: String },
}

impl CredentialSource {
    pub(super) fn choose(
        target: &Aws,
        secret: Option<&Credentials>,
        config: &Config,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, Fault> {
        if let Some(secret) = secret {
            return keys_in(secret).map(Self::Keys);
        }
        let fault = |why: &str| Fault::Credentials(format!("no Secret is named, and {why}"));
        if target.assume_role.is_none() {
            return Err(fault("no role to assume"));
        }
        if !config.ambient_credentials {
            return Err(fault("ambientCredentials is off"));
        }
        let variable = |name: &str| environment(&name.to_uppercase()).filter(|v| !v.is_empty());
        let web_identity = || {
            let token_file = variable("AWS_WEB_IDENTITY_TOKEN_FILE")?;
            Some(Self::WebIdentity { token_file, role_arn: variable("AWS_ROLE_ARN")? })
        };
        keys(variable).map(Self::Keys).ok().or_else(web_identity).ok_or_else(|| {
            fault("nodegate has neither AWS_ACCESS_KEY_ID nor AWS_WEB_IDENTITY_TOKEN_FILE set up")
        })
    }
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

fn keys_in(secret: &Credentials) -> Result<Keys, Fault> {
    let profile = secret.get("aws_config").map(default_profile);
    let setting = |name: &str| match &profile {
        Some(profile) => profile.get(name).cloned(),
        None => secret.get(name).map(str::to_owned),
    };
    if setting("credential_process").is_some() {
        return Err(secret.fault("sets credential_process, but nodegate runs no commands"));
    }
    // To ignore it would be to act in another account than was meant.
    if setting("role_arn").is_some() {
        return Err(secret.fault("sets role_arn; name the role in assumeRole instead"));
    }
    let place = if profile.is_some() { " in the default profile of aws_config" } else { "" };
    keys(setting).map_err(|name| secret.fault(&format!("has no key {name}{place}")))
}

pub(super) fn default_profile(file: &str) -> BTreeMap<String, String> {
    let (mut settings, mut is_default) = (BTreeMap::new(), false);
    for line in file.lines().map(str::trim) {
        if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let words: Vec<_> = section.split_whitespace().collect();
            is_default = matches!(words.as_slice(), ["default"] | ["profile", "default"]);
        } else if let Some((name, value)) = line.split_once('=').filter(|_| is_default) {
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
    source: CredentialSource,
    role: Option<AssumeRole>,
    session: Expiring<Keys>,
}

impl Account {
    pub(super) fn new(region: Region, source: CredentialSource, role: Option<AssumeRole>) -> Self {
        Self { region, source, role, session: Expiring::new() }
    }

    pub(super) async fn ask<T>(
        &self,
        query: Query,
        read: impl FnOnce(Xml<'_>) -> Option<T>,
    ) -> Result<T, Fault> {
        let keys = self.session.get(self.log_in()).await?;
        self.region.ask(query, Some(&keys), read).await
    }

    pub(super) async fn tell(&self, query: Query) -> Result<(), Fault> {
        self.ask(query, |_| Some(())).await
    }

    async fn log_in(&self) -> Result<(Keys, Duration), Fault> {
        let mut keys = match &self.source {
            CredentialSource::Keys(keys) => keys.clone(),
            CredentialSource::WebIdentity { token_file, role_arn } => {
                // The kubelet replaces the file before the token in it expires.
                let token = std::fs::read_to_string(token_file).map_err(|error| {
                    Fault::Credentials(format!("cannot read AWS_WEB_IDENTITY_TOKEN_FILE: {error}"))
                })?;
                let proof = ("WebIdentityToken", token.trim());
                self.assume("AssumeRoleWithWebIdentity", role_arn, proof, None).await?
            }
        };
        if let Some(role) = &self.role {
            let proof = ("ExternalId", role.external_id.as_str());
            keys = self.assume("AssumeRole", &role.role_arn, proof, Some(&keys)).await?;
        }
        Ok((keys, SESSION))
    }

    async fn assume(
        &self,
        action: &'static str,
        role_arn: &str,
        (field, proof): (&str, &str),
        keys: Option<&Keys>,
    ) -> Result<Keys, Fault> {
        let query = Query::sts(action)
            .with("RoleArn", role_arn)
            .with("RoleSessionName", "nodegate")
            .with("DurationSeconds", &SESSION.as_secs().to_string())
            .with_any(field, Some(proof).filter(|proof| !proof.is_empty()));
        let read = |reply: Xml<'_>| {
            let granted = reply.child(&format!("{action}Result/Credentials"))?;
            Some(Keys {
                id: granted.text("AccessKeyId")?,
                secret: granted.text("SecretAccessKey")?,
                session_token: Some(granted.text("SessionToken")?),
            })
        };
        self.region.ask(query, keys, read).await
    }
}
