//! `nodeRegistration`: how a kubelet starts, and what it says of its node.

use super::Config;
use super::arguments::{Arguments, VALUE};
use crate::policy::{Field, Findings, Json, rules};
use crate::syntax::{labels, names, quantity};

rules! {
    /// The kubelet exits on a malformed label or taint, and on a label under kubernetes.io or
    /// k8s.io that it may not set, such as a node role.
    LABEL = deny "kubelet-label";
    /// kubeadm or the kubelet cannot register a node with this name or socket.
    REGISTRATION = deny "kubelet-registration";
    /// One group of machines lacks a setting that the others have. `initConfiguration` reaches only
    /// a cluster's first machine, and all others take `joinConfiguration`.
    UNEVEN = warn "kubelet-uneven";
}

const OWN_LABELS: &[&str] = &[
    "kubernetes.io/hostname",
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/instance-type",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
];
pub(crate) const EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];
const PHASES: [&str; 2] =
    ["initConfiguration.nodeRegistration", "joinConfiguration.nodeRegistration"];

/// The kubelets' arguments that take effect.
pub(super) fn arguments<'a>(config: &Config<'a>) -> Vec<Arguments<'a>> {
    registrations(config).map(|node| Arguments::of(&node.get("kubeletExtraArgs"))).collect()
}

fn registrations<'a>(config: &Config<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    PHASES
        .map(|phase| config.spec.get(phase))
        .into_iter()
        .skip(usize::from(!config.is_control_plane))
}

pub(super) fn check(config: &Config<'_>, findings: &mut Findings) {
    for (node, flags) in registrations(config).zip(arguments(config)) {
        check_registration(config, &node, findings);
        // Windows has flags of its own, and Bottlerocket passes on only some.
        if config.format != super::Format::Other {
            flags.check("kubelet", config.machines.minor, findings);
            check_values(config, &flags, findings);
        }
        check_labels(&flags, findings);
    }
    check_evenness(config, findings);
}

fn check_registration(config: &Config<'_>, node: &Field<'_>, findings: &mut Findings) {
    let (name, socket) = (node.get("name"), node.get("criSocket"));
    let is_fixed = name.is_set() && !config.written.contains(name.str()) && !config.is_patched;
    if is_fixed && !names::is_subdomain(&name.str().to_lowercase()) {
        findings
            .invalid(&REGISTRATION, &name, "must be a DNS name")
            .showing(name.str())
            .deny_only_if(!config.may_prepare("sed"));
    } else if is_fixed
        && config.machines.count > 1
        && !config.may_prepare("sed")
        && node.value == config.spec.value.at("joinConfiguration.nodeRegistration")
    {
        findings.invalid(&REGISTRATION, &name, "is the same for every machine").deny_only_if(false);
    }
    if socket
        .str()
        .split_once("://")
        .is_some_and(|(scheme, _)| !["unix", "npipe"].contains(&scheme))
    {
        findings.invalid(&REGISTRATION, &socket, "should be a unix:// socket").deny_only_if(false);
    } else if socket.str().ends_with("/docker.sock")
        || socket.str().ends_with("dockershim.sock") && config.machines.minor >= Some(24)
    {
        findings
            .invalid(
                &REGISTRATION,
                &socket,
                "is Docker's, which the kubelet cannot use from v1.24 on",
            )
            .deny_only_if(false);
    }
    for taint in node.get("taints").items() {
        if !labels::is_key(taint.text("key"))
            && !super::super::review::has_placeholder(taint.text("key"))
        {
            findings.invalid(&LABEL, &taint.get("key"), "must be a label's key");
        }
        findings.one_of(&REGISTRATION, &taint.get("effect"), taint.text("effect"), EFFECTS);
    }
}

fn check_labels(flags: &Arguments<'_>, findings: &mut Findings) {
    for argument in flags.all.iter().filter(|argument| argument.name == "node-labels") {
        let items = argument.value.split(',').map(|item| item.trim().trim_matches(['"', '\'']));
        for (key, value) in items
            .filter(|item| !item.is_empty())
            .map(|item| item.split_once('=').unwrap_or((item, "\0")))
        {
            let is_known = |text: &str| {
                !super::super::review::has_placeholder(text)
                    && !text.contains("}}")
                    && !argument.value.contains("{%")
            };
            let domain = key.split_once('/').map_or("", |(domain, _)| domain);
            let is_under = |parent: &str| {
                domain
                    .strip_suffix(parent)
                    .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            };
            let is_reserved = (is_under("kubernetes.io") || is_under("k8s.io"))
                && !is_under("node.kubernetes.io")
                && !is_under("kubelet.kubernetes.io");
            if !is_known(key) {
                continue;
            } else if is_reserved && !OWN_LABELS.contains(&key) {
                findings
                    .forbidden(
                        &LABEL,
                        &argument.field,
                        "has a label that a kubelet may not give itself",
                    )
                    .showing(key)
                    .hint(
                        "put it in the Machines' labels, from which Cluster API copies node roles",
                    );
            } else if !labels::is_key(key) || is_known(value) && !labels::is_value(value) {
                findings.invalid(&LABEL, &argument.field, "must list labels as KEY=VALUE, each of at most 63 letters, digits, '-', '_' and '.'").showing(key);
            }
        }
    }
    for argument in flags.all.iter().filter(|argument| argument.name == "register-with-taints") {
        if argument.items().any(|taint| {
            !taint
                .rsplit_once(':')
                .is_some_and(|(_, effect)| EFFECTS.contains(&effect.trim_matches('"')))
        }) {
            findings.invalid(&LABEL, &argument.field, "must list taints as KEY=VALUE:EFFECT");
        }
    }
}

fn check_values(config: &Config<'_>, flags: &Arguments<'_>, findings: &mut Findings) {
    // A patch or a file may set the other half of a pair.
    let is_alone = !config.written.contains("KubeletConfiguration")
        && !config.written.contains("kubeletconfiguration")
        && !config.is_patched;
    for argument in flags
        .all
        .iter()
        .filter(|argument| flags.literal(argument.name).is_some() && !argument.value.is_empty())
    {
        let (field, value) = (&argument.field, argument.value.trim());
        let choices: &[&str] = match argument.name {
            _ if value.contains(' ') && !value.contains(['"', '\'', '{']) => {
                findings.invalid(
                    &VALUE,
                    field,
                    "may not contain a space, at which systemd splits the command line",
                );
                continue;
            }
            "cgroup-driver" => &["cgroupfs", "systemd"],
            "cpu-manager-policy" => &["none", "static"],
            "memory-manager-policy" => &["None", "Static"],
            "topology-manager-policy" => &["none", "best-effort", "restricted", "single-numa-node"],
            "authorization-mode" => &["AlwaysAllow", "Webhook"],
            "max-pods" | "pods-per-core" if value.parse::<u32>().is_err() => {
                findings.invalid(&VALUE, field, "must be a whole number").showing(value);
                continue;
            }
            "kube-reserved" | "system-reserved" => {
                let is_sound = |pair: &str| {
                    pair.split_once('=').is_some_and(|(name, amount)| {
                        ["cpu", "memory", "ephemeral-storage", "pid"].contains(&name)
                            && quantity::parse(amount).is_some()
                    })
                };
                if !value.contains(['"', '\'']) && !argument.items().all(is_sound) {
                    findings.invalid(&VALUE, field, "must list cpu, memory, ephemeral-storage or pid, as in cpu=200m,memory=1Gi");
                }
                continue;
            }
            "eviction-hard" | "eviction-soft"
                if !argument.items().all(|item| item.contains('<')) =>
            {
                findings.invalid(
                    &VALUE,
                    field,
                    "must list thresholds such as memory.available<100Mi",
                );
                continue;
            }
            "register-node" if value == "false" => {
                findings
                    .invalid(
                        &VALUE,
                        field,
                        "keeps the node from joining, so its Machine never gets one",
                    )
                    .deny_only_if(false);
                continue;
            }
            _ => continue,
        };
        findings.one_of(&VALUE, field, value, choices);
    }
    let percent = |name, usual| flags.value(name).parse::<i64>().unwrap_or(usual);
    let (low, high) =
        (percent("image-gc-low-threshold", 80), percent("image-gc-high-threshold", 85));
    if let Some(argument) = flags
        .literal("image-gc-high-threshold")
        .or(flags.literal("image-gc-low-threshold"))
        .filter(|_| low >= high || low < 0 || high > 100)
    {
        findings
            .invalid(
                &VALUE,
                &argument.field,
                "must keep the low threshold (80) below the high one (85), within 0 to 100",
            )
            .deny_only_if(
                is_alone
                    && flags.all.iter().all(|flag| {
                        !flag.name.starts_with("image-gc") || flags.literal(flag.name).is_some()
                    }),
            );
    }
    let reserves_cpu = flags.get("reserved-cpus").is_some()
        || ["kube-reserved", "system-reserved"]
            .iter()
            .any(|name| flags.value(name).contains("cpu"));
    if let Some(policy) = flags
        .get("cpu-manager-policy")
        .filter(|it| it.value == "static" && !reserves_cpu && is_alone)
    {
        findings
            .invalid(
                &VALUE,
                &policy.field,
                "needs some CPU reserved, by reserved-cpus or kube-reserved",
            )
            .deny_only_if(false);
    }
    if let Some(soft) = flags.get("eviction-soft").filter(|it| {
        !it.value.is_empty() && flags.get("eviction-soft-grace-period").is_none() && is_alone
    }) {
        findings
            .invalid(&VALUE, &soft.field, "needs eviction-soft-grace-period")
            .deny_only_if(false);
    }
    if flags.value("protect-kernel-defaults") == "true" {
        let wanted = [
            ("vm.overcommit_memory", "1"),
            ("vm.panic_on_oom", "0"),
            ("kernel.panic", "10"),
            ("kernel.panic_on_oops", "1"),
        ];
        for (_, content) in config.plain_files().filter(|(path, _)| path.contains("sysctl")) {
            let mut settings = content.str().lines().filter_map(|line| line.split_once('='));
            if let Some((name, value)) = settings.find_map(|(name, value)| {
                wanted.iter().find(|it| it.0 == name.trim() && it.1 != value.trim())
            }) {
                findings.invalid(&VALUE, &content, format!("must set {name} to {value}, or protect-kernel-defaults stops the kubelet")).deny_only_if(false);
            }
        }
    }
}

fn check_evenness(config: &Config<'_>, findings: &mut Findings) {
    let [init, join] = PHASES.map(|phase| config.spec.get(phase));
    let flags = Arguments::of(&join.get("kubeletExtraArgs"));
    if config.is_patched || config.format == super::Format::Other {
        return;
    }
    let theirs =
        config.machines.control_plane.as_ref().map(|it| {
            Field::root(it.at("spec.kubeadmConfigSpec.initConfiguration.nodeRegistration"))
        });
    let model = if config.is_control_plane { Some(init.clone()) } else { theirs };
    let is_external = model.is_some_and(|node| {
        Arguments::of(&node.get("kubeletExtraArgs")).value("cloud-provider") == "external"
    });
    let has_own = flags.get("cloud-provider").or(flags.get("provider-id")).is_some()
        || ["cloud-provider", "provider-id", "providerID"]
            .iter()
            .any(|word| config.written.contains(word));
    if is_external && !has_own {
        findings.required(&UNEVEN, &flags.field, "lacks cloud-provider: external, which the first machine has, so these nodes get no providerID");
    } else if !config.is_control_plane && !join.is_set() && init.get("kubeletExtraArgs").is_set() {
        findings
            .forbidden(&UNEVEN, &init, "is not read by workers")
            .hint("move it under joinConfiguration");
    }
    if config.is_control_plane
        && Arguments::of(&init.get("kubeletExtraArgs")).get("provider-id").is_some()
        && !has_own
        && !is_external
    {
        findings.required(&UNEVEN, &flags.field, "lacks provider-id, which the first machine has");
    }
}
