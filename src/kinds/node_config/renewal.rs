//! When an update takes site defaults afresh.
//!
//! Raising `spec.reprovision` takes today's defaults, because the server is installed anew.
//! Reverting that raise takes the image that the host still runs.

use serde_json::{Value, json};

use super::stored::StoredSpec;
use crate::apis::metal3::Host;
use crate::checks::image::URL_FIELD;
use crate::policy::{Answer, Json, Lookup, Renewal, is_defaulted};

pub(super) const IMAGE_FIELDS: &[&str] =
    &["spec.image.url", "spec.image.checksum", "spec.image.format"];
/// The fields that take effect at an installation. The BMC's settings and the server's own Secrets
/// keep their stored defaults.
const INSTALLED: &[&str] = &[
    "spec.image.url",
    "spec.image.checksum",
    "spec.image.format",
    "spec.cloudInitCommands",
    "spec.files",
    "spec.ntp",
    "spec.templating",
    "spec.users",
    "spec.host.automatedCleaningMode",
    "spec.host.raid",
    "spec.host.rootDeviceHints",
];

pub(super) fn renewal(new: &Value, old: &Value, lookup: Lookup<'_>) -> Option<Renewal> {
    let now = StoredSpec::read(new).reprovision;
    let before = StoredSpec::read(old).reprovision;
    if now == before {
        return correction(new, old, now, lookup);
    }
    let answer = lookup.current::<Host>(new.namespace(), new.name());
    let is_unknown = matches!(answer, Answer::Unknown);
    let host = answer.found();
    let is_raised = now > host.as_ref().and_then(|host| host.reprovision).unwrap_or(before);
    if is_unknown && !is_raised {
        return None;
    }
    let running = host.filter(|_| !is_raised).and_then(|host| host.running_image());
    Some(Renewal {
        fields: if is_raised { INSTALLED } else { IMAGE_FIELDS },
        preferred: json!({"image": running}),
        fallback: json!({"image": old.at("spec.image")}),
    })
}

/// A corrected default reaches a server that has failed, or still waits for its turn.
fn correction(new: &Value, old: &Value, reprovision: i64, lookup: Lookup<'_>) -> Option<Renewal> {
    if !is_defaulted(old, URL_FIELD) {
        return None;
    }
    let host = lookup.get::<Host>(new.namespace(), new.name()).found()?;
    let is_queued = host.reprovision.is_some_and(|acted_on| reprovision > acted_on);
    (is_queued || (host.has_failed && host.is_erased())).then(|| Renewal {
        fields: IMAGE_FIELDS,
        preferred: Value::Null,
        fallback: json!({"image": old.at("spec.image")}),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::testing::{Case, merged};
    use crate::kinds::node_config::tests::{IMAGE, config, host};

    const NEXT: &str = "https://images.example.test/next.qcow2";

    fn site(url: &str, user: Option<&str>) -> Value {
        let users = user.map(|name| json!([{"name": name}]));
        let spec = json!({"image": {"url": url, "checksum": "a".repeat(64)}, "users": users});
        json!({"defaults": [{"kind": "NodeConfig", "spec": spec}]})
    }

    fn manifest(reprovision: i64) -> Value {
        config(json!({"image": null, "reprovision": reprovision}))
    }

    fn installed() -> Value {
        let image = json!({"spec": {"image": {"checksum": "a".repeat(64)}}});
        merged(host("provisioned"), image)
    }

    /// As `kubectl replace` and as `kubectl apply` would send it.
    fn updates(old: &Value, new: &Value, host: &Value, site: &Value) -> [Case; 2] {
        [new.clone(), merged(old.clone(), new.clone())]
            .map(|new| Case::update(old.clone(), new).with(host.clone()).config(site))
    }

    #[test]
    fn a_raise_takes_todays_defaults_and_its_revert_the_hosts_image() {
        let old = Case::create(manifest(0)).config(&site(IMAGE, Some("former"))).stored();
        let today = site(NEXT, None);
        for case in updates(&old, &manifest(0), &installed(), &today) {
            assert_eq!(case.stored(), old);
        }
        for raise in updates(&old, &manifest(1), &installed(), &today) {
            let raised = raise.stored();
            assert_eq!(
                (raised.text("spec.image.url"), raised.at("spec.users")),
                (NEXT, &Value::Null)
            );
            assert!(raise.messages().contains(NEXT));
            for revert in updates(&raised, &manifest(0), &installed(), &today) {
                assert_eq!(revert.stored().at("spec.image"), old.at("spec.image"));
                revert.is_clean();
            }
        }
    }

    #[test]
    fn a_corrected_default_reaches_a_server_that_has_failed_or_is_queued() {
        let old = Case::create(manifest(1)).config(&site(IMAGE, None)).stored();
        let acted_on = |host, value: &str| {
            merged(host, json!({"metadata": {"annotations": {"nodegate.io/reprovision": value}}}))
        };
        let failed = json!({"status": {"errorType": "provisioning error"}});
        for (host, url) in [
            (acted_on(merged(host("provisioning"), failed), "1"), NEXT),
            (acted_on(installed(), "0"), NEXT),
            (acted_on(installed(), "1"), IMAGE),
        ] {
            for case in updates(&old, &manifest(1), &host, &site(NEXT, None)) {
                assert_eq!(case.stored().text("spec.image.url"), url);
            }
        }
    }

    #[test]
    fn the_users_own_image_and_one_with_no_successor_stay() {
        let old = Case::create(manifest(0)).config(&site(IMAGE, None)).stored();
        let own = config(json!({"image": {"url": format!("{IMAGE}.own")}, "reprovision": 1}));
        for (new, today) in [(own, site(NEXT, None)), (manifest(1), json!({}))] {
            for case in updates(&old, &new, &installed(), &today) {
                let url = new.at("spec.image.url").as_str().unwrap_or(IMAGE);
                assert_eq!(case.stored().text("spec.image.url"), url);
            }
        }
    }
}
