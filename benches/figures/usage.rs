//! What a process has used, mostly from Linux's `/proc`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::harness::{binary, run};

/// What one command has taken.
pub(crate) struct Cost {
    pub(crate) time: Duration,
    /// That of the largest process: nodegate, or a program that it has started.
    pub(crate) peak_mib: u64,
}

/// Runs nodegate in `folder`, with its standard output going to `report`. It must succeed.
pub(crate) fn cost_of(folder: &Path, args: &str, report: &Path) -> Cost {
    // bash's `times` does not tell the memory.
    let measured = "import resource, subprocess, sys, time\n\
        start: float = time.monotonic()\n\
        subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], 'w'), check=True)\n\
        print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)";
    let mut command = Command::new("python3");
    command.current_dir(folder).args(["-c", measured]).arg(report);
    command.arg(binary().get_program()).args(args.split(' '));
    let printed = run(&mut command, "").succeeded().stdout;
    let (seconds, peak_mib) = printed.trim().split_once(' ').unwrap();
    Cost {
        time: Duration::from_secs_f64(seconds.parse().unwrap()),
        peak_mib: peak_mib.parse().unwrap(),
    }
}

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
