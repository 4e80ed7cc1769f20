//! Who we are to AWS: a Secret's keys or nodegate's own, and the role that they assume.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqsign_core::time::Timestamp;

use super::query::{Query, Region, Xml};
use super::signing::{AccessKeys, Signer};
use crate::hibernation::machine::Fault;
use crate::kinds::hibernation_request::cloud::aws::AssumeRole;
use crate::providers::api::{Expiring, Temporary};
use crate::providers::own_identity::Environment;
use crate::providers::{Credentials, Login};

pub(crate) const EKS_TOKEN_PREFIX: &str = "k8s-aws-v1.";
/// The shortest that STS grants.
const SESSION: Duration = Duration::from_secs(900);

/// Where the first keys come from, before any role is assumed.
enum KeySource {
    Secret(AccessKeys),
    Own(Environment),
}

/// What a Secret says about how to log in.
pub(super) struct SecretLogin {
    pub keys: AccessKeys,
    /// The role that its config file has the keys assume.
    pub role: Option<AssumeRole>,
}

impl SecretLogin {
    /// The settings are either keys of the Secret, or profiles in a file under its key `aws_config`.
    pub(super) fn read(secret: &Credentials) -> Result<Self, Fault> {
        let setting = |name| setting(secret, "default", name);
        if setting("credential_process").is_some() {
            return Err(secret.fault("sets credential_process, but nodegate runs no commands"));
        }
        let role = setting("role_arn").map(|role_arn| AssumeRole {
            role_arn,
            external_id: setting("external_id").unwrap_or_default(),
        });
        let source_profile =
            setting("source_profile").filter(|name| role.is_some() && name != "default");
        Ok(Self { keys: keys_in(secret, source_profile.as_deref())?, role })
    }
}

/// The keys of the source profile if there is one, and else those of the default profile.
fn keys_in(secret: &Credentials, source_profile: Option<&str>) -> Result<AccessKeys, Fault> {
    let setting = |name| setting(secret, source_profile.unwrap_or("default"), name);
    // If this role were ignored, nodegate would act in another account than was meant.
    if source_profile.is_some() && setting("role_arn").is_some() {
        return Err(
            secret.fault("sets role_arn in its source profile too; name that role in assumeRole")
        );
    }
    let place = match (secret.get("aws_config"), source_profile) {
        (None, _) => "",
        (_, None) => " in the default profile of aws_config",
        (_, Some(_)) => " in the source profile of aws_config",
    };
    let require =
        |name| setting(name).ok_or_else(|| secret.fault(&format!("has no key {name}{place}")));
    Ok(AccessKeys {
        id: require("aws_access_key_id")?,
        secret: require("aws_secret_access_key")?,
        session_token: setting("aws_session_token"),
    })
}

fn setting(secret: &Credentials, profile_name: &str, name: &str) -> Option<String> {
    match secret.get("aws_config") {
        Some(file) => profile(file, profile_name).remove(name),
        None => secret.get(name).map(str::to_owned),
    }
}

/// The settings of one profile in an AWS config file.
pub(super) fn profile(file: &str, wanted: &str) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    let mut is_wanted = false;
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
    source: KeySource,
    /// Each is assumed with the keys of the one before.
    roles: Vec<AssumeRole>,
    session: Expiring<AccessKeys>,
}

impl Account {
    pub(super) fn new(
        region: Region,
        login: &Login,
        own: Environment,
        role: Option<AssumeRole>,
    ) -> Result<Self, Fault> {
        let mut roles = Vec::new();
        let source = match login {
            Login::Secret(secret) => {
                let login = SecretLogin::read(secret)?;
                roles.extend(login.role);
                KeySource::Secret(login.keys)
            }
            Login::Own { .. } => KeySource::Own(own),
        };
        roles.extend(role);
        Ok(Self { region, source, roles, session: Expiring::new() })
    }

    /// What `aws eks get-token` prints. It is good only for the cluster of this name.
    pub(super) async fn eks_token(&self, cluster: &str) -> Result<String, Fault> {
        let keys = self.session.get(self.log_in()).await?;
        let signer = Signer {
            keys: &keys,
            region: &self.region.name,
            service: "sts",
            now: Timestamp::now(),
        };
        let url = signer.presign_for_eks(&self.region.url("sts")?, cluster).await?;
        Ok(format!("{EKS_TOKEN_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(url.as_str())))
    }

    pub(super) async fn ask<T>(
        &self,
        query: Query,
        read: impl FnOnce(Xml<'_>) -> Option<T>,
    ) -> Result<T, Fault> {
        let keys = self.session.get(self.log_in()).await?;
        self.region.ask(query, &keys, read).await
    }

    /// Like [`Self::ask`], for a call whose reply holds nothing that we need.
    pub(super) async fn tell(&self, query: Query) -> Result<(), Fault> {
        self.ask(query, |_| Some(())).await
    }

    async fn log_in(&self) -> Result<Temporary<AccessKeys>, Fault> {
        let mut session = match &self.source {
            KeySource::Secret(keys) => Temporary { value: keys.clone(), lifetime: SESSION },
            KeySource::Own(environment) => {
                let Temporary { value: own, lifetime } =
                    environment.aws(&self.region.url("sts")?).await?;
                let keys = AccessKeys {
                    id: own.access_key_id,
                    secret: own.secret_access_key,
                    session_token: own.session_token,
                };
                Temporary { value: keys, lifetime }
            }
        };
        for role in &self.roles {
            let keys = self.assume(role, &session.value).await?;
            session = Temporary { value: keys, lifetime: SESSION };
        }
        Ok(session)
    }

    async fn assume(&self, role: &AssumeRole, keys: &AccessKeys) -> Result<AccessKeys, Fault> {
        let query = Query::sts("AssumeRole")
            .with("RoleArn", &role.role_arn)
            .with("RoleSessionName", "nodegate")
            .with("DurationSeconds", &SESSION.as_secs().to_string())
            .with_optional("ExternalId", Some(&*role.external_id).filter(|id| !id.is_empty()));
        let read = |reply: Xml<'_>| {
            let granted = reply.child("AssumeRoleResult/Credentials")?;
            Some(AccessKeys {
                id: granted.text("AccessKeyId")?,
                secret: granted.text("SecretAccessKey")?,
                session_token: Some(granted.text("SessionToken")?),
            })
        };
        self.region.ask(query, keys, read).await
    }
}
