//! `check` and `plan` on many objects.

use crate::usage::{Cost, cost_of};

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
            let Cost { time, peak_mib } = cost_of(folder.path(), args, "/dev/null".as_ref());
            println!("| {count} | `{args}` | {:.1} s | {peak_mib} MiB |", time.as_secs_f64());
        }
    }
}
