//! The names of Linux block devices, with or without `/dev/`.

fn without_number(name: &str) -> Option<&str> {
    Some(name.trim_end_matches(|c: char| c.is_ascii_digit())).filter(|rest| rest.len() < name.len())
}

fn is_lettered(name: &str) -> bool {
    let letters = ["sd", "vd", "xvd", "hd"].iter().find_map(|bus| name.strip_prefix(bus));
    letters
        .is_some_and(|it| (1..=2).contains(&it.len()) && it.bytes().all(|b| b.is_ascii_lowercase()))
}

fn is_numbered(name: &str) -> bool {
    without_number(name).is_some_and(|rest| {
        rest == "mmcblk" || rest.strip_suffix('n').is_some_and(is_nvme_controller)
    })
}

pub(crate) fn is_nvme_controller(name: &str) -> bool {
    without_number(name.trim_start_matches("/dev/")) == Some("nvme")
}

/// Whether the name's form shows that it is a whole disk.
pub(crate) fn names_disk(name: &str) -> bool {
    let name = name.trim_start_matches("/dev/");
    is_lettered(name) || is_numbered(name)
}

/// Whether the name's form shows that it is a partition.
pub(crate) fn names_partition(name: &str) -> bool {
    without_number(name.trim_start_matches("/dev/")).is_some_and(|rest| {
        is_lettered(rest)
            || rest.ends_with("-part")
            || rest.strip_suffix('p').is_some_and(is_numbered)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disks_and_partitions_are_told_apart() {
        let kind = |name| (names_disk(name), names_partition(name));
        assert_eq!(["/dev/sda", "vdab", "/dev/nvme0n12", "mmcblk0"].map(kind), [(true, false); 4]);
        assert_eq!(
            ["/dev/sda1", "nvme0n1p2", "mmcblk0p1", "/dev/disk/by-id/x-part2"].map(kind),
            [(false, true); 4]
        );
        assert_eq!(
            ["/dev/md0", "/dev/nvme0", "/dev/mapper/root", ""].map(kind),
            [(false, false); 4]
        );
    }
}
