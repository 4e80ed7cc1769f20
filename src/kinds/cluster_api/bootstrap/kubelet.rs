//! The values of the kubelet's flags.

use super::contains_any;
use super::flag_values::{COMBINATION, VALUE};
use super::flags::{self, CommandLine};
use super::releases::Program;
use super::subject::Subject;
use crate::model::bootstrap::{Argument, Arguments, Delivery, File};
use crate::policy::Findings;
use crate::syntax::quantity;

/// A flag that takes one of a few words.
struct Choice {
    flag: &'static str,
    words: &'static [&'static str],
    refusal: Refusal,
}

/// When the kubelet exits on another word.
enum Refusal {
    Always,
    /// In older releases this gate can turn off the part that reads the flag.
    UnlessGateIsSet(&'static str),
    /// The kubelet asks the container runtime, and reads the flag only if that is too old to say.
    WithOldRuntime,
}

const CHOICES: [Choice; 5] = [
    Choice {
        flag: "cgroup-driver",
        words: &["cgroupfs", "systemd"],
        refusal: Refusal::WithOldRuntime,
    },
    // Certain: kubernetes `pkg/kubelet/cm/cpumanager/cpu_manager.go` refuses it in `NewManager`.
    Choice {
        flag: "cpu-manager-policy",
        words: &["none", "static"],
        refusal: Refusal::UnlessGateIsSet("CPUManager"),
    },
    // Certain: kubernetes `pkg/kubelet/cm/memorymanager/memory_manager.go` refuses it in
    // `NewManager`.
    Choice {
        flag: "memory-manager-policy",
        words: &["None", "Static"],
        refusal: Refusal::UnlessGateIsSet("MemoryManager"),
    },
    // Certain: kubernetes `pkg/kubelet/apis/config/validation/validation.go` refuses it in
    // `ValidateKubeletConfiguration`.
    Choice {
        flag: "topology-manager-policy",
        words: &["none", "best-effort", "restricted", "single-numa-node"],
        refusal: Refusal::Always,
    },
    // Certain: kubernetes `cmd/kubelet/app/auth.go` refuses it in `BuildAuthz`.
    Choice {
        flag: "authorization-mode",
        words: &["AlwaysAllow", "Webhook"],
        refusal: Refusal::Always,
    },
];

struct KernelSetting {
    name: &'static str,
    value: &'static str,
}

/// With `protect-kernel-defaults`, the kubelet exits unless the kernel has these values.
const KERNEL_DEFAULTS: [KernelSetting; 4] = [
    KernelSetting { name: "vm.overcommit_memory", value: "1" },
    KernelSetting { name: "vm.panic_on_oom", value: "0" },
    KernelSetting { name: "kernel.panic", value: "10" },
    KernelSetting { name: "kernel.panic_on_oops", value: "1" },
];

pub(super) fn check(subject: &Subject<'_>, flags: &Arguments, findings: &mut Findings) {
    let line = CommandLine { program: Program::Kubelet, minor: subject.minor(), flags };
    flags::check(&line, findings);
    for flag in flags.iter().filter(|flag| flags.known(&flag.name).is_some()) {
        if is_split_at_space(flag) {
            let message = "may not contain a space, at which systemd splits the command line";
            // Certain: kubernetes `cmd/kubelet/app/server.go` exits in `NewKubeletCommand` on a
            // word that is no flag.
            findings.invalid(&VALUE, &flag.value, message);
        } else if let Some(choice) = CHOICES.iter().find(|choice| choice.flag == flag.name) {
            findings.certain_if(choice.is_enforced(subject, flags), |findings| {
                findings.one_of(&VALUE, &flag.value, flag.received(), choice.words);
            });
        } else {
            check_value(flag, findings);
        }
    }
    check_image_thresholds(subject, flags, findings);
    if has_only_flags(subject, flags) {
        check_needed_flags(flags, findings);
    }
    if flags.value("protect-kernel-defaults") == "true" {
        subject.files().for_each(|file| check_kernel_settings(file, findings));
    }
}

fn is_split_at_space(flag: &Argument) -> bool {
    let may_be_protected = flag.value.as_str().contains(['"', '\'', '{']);
    flag.delivery == Delivery::ThroughSystemd && flag.received().contains(' ') && !may_be_protected
}

impl Choice {
    fn is_enforced(&self, subject: &Subject<'_>, flags: &Arguments) -> bool {
        match self.refusal {
            Refusal::Always => true,
            Refusal::UnlessGateIsSet(gate) => {
                !flags.value("feature-gates").contains(gate) && !subject.scripts.mention(gate)
            }
            Refusal::WithOldRuntime => false,
        }
    }
}

// Certain: kubernetes `cmd/kubelet/app/server.go` exits in `NewKubeletCommand` on a value that it
// cannot parse, and in `parseResourceList` on another resource.
fn check_value(flag: &Argument, findings: &mut Findings) {
    let field = &flag.value;
    match flag.name.as_str() {
        "max-pods" | "pods-per-core" if !is_whole_number(flag.received()) => {
            findings.invalid(&VALUE, field, "must be a whole number");
        }
        "kube-reserved" | "system-reserved" if !flag.known_items().all(is_reservation) => {
            let message =
                "must list cpu, memory, ephemeral-storage or pid, as in cpu=200m,memory=1Gi";
            findings.invalid(&VALUE, field, message);
        }
        "eviction-hard" | "eviction-soft" if !flag.known_items().all(|it| it.contains('<')) => {
            findings.invalid(&VALUE, field, "must list thresholds such as memory.available<100Mi");
        }
        "register-node" if flag.received() == "false" => {
            let message = "keeps the node from joining, so its Machine never gets one";
            findings.invalid(&VALUE, field, message).doubtful();
        }
        _ => {}
    }
}

/// Go also reads `1_000`, `0x10`, `0o17` and `0b11`.
fn is_whole_number(text: &str) -> bool {
    let text = text.replace('_', "").to_ascii_lowercase();
    let parsed = match text.split_at_checked(2) {
        Some(("0x", digits)) => u32::from_str_radix(digits, 16),
        Some(("0o", digits)) => u32::from_str_radix(digits, 8),
        Some(("0b", digits)) => u32::from_str_radix(digits, 2),
        _ => text.parse(),
    };
    parsed.is_ok()
}

fn is_reservation(item: &str) -> bool {
    item.split_once('=').is_some_and(|(resource, amount)| {
        ["cpu", "memory", "ephemeral-storage", "pid"].contains(&resource.trim())
            && quantity::parse(amount.trim()).is_some()
    })
}

/// Whether no patch or file may give the kubelet further settings.
fn has_only_flags(subject: &Subject<'_>, flags: &Arguments) -> bool {
    let names_file = flags.has("config") || flags.has("config-dir");
    let writes_file =
        contains_any(&subject.scripts.all, &["KubeletConfiguration", "kubeletconfiguration"]);
    !names_file && !writes_file && !subject.is_patched()
}

/// The kubelet starts to remove images when the disk is `high` per cent full, and stops at `low`.
fn check_image_thresholds(subject: &Subject<'_>, flags: &Arguments, findings: &mut Findings) {
    const LOW: &str = "image-gc-low-threshold";
    const HIGH: &str = "image-gc-high-threshold";
    let percent = |name| flags.value(name).parse::<i64>().ok();
    let low = percent(LOW).unwrap_or(80);
    let high = percent(HIGH).unwrap_or(85);
    if 0 <= low && low < high && high <= 100 {
        return;
    }
    let Some(flag) = flags.known(HIGH).or(flags.known(LOW)) else { return };
    let has_defaults = has_default_thresholds(subject, flags);
    let is_known = |name| if flags.has(name) { percent(name).is_some() } else { has_defaults };
    let message = "must keep the low threshold below the high one, and both within 0 to 100";
    // Certain: kubernetes `pkg/kubelet/apis/config/validation/validation.go` refuses it in
    // `ValidateKubeletConfiguration`.
    findings
        .invalid(&COMBINATION, &flag.value, message)
        .hint("by default they are 80 and 85")
        .certain_if(is_known(LOW) && is_known(HIGH));
}

/// Whether a threshold that has no flag is certain to have its default.
fn has_default_thresholds(subject: &Subject<'_>, flags: &Arguments) -> bool {
    let sets_threshold = |text: &str| contains_any(text, &["imageGC", "image-gc"]);
    // A worker starts from the settings that the control plane has published.
    let control_plane = subject.machines.control_plane.as_ref().and_then(|it| it.own_bootstrap());
    let inherits_defaults = subject.is_control_plane()
        || control_plane.is_some_and(|theirs| !theirs.scripts().any(sets_threshold));
    inherits_defaults && has_only_flags(subject, flags) && !sets_threshold(&subject.scripts.all)
}

/// Reports flags that lack another flag which they need. These are only warnings, since a file in
/// the image may give the other setting.
fn check_needed_flags(flags: &Arguments, findings: &mut Findings) {
    let reserves_cpu = flags.has("reserved-cpus")
        || ["kube-reserved", "system-reserved"]
            .iter()
            .any(|name| flags.value(name).contains("cpu"));
    if let Some(policy) = flags.get("cpu-manager-policy")
        && policy.received() == "static"
        && !reserves_cpu
    {
        let message = "needs some CPU reserved, by reserved-cpus or kube-reserved";
        findings.invalid(&COMBINATION, &policy.value, message).doubtful();
    }
    if let Some(soft) = flags.get("eviction-soft")
        && !soft.received().is_empty()
        && !flags.has("eviction-soft-grace-period")
    {
        findings.invalid(&COMBINATION, &soft.value, "needs eviction-soft-grace-period").doubtful();
    }
}

fn check_kernel_settings(file: &File, findings: &mut Findings) {
    let is_for_kernel = file.path.as_str().contains("sysctl");
    let Some(content) = file.plain_content().filter(|_| is_for_kernel) else { return };
    let contradicted_by = |line: &str| {
        let (name, value) = line.split_once('=')?;
        KERNEL_DEFAULTS.iter().find(|it| it.name == name.trim() && it.value != value.trim())
    };
    if let Some(KernelSetting { name, value }) = content.as_str().lines().find_map(contradicted_by)
    {
        let message =
            format!("must set {name} to {value}, or protect-kernel-defaults stops the kubelet");
        findings.invalid(&COMBINATION, content, message).doubtful();
    }
}
