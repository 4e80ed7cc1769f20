//! The settings of the actions that write an image to a disk: image2disk, oci2disk and qemuimg2disk.

use super::{FALSE, IMAGE_FORMAT, INVALID, SettingsCheck, TRUE, is_http};
use crate::kinds::tinkerbell::tasks::catalog::Build;

/// The endings of compressed files. Only the current image2disk unpacks them all.
const COMPRESSED: &[&str] = &["gz", "xz", "bzip2", "bz2", "zs", "zst"];
/// The endings of virtual disks and archives, which are no raw images.
const CONTAINERS: &[&str] = &[".qcow2", ".vmdk", ".vhd", ".vhdx", ".ova", ".tgz", ".zip"];
/// The words in the names of published images that end in `.img` but are in QCOW2 format.
/// Confirmed on 2027-01-02.
const QCOW2_NAMED_IMG: &[&str] = &[
    // Ubuntu's cloud images. Source: actions `image2disk/README.md`, which converts one first.
    "cloudimg",
];

impl SettingsCheck<'_> {
    // Certain: actions `image2disk/image/image.go` fetches only over HTTP, and refuses an unknown
    // ending in `findDecompressor`.
    // Certain: actions `oci2disk/image/image.go` resolves only an image reference, and refuses an
    // unknown ending in `findDecompressor`.
    pub(super) fn image_writer(&mut self) {
        let Some(url) = self.action.known("IMG_URL") else { return };
        match self.action.name() {
            "oci2disk" => {
                let message = "must be an image reference, without a scheme";
                self.require("IMG_URL", |url| !url.contains("://"), message);
                self.raw_image(url, &["gz", "xz", "bzip2", "zs"]);
            }
            "image2disk" => {
                self.require("IMG_URL", is_http, "must be an http or https URL");
                let unpacked_endings = match self.action.build() {
                    Build::Former => &["gz", "xz", "bzip2", "bz2", "zs"],
                    _ => COMPRESSED,
                };
                self.raw_image(url, unpacked_endings);
            }
            // qemuimg2disk converts any format, but unpacks nothing.
            _ if COMPRESSED.contains(&ending(url)) => {
                let message = "seems to be compressed, and this action does not unpack it";
                self.report_variable(&IMAGE_FORMAT, "IMG_URL", message);
            }
            _ => {}
        }
    }

    /// Judges the image of an action that unpacks files with these endings, and converts nothing.
    fn raw_image(&mut self, url: &str, unpacked_endings: &[&str]) {
        let looks_compressed = COMPRESSED.contains(&ending(url));
        let left_packed = "should be true, or the compressed bytes are written to the disk";
        match self.action.known("COMPRESSED") {
            Some(value) if TRUE.contains(&value) => self.require_ending(url, unpacked_endings),
            Some(value) if looks_compressed && FALSE.contains(&value) => {
                self.report_variable(&IMAGE_FORMAT, "COMPRESSED", left_packed);
            }
            Some(_) if looks_compressed => {
                self.report_variable(&IMAGE_FORMAT, "COMPRESSED", "reads as false; write true");
            }
            None if looks_compressed && !self.action.has("COMPRESSED") => {
                self.report_variable(&IMAGE_FORMAT, "COMPRESSED", left_packed);
            }
            _ => {}
        }
        if !looks_raw(url) {
            let message =
                "seems to be no raw image, and its bytes are written as they are; use qemuimg2disk";
            self.report_variable(&IMAGE_FORMAT, "IMG_URL", message);
        }
    }

    fn require_ending(&mut self, url: &str, endings: &[&str]) {
        if !endings.contains(&ending(url)) {
            let list = endings.join(", .");
            let message =
                format!("must end in .{list} while COMPRESSED is true, with nothing after it");
            self.report_variable(&INVALID, "IMG_URL", &message);
        }
    }
}

/// What follows the last dot. Like the actions, it counts the URL's query as a part of that.
fn ending(url: &str) -> &str {
    let last_segment = url.rsplit('/').next().unwrap_or_default();
    last_segment.rsplit_once('.').map_or("", |(_, ending)| ending)
}

/// Whether the file, once it is unpacked, may be a raw image, going by its name.
fn looks_raw(url: &str) -> bool {
    let file = url.split('?').next().unwrap_or_default();
    let without = |ending: &&str| file.strip_suffix(*ending)?.strip_suffix('.');
    let unpacked = COMPRESSED.iter().find_map(without).unwrap_or(file);
    let is_container = CONTAINERS.iter().any(|ending| unpacked.ends_with(ending));
    let is_qcow2 = file.ends_with(".img") && QCOW2_NAMED_IMG.iter().any(|word| file.contains(word));
    !is_container && !is_qcow2
}
