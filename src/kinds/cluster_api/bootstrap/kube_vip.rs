//! kube-vip's static pod, which raises the control plane's address.

use std::net::IpAddr;

use serde_json::Value;

use super::Config;
use crate::kinds::cluster_api::version;
use crate::policy::{Field, Findings, Json, rules};
use crate::syntax::document;

rules! {
    /// kube-vip cannot raise the endpoint, so `kubeadm init` times out. From v1.29 on, admin.conf
    /// has no rights until the first machine is up, which needs super-admin.conf.
    KUBE_VIP = warn "kube-vip";
}

pub(crate) struct KubeVip<'a> {
    content: Field<'a>,
    pod: Value,
}

/// The port on which the first API server listens.
pub(crate) fn bind_port(config: &Field<'_>) -> i64 {
    config
        .get("initConfiguration.localAPIEndpoint.bindPort")
        .int()
        .filter(|port| *port != 0)
        .unwrap_or(6443)
}

impl<'a> KubeVip<'a> {
    pub(crate) fn find(config: &Field<'a>) -> Option<Self> {
        let contents = config.get("files").items().map(|file| file.get("content"));
        contents
            .filter(|content| content.str().contains("kube-vip") && content.str().contains("Pod"))
            .take(4)
            .find_map(|content| {
                let pod = document::parse(content.str()).into_iter().next()?.ok()?.value;
                Some(Self { content, pod }).filter(|found| {
                    found.pod.text("kind") == "Pod"
                        && found.container().text("image").contains("kube-vip")
                })
            })
    }

    fn container(&self) -> &Value {
        self.pod.list("spec.containers").first().unwrap_or(&Value::Null)
    }

    fn variable(&self, name: &str) -> &str {
        self.container()
            .list("env")
            .iter()
            .rfind(|variable| variable.text("name") == name)
            .map_or("", |variable| variable.text("value"))
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.variable(name).eq_ignore_ascii_case("true")
    }

    pub(crate) fn serves_api(&self) -> bool {
        self.is_on("cp_enable")
    }

    pub(crate) fn address(&self) -> Option<IpAddr> {
        self.variable("address").parse().or(self.variable("vip_address").parse()).ok()
    }
}

pub(super) fn check(config: &Config<'_>, is_update: bool, findings: &mut Findings) {
    let Some(vip) = KubeVip::find(config.spec) else { return };
    let mut report = |message: &str| _ = findings.invalid(&KUBE_VIP, &vip.content, message);
    let uses_admin = vip
        .pod
        .list("spec.volumes")
        .iter()
        .any(|volume| volume.text("hostPath.path") == "/etc/kubernetes/admin.conf");
    let elects = vip.is_on("vip_leaderelection") || !vip.is_on("bgp_enable");
    let has_script = config
        .files()
        .any(|file| file.text("path").contains("kube-vip") && file.text("path").ends_with(".sh"));
    // A cluster that is running has no first machine to come.
    if uses_admin
        && elects
        && config.machines.minor >= Some(29)
        && !is_update
        && !has_script
        && !config.written.contains("super-admin")
    {
        report(
            "mounts admin.conf, which has no rights during kubeadm init; switch the first machine to super-admin.conf",
        );
    }
    if !vip.pod.flag("spec.hostNetwork") {
        report("needs hostNetwork: true");
    }
    if vip.container().list("args") == ["manager"]
        && !vip.serves_api()
        && !vip.is_on("svc_enable")
        && vip.container().at("envFrom").is_null()
    {
        report("enables neither cp_enable nor svc_enable");
    }
    let is_forwarded = vip.is_on("lb_enable") || !vip.variable("kubernetes_addr").is_empty();
    if vip.serves_api()
        && !is_forwarded
        && !config.is_patched
        && vip.variable("port").parse().is_ok_and(|port: i64| port != bind_port(config.spec))
    {
        report("has a port on which the API server does not listen; see localAPIEndpoint.bindPort");
    }
    let release = vip
        .container()
        .text("image")
        .rsplit(':')
        .next()
        .and_then(version::parse)
        .map(|it| (it.major, it.minor, it.patch));
    if matches!(release, Some((0, 8, 1 | 2)))
        && vip.is_on("bgp_enable")
        && vip.variable("vip_cidr").is_empty()
    {
        report("needs vip_cidr for BGP in this release");
    } else if release >= Some((0, 9, 0))
        && !vip.variable("vip_cidr").is_empty()
        && vip.variable("vip_subnet").is_empty()
    {
        report("sets vip_cidr, which is called vip_subnet from v0.9 on");
    }
    let devices = config
        .machines
        .template
        .as_ref()
        .filter(|it| it.text("kind") == "VSphereMachineTemplate")
        .map_or(&[][..], |it| it.list("spec.template.spec.network.devices"));
    let (interface, mut names) = (vip.variable("vip_interface"), devices.iter().enumerate());
    let is_device = |(index, device): (usize, &Value)| {
        interface == device.text("deviceName")
            || device.text("deviceName").is_empty() && interface == format!("eth{index}")
    };
    if !devices.is_empty()
        && interface.starts_with('e')
        && !interface.contains('.')
        && config.format == super::Format::CloudConfig
        && !names.any(is_device)
    {
        report(
            "names an interface that the machine lacks; vSphere's provider calls them eth0, eth1 and so on",
        );
    }
}
