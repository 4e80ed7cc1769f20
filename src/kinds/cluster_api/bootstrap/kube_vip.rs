//! kube-vip's static pod, which gives one machine of the control plane the endpoint's address.

use std::net::IpAddr;

use semver::Version;

use super::subject::Subject;
use crate::apis::static_pod::StaticPod;
use crate::model::Text;
use crate::model::bootstrap::{Bootstrap, Format};
use crate::policy::{Findings, rules};

rules! {
    /// With this manifest kube-vip cannot serve the endpoint's address, so the first machine of the
    /// control plane times out.
    MANIFEST = warn "kube-vip";
    /// From v1.29 on, admin.conf has no rights until the first machine is up. kube-vip then cannot
    /// elect a leader, and `kubeadm init` times out. It needs super-admin.conf on that machine.
    CREDENTIALS = warn "kube-vip-credentials" in "kube-vip";
}

/// The most files that are parsed in search of the manifest.
const MOST_CANDIDATES: usize = 4;
const FIRST_WITH_SUPER_ADMIN: u64 = 29;

/// An environment variable that kube-vip no longer reads under its old name.
struct Renamed {
    old: &'static str,
    new: &'static str,
    since: Version,
}

/// Source: kube-vip's `pkg/kubevip/config_envvar.go` in v0.8.10 and v0.9.0. Confirmed on 2027-01-02.
const RENAMED_VARIABLES: [Renamed; 1] =
    [Renamed { old: "vip_cidr", new: "vip_subnet", since: Version::new(0, 9, 0) }];

pub(in crate::kinds::cluster_api) struct KubeVip<'a> {
    /// The file that holds the manifest.
    content: &'a Text,
    pod: StaticPod,
}

impl<'a> KubeVip<'a> {
    pub(in crate::kinds::cluster_api) fn find(bootstrap: &'a Bootstrap) -> Option<Self> {
        let looks_like_it =
            |text: &&Text| ["kube-vip", "Pod"].iter().all(|it| text.as_str().contains(it));
        let contents = bootstrap.files.iter().map(|file| &file.content);
        contents.filter(looks_like_it).take(MOST_CANDIDATES).find_map(Self::parse)
    }

    fn parse(content: &'a Text) -> Option<Self> {
        let pod = StaticPod::parse(content.as_str())?;
        pod.image.contains("kube-vip").then_some(Self { content, pod })
    }

    /// The release in the image's tag. A pre-release counts as the release that it leads to.
    fn release(&self) -> Option<Version> {
        let tag = self.pod.image.rsplit(':').next()?;
        let Version { major, minor, patch, .. } = tag.trim_start_matches('v').parse().ok()?;
        Some(Version::new(major, minor, patch))
    }

    fn has(&self, name: &str) -> bool {
        !self.pod.variable(name).is_empty()
    }

    fn is_on(&self, name: &str) -> bool {
        self.pod.variable(name).eq_ignore_ascii_case("true")
    }

    pub(in crate::kinds::cluster_api) fn serves_api(&self) -> bool {
        self.is_on("cp_enable")
    }

    /// Whether it forwards the endpoint's port to the API servers.
    pub(in crate::kinds::cluster_api) fn balances_load(&self) -> bool {
        self.is_on("lb_enable")
    }

    pub(in crate::kinds::cluster_api) fn address(&self) -> Option<IpAddr> {
        self.pod.variable("address").parse().or(self.pod.variable("vip_address").parse()).ok()
    }
}

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let Some(kube_vip) = KubeVip::find(subject.bootstrap) else { return };
    check_credentials(subject, &kube_vip, findings);
    check_pod(&kube_vip, findings);
    check_port(subject, &kube_vip, findings);
    check_interface(subject, &kube_vip, findings);
}

fn check_credentials(subject: &Subject<'_>, kube_vip: &KubeVip<'_>, findings: &mut Findings) {
    let uses_admin =
        kube_vip.pod.host_paths.iter().any(|path| path == "/etc/kubernetes/admin.conf");
    let elects_leader = kube_vip.is_on("vip_leaderelection") || !kube_vip.is_on("bgp_enable");
    // Only `kubeadm init` is affected, and in an update that has probably run already.
    let admin_lacks_rights = subject.minor() >= Some(FIRST_WITH_SUPER_ADMIN) && !subject.is_update;
    let is_its_script = |path: &str| path.contains("kube-vip") && path.ends_with(".sh");
    let may_be_switched = subject.scripts.mention("super-admin")
        || subject.files().any(|file| is_its_script(file.path.as_str()));
    if uses_admin && elects_leader && admin_lacks_rights && !may_be_switched {
        let message = "mounts admin.conf, which has no rights during kubeadm init";
        findings
            .invalid(&CREDENTIALS, kube_vip.content, message)
            .hint("switch the first machine to super-admin.conf");
    }
}

fn check_pod(kube_vip: &KubeVip<'_>, findings: &mut Findings) {
    if !kube_vip.pod.uses_host_network {
        findings.invalid(&MANIFEST, kube_vip.content, "needs hostNetwork: true");
    }
    let are_settings_in_view =
        kube_vip.pod.arguments == ["manager"] && !kube_vip.pod.has_unseen_variables;
    if are_settings_in_view && !kube_vip.serves_api() && !kube_vip.is_on("svc_enable") {
        findings.invalid(&MANIFEST, kube_vip.content, "enables neither cp_enable nor svc_enable");
    }
    for Renamed { old, new, since } in &RENAMED_VARIABLES {
        let is_renamed = kube_vip.release().is_some_and(|release| release >= *since);
        if is_renamed && kube_vip.has(old) && !kube_vip.has(new) {
            let message = format!("sets {old}, which is called {new} from v{since} on");
            findings.invalid(&MANIFEST, kube_vip.content, message);
        }
    }
}

fn check_port(subject: &Subject<'_>, kube_vip: &KubeVip<'_>, findings: &mut Findings) {
    let Ok(port) = kube_vip.pod.variable("port").parse::<i64>() else { return };
    let is_forwarded = kube_vip.balances_load() || kube_vip.has("kubernetes_addr");
    let listening = subject.bootstrap.api_server_port();
    if kube_vip.serves_api() && port != listening && !is_forwarded && !subject.is_patched() {
        let message = format!("has another port than {listening}, on which the API server listens");
        findings.invalid(&MANIFEST, kube_vip.content, message);
    }
}

fn check_interface(subject: &Subject<'_>, kube_vip: &KubeVip<'_>, findings: &mut Findings) {
    let Some(template) = &subject.machines.template else { return };
    let names = &template.interface_names;
    // It is cloud-init that gives the interfaces these names.
    let are_names_known = !names.is_empty() && subject.format() == Format::CloudConfig;
    let wanted = kube_vip.pod.variable("vip_interface");
    // A bond, a bridge or a VLAN may be made later, so only names such as `ens192` are judged.
    let is_ethernet = wanted.starts_with('e') && !wanted.contains('.');
    if are_names_known && is_ethernet && !names.iter().any(|name| name == wanted) {
        findings
            .invalid(&MANIFEST, kube_vip.content, "names an interface that the machines lack")
            .hint(format!("they have {}", names.join(", ")));
    }
}
