//! Each check of an action, as an edit of a workflow that gets no finding.

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::kinds::tinkerbell::tests::{hardware, object, workflow};

const MISSING: &str = "deny action-variable-missing";
const INVALID: &str = "deny action-variable-invalid";
const FORMAT: &str = "warn action-image-format";

/// A sound action. An image without a registry stands for Tinkerbell's current build.
fn action(image: &str) -> Value {
    let environment = json!({
        "DEST_DISK": "/dev/sda1", "BLOCK_DEVICE": "/dev/sda1", "GRUB_DISK": "/dev/sda1", "FS_TYPE": "ext4",
        "DEST_PATH": "/a", "MODE": "0600", "DIRMODE": "0700", "UID": "0", "GID": "0", "CONTENTS": "a",
        "CMD_LINE": "true", "CHROOT": "y", "IMG_URL": "https://example.test/os.raw",
        "ARCHIVE_URL": "https://example.test/a.tar", "ARCHIVE_TYPE": "tar", "TARFILE_CHECKSUM": "sha256:0",
        "MIRROR_HOST": "metadata.example.test", "IMAGE": "alpine",
    });
    let registry = if image.contains('/') { "" } else { "quay.io/tinkerbell/actions/" };
    json!({
        "name": "tested", "image": format!("{registry}{image}"), "timeout": 90, "pid": "host",
        "volumes": ["/var/run/docker.sock:/var/run/docker.sock", "/worker:/worker"],
        "environment": environment,
    })
}

fn with_variables(image: &str, variables: Value) -> Value {
    merged(action(image), json!({"environment": variables}))
}

fn image_on(disk: &str) -> Value {
    merged(with_variables("image2disk", json!({"DEST_DISK": disk})), json!({"name": "image"}))
}

fn template(actions: &[Value]) -> Case {
    let task = json!({"name": "t", "worker": "w", "actions": actions});
    let data = json!({"name": "w", "global_timeout": 900, "tasks": [task]});
    Case::create(object("Template", json!({"data": format!("{data:#}")})))
}

/// Asserts that the Template gets this finding alone, with `words` in its message.
#[track_caller]
fn says(case: &Case, finding: &str, words: &str) {
    case.finds(&[&format!("{finding} spec.data")]);
    assert!(case.messages().contains(words), "{}", case.messages());
}

/// Each row is a variable, a value that is wrong, and the finding and the words that it gets.
#[track_caller]
fn each_is_found(sound: &Value, rows: &[(&str, &str, &str, &str)]) {
    template(std::slice::from_ref(sound)).is_clean();
    for &(variable, value, finding, words) in rows {
        let value = Some(value).filter(|text| !text.is_empty());
        let faulty = merged(sound.clone(), json!({"environment": {variable: value}}));
        says(&template(&[faulty]), finding, words);
    }
}

#[test]
fn a_template_must_give_a_workflow() {
    Case::create(object("Template", json!({"data": " "})))
        .finds(&["deny workflow-structure spec.data"]);
}

#[test]
fn writefile_needs_a_path_modes_ids_and_contents() {
    each_is_found(
        &action("writefile"),
        &[
            ("UID", "", MISSING, "UID must be set"),
            ("FS_TYPE", "auto", INVALID, "kernel's name"),
            ("DEST_PATH", "/etc/", INVALID, "absolute path"),
            ("DIRMODE", "0799", INVALID, "octal"),
            ("GID", "root", INVALID, "a number"),
            ("CONTENTS", "", "warn action-file-empty", "written empty"),
        ],
    );
    each_is_found(
        &action("public.ecr.aws/someone/writefile"),
        &[
            ("CONTENTS", "", "warn action-variable-missing", "exactly one"),
            ("HEGEL_URLS", "a", "warn action-variable-invalid", "exactly one"),
        ],
    );
    let netplan = with_variables(
        "127.0.0.1/embedded/writefile",
        json!({"CONTENTS": null, "STATIC_NETPLAN": "true"}),
    );
    template(std::slice::from_ref(&netplan)).is_clean();
    says(&template(&[merged(netplan, json!({"pid": null}))]), "warn action-container", "pid: host");
}

#[test]
fn an_image_is_fetched_and_unpacked_as_its_action_can() {
    let url = |ending: &str| format!("https://example.test/os.{ending}");
    each_is_found(
        &action("image2disk"),
        &[
            ("IMG_URL", "ftp://example.test/os.raw", INVALID, "http or https"),
            ("IMG_URL", &url("raw.xz"), FORMAT, "should be true"),
            ("IMG_URL", &url("vmdk"), FORMAT, "no raw image"),
            ("IMG_URL", &url("cloudimg.img"), FORMAT, "no raw image"),
            ("COMPRESSED", "true", INVALID, "must end in"),
        ],
    );
    let packed =
        |image| with_variables(image, json!({"IMG_URL": url("bz2"), "COMPRESSED": "true"}));
    each_is_found(
        &packed("image2disk"),
        &[
            ("COMPRESSED", "false", FORMAT, "should be true"),
            ("COMPRESSED", "yes", FORMAT, "reads as false"),
        ],
    );
    each_is_found(
        &packed("quay.io/tinkerbell-actions/image2disk:v1.0.0"),
        &[("IMG_URL", &url("zst"), INVALID, "must end in")],
    );
    each_is_found(
        &action("qemuimg2disk"),
        &[("IMG_URL", &url("qcow2.gz"), FORMAT, "does not unpack")],
    );
    let reference = with_variables("oci2disk", json!({"IMG_URL": "example.test/os:1"}));
    each_is_found(&reference, &[("IMG_URL", &url("raw"), INVALID, "without a scheme")]);
    template(&[with_variables("image2disk", json!({"IMG_URL": "HTTP://example.test/os.raw"}))])
        .is_clean();
}

#[test]
fn a_tag_says_nothing_about_a_build_from_another_registry() {
    let variables = json!({"IMG_URL": "https://example.test/os.zst", "COMPRESSED": "true"});
    template(&[with_variables("example.test/image2disk:v1.0.0", variables)]).is_clean();
}

#[test]
fn an_archive_is_a_tar_file_with_a_checksum() {
    each_is_found(
        &action("archive2disk"),
        &[
            ("ARCHIVE_URL", "a.tar", INVALID, "http or https"),
            ("ARCHIVE_TYPE", "zip", INVALID, "tar or targz"),
            ("TARFILE_CHECKSUM", "none", INVALID, "its algorithm"),
            ("TARFILE_CHECKSUM", "", MISSING, "must be set"),
        ],
    );
    let unverified =
        json!({"TARFILE_CHECKSUM": "none", "INSECURE_NO_TARFILE_CHECKSUM_VERIFICATION": "true"});
    template(&[with_variables("archive2disk", unverified)]).is_clean();
}

#[test]
fn cexec_has_neither_a_shell_nor_programs_of_its_own() {
    let warned = "warn action-cexec";
    each_is_found(
        &with_variables("cexec", json!({"CMD_LINE": "touch /a"})),
        &[
            ("CMD_LINE", "", MISSING, "must be set"),
            ("DEFAULT_INTERPRETER", "sh -c", INVALID, "absolute path"),
            ("DEFAULT_INTERPRETER", "/bin/sh", warned, "end in -c"),
            ("CMD_LINE", "a | b", warned, "needs a shell"),
            ("CHROOT", "", warned, "has no programs"),
            ("CHROOT", "no", warned, "counts as true"),
        ],
    );
    template(&[with_variables("cexec", json!({"DEFAULT_INTERPRETER": "bin/sh -c"}))]).is_clean();
    let flagged = merged(action("cexec"), json!({"command": ["--fs-type=ext4"]}));
    each_is_found(
        &flagged,
        &[("FS_TYPE", "auto", "warn action-variable-invalid", "kernel's name")],
    );
}

#[test]
fn kexec_must_find_a_kernel_and_its_root() {
    each_is_found(&action("kexec"), &[("FS_TYPE", "vfat", "warn action-kexec", "GRUBCFG_PATH")]);
    let direct = json!({"KERNEL_PATH": "/k", "INITRD_PATH": "/i", "CMD_LINE": "root=/dev/sda1"});
    each_is_found(
        &with_variables("kexec", direct),
        &[
            ("INITRD_PATH", "", MISSING, "beside KERNEL_PATH"),
            ("CMD_LINE", "quiet", "warn action-kexec", "root="),
        ],
    );
}

#[test]
fn rootio_needs_a_command_and_the_metadata_server() {
    let running = |command: &str| merged(action("rootio"), json!({"command": [command]}));
    each_is_found(
        &running("wipe"),
        &[
            ("MIRROR_HOST", "", "warn action-rootio", "metadata server"),
            ("MIRROR_HOST", "http://example.test", INVALID, "without a scheme"),
        ],
    );
    says(&template(&[running("erase")]), "deny action-container", "must have the command");
    let in_test_mode = json!({"environment": {"MIRROR_HOST": "http://example.test", "TEST": "1"}});
    template(&[merged(running("wipe"), in_test_mode)]).is_clean();
}

#[test]
fn an_action_that_hands_over_the_restart_needs_its_volume() {
    let waitdaemon = action("ghcr.io/jacobweinstock/waitdaemon");
    each_is_found(&waitdaemon, &[("IMAGE", "", MISSING, "name the action")]);
    for (sound, finding, words) in [
        (waitdaemon, "warn action-waitdaemon", "docker.sock"),
        (action("127.0.0.1/embedded/reboot"), "warn action-container", "/worker"),
    ] {
        says(&template(&[merged(sound.clone(), json!({"volumes": null}))]), finding, words);
        template(&[sound]).is_clean();
    }
}

#[test]
fn a_command_that_restarts_must_leave_time_to_report() {
    let running = |line: &str| {
        template(&[merged(action("example.test/shell"), json!({"command": ["sh", "-c", line]}))])
    };
    for line in ["sync; /sbin/reboot", "echo b >/proc/sysrq-trigger", "touch /asleep; reboot"] {
        says(&running(line), "warn action-restart-unreported", "waitdaemon");
    }
    running("(sleep 5; reboot ) &").is_clean();
}

#[test]
fn an_action_is_denied_only_what_its_build_is_known_to_refuse() {
    let warned = "warn action-variable-missing";
    for (image, variable, finding) in [
        ("grub2disk", "FS_TYPE", MISSING),
        ("quay.io/tinkerbell-actions/writefile:v1.0.0", "UID", MISSING),
        ("quay.io/tinkerbell-actions/cexec:v1.0.0", "CMD_LINE", warned),
        ("127.0.0.1/embedded/writefile", "UID", warned),
        ("example.test/jacobweinstock/writefile", "UID", warned),
    ] {
        each_is_found(&action(image), &[(variable, "", finding, "must be set")]);
    }
}

#[test]
fn an_image_must_be_one_that_its_registry_publishes() {
    for (image, words) in [
        ("reboot", "not one of the actions"),
        ("writefile:v1.0.0", "only latest and commits"),
        ("quay.io/tinkerbell-actions/writefile:v2.0.0", "former registry"),
    ] {
        says(&template(&[action(image)]), "warn action-image-source", words);
    }
    template(&[action(&format!("writefile:{}", "0a".repeat(20)))]).is_clean();
}

#[test]
fn a_mounted_device_must_be_a_partition_of_the_imaged_disk() {
    let case = |imaged: &str, mounted: &str| {
        template(&[image_on(imaged), with_variables("writefile", json!({"DEST_DISK": mounted}))])
    };
    case("/dev/sda", "/dev/sda1").is_clean();
    case("/dev/md1", "/dev/md1p1").is_clean();
    for (imaged, mounted, verb, words) in [
        ("/dev/sda", "sda1", "deny", "must be a path"),
        ("/dev/sda", "tank/root", "warn", "must be a path"),
        ("/dev/sda", "LABEL=root", "warn", "must be a path"),
        ("/dev/sda", "/dev/nvme0p1", "deny", "NVMe controller"),
        ("/dev/sda", "/dev/sdap1", "deny", "use formatPartition"),
        ("/dev/md1", "/dev/md127", "warn", "use formatPartition"),
        ("/dev/sda", "/dev/sda", "warn", "should be a partition"),
        ("/dev/sda", "/dev/sdb", "warn", "is a whole disk"),
        ("/dev/sda", "/dev/system/root", "warn", "logical volume"),
        ("/dev/sda", "/dev/sdb1", "warn", "another disk"),
    ] {
        says(&case(imaged, mounted), &format!("{verb} action-device"), words);
    }
}

#[test]
fn an_image_goes_to_a_disk_that_the_hardware_lists() {
    let case =
        |disk| template(&[image_on(disk)]).with(workflow(json!({}))).with(hardware("/dev/sda"));
    says(&case("/dev/sdb"), "warn action-device", "none of the Hardware's disks");
    case("/dev/sda").is_clean();
}
