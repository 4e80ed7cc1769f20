//! What a process has used, from Linux's `/proc`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::time::Duration;

/// Runs `work`, and gives the time that the process spent on a CPU meanwhile, kernel included.
pub(crate) fn cpu_during<T>(pid: u32, work: impl FnOnce() -> T) -> (Duration, T) {
    let before = nanoseconds_by_thread(pid);
    let outcome = work();
    let after = nanoseconds_by_thread(pid);
    let spent = after.iter().map(|(thread, now)| now - before.get(thread).unwrap_or(&0)).sum();
    assert!(spent > 0, "this kernel does not fill in /proc/PID/schedstat");
    (Duration::from_nanos(spent), outcome)
}

/// `/proc/PID/stat` has the total, but only in hundredths of a second.
fn nanoseconds_by_thread(pid: u32) -> HashMap<OsString, u64> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).expect("the benchmark needs Linux");
    let read = |thread: fs::DirEntry| {
        let line = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        Some((thread.file_name(), line.split(' ').next()?.parse().ok()?))
    };
    threads.flatten().filter_map(read).collect()
}

/// The most memory that the process has had resident.
pub(crate) fn peak_mib(pid: u32) -> f64 {
    mib(pid, "VmHWM:")
}

pub(crate) fn resident_mib(pid: u32) -> f64 {
    mib(pid, "VmRSS:")
}

/// The heap and the stacks.
pub(crate) fn anonymous_mib(pid: u32) -> f64 {
    mib(pid, "RssAnon:")
}

fn mib(pid: u32, label: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(label)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
}
