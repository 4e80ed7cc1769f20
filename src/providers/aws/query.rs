//! The protocol of EC2, Auto Scaling and STS: a form goes in, XML comes out.

use reqsign_core::time::Timestamp;
use roxmltree::{Document, Node};
use url::Url;

use super::signing::{AccessKeys, Signer};
use crate::hibernation::machine::Fault;
use crate::providers::api::{Call, CloudApi, Reply};

pub(super) struct Query {
    service: &'static str,
    action: &'static str,
    fields: Vec<(String, String)>,
}

impl Query {
    pub(super) fn ec2(action: &'static str) -> Self {
        Self::new("ec2", "2016-11-15", action)
    }

    pub(super) fn auto_scaling(action: &'static str) -> Self {
        Self::new("autoscaling", "2011-01-01", action)
    }

    pub(super) fn sts(action: &'static str) -> Self {
        Self::new("sts", "2011-06-15", action)
    }

    fn new(service: &'static str, version: &str, action: &'static str) -> Self {
        Self { service, action, fields: Vec::new() }.with("Action", action).with("Version", version)
    }

    pub(super) fn with(mut self, name: &str, value: &str) -> Self {
        self.fields.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Adds the field only if it has a value.
    pub(super) fn with_optional(self, name: &str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |query, value| query.with(name, value))
    }

    pub(super) fn with_list(self, name: &str, values: &[&str]) -> Self {
        (1..).zip(values).fold(self, |query, (n, value)| query.with(&format!("{name}.{n}"), value))
    }
}

/// The domain of the regions whose names start so. That of all others is amazonaws.com.
const DOMAINS: [(&str, &str); 6] = [
    ("cn-", "amazonaws.com.cn"),
    ("eusc-", "amazonaws.eu"),
    ("eu-isoe-", "cloud.adc-e.uk"),
    ("us-iso-", "c2s.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov"),
    ("us-isof-", "csp.hci.ic.gov"),
];

pub(super) struct Region {
    pub name: String,
    uses_fips: bool,
    endpoint: Option<Url>,
    api: CloudApi,
}

impl Region {
    pub(super) fn new(name: &str, uses_fips: bool, endpoint: Option<Url>) -> Result<Self, Fault> {
        // It becomes part of a host name, and a ClusterDeployment's has not passed our rules.
        if name.is_empty() || !name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            return Err(not_a_region());
        }
        Ok(Self { name: name.to_owned(), uses_fips, endpoint, api: CloudApi::new(diagnose) })
    }

    pub(super) fn url(&self, service: &str) -> Result<Url, Fault> {
        let name = &self.name;
        let domain = DOMAINS
            .iter()
            .find(|(start, _)| name.starts_with(start))
            .map_or("amazonaws.com", |(_, it)| it);
        // GovCloud's usual hosts are the FIPS ones.
        let variant = if self.uses_fips && !name.starts_with("us-gov-") { "-fips" } else { "" };
        let own = || Url::parse(&format!("https://{service}{variant}.{name}.{domain}"));
        self.endpoint.clone().map_or_else(own, Ok).map_err(|_| not_a_region())
    }

    /// `read` gives `None` for a reply that lacks what it must have.
    pub(super) async fn ask<T>(
        &self,
        query: Query,
        keys: &AccessKeys,
        read: impl FnOnce(Xml<'_>) -> Option<T>,
    ) -> Result<T, Fault> {
        let Query { service, action, fields } = query;
        let signer = Signer { keys, region: &self.name, service, now: Timestamp::now() };
        let call = signer.sign(Call::post(self.url(service)?).form(&fields)).await?;
        let reply = self.api.send(call).await.map_err(|mut fault| {
            let (Fault::Credentials(message)
            | Fault::Forbidden(message)
            | Fault::Unavailable(message)
            | Fault::Refused(message)) = &mut fault;
            *message = format!("{service}:{action}: {message}");
            fault
        })?;
        parse(&reply.body)
            .and_then(|document| read(Xml::root(&document).child(&format!("{action}Response"))?))
            .ok_or_else(|| Fault::Unavailable(format!("{service}:{action}: unreadable reply")))
    }
}

fn not_a_region() -> Fault {
    Fault::Refused("the region must be a name such as eu-central-1".to_owned())
}

fn parse(body: &[u8]) -> Option<Document<'_>> {
    Document::parse(str::from_utf8(body).ok()?.trim_start()).ok()
}

#[derive(Clone, Copy)]
pub(super) struct Xml<'a>(Node<'a, 'a>);

impl<'a> Xml<'a> {
    pub(super) fn root(document: &'a Document<'a>) -> Self {
        Self(document.root())
    }

    /// The element at a path such as `instanceState/name`.
    pub(super) fn child(self, path: &str) -> Option<Self> {
        let step = |node: Node<'a, 'a>, name| node.children().find(|n| n.tag_name().name() == name);
        path.split('/').try_fold(self.0, step).map(Self)
    }

    pub(super) fn text(self, path: &str) -> Option<String> {
        self.child(path)?.0.text().map(str::to_owned)
    }

    pub(super) fn items(self, path: &str) -> Vec<Self> {
        let children = self.child(path).into_iter().flat_map(|list| list.0.children());
        children.filter(Node::is_element).map(Self).collect()
    }
}

/// AWS's own messages name the caller and the request, so only the code is passed on.
pub(super) fn diagnose(reply: &Reply) -> Option<Fault> {
    let code = parse(&reply.body).and_then(|document| {
        let code = document.descendants().find(|node| node.tag_name().name() == "Code")?.text()?;
        Some(code.chars().take(80).collect::<String>())
    });
    let Some(code) = code else { return Some(reply.fault(format!("HTTP {}", reply.status))) };
    let (fault, meaning): (fn(String) -> Fault, _) = match code.as_str() {
        "AuthFailure"
        | "InvalidClientTokenId"
        | "SignatureDoesNotMatch"
        | "IncompleteSignature"
        | "InvalidIdentityToken" => (Fault::Credentials, "the credentials are not accepted"),
        "ExpiredToken" | "ExpiredTokenException" | "RequestExpired" => {
            (Fault::Credentials, "the credentials have expired, or the clock is wrong")
        }
        "UnauthorizedOperation" | "AccessDenied" | "AccessDeniedException" => {
            (Fault::Forbidden, "no policy allows it")
        }
        "RequestLimitExceeded"
        | "Throttling"
        | "ThrottlingException"
        | "RequestThrottled"
        | "EC2ThrottledException" => (Fault::Unavailable, "the account is being throttled"),
        "RequestTimeout" => (Fault::Unavailable, "the call timed out"),
        // This is an HTTP 500, but about one instance: the others must not wait for it.
        "InsufficientInstanceCapacity" => (Fault::Refused, "the zone has no room for this type"),
        "IncorrectInstanceState" => (Fault::Refused, "the instance is changing state"),
        "OperationNotPermitted" => (Fault::Refused, "the instance is protected"),
        _ => return Some(reply.fault(code)),
    };
    Some(fault(format!("{code} ({meaning})")))
}
