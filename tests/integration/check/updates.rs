//! Changes between two manifests that an API server would not see as an update.

use super::*;

fn on_change(old: &str, new: &str) -> (i32, Vec<String>) {
    findings(&[("old.yaml", old), ("new.yaml", new)], &["new.yaml", "--old=old.yaml"])
}

#[test]
fn a_template_that_is_created_again_may_change() {
    let template = |annotation: &str, version: &str| {
        format!(
            "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: TinkerbellMachineTemplate\n\
             metadata: {{name: a, annotations: {{{annotation}}}}}\n\
             spec: {{template: {{spec: {{imageLookupOSVersion: '{version}'}}}}}}\n"
        )
    };
    for (annotation, is_denied) in [
        ("argocd.argoproj.io/sync-options: 'Replace=true, Force=true'", false),
        ("kustomize.toolkit.fluxcd.io/force: enabled", false),
        ("argocd.argoproj.io/sync-options: Replace=true", true),
        ("kustomize.toolkit.fluxcd.io/force: disabled", true),
    ] {
        let (code, found) = on_change(&template("", "2204"), &template(annotation, "2404"));
        let is_immutable = found.contains(&"a error template-immutable".to_owned());
        assert_eq!((code == 1, is_immutable), (is_denied, is_denied), "{annotation}");
    }
}

#[test]
fn forcing_lifts_no_guard() {
    let forced = "{name: a, annotations: {argocd.argoproj.io/sync-options: Force=true}}";
    let host = |image: &str| {
        format!(
            "apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {forced}\nspec:\n  online: true\n  \
             image: {{url: 'https://images.example.test/{image}.iso', format: live-iso}}\n"
        )
    };
    assert_eq!(on_change(&host("a"), &host("b")), (1, vec!["a error wipe-guard".to_owned()]));
}

#[test]
fn the_repair_of_what_no_api_server_stored_is_no_edit() {
    let pool = |metadata: &str, prefix: &str| {
        format!(
            "apiVersion: ipam.metal3.io/v1alpha1\nkind: IPPool\nmetadata: {{name: a{metadata}}}\n\
             spec: {{{prefix} prefix: 24, pools: [{{start: 192.0.2.10, end: 192.0.2.20}}]}}\n"
        )
    };
    let new = pool("", "namePrefix: a,");
    assert_eq!(on_change(&pool("", ""), &new), (0, vec!["a warning pool-name-prefix".to_owned()]));
    let denied = (1, vec!["a error pool-name-prefix".to_owned()]);
    assert_eq!(on_change(&pool("", "namePrefix: b,"), &new), denied);
    // An export shows that the cluster does hold it.
    assert_eq!(on_change(&pool(", uid: x", ""), &new), denied);
}
