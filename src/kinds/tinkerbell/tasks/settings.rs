//! What each standard action needs of its variables, volumes and command.

mod image_writers;

use super::actions::{ActionFault, TaskAction};
use super::catalog::{self, Build};
use crate::policy::{Rule, rules};

rules! {
    /// A standard action fails without this variable. It is a warning for an image from another
    /// registry, which may be a fork, and for EKS Anywhere's builds, whose patches differ by release.
    MISSING = deny "action-variable-missing" in "action-setting";
    /// A standard action cannot use this variable's value. It is a warning unless the image is
    /// Tinkerbell's own build.
    INVALID = deny "action-variable-invalid" in "action-setting";
    /// A standard action fails without this volume, command or `pid: host`. It is a warning unless
    /// the image is Tinkerbell's own build.
    CONTAINER = deny "action-container" in "action-setting";
    /// The image is written to the disk byte for byte, so one that is left compressed, or that is
    /// not raw, gives a disk that does not boot.
    IMAGE_FORMAT = warn "action-image-format" in "action-setting-suspicious";
    /// Without `CONTENTS`, writefile succeeds and leaves an empty file.
    FILE_EMPTY = warn "action-file-empty" in "action-setting-suspicious";
    /// cexec runs its command without a shell, and outside the installed system, unless
    /// `DEFAULT_INTERPRETER` and `CHROOT` say otherwise.
    CEXEC = warn "action-cexec" in "action-setting-suspicious";
    /// kexec would not find the kernel, or the kernel would not find its root file system.
    KEXEC = warn "action-kexec" in "action-setting-suspicious";
    /// rootio does nothing without a command, and gets the disks' layout from `MIRROR_HOST`.
    ROOTIO = warn "action-rootio" in "action-setting-suspicious";
    /// waitdaemon reports its success before it starts the real action. So the Workflow succeeds
    /// even if it lacks the container runtime's socket or `pid: host`, and nothing happens.
    WAITDAEMON = warn "action-waitdaemon" in "action-setting-suspicious";
}

/// What Go's `strconv.ParseBool` takes.
const TRUE: [&str; 6] = ["1", "t", "T", "true", "True", "TRUE"];
const FALSE: [&str; 6] = ["0", "f", "F", "false", "False", "FALSE"];

/// Judges an action as it is written, and the one that it starts if it is waitdaemon.
pub(super) fn check(
    written: &TaskAction<'_>,
    unwrapped: &TaskAction<'_>,
    faults: &mut Vec<ActionFault>,
) {
    if written.is_waitdaemon() {
        SettingsCheck { action: written, faults }.waitdaemon(unwrapped);
    }
    let mut check = SettingsCheck { action: unwrapped, faults };
    check.required_variables();
    check.file_system();
    match unwrapped.name() {
        "image2disk" | "oci2disk" | "qemuimg2disk" => check.image_writer(),
        "archive2disk" => check.archive2disk(),
        "writefile" => check.writefile(),
        "cexec" => check.cexec(),
        "kexec" => check.kexec(),
        "rootio" => check.rootio(),
        "reboot" => check.reboot(),
        _ => {}
    }
}

fn is_http(url: &str) -> bool {
    let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

/// One action, and where its faults go.
struct SettingsCheck<'a> {
    action: &'a TaskAction<'a>,
    faults: &'a mut Vec<ActionFault>,
}

impl SettingsCheck<'_> {
    fn report(&mut self, rule: &'static Rule, message: &str) {
        self.faults.push(self.action.fault(rule, message));
    }

    fn report_variable(&mut self, rule: &'static Rule, variable: &str, message: &str) {
        self.faults.push(self.action.fault_in(variable, rule, message));
    }

    /// Reports a variable whose value is known and not valid.
    fn require(&mut self, variable: &str, is_valid: impl Fn(&str) -> bool, message: &str) {
        if self.action.known(variable).is_some_and(|value| !is_valid(value)) {
            self.report_variable(&INVALID, variable, message);
        }
    }

    fn require_host_pid(&mut self) {
        if !self.action.has_host_pid {
            self.report(&CONTAINER, "must have pid: host");
        }
    }

    fn required_variables(&mut self) {
        let action = self.action;
        if action.has_flags() {
            return;
        }
        let required = catalog::required_variables(action.name()).unwrap_or_default();
        for variable in required.iter().filter(|variable| !action.has(variable)) {
            // The former cexec runs its interpreter even without a command.
            let is_optional = action.build() == Build::Former && *variable == "CMD_LINE";
            let fault = action.fault_in(variable, &MISSING, "must be set");
            self.faults.push(fault.certain_if(!is_optional));
        }
    }

    // Certain: actions `writefile/main.go` hands the name straight to the kernel in `run`, as the
    // other three do.
    fn file_system(&mut self) {
        if matches!(self.action.name(), "writefile" | "cexec" | "kexec" | "archive2disk") {
            let is_mountable = |name: &str| {
                !matches!(name, "auto" | "fat" | "fat32" | "swap") && name == name.to_lowercase()
            };
            let message = "must be the kernel's name of a file system, such as ext4 or vfat";
            self.require("FS_TYPE", is_mountable, message);
        }
    }

    fn reboot(&mut self) {
        if self.action.build().is_eks_anywheres() && !self.action.has_volume_at("/worker") {
            let message =
                "must have the volume /worker:/worker, through which it asks for the restart";
            self.report(&CONTAINER, message);
        }
    }

    fn waitdaemon(&mut self, started: &TaskAction<'_>) {
        let action = self.action;
        // Certain: waitdaemon `main.go` has no default for the image.
        if !action.has("IMAGE") {
            self.report_variable(&MISSING, "IMAGE", "must name the action to run");
        }
        let uses_docker = action.known("CONTAINER_RUNTIME").is_none_or(|name| name == "docker");
        if uses_docker && !action.has_volume_at("/var/run/docker.sock") {
            let message = "needs the volume /var/run/docker.sock where the installer uses Docker";
            self.report(&WAITDAEMON, message);
        }
        // For kexec, its own check reports this.
        if !action.has_host_pid && started.name() != "kexec" {
            self.report(&WAITDAEMON, "should have pid: host, or it cannot restart the server");
        }
    }

    // Certain: actions `archive2disk/archive/archive.go` refuses another scheme or type in `Write`.
    // Certain: actions `archive2disk/main.go` requires a checksum unless it is told to skip it.
    // Certain: actions `archive2disk/archive/utils.go` refuses a checksum without its algorithm.
    fn archive2disk(&mut self) {
        let action = self.action;
        self.require("ARCHIVE_URL", is_http, "must be an http or https URL");
        let is_tar = |format: &str| matches!(&*format.to_lowercase(), "tar" | "targz");
        self.require("ARCHIVE_TYPE", is_tar, "must be tar or targz");

        let opt_out = action.environment.get("INSECURE_NO_TARFILE_CHECKSUM_VERIFICATION");
        if opt_out.is_some_and(|value| !FALSE.contains(&value.text)) {
            return;
        }
        let has_algorithm = |checksum: &str| checksum.starts_with("sha") && checksum.contains(':');
        let message = "must start with its algorithm, as in sha256:DIGEST";
        self.require("TARFILE_CHECKSUM", has_algorithm, message);
        if !action.has("TARFILE_CHECKSUM") && action.build() != Build::Former {
            self.report_variable(&MISSING, "TARFILE_CHECKSUM", "must be set");
        }
    }

    // Certain: actions `writefile/main.go` refuses such a path, mode or id in `run`.
    fn writefile(&mut self) {
        let is_file = |path: &str| path.starts_with('/') && !path.ends_with('/');
        self.require("DEST_PATH", is_file, "must be the absolute path of a file");
        for variable in ["MODE", "DIRMODE"] {
            let is_octal = |mode: &str| u32::from_str_radix(mode, 8).is_ok();
            self.require(variable, is_octal, "must be octal digits, such as 0644");
        }
        for variable in ["UID", "GID"] {
            self.require(variable, |id| id.parse::<i64>().is_ok(), "must be a number");
        }
        self.file_contents();
        // Only EKS Anywhere's patches know this variable. They read the host's network.
        let writes_netplan = self.action.known("STATIC_NETPLAN") == Some("true");
        if writes_netplan && !self.action.build().is_tinkerbells() {
            self.require_host_pid();
        }
    }

    /// Tinkerbell's writefile takes the contents from `CONTENTS`. EKS Anywhere's has two further
    /// sources, and generates the contents if a variable that starts with `STATIC_` asks for it.
    fn file_contents(&mut self) {
        const SOURCES: [&str; 3] = ["CONTENTS", "BOOTCONFIG_CONTENTS", "HEGEL_URLS"];
        let action = self.action;
        let build = action.build();
        let sources = SOURCES.into_iter().filter(|source| action.has(source)).count();
        let is_generated = action.environment.keys().any(|name| name.starts_with("STATIC_"));
        let has_no_source = sources == 0 && !is_generated;
        let needs_contents = build.is_tinkerbells() || has_no_source;

        let message = "must have exactly one of CONTENTS, BOOTCONFIG_CONTENTS and HEGEL_URLS";
        if sources > 1 && build.is_eks_anywheres() {
            self.report(&INVALID, message);
        } else if has_no_source && build == Build::EksPublished {
            self.report(&MISSING, message);
        } else if needs_contents && !action.environment.contains_key("CONTENTS") {
            self.report_variable(
                &FILE_EMPTY,
                "CONTENTS",
                "is not set, so the file is written empty",
            );
        }
    }

    fn cexec(&mut self) {
        const INTERPRETER: &str = "DEFAULT_INTERPRETER";
        let action = self.action;
        // Certain: actions `cexec/main.go` looks for the first word as a file, and not along the PATH.
        let starts_with_path =
            |line: &str| line.split(' ').next().is_some_and(|it| it.contains('/'));
        self.require(INTERPRETER, starts_with_path, "must be an absolute path, such as /bin/sh -c");

        let line = action.known("CMD_LINE").unwrap_or_default().trim();
        // The action's own command may give either setting as a flag.
        let has_only_variables = action.command.is_empty();
        if has_only_variables && needs_shell(line) && !action.has(INTERPRETER) {
            let message = "needs a shell; set DEFAULT_INTERPRETER to /bin/sh -c";
            self.report_variable(&CEXEC, "CMD_LINE", message);
        }
        if matches!(action.known(INTERPRETER), Some("/bin/sh" | "/bin/bash")) && line.contains(' ')
        {
            let message = "should end in -c, or the command is taken for a file";
            self.report_variable(&CEXEC, INTERPRETER, message);
        }
        if has_only_variables && !line.is_empty() && !action.has("CHROOT") {
            let message = "is not set, and the action's own image has no programs";
            self.report_variable(&CEXEC, "CHROOT", message);
        } else if matches!(action.known("CHROOT"), Some("false" | "n" | "no")) {
            self.report_variable(&CEXEC, "CHROOT", "counts as true whatever its value");
        }
    }

    // Certain: actions `kexec/cmd/kexec.go` opens an initrd beside every KERNEL_PATH, and ends with a
    // call that Linux refuses outside the host's PID namespace.
    fn kexec(&mut self) {
        let action = self.action;
        self.require_host_pid();
        if action.has("KERNEL_PATH") {
            if !action.has("INITRD_PATH") {
                self.report_variable(&MISSING, "INITRD_PATH", "must be set beside KERNEL_PATH");
            }
            let arguments = action.environment.get("CMD_LINE");
            if !arguments.is_some_and(|line| line.text.contains("root=") || line.is_sampled) {
                let message =
                    "should have root=, since GRUB's settings are not read if KERNEL_PATH is set";
                self.report_variable(&KEXEC, "CMD_LINE", message);
            }
        } else if action.known("FS_TYPE") == Some("vfat") && !action.has("GRUBCFG_PATH") {
            let message = "should be set, since an EFI partition has no boot/grub/grub.cfg";
            self.report_variable(&KEXEC, "GRUBCFG_PATH", message);
        }
    }

    // Certain: actions `rootio/cmd/rootio.go` has no other commands.
    // Certain: actions `rootio/storage/metadata.go` puts a scheme before the host in `RetrieveData`.
    fn rootio(&mut self) {
        const COMMANDS: [&str; 5] = ["partition", "format", "mount", "wipe", "version"];
        let action = self.action;
        // In its test mode it reads the layout from a file.
        let asks_metadata_server = !action.has("TEST");
        match action.command.first() {
            None => self.report(&ROOTIO, "does nothing without a command, such as partition"),
            Some(command) if !COMMANDS.contains(command) => {
                self.report(&CONTAINER, "must have the command partition, format, mount or wipe");
            }
            Some(_) if asks_metadata_server && !action.has("MIRROR_HOST") => {
                self.report_variable(&ROOTIO, "MIRROR_HOST", "should name the metadata server");
            }
            Some(_) => {}
        }
        if asks_metadata_server {
            let message = "must be a host, without a scheme";
            self.require("MIRROR_HOST", |host| !host.contains("://"), message);
        }
    }
}

/// Whether a command line has syntax that only a shell understands.
fn needs_shell(line: &str) -> bool {
    line.contains(['|', '>', '&', '"', '\'', '\n', '$'])
        || line.contains("; ")
        || line.ends_with(';')
}
