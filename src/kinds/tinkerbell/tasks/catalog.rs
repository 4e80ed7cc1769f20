//! What is known about the published actions: who builds them, and what each of them needs.

/// Who has built an action's image.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Build {
    /// Tinkerbell, in the registry that it uses today.
    Current,
    /// Tinkerbell, in the registry that it left in 2024.
    Former,
    /// The author of waitdaemon, the action that starts another after it has reported its success.
    Waitdaemon,
    /// EKS Anywhere, which patches some actions, as a part of its installer's image.
    EksEmbedded,
    /// EKS Anywhere, in its public registry.
    EksPublished,
    /// Anybody else. It may be a mirror or a fork.
    Other,
}

/// How the images of each build begin. Confirmed on 2027-01-02.
const REGISTRIES: &[(&str, Build)] = &[
    // Source: actions `Makefile`.
    ("quay.io/tinkerbell/actions/", Build::Current),
    // Source: actions `actions/*/v1/README.md`, before commit 1123a18.
    ("quay.io/tinkerbell-actions/", Build::Former),
    // Source: waitdaemon `README.md`.
    ("ghcr.io/jacobweinstock/waitdaemon", Build::Waitdaemon),
    // Source: eks-anywhere `pkg/api/v1alpha1/tinkerbelltemplateconfig_defaults.go`.
    ("127.0.0.1/embedded/", Build::EksEmbedded),
    // Source: eks-anywhere `internal/test/testdata/bundles.yaml`.
    ("public.ecr.aws/", Build::EksPublished),
];

/// The versions that the former registry has, beside `latest`. Confirmed on 2027-01-02.
///
/// Source: the `version` lines in the history of the actions' `README.md` files.
pub(super) const FORMER_VERSIONS: &[&str] = &["v0.1.0", "v1.0.0"];

impl Build {
    pub(super) fn of(image: &str) -> Self {
        let known = REGISTRIES.iter().find(|(start, _)| image.starts_with(start));
        known.map_or(Self::Other, |(_, build)| *build)
    }

    pub(super) fn is_tinkerbells(self) -> bool {
        matches!(self, Self::Current | Self::Former)
    }

    pub(super) fn is_eks_anywheres(self) -> bool {
        matches!(self, Self::EksEmbedded | Self::EksPublished)
    }

    /// Whether it is built from the source on which the rules rest, so that a fault is certain.
    pub(super) fn is_unpatched(self) -> bool {
        self.is_tinkerbells() || self == Self::Waitdaemon
    }
}

/// The variables without which a standard action fails, or `None` if `action` is not one of them.
pub(super) fn required_variables(action: &str) -> Option<&'static [&'static str]> {
    Some(match action {
        // Certain: actions `archive2disk/main.go` fails without any of these.
        "archive2disk" => &["ARCHIVE_URL", "ARCHIVE_TYPE", "DEST_DISK", "FS_TYPE"],
        // Certain: actions `cexec/main.go` requires these in `checkRequiredFields`.
        "cexec" => &["BLOCK_DEVICE", "FS_TYPE", "CMD_LINE"],
        // Certain: actions `grub2disk/grub/grub.go` cannot mount the disk without these in `MountGrub`.
        "grub2disk" => &["GRUB_DISK", "FS_TYPE"],
        // Certain: actions `image2disk/main.go` exits without either.
        "image2disk" => &["IMG_URL", "DEST_DISK"],
        // Certain: actions `kexec/cmd/kexec.go` cannot mount the disk without either.
        "kexec" => &["BLOCK_DEVICE", "FS_TYPE"],
        // Certain: actions `oci2disk/image/image.go` opens both in `Write`.
        "oci2disk" => &["IMG_URL", "DEST_DISK"],
        // Certain: actions `qemuimg2disk/entrypoint.sh` exits without either.
        "qemuimg2disk" => &["IMG_URL", "DEST_DISK"],
        "rootio" => &[],
        // Certain: actions `slurp/main.go` has no default for either.
        "slurp" => &["SOURCE_DISK", "DEST_URL"],
        // Certain: actions `syslinux/main.go` exits without any of these.
        "syslinux" => &["DEST_DISK", "DEST_PARTITION", "SYSLINUX_VERSION"],
        // Certain: actions `writefile/main.go` fails without any of these in `run`.
        "writefile" => &["DEST_DISK", "FS_TYPE", "DEST_PATH", "MODE", "DIRMODE", "UID", "GID"],
        _ => return None,
    })
}

/// The variable that names the device which `action` mounts, if it mounts one.
pub(super) fn mounted_device_variable(action: &str) -> Option<&'static str> {
    match action {
        "archive2disk" | "writefile" => Some("DEST_DISK"),
        "cexec" | "kexec" => Some("BLOCK_DEVICE"),
        "grub2disk" => Some("GRUB_DISK"),
        "syslinux" => Some("DEST_PARTITION"),
        _ => None,
    }
}
