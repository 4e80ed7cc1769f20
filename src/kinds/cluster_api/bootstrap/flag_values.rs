//! The rules on flags' values, and the flags that several of Kubernetes' programs have.

use super::flags::CommandLine;
use super::releases::Program;
use crate::model::bootstrap::Arguments;
use crate::policy::{Findings, rules};
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// The program exits on this value. A value with which it runs, but with which nodes cannot
    /// join, is a warning.
    VALUE = deny "kubernetes-flag-value";
    /// The program exits because this flag needs another setting, or conflicts with one. It is a
    /// warning if that setting may come from elsewhere.
    COMBINATION = deny "kubernetes-flag-combination" in "kubernetes-flag-value";
    /// Kubernetes has removed its built-in cloud providers, and the program exits if it is asked
    /// for one. Run the cloud's own controller, and set the flag to `external`.
    CLOUD_PROVIDER = deny "kubernetes-cloud-provider" in "kubernetes-flag-value";
    /// The program exits on a TLS version or a cipher suite that Go does not have, and on a list of
    /// suites with which it cannot serve HTTP/2.
    TLS = deny "kubernetes-tls" in "kubernetes-flag-value";
}

const TLS_VERSIONS: [&str; 4] = ["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"];

/// A cloud provider that was once built into Kubernetes.
struct BuiltInProvider {
    name: &'static str,
    /// From this minor release on, it works only if the gate DisableCloudProviders is off.
    disabled_from: u64,
    removed_from: u64,
}

const BUILT_IN_PROVIDERS: [BuiltInProvider; 5] = [
    BuiltInProvider { name: "openstack", disabled_from: 26, removed_from: 26 },
    BuiltInProvider { name: "aws", disabled_from: 27, removed_from: 27 },
    BuiltInProvider { name: "azure", disabled_from: 29, removed_from: 30 },
    BuiltInProvider { name: "vsphere", disabled_from: 29, removed_from: 30 },
    BuiltInProvider { name: "gce", disabled_from: 31, removed_from: 31 },
];

pub(super) fn check(line: &CommandLine<'_>, findings: &mut Findings) {
    if line.program != Program::ApiServer {
        check_cloud_provider(line, findings);
    }
    // Certain: component-base `cli/flag/ciphersuites_flag.go` refuses other names in `TLSVersion`
    // and `TLSCipherSuites`.
    if let Some(version) = line.flags.known("tls-min-version") {
        findings.one_of(&TLS, &version.value, version.received(), &TLS_VERSIONS);
    }
    check_cipher_suites(line, findings);
}

fn check_cloud_provider(line: &CommandLine<'_>, findings: &mut Findings) {
    let Some(flag) = line.flags.known("cloud-provider") else { return };
    let name = flag.received();
    let has_gate = line.flags.value("feature-gates").contains("DisableCloudProviders");
    let is_certain = match BUILT_IN_PROVIDERS.iter().find(|provider| provider.name == name) {
        None if name == "external" => return,
        // A fork may have a provider of its own.
        None => false,
        Some(provider) if line.minor >= Some(provider.removed_from) => true,
        // A kubelet may also get the gate from a file.
        Some(provider) if line.minor >= Some(provider.disabled_from) && !has_gate => {
            line.program != Program::Kubelet
        }
        Some(_) => return,
    };
    let message = "must be external, as this release has no such provider built in";
    // Certain: cloud-provider `plugins.go` gives the error with which both programs exit in
    // `ErrorForDisabledProvider`.
    findings.invalid(&CLOUD_PROVIDER, &flag.value, message).showing(name).certain_if(is_certain);
}

fn check_cipher_suites(line: &CommandLine<'_>, findings: &mut Findings) {
    let Some(flag) = line.flags.known("tls-cipher-suites") else { return };
    // The list is read as CSV, in which a name may be in quotes.
    let suites = Vec::from_iter(flag.known_items().map(|suite| suite.trim_matches('"')));
    let is_in_go = |suite: &str| suite.starts_with("TLS_") && !suite.starts_with("TLS_DHE_");
    let suits_http2 =
        |suite: &&str| suite.starts_with("TLS_ECDHE_") && suite.ends_with("_AES_128_GCM_SHA256");
    let needs_http2_suite =
        line.program != Program::Kubelet && serves_http2_over_tls_1_2(line.flags);
    if let Some(unknown) = suites.iter().find(|suite| !is_in_go(suite)) {
        let message = "must list suites that Go has, by their IANA names";
        findings.invalid(&TLS, &flag.value, message).showing(unknown);
    } else if needs_http2_suite && !suites.iter().any(suits_http2) {
        let message = "must include TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, which HTTP/2 requires";
        // Certain: apiserver `pkg/server/secure_serving.go` gives up in `Serve` if HTTP/2 cannot
        // be set up.
        findings.invalid(&TLS, &flag.value, message);
    }
}

/// TLS 1.3 has suites of its own, which the flag does not choose.
fn serves_http2_over_tls_1_2(flags: &Arguments) -> bool {
    let oldest = flags.value("tls-min-version");
    let serves_http2 = flags.get("disable-http2-serving").is_none_or(|it| it.received() == "false");
    serves_http2 && oldest != "VersionTLS13" && !has_placeholder(oldest)
}
