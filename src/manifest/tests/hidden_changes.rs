//! Changes that the files at hand do not show, in real git repositories.

use crate::manifest::git::tests::Sandbox;
use crate::manifest::{Change, Extent, Options, Side, Tree};

const HOST: &str = "apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {name: a}\n";
const SOURCE: &str = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository
metadata: {name: fleet}\nspec:\n  url: https://git.example.test/fleet.git\n";
const SITE: &str = "apiVersion: ran.openshift.io/v1\nkind: SiteConfig\nmetadata: {name: a}
spec: {clusters: [{crTemplates: {BareMetalHost: host.yaml, KlusterletAddonConfig: add-ons.yaml}}]}";

/// The change from the last commit to these files, which are then put back.
fn change(sandbox: &Sandbox, files: &[(&str, &str)]) -> Change {
    sandbox.write(files);
    let checkout = sandbox.checkout("HEAD");
    let options = Options { extent: Extent::Changes, is_offline: true, ..Options::default() };
    let old = [checkout.copy.root().to_owned()];
    let change = Tree::read_change(
        Side { paths: &old, options: &options, checkout: Some(&checkout) },
        Side { paths: std::slice::from_ref(&sandbox.root), options: &options, checkout: None },
    );
    sandbox.git("checkout -q .");
    change.unwrap()
}

fn doubts(sandbox: &Sandbox, files: &[(&str, &str)]) -> String {
    change(sandbox, files).new.unseen.iter().map(|unseen| &*unseen.why).collect()
}

fn kinds(tree: &Tree) -> Vec<String> {
    tree.objects("").map(|it| it["kind"].as_str().unwrap_or_default().to_owned()).collect()
}

#[cfg(feature = "chart-tests")]
#[test]
fn a_new_version_of_a_chart_lets_the_earlier_edits_go() {
    let release = |strategy: &str| {
        format!(
            "{SOURCE}---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease
metadata: {{name: a}}\nspec:\n  chart:\n    spec:\n      chart: site
      reconcileStrategy: {strategy}\n      sourceRef: {{kind: GitRepository, name: fleet}}\n"
        )
    };
    let chart = |version: u8| format!("apiVersion: v2\nname: site\nversion: {version}.0.0\n");
    let sandbox = Sandbox::with(&[
        ("flux.yaml", &release("ChartVersion")),
        ("site/Chart.yaml", &chart(1)),
        ("site/templates/a.yaml", HOST),
    ]);
    let raising = |sandbox: &Sandbox| doubts(sandbox, &[("site/Chart.yaml", &chart(9))]);
    sandbox.commit(&[("site/README.md", "a"), ("other/values.yaml", "a: b")]);
    assert_eq!(raising(&sandbox), "");

    sandbox.commit(&[("site/values.yaml", "a: b")]);
    sandbox.commit(&[("site/Chart.yaml", &(chart(1) + "description: a"))]);
    assert!(raising(&sandbox).contains("have waited for a new version"));
    assert!(doubts(&sandbox, &[("flux.yaml", &release("Revision"))]).contains("have waited"));
    assert_eq!(doubts(&sandbox, &[("site/values.yaml", "a: c")]), "");
    assert_eq!(raising(&sandbox.cloned("-q --depth=1")), "");

    sandbox.commit(&[("site/Chart.yaml", &chart(2))]);
    assert_eq!(raising(&sandbox), "");
    sandbox.commit(&[("flux.yaml", &release("Revision")), ("site/values.yaml", "a: d")]);
    assert_eq!(raising(&sandbox), "");
}

#[test]
fn resuming_a_source_lets_its_changes_go() {
    let flux = |suspend: &str| {
        format!(
            "{SOURCE}  suspend: {suspend}\n---\napiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization\nmetadata: {{name: a}}
spec: {{path: site, sourceRef: {{kind: GitRepository, name: fleet}}}}\n"
        )
    };
    let sandbox = Sandbox::with(&[("flux.yaml", &flux("false")), ("site/a.yaml", HOST)]);
    assert_eq!(doubts(&sandbox, &[("flux.yaml", &flux("true"))]), "");
    sandbox.commit(&[("flux.yaml", &flux("true"))]);
    assert!(doubts(&sandbox, &[("flux.yaml", &flux("false"))]).contains("source is resumed"));
}

#[test]
fn the_settings_of_a_site_stand_for_what_they_generate() {
    let sandbox = Sandbox::with(&[
        ("kustomization.yaml", "generators:\n- site.yaml\nresources:\n# - a.yaml\n"),
        ("site.yaml", SITE),
        ("host.yaml", HOST),
        ("add-ons.yaml", "- a: b"),
    ]);
    let emptied = change(&sandbox, &[("kustomization.yaml", "generators:\n# - site.yaml\n")]);
    assert!(kinds(&emptied.old).contains(&"SiteConfig".to_owned()));
    assert_eq!(doubts(&sandbox, &[("site.yaml", &format!("{SITE}\nstatus: {{}}"))]), "");
    assert_eq!(doubts(&sandbox, &[("add-ons.yaml", "- a: c")]), "");
    let host = format!("{HOST}spec: {{}}");
    assert!(doubts(&sandbox, &[("host.yaml", &host)]).contains("makes machines with host.yaml"));
    let patched =
        "generators: [site.yaml]\npatches: [{patch: '[]', target: {kind: BareMetalHost}}]";
    assert!(doubts(&sandbox, &[("kustomization.yaml", patched)]).contains("may patch what"));
}

#[test]
fn a_generator_of_policies_is_passed_over_unless_it_wraps_machines() {
    let generator = "apiVersion: policy.open-cluster-management.io/v1\nkind: PolicyGenerator
metadata: {name: a}\npolicies: [{manifests: [{path: wrapped}]}]\n";
    let sandbox = Sandbox::with(&[
        ("kustomization.yaml", "generators: [policies.yaml]"),
        ("policies.yaml", generator),
        ("wrapped/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"),
    ]);
    let edited = format!("{generator}policyDefaults: {{remediationAction: enforce}}");
    assert_eq!(doubts(&sandbox, &[("policies.yaml", &edited)]), "");
    let operator =
        "{apiVersion: hco.kubevirt.io/v1beta1, kind: HyperConverged, metadata: {name: a}}";
    sandbox.commit(&[("wrapped/a.yaml", operator)]);
    assert_eq!(doubts(&sandbox, &[("policies.yaml", &edited)]), "");
    sandbox.commit(&[("wrapped/a.yaml", HOST)]);
    assert_ne!(doubts(&sandbox, &[("policies.yaml", &edited)]), "");
}

#[test]
fn a_config_map_may_hold_the_values_of_a_release_in_what_cannot_be_built() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}
spec: {chartRef: {kind: OCIRepository, name: far}}";
    let object = |kind: &str, size: u8| {
        format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\ndata: {{a: '{size}'}}")
    };
    let settings = "resources: [release.yaml, values.yaml, other.yaml, absent.yaml]
patches: [{target: {kind: HelmRelease}, path: patch.yaml}]";
    let sandbox = Sandbox::with(&[
        ("kustomization.yaml", settings),
        ("release.yaml", release),
        ("patch.yaml", "[{op: add, path: /spec/valuesFrom, value: [{kind: ConfigMap, name: a}]}]"),
        ("values.yaml", &object("ConfigMap", 6)),
        ("other.yaml", &object("Service", 6)),
    ]);
    assert!(doubts(&sandbox, &[("values.yaml", &object("ConfigMap", 1))]).contains("is missing"));
    assert_eq!(doubts(&sandbox, &[("other.yaml", &object("Service", 1))]), "");

    let remote =
        "resources: ['https://git.example.test/a.git//base?ref=v1', values.yaml, other.yaml]";
    sandbox.commit(&[("kustomization.yaml", remote)]);
    assert!(doubts(&sandbox, &[("values.yaml", &object("ConfigMap", 1))]).contains("--offline"));
    assert_eq!(doubts(&sandbox, &[("other.yaml", &object("Service", 1))]), "");
}

#[test]
fn a_program_for_ytt_is_not_read_although_it_parses() {
    let overlay = |replicas: u8| {
        format!(
            "#@ load('@ytt:overlay', 'overlay')\n---\n{HOST}
#@overlay/match by=overlay.subset({{'kind': 'MachineDeployment'}})\n---\nspec: {{replicas: {replicas}}}"
        )
    };
    let quoting = |name: &str| {
        format!("apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    #@data/values\n    {name}: 1")
    };
    let sandbox = Sandbox::with(&[("a.yaml", &overlay(6)), ("b.yaml", &quoting("a"))]);
    assert!(doubts(&sandbox, &[("a.yaml", &overlay(1))]).contains("ytt"));
    assert_eq!(doubts(&sandbox, &[("b.yaml", &quoting("b"))]), "");
}

#[test]
fn a_kustomization_that_lists_nothing_yields_nothing() {
    let sandbox = Sandbox::with(&[("kustomization.yaml", "resources: [a.yaml]"), ("a.yaml", HOST)]);
    for empty in ["", "# nothing\n", "---\n", "resources:\n# - a.yaml\ngenerators:\n"] {
        assert_eq!(doubts(&sandbox, &[("kustomization.yaml", empty)]), "", "{empty}");
    }
}
