//! `check` and `plan` on many objects.

use std::process::Command;
use std::time::Instant;

use crate::harness::{binary, run};

/// Each has one warning, so that every format has something to write.
fn configs(count: usize, reprovision: u8) -> String {
    let config = |n: usize| {
        format!(
            "---\napiVersion: bootstrap.tmax.io/v1alpha1\nkind: NodeConfig\nmetadata: {{name: n{n}, namespace: rack-{}}}\nspec:\n  \
             bmc: {{address: bmc-{n}.example.test, credentialsName: login}}\n  reprovision: {reprovision}\n  users: [{{name: ops, sudo: ALL}}]\n  \
             image: {{url: 'https://images.example.test/os.qcow2', checksum: 'https://images.example.test/SHA256SUMS'}}\n",
            n / 40
        )
    };
    (0..count).map(config).collect()
}

pub(crate) fn measure() {
    let folder = tempfile::tempdir().unwrap();
    println!("| Objects | Command | Time | Peak memory |\n|--:|---|--:|--:|");
    for count in [10_000, 100_000] {
        for (name, reprovision) in [("old", 0), ("new", 1)] {
            std::fs::write(folder.path().join(name), configs(count, reprovision)).unwrap();
        }
        for args in ["check new", "check new -ojson", "check new -osarif", "plan new --old old"] {
            // bash's `times` does not tell the memory.
            let measured = "import resource, subprocess, sys\n\
                subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n\
                print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)";
            let mut command = Command::new("python3");
            let start = Instant::now();
            command
                .current_dir(&folder)
                .args(["-c", measured])
                .arg(binary().get_program())
                .args(args.split(' '));
            let peak = run(&mut command, "").succeeded().stdout;
            println!(
                "| {count} | `{args}` | {:.1} s | {} MiB |",
                start.elapsed().as_secs_f64(),
                peak.trim()
            );
        }
    }
}
