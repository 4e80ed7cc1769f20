//! Tries an image, its checksum file and a BMC, within the networks that the operator has listed.

mod http;
mod ipmi;
mod networks;

#[cfg(fuzzing)]
pub(crate) use ipmi::fuzzing;

use std::time::Duration;

use hyper::StatusCode;
use url::Url;

use crate::kinds::node_config::plan::{Login, ProbeResult, ProbeResults, Targets};
use crate::syntax::bmc_address::{BmcAddress, Driver};
use crate::syntax::checksum::{Checksum, absolute_url};
use crate::syntax::checksum_file;
use http::Get;
pub(crate) use networks::Networks;

/// For each check as a whole: DNS, redirects and body included.
const DEADLINE: Duration = Duration::from_secs(10);

/// Why a check did not pass. None quotes a URL or an answer, as either could hold a secret.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("is outside the listed networks")]
    Unlisted,
    #[error("uses a protocol that preflight does not speak")]
    Unsupported,
    #[error("refused the credentials")]
    LoginRefused,
    #[error("has a host name that does not resolve")]
    Unresolved,
    #[error("{}", crate::net::cause(.0))]
    Http(#[from] reqwest::Error),
    #[error("did not answer in time")]
    Silent,
    #[error("answered {0}")]
    Status(StatusCode),
    #[error("redirects {0}")]
    Redirect(&'static str),
    #[error("is larger than 1 MiB")]
    TooLarge,
    #[error("is not one digest and has no line for the image's file name")]
    NoDigest,
    #[error("answered with something other than Redfish")]
    NotRedfish,
    #[error("failed over IPMI: {0}")]
    Ipmi(ipmi::Error),
}

pub(crate) async fn run(targets: &Targets, networks: &Networks) -> ProbeResults {
    let (image, checksum, bmc) = tokio::join!(
        outcome("the image", image(targets, networks)),
        outcome("the checksum file", checksum(targets, networks)),
        outcome("the BMC", bmc(targets.login.as_ref(), networks)),
    );
    ProbeResults { image, checksum, bmc }
}

/// The message of a check that has passed, or why it has not.
type Checked = Result<&'static str, Error>;

async fn outcome(subject: &str, check: impl Future<Output = Checked>) -> ProbeResult {
    match tokio::time::timeout(DEADLINE, check).await.unwrap_or(Err(Error::Silent)) {
        Ok(message) => ProbeResult::Passed(message),
        Err(Error::LoginRefused) => ProbeResult::LoginRefused,
        Err(error @ (Error::Unlisted | Error::Unsupported)) => {
            ProbeResult::NotChecked(format!("{subject} {error}"))
        }
        Err(error) => ProbeResult::Failed(format!("{subject} {error}")),
    }
}

fn web_url(text: &str) -> Result<Url, Error> {
    absolute_url(text, &["http", "https"]).ok_or(Error::Unsupported)
}

async fn image(targets: &Targets, networks: &Networks) -> Checked {
    Get { reads_body: false, ..Get::new(web_url(&targets.image)?) }.send(networks).await?;
    Ok("the image answers")
}

async fn checksum(targets: &Targets, networks: &Networks) -> Checked {
    if !matches!(Checksum::parse(&targets.checksum), Some(Checksum::File(_))) {
        return Ok("no checksum file is needed");
    }
    let file = Get::new(web_url(&targets.checksum)?).send(networks).await?;
    // The file name is taken as it is written, because Ironic neither decodes nor encodes it.
    let path = targets.image.split(['?', '#']).next().unwrap_or_default();
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_listed = checksum_file::covers(&file, name);
    is_listed.then_some("the checksum file has a digest for the image").ok_or(Error::NoDigest)
}

async fn bmc(login: Option<&Login>, networks: &Networks) -> Checked {
    let login = login.ok_or(Error::LoginRefused)?;
    let address = BmcAddress::parse(&login.address).map_err(|_| Error::Unsupported)?;
    match address.driver {
        Driver::Redfish => redfish(&address, login, networks).await?,
        Driver::Ipmi | Driver::Libvirt => chassis_status(&address, login, networks).await?,
        Driver::Removed => return Err(Error::Unsupported),
    }
    Ok("the BMC takes the credentials")
}

async fn chassis_status(bmc: &BmcAddress, login: &Login, networks: &Networks) -> Result<(), Error> {
    let peers = networks.resolve(&bmc.host, bmc.port).await?;
    let peer = *peers.first().ok_or(Error::Unlisted)?;
    ipmi::chassis_status(peer, &login.username, &login.password).await.map_err(
        |error| match error {
            ipmi::Error::Refused => Error::LoginRefused,
            ipmi::Error::Silent => Error::Silent,
            other => Error::Ipmi(other),
        },
    )
}

async fn redfish(bmc: &BmcAddress, login: &Login, networks: &Networks) -> Result<(), Error> {
    let scheme = if bmc.plain_http { "http" } else { "https" };
    let host = if bmc.host.contains(':') { format!("[{}]", bmc.host) } else { bmc.host.clone() };
    // The service root answers without credentials, so it would prove nothing.
    let names_system = !matches!(bmc.path.as_str(), "" | "/redfish" | "/redfish/v1");
    let path = if names_system { &bmc.path } else { "/redfish/v1/Systems" };
    let get = Get {
        authorization: Some(http::basic(&login.username, &login.password)),
        verify_certificate: login.verify_certificate,
        may_change_origin: false,
        ..Get::new(web_url(&format!("{scheme}://{host}:{}{path}", bmc.port))?)
    };
    let body = get.send(networks).await.map_err(|error| match error {
        Error::Status(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => Error::LoginRefused,
        other => other,
    })?;
    let resource: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    resource.get("@odata.id").map(drop).ok_or(Error::NotRedfish)
}
