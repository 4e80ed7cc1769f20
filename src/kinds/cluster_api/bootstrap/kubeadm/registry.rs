//! The registries from which kubeadm pulls its images.

use crate::kinds::cluster_api::bootstrap::subject::Subject;
use crate::model::Text;
use crate::model::bootstrap::kubeadm::Registries;
use crate::policy::{Findings, rules};

rules! {
    /// kubeadm cannot pull its images from here. The frozen k8s.gcr.io is only a warning. So is a
    /// mirror of the default registry, in which kubeadm looks for CoreDNS in the wrong folder.
    REGISTRY = deny "kubeadm-registry";
}

/// From this minor release on, Kubernetes' default registry is registry.k8s.io.
const FIRST_IN_NEW_REGISTRY: u64 = 25;

pub(super) fn check(subject: &Subject<'_>, registries: &Registries, findings: &mut Findings) {
    let Registries { main, dns, etcd } = registries;
    check_form(main, findings);
    // A running cluster may do without CoreDNS, and a machine that joins does not need it.
    findings.certain_if(!subject.may_be_running(), |findings| check_form(dns, findings));
    check_form(etcd, findings);

    let is_mirror =
        ["/registry.k8s.io", "/k8s.gcr.io"].iter().any(|it| main.as_str().ends_with(it));
    if main.as_str() == "k8s.gcr.io" && subject.minor() >= Some(FIRST_IN_NEW_REGISTRY) {
        findings
            .invalid(&REGISTRY, main, "is frozen, and serves this release only through a redirect")
            .hint("leave it out, to use registry.k8s.io")
            .doubtful();
    } else if is_mirror && !dns.is_set() && !subject.is_patched() {
        findings
            .invalid(&REGISTRY, main, "is a mirror, where CoreDNS lies one folder deeper")
            .hint("set dns.imageRepository to the same, with /coredns added")
            .doubtful();
    }
}

fn check_form(registry: &Text, findings: &mut Findings) {
    let text = registry.as_str();
    if text.contains("://") || text.ends_with('/') {
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses what
        // makes no image's name in `ValidateImageRepository`.
        findings.invalid(&REGISTRY, registry, "must have no scheme and no final /").showing(text);
    }
}
