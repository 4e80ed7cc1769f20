//! The images, identities, resource IDs and prices of Cluster API's provider for Azure (CAPZ).
//!
//! The `schemars` attributes repeat the limits of its CRDs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy::{Findings, Path, rules};
use crate::syntax::quantity;

rules! {
    /// An Azure image has exactly one source, and that source is complete. The sources are id,
    /// marketplace, sharedGallery and computeGallery. Without an image, the provider chooses one.
    IMAGE = deny "azure-image-source";
    /// userAssignedIdentities is set exactly when identity is UserAssigned. Otherwise the virtual
    /// machine would not get the identities that the manifest suggests.
    IDENTITIES = deny "azure-user-identities";
    /// Azure finds an identity, capacity reservation group or scale set by its whole resource ID,
    /// not by its name or client ID.
    RESOURCE_ID = deny "azure-resource-id";
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Image {
    pub id: Option<String>,
    pub marketplace: Option<Marketplace>,
    pub shared_gallery: Option<SharedGallery>,
    pub compute_gallery: Option<ComputeGallery>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Marketplace {
    pub publisher: String,
    pub offer: String,
    pub sku: String,
    pub version: String,
    third_party_image: bool,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SharedGallery {
    #[serde(rename = "subscriptionID")]
    subscription_id: String,
    resource_group: String,
    gallery: String,
    name: String,
    version: String,
    publisher: Option<String>,
    offer: Option<String>,
    sku: Option<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ComputeGallery {
    #[serde(rename = "subscriptionID")]
    subscription_id: Option<String>,
    resource_group: Option<String>,
    gallery: String,
    name: String,
    version: String,
    plan: Option<PurchasePlan>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct PurchasePlan {
    publisher: String,
    offer: String,
    sku: String,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct UserAssignedIdentity {
    #[serde(rename = "providerID")]
    pub provider_id: String,
}

/// A spot machine's `maxPrice` in billionths, which is as fine as a quantity gets. The provider
/// respells one, such as 0.5 as 500m.
pub(crate) fn spot_price(price: &Value) -> Option<f64> {
    let amount = price.as_f64().or_else(|| quantity::parse(price.as_str()?))?;
    Some((amount * 1e9).round())
}

/// Checks an image that is present. `path` is the image's own.
pub(crate) fn check_image(image: &Image, path: Path<'_>, findings: &mut Findings) {
    let Image { id, marketplace, shared_gallery, compute_gallery } = image;
    let sources =
        [id.is_some(), marketplace.is_some(), shared_gallery.is_some(), compute_gallery.is_some()];
    let count = sources.into_iter().filter(|&is_given| is_given).count();
    let message = "must have exactly one of id, marketplace, sharedGallery and computeGallery";
    if count == 0 {
        findings.required(&IMAGE, path, message);
    } else if count > 1 {
        findings.forbidden(&IMAGE, path, message);
    }
    if let Some(id) = id {
        require_fields(path, &[("id", id)], findings);
    }
    if let Some(Marketplace { publisher, offer, sku, version, .. }) = marketplace {
        let fields =
            [("publisher", publisher), ("offer", offer), ("sku", sku), ("version", version)];
        require_fields(path.field("marketplace"), &fields, findings);
    }
    if let Some(source) = shared_gallery {
        let fields = [
            ("subscriptionID", &source.subscription_id),
            ("resourceGroup", &source.resource_group),
            ("gallery", &source.gallery),
            ("name", &source.name),
            ("version", &source.version),
        ];
        require_fields(path.field("sharedGallery"), &fields, findings);
    }
    if let Some(source) = compute_gallery {
        check_compute_gallery(source, path.field("computeGallery"), findings);
    }
}

fn check_compute_gallery(source: &ComputeGallery, path: Path<'_>, findings: &mut Findings) {
    let ComputeGallery { gallery, name, version, plan, .. } = source;
    require_fields(path, &[("gallery", gallery), ("name", name), ("version", version)], findings);
    if let Some(PurchasePlan { publisher, offer, sku }) = plan {
        let fields = [("publisher", publisher), ("offer", offer), ("sku", sku)];
        require_fields(path.field("plan"), &fields, findings);
    }
    let (missing, given) = match (&source.subscription_id, &source.resource_group) {
        (Some(_), None) => ("resourceGroup", "subscriptionID"),
        (None, Some(_)) => ("subscriptionID", "resourceGroup"),
        _ => return,
    };
    findings
        .required(&IMAGE, path.field(missing), format!("must be set when {given} is"))
        .hint("a private gallery needs both, and a community gallery neither");
}

/// Reports those of an image source's `fields`, each a name and a value, that are empty.
fn require_fields(source: Path<'_>, fields: &[(&str, &String)], findings: &mut Findings) {
    for (name, _) in fields.iter().filter(|(_, value)| value.is_empty()) {
        findings.required(&IMAGE, source.field(name), "must not be empty");
    }
}

/// `path` is that of the list, `userAssignedIdentities`.
pub(crate) fn check_identities(
    identity: &str,
    identities: &[UserAssignedIdentity],
    path: Path<'_>,
    findings: &mut Findings,
) {
    if identity == "UserAssigned" && identities.is_empty() {
        findings.required(&IDENTITIES, path, "must not be empty when identity is UserAssigned");
    } else if identity != "UserAssigned" && !identities.is_empty() {
        findings.forbidden(&IDENTITIES, path, "may be set only when identity is UserAssigned");
    }
    for (path, entry) in path.items(identities).filter(|(_, entry)| !entry.provider_id.is_empty()) {
        check_resource_id(&entry.provider_id, None, path.field("providerID"), findings);
    }
}

/// Reports `id` unless it is a resource ID, and of the `expected` type if there is one.
pub(crate) fn check_resource_id(
    id: &str,
    expected: Option<&str>,
    path: Path<'_>,
    findings: &mut Findings,
) {
    let message = match (resource_type(id), expected) {
        (None, _) => "must be a resource ID: /subscriptions/…/resourceGroups/…/providers/…".into(),
        (Some(found), Some(expected)) if !found.eq_ignore_ascii_case(expected) => {
            format!("must be the ID of a resource of type {expected}")
        }
        _ => return,
    };
    findings.invalid(&RESOURCE_ID, path, message).showing(id);
}

/// The type that a resource ID names, such as `Microsoft.Compute/disks`. As lenient as Azure's
/// SDK, so that no placeholder which the provider admits is refused.
fn resource_type(id: &str) -> Option<String> {
    let is = |part: &str, word: &str| part.eq_ignore_ascii_case(word);
    let path = id.strip_prefix("azure://").unwrap_or(id).strip_prefix('/')?;
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    let [root, _, ..] = parts[..] else { return None };
    if !is(root, "subscriptions") && !is(root, "providers") {
        return None;
    }
    let mut found = Vec::new();
    for pair in parts.chunks(2) {
        match *pair {
            [key, namespace] if is(key, "providers") => found = vec![namespace],
            [key, _] => found.push(key),
            // A last key may lack its name, unless it is a group or directly below one.
            [key] if !is(key, "resourceGroups") && !is(found.last()?, "resourceGroups") => {
                found.push(key);
            }
            _ => return None,
        }
    }
    Some(found.join("/"))
}

#[cfg(test)]
mod tests {
    use super::resource_type;

    #[test]
    fn a_resource_id_names_its_type() {
        let group = "/subscriptions/1/resourceGroups/lab";
        for (id, expected) in [
            (format!("{group}/providers/A.B/sets/x"), Some("A.B/sets")),
            (format!("azure://{group}/PROVIDERS/A.B/sets/x/"), Some("A.B/sets")),
            (format!("{group}/providers/A.B/sets/x/machines/0"), Some("A.B/sets/machines")),
            (format!("{group}/sets"), None),
            (format!("azure:/{group}"), None),
            ("/subscriptions/1/resourceGroups".into(), None),
            ("/subscriptions".into(), None),
            ("/resourceGroups/lab".into(), None),
            ("workers".into(), None),
        ] {
            assert_eq!(resource_type(&id).as_deref(), expected, "{id}");
        }
    }
}
