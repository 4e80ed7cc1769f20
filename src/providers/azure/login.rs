//! Logging in to one of Azure's clouds, with a client secret or with workload identity.

use url::Url;

use crate::hibernation::machine::Fault;
use crate::providers::Login;
use crate::providers::api::{Call, https, url};
use crate::providers::own_identity::Environment;

const SECRET_KEY: &str = "osServicePrincipal.json";
const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

/// The hosts of one of Azure's clouds.
pub(super) struct CloudHosts {
    login: &'static str,
    pub management: &'static str,
}

impl CloudHosts {
    pub(super) fn of(cloud_name: &str) -> Result<Self, Fault> {
        Ok(match cloud_name {
            "" | "AzurePublicCloud" => {
                Self { login: "login.microsoftonline.com", management: "management.azure.com" }
            }
            "AzureUSGovernmentCloud" => Self {
                login: "login.microsoftonline.us",
                management: "management.usgovcloudapi.net",
            },
            "AzureChinaCloud" => {
                Self { login: "login.chinacloudapi.cn", management: "management.chinacloudapi.cn" }
            }
            _ => return Err(Fault::Refused("cloudName is not a cloud of Azure".to_owned())),
        })
    }
}

/// The application as which nodegate acts. It has no `Debug`, so that it cannot end up in a log.
pub(super) struct Principal {
    client_id: String,
    proof: ClientProof,
    tenant: String,
    pub subscription: String,
}

enum ClientProof {
    Secret(String),
    /// The token in a file that the pod's environment names.
    WorkloadIdentity(Environment),
}

impl Principal {
    pub(super) fn of(login: &Login, own: Environment) -> Result<Self, Fault> {
        match login {
            Login::Secret(secret) => {
                let file = secret.document(SECRET_KEY)?;
                let field = |name| file.require_in_any_case(name).map(str::to_owned);
                Ok(Self {
                    client_id: field("clientId")?,
                    proof: ClientProof::Secret(field("clientSecret")?),
                    tenant: field("tenantId")?,
                    subscription: field("subscriptionId")?,
                })
            }
            Login::Own { account } => Ok(Self {
                client_id: own.require("AZURE_CLIENT_ID")?.to_owned(),
                tenant: own.require("AZURE_TENANT_ID")?.to_owned(),
                subscription: account.clone(),
                proof: ClientProof::WorkloadIdentity(own),
            }),
        }
    }

    /// The call that asks for an access token to the cloud's management API.
    pub(super) fn token_request(
        &self,
        hosts: &CloudHosts,
        endpoint: Option<&Url>,
    ) -> Result<Call, Fault> {
        let mut form = vec![
            ("grant_type", "client_credentials".to_owned()),
            ("scope", format!("https://{}/.default", hosts.management)),
            ("client_id", self.client_id.clone()),
        ];
        match &self.proof {
            ClientProof::Secret(secret) => form.push(("client_secret", secret.clone())),
            ClientProof::WorkloadIdentity(own) => form.extend([
                ("client_assertion_type", ASSERTION_TYPE.to_owned()),
                ("client_assertion", own.token_in("AZURE_FEDERATED_TOKEN_FILE")?),
            ]),
        }
        let path = [self.tenant.as_str(), "oauth2", "v2.0", "token"];
        Ok(Call::post(url(&https(hosts.login, endpoint)?, &path, &[])).form(&form))
    }
}
