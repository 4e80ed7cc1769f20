//! Metal3DataTemplate: the metadata and the network that each machine is given.

mod links;

use std::collections::HashSet;

use serde_json::Value;

use crate::apis::stack;
use crate::checks::reference;
use crate::kinds::cluster_api::outline::{self, outlined_kind};
use crate::kinds::cluster_api::pools::Pool;
use crate::kinds::cluster_api::references;
use crate::kinds::cluster_api::review::{self, Review};
use crate::policy::{Field, Findings, Json, Profile, Project, rules};

rules! {
    /// Metal3 refuses this template, or cannot render it, so no machine is installed.
    TEMPLATE = deny "metal3-data";
    /// The machines would be installed, but not with the metadata, links, addresses or routes that
    /// the template seems to give them.
    SUSPICIOUS = warn "metal3-data-suspicious";
}

outlined_kind!(
    DataTemplateSpec,
    check,
    Profile {
        rules: &[RULES, links::RULES, reference::RULES, review::RULES, outline::RULES],
        examples: include_str!("data_template/examples.yaml"),
        secret_fields: &["spec.metaData.strings.value"],
        project: Project::Metal3,
        ..review::profile(stack::version(&stack::DATA_TEMPLATE, NEWER))
    }
);

const NETWORKS: [&str; 5] = ["ipv4", "ipv6", "ipv4DHCP", "ipv6DHCP", "ipv6SLAAC"];

/// The keys that the template adds to a machine's metadata.
pub(crate) fn metadata_keys(template: &Value) -> Vec<String> {
    let lists = template.at("spec.metaData").as_object().into_iter().flatten();
    let entries = lists.flat_map(|(_, list)| list.as_array().into_iter().flatten());
    entries.map(|entry| entry.text("key").to_owned()).chain(["providerid".to_owned()]).collect()
}

pub(crate) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (metadata, network) = (review.spec.get("metaData"), review.spec.get("networkData"));
    // Defaults and conversions also change these, so the provider's webhook has the last word.
    for part in [&metadata, &network].into_iter().filter(|part| {
        review.stack.origin == crate::policy::Origin::File && review.changed_from(part).is_some()
    }) {
        if review
            .old
            .is_some_and(|old| old.at("apiVersion") == review.object.value.at("apiVersion"))
        {
            findings
                .forbidden(&TEMPLATE, part, "may not be changed")
                .hint("create a template under a new name")
                .doubtful();
        }
    }
    check_metadata(review, &metadata, findings);
    links::check(review, &network, findings);
    let mut pools = HashSet::new();
    for family in NETWORKS {
        let mut defaults = 0;
        for entry in network.get("networks").get(family).items() {
            let name = entry.any(&["ipAddressFromIPPool", "fromPoolRef.name"]);
            if name.is_set() {
                check_pool(review, &entry, &name, family, findings);
                if !pools.insert(name.str()) {
                    findings.duplicate(
                        &SUSPICIOUS,
                        &name,
                        "gives the same address as an earlier network",
                    );
                }
            } else if family.len() == "ipv4".len() && !entry.get("fromPoolAnnotation").is_set() {
                // Certain: cluster-api-provider-metal3 `internal/webhooks/v1beta2/metal3datatemplate_webhook.go`
                // requires a pool in `validate`.
                findings.required(&TEMPLATE, &name, "must name the pool of a static network");
            }
            for route in entry.get("routes").items() {
                let is_default = matches!(route.text("network"), "0.0.0.0" | "::" | "::0");
                defaults += usize::from(is_default);
                if is_default && defaults > 1 {
                    findings.duplicate(&SUSPICIOUS, &route, "is a second default route");
                } else if !is_default && route.get("prefix").int().is_none_or(|length| length == 0)
                {
                    findings.required(
                        &SUSPICIOUS,
                        &route.get("prefix"),
                        "should be set, or this becomes a default route",
                    );
                }
                check_setting(review, &route.get("gateway.fromIPPool"), "gateway", findings);
            }
        }
    }
    check_setting(review, &network.get("services.dnsFromIPPool"), "dnsServers", findings);
}

fn check_pool(
    review: &Review<'_>,
    network: &Field<'_>,
    name: &Field<'_>,
    family: &str,
    findings: &mut Findings,
) {
    let kind =
        Some(network.text("fromPoolRef.kind")).filter(|kind| !kind.is_empty()).unwrap_or("IPPool");
    if !kind.starts_with("Global") {
        references::check_exists(review, kind, name, findings);
    }
    let Some(pool) = review.stack.get(kind, name.str()) else { return };
    if Pool::of(&pool)
        .ranges
        .iter()
        .any(|(_, range)| range.first.is_ipv4() != family.starts_with("ipv4"))
    {
        findings.invalid(&SUSPICIOUS, name, "names a pool with addresses of the other family");
    } else if !has_setting(&pool, "prefix") {
        findings.invalid(&SUSPICIOUS, name, "names a pool without a prefix, so the netmask is /0");
    }
}

fn has_setting(pool: &Value, key: &str) -> bool {
    !pool.at("spec").at(key).is_null()
        || pool.list("spec.pools").iter().any(|entry| !entry.at(key).is_null())
}

/// For a field that takes the setting `key` from the pool that it names.
fn check_setting(review: &Review<'_>, name: &Field<'_>, key: &str, findings: &mut Findings) {
    references::check_exists(review, "IPPool", name, findings);
    if review.stack.get("IPPool", name.str()).is_some_and(|pool| !has_setting(&pool, key)) {
        findings.invalid(&SUSPICIOUS, name, format!("names a pool without {key}"));
    }
}

fn check_metadata(review: &Review<'_>, metadata: &Field<'_>, findings: &mut Findings) {
    let (mut keys, mut pools) = (HashSet::new(), HashSet::new());
    for (list, entry) in
        metadata.members().flat_map(|(name, list)| list.items().map(move |entry| (name, entry)))
    {
        let (key, pool) = (entry.get("key"), entry.get("name"));
        if !keys.insert(key.str()) {
            findings.duplicate(&SUSPICIOUS, &key, "is also set by another entry");
        }
        if list.ends_with("Pool") && matches!(entry.text("kind"), "" | "IPPool") {
            references::check_exists(review, "IPPool", &pool, findings);
        }
        if list.starts_with("dnsServers") {
            findings
                .forbidden(&SUSPICIOUS, &entry, "is never rendered")
                .hint("give the servers under strings");
        } else if list.starts_with("ipAddresses") && !pools.insert(pool.str()) {
            findings.duplicate(&SUSPICIOUS, &pool, "gives the same address as an earlier entry");
        } else if list == "fromHostInterfaces"
            && entry.get("interface").is_set() == entry.get("fromBootMAC").flag()
        {
            // Certain: cluster-api-provider-metal3 `internal/webhooks/v1beta2/metal3datatemplate_webhook.go`
            // refuses both and neither in `validate`.
            findings.invalid(&TEMPLATE, &entry, "must have either interface or fromBootMAC");
        }
    }
}
