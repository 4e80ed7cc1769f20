//! Signature Version 4, for a form that is posted and for the one URL that EKS takes as a token.

use std::time::Duration;

use reqsign_aws_v4::{Credential, PayloadChecksumMode, PayloadHash, RequestSigner};
use reqsign_core::hash::hex_sha256;
use reqsign_core::time::Timestamp;
use reqsign_core::{Context, SignRequest};
use url::Url;

use crate::hibernation::machine::Fault;
use crate::providers::api::{Call, unsendable_credentials, url};
use crate::providers::crypto::Ring;

/// What `aws eks get-token` puts into the URL. EKS accepts the token for 15 minutes regardless.
const EKS_URL_LIFETIME: Duration = Duration::from_secs(60);

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub(super) struct AccessKeys {
    pub id: String,
    pub secret: String,
    pub session_token: Option<String>,
}

/// Signs for one service in one region.
pub(super) struct Signer<'a> {
    pub keys: &'a AccessKeys,
    pub region: &'a str,
    pub service: &'a str,
    pub now: Timestamp,
}

impl Signer<'_> {
    /// Adds the signature to the call's headers.
    pub(super) async fn sign(&self, call: Call) -> Result<Call, Fault> {
        self.signed(call, None).await
    }

    /// The URL of a GetCallerIdentity that succeeds only with the cluster's name in a header.
    pub(super) async fn presign_for_eks(&self, sts: &Url, cluster: &str) -> Result<Url, Fault> {
        let query = [("Action", "GetCallerIdentity"), ("Version", "2011-06-15")];
        let call = Call::get(url(sts, &[], &query)).header("x-k8s-aws-id", cluster);
        Ok(self.signed(call, Some(EKS_URL_LIFETIME)).await?.url)
    }

    /// With a `url_lifetime`, the signature goes into the URL instead of a header.
    async fn signed(&self, call: Call, url_lifetime: Option<Duration>) -> Result<Call, Fault> {
        let (mut head, body) = call.into_http()?.into_parts();
        // By default reqsign leaves the body unsigned, which only S3 accepts.
        let body_hash = hex_sha256(&Ring, &body).and_then(PayloadHash::new);
        head.extensions.insert(body_hash.map_err(|_| unsendable_credentials())?);
        let credential = Credential {
            access_key_id: self.keys.id.clone(),
            secret_access_key: self.keys.secret.clone(),
            session_token: self.keys.session_token.clone(),
            expires_in: None,
        };
        let signer = RequestSigner::new(self.service, self.region)
            .with_payload_checksum_mode(PayloadChecksumMode::NoHeader)
            .with_time(self.now);
        let context = Context::new().with_crypto(Ring);
        let outcome = signer.sign_request(&context, &mut head, Some(&credential), url_lifetime);
        outcome.await.map_err(|_| unsendable_credentials())?;
        Call::from_http(hyper::Request::from_parts(head, body))
            .map_err(|_| unsendable_credentials())
    }
}
