//! `nodeRegistration`: how a kubelet starts, and what it says of its node.

use super::arguments::{Argument, Arguments, VALUE};
use super::{Config, certainty};
use crate::kinds::cluster_api::review::has_placeholder;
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
    registrations(config).map(|node| Arguments::of_kubelet(&node.get("kubeletExtraArgs"))).collect()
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
        check_taints(config, &node, &flags, findings);
        // Windows has flags of its own, and Bottlerocket passes on only some.
        if config.format != super::Format::Other {
            flags.check("kubelet", config.machines.minor, findings);
            check_values(config, &flags, findings);
            check_image_thresholds(config, &flags, findings);
            check_what_is_needed(config, &flags, findings);
        }
        check_labels(&flags, findings);
    }
    check_evenness(config, findings);
}

fn check_registration(config: &Config<'_>, node: &Field<'_>, findings: &mut Findings) {
    let (name, socket) = (node.get("name"), node.get("criSocket"));
    let is_fixed = name.is_set() && !config.written.contains(name.str()) && !config.is_patched;
    if is_fixed && !names::is_subdomain(&name.str().trim().to_lowercase()) {
        // Certain: kubernetes `cmd/kubeadm/app/apis/kubeadm/validation/validation.go` refuses it in
        // `ValidateNodeRegistrationOptions`.
        findings
            .invalid(&REGISTRATION, &name, "must be a DNS name")
            .showing(name.str())
            .certain_if(!config.may_prepare("sed"));
    } else if is_fixed
        && config.machines.count > 1
        && !config.may_prepare("sed")
        && node.value == config.spec.value.at("joinConfiguration.nodeRegistration")
    {
        findings.invalid(&REGISTRATION, &name, "is the same for every machine").doubtful();
    }
    if socket
        .str()
        .split_once("://")
        .is_some_and(|(scheme, _)| !["unix", "npipe"].contains(&scheme))
    {
        findings.invalid(&REGISTRATION, &socket, "should be a unix:// socket").doubtful();
    } else if socket.str().ends_with("/docker.sock")
        || socket.str().ends_with("dockershim.sock") && config.machines.minor >= Some(24)
    {
        findings
            .invalid(
                &REGISTRATION,
                &socket,
                "is Docker's, which the kubelet cannot use from v1.24 on",
            )
            .doubtful();
    }
}

// Certain: kubernetes `pkg/util/taints/taints.go` refuses such a key or effect in `ParseTaints`,
// and so does the API server when kubeadm taints a node of the control plane.
fn check_taints(
    config: &Config<'_>,
    node: &Field<'_>,
    flags: &Arguments<'_>,
    findings: &mut Findings,
) {
    let flag = flags.get("register-with-taints");
    // The kubelet passes over a taint that ends in a dash.
    let is_sound = |taint: &str| {
        taint.ends_with('-') || taint.rsplit_once(':').is_some_and(|(_, it)| EFFECTS.contains(&it))
    };
    if let Some(flag) = flag.filter(|flag| !flag.items().all(is_sound)) {
        findings.invalid(&LABEL, &flag.field, "must list taints as KEY=VALUE:EFFECT");
    }
    // For a worker, kubeadm joins the taints into that flag, unless the flag is given.
    let is_joined = !config.is_control_plane;
    for taint in node.get("taints").items() {
        let (key, effect, mut found) =
            (taint.text("key"), taint.text("effect"), Findings::default());
        let holds_value = is_joined && !taint.get("value").is_set() && key.contains('=');
        let key = key.split_once('=').filter(|_| holds_value).map_or(key, |(key, _)| key);
        if !labels::is_key(key) && !has_placeholder(key) {
            found.invalid(&LABEL, &taint.get("key"), "must be a label's key");
        }
        found.one_of(&REGISTRATION, &taint.get("effect"), effect, EFFECTS);
        let is_dropped = is_joined && (flag.is_some() || effect.ends_with('-'));
        certainty::deny_only_if(!is_dropped, found, findings);
    }
}

// Certain: kubernetes `cmd/kubelet/app/options/options.go` refuses both kinds of label in
// `ValidateKubeletFlags`.
fn check_labels(flags: &Arguments<'_>, findings: &mut Findings) {
    let Some(argument) = flags.get("node-labels") else { return };
    for label in argument.all_items() {
        // A key alone is a label with an empty value.
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        let (key, value) = (key.trim(), value.trim());
        if !argument.is_known(key) {
            continue;
        } else if is_reserved(key) {
            findings
                .forbidden(
                    &LABEL,
                    &argument.field,
                    "has a label that a kubelet may not give itself",
                )
                .showing(key)
                .hint("put it in the Machines' labels, from which Cluster API copies node roles");
        } else if !labels::is_key(key) || argument.is_known(value) && !labels::is_value(value) {
            let message = "must list labels as KEY=VALUE, each of at most 63 letters, digits, '-', '_' and '.'";
            findings.invalid(&LABEL, &argument.field, message).showing(key);
        }
    }
}

fn is_reserved(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_under = |parent: &str| {
        domain.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    (is_under("kubernetes.io") || is_under("k8s.io"))
        && !is_under("node.kubernetes.io")
        && !is_under("kubelet.kubernetes.io")
        && !OWN_LABELS.contains(&key)
}

// Certain: kubernetes `cmd/kubelet/app/server.go` exits in `NewKubeletCommand` on a word that is no
// flag and on a value that it cannot parse, and in `parseResourceList` on another resource.
fn check_values(config: &Config<'_>, flags: &Arguments<'_>, findings: &mut Findings) {
    for argument in flags.all.iter().filter(|it| flags.literal(it.name).is_some()) {
        let (field, value) = (&argument.field, argument.value);
        let message = match argument.name {
            _ if value.contains(' ') && !argument.written().contains(['"', '\'', '{']) => {
                "may not contain a space, at which systemd splits the command line"
            }
            "max-pods" | "pods-per-core" if !is_whole_number(value) => "must be a whole number",
            "kube-reserved" | "system-reserved" if !argument.items().all(is_reservation) => {
                "must list cpu, memory, ephemeral-storage or pid, as in cpu=200m,memory=1Gi"
            }
            "eviction-hard" | "eviction-soft" if !argument.items().all(|it| it.contains('<')) => {
                "must list thresholds such as memory.available<100Mi"
            }
            "register-node" if value == "false" => {
                let message = "keeps the node from joining, so its Machine never gets one";
                findings.invalid(&VALUE, field, message).doubtful();
                continue;
            }
            _ => {
                check_choice(config, flags, argument, findings);
                continue;
            }
        };
        findings.invalid(&VALUE, field, message);
    }
}

/// Go also reads `1_000`, `0x10`, `0o17` and `0b11`.
fn is_whole_number(text: &str) -> bool {
    let text = text.replace('_', "").to_ascii_lowercase();
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((&text, 10));
    u32::from_str_radix(digits, radix).is_ok()
}

fn is_reservation(pair: &str) -> bool {
    pair.split_once('=').is_some_and(|(name, amount)| {
        ["cpu", "memory", "ephemeral-storage", "pid"].contains(&name.trim())
            && quantity::parse(amount.trim()).is_some()
    })
}

/// For the flags that take one of a few words.
fn check_choice(
    config: &Config<'_>,
    flags: &Arguments<'_>,
    argument: &Argument<'_>,
    findings: &mut Findings,
) {
    // In older releases, a manager that its gate turns off does not read its policy.
    let has_gate =
        |gate| flags.value("feature-gates").contains(gate) || config.written.contains(gate);
    let (choices, is_certain): (&[&str], bool) = match argument.name {
        // The kubelet asks the container runtime, and falls back on the flag only for an old one.
        "cgroup-driver" => (&["cgroupfs", "systemd"], false),
        // Certain: kubernetes `pkg/kubelet/cm/cpumanager/cpu_manager.go` refuses it in `NewManager`.
        "cpu-manager-policy" => (&["none", "static"], !has_gate("CPUManager")),
        // Certain: kubernetes `pkg/kubelet/cm/memorymanager/memory_manager.go` refuses it in
        // `NewManager`.
        "memory-manager-policy" => (&["None", "Static"], !has_gate("MemoryManager")),
        // Certain: kubernetes `pkg/kubelet/apis/config/validation/validation.go` refuses it in
        // `ValidateKubeletConfiguration`.
        "topology-manager-policy" => {
            (&["none", "best-effort", "restricted", "single-numa-node"], true)
        }
        // Certain: kubernetes `cmd/kubelet/app/auth.go` refuses it in `BuildAuthz`.
        "authorization-mode" => (&["AlwaysAllow", "Webhook"], true),
        _ => return,
    };
    let mut found = Findings::default();
    found.one_of(&VALUE, &argument.field, argument.value, choices);
    certainty::deny_only_if(is_certain, found, findings);
}

/// Whether no patch or file may give the kubelet further settings.
fn has_only_flags(config: &Config<'_>, flags: &Arguments<'_>) -> bool {
    !config.written.contains("KubeletConfiguration")
        && !config.written.contains("kubeletconfiguration")
        && !config.is_patched
        && flags.get("config").or(flags.get("config-dir")).is_none()
}

fn check_image_thresholds(config: &Config<'_>, flags: &Arguments<'_>, findings: &mut Findings) {
    const LOW: &str = "image-gc-low-threshold";
    const HIGH: &str = "image-gc-high-threshold";
    let percent = |name| flags.value(name).parse::<i64>().ok();
    let (low, high) = (percent(LOW).unwrap_or(80), percent(HIGH).unwrap_or(85));
    let given = flags.literal(HIGH).or(flags.literal(LOW));
    let Some(argument) = given.filter(|_| low >= high || low < 0 || high > 100) else { return };

    let sets_threshold = |text: &str| text.contains("imageGC") || text.contains("image-gc");
    // A worker starts from the settings that the control plane has published.
    let inherits_defaults = config.is_control_plane
        || config.machines.control_plane.as_ref().is_some_and(|it| {
            !Field::root(it.at("spec")).texts().iter().any(|text| sets_threshold(text.str()))
        });
    let has_defaults =
        inherits_defaults && has_only_flags(config, flags) && !sets_threshold(&config.written);
    let is_known = |name| percent(name).is_some() || flags.get(name).is_none() && has_defaults;
    let message = "must keep the low threshold (80) below the high one (85), within 0 to 100";
    // Certain: kubernetes `pkg/kubelet/apis/config/validation/validation.go` refuses it in
    // `ValidateKubeletConfiguration`.
    findings.invalid(&VALUE, &argument.field, message).certain_if(is_known(LOW) && is_known(HIGH));
}

/// For the flags that work only beside another setting.
fn check_what_is_needed(config: &Config<'_>, flags: &Arguments<'_>, findings: &mut Findings) {
    let is_alone = has_only_flags(config, flags);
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
            .doubtful();
    }
    if let Some(soft) = flags.get("eviction-soft").filter(|it| {
        !it.value.is_empty() && flags.get("eviction-soft-grace-period").is_none() && is_alone
    }) {
        findings.invalid(&VALUE, &soft.field, "needs eviction-soft-grace-period").doubtful();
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
                findings.invalid(&VALUE, &content, format!("must set {name} to {value}, or protect-kernel-defaults stops the kubelet")).doubtful();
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
