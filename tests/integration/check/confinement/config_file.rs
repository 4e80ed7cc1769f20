//! `.nodegate.yaml` and env files: which side's copy counts.

use super::*;

const LOOSE: &str = "mode: warn\n";
const NEXT_CHANGE: &str = "counts from the next change";

impl Machine {
    /// Writes a manifest that is denied, unless the config is `LOOSE`.
    fn write_fault(&self) {
        self.write("repo/clusters/b.yaml", &(config("b", "two") + "  deletionPolicy: Never\n"));
    }

    #[track_caller]
    fn assert_exits(&self, args: &[&str], code: i32) -> Output {
        let output = self.nodegate(args);
        assert_eq!(output.code, Some(code), "{args:?}: {output}");
        output
    }
}

#[test]
fn the_repositorys_file_counts_unless_another_is_named() {
    let machine = Machine::new();
    machine.write_fault();
    machine.write("repo/.nodegate.yaml", "mode: warn\nexclude: [/a]\nplan: {unrelated: [b]}\n");
    for command in ["check", "default", "render"] {
        machine.assert_exits(&[command, "clusters"], 0);
        machine.assert_exits(&[command, "clusters", "--config=/dev/null"], 1);
    }
    run(machine.prepared(binary(), "repo/clusters").args(["check", "b.yaml"]), "").succeeded();
    machine.write("repo/.nodegate.yaml", "exclude: ['{a']\n");
    let refused = machine.assert_exits(&["check", "clusters"], 2);
    assert_says(&refused, "exclude[0]: must be a pattern");
}

#[test]
fn a_change_cannot_loosen_its_own_gate() {
    for (file, flags) in [(".nodegate.yaml", &[][..]), ("ci.yaml", &["--config=ci.yaml"])] {
        let machine = Machine::new();
        let plan = [&["plan", "clusters", "--base=HEAD"], flags].concat();
        machine.write("repo/ci.yaml", "");
        machine.commit("repo");
        machine.write(&format!("repo/{file}"), LOOSE);
        assert_says(&machine.assert_exits(&[&plan, &["--strict"][..]].concat(), 0), NEXT_CHANGE);
        machine.write_fault();
        machine.assert_exits(&plan, 1);
        machine.commit("repo");
        machine
            .write("repo/clusters/c.yaml", &(config("c", "three") + "  deletionPolicy: Never\n"));
        assert_hides(&machine.assert_exits(&plan, 0), NEXT_CHANGE);
    }
}

#[test]
fn an_invalid_file_cannot_be_merged_and_can_be_mended() {
    let machine = Machine::new();
    let plan = ["plan", "clusters", "--base=HEAD"];
    machine.write("repo/.nodegate.yaml", "mood: warn\n");
    assert_says(&machine.assert_exits(&plan, 2), ".nodegate.yaml:1:1");
    machine.commit("repo");
    machine.write("repo/.nodegate.yaml", LOOSE);
    assert_says(&machine.assert_exits(&plan, 0), "so the defaults apply");
}

#[test]
fn an_older_copy_of_the_repository_has_the_say_and_an_export_has_none() {
    let machine = Machine::new();
    machine.write_fault();
    machine.write("repo/.nodegate.yaml", LOOSE);
    machine.write("old/clusters/a.yaml", &config("a", "one"));
    machine.write("export.yaml", &config("a", "one"));
    machine.assert_exits(&["check", "clusters", "--old=../export.yaml"], 0);
    let check = ["check", "clusters", "--old=../old/clusters"];
    assert_says(&machine.assert_exits(&check, 1), NEXT_CHANGE);
    machine.write("old/.nodegate.yaml", LOOSE);
    machine.assert_exits(&check, 0);
}

#[test]
fn the_file_is_not_read_through_a_link_that_leads_out() {
    let machine = Machine::new();
    machine.write("outside.yaml", "private-key: 1\n");
    machine.link("repo/.nodegate.yaml", "../outside.yaml");
    let as_new = machine.assert_exits(&["check", "clusters"], 2);
    machine.commit("repo");
    fs::remove_file(machine.path("repo/.nodegate.yaml")).unwrap();
    for output in [as_new, machine.assert_exits(&["check", "clusters", "--base=HEAD"], 2)] {
        assert_says(&output, "leads out of the repository");
        assert_hides(&output, "private-key");
    }
}

#[test]
fn each_side_has_the_values_of_its_own_env_file() {
    let machine = Machine::new();
    let pool = "apiVersion: cluster.k8s.io/v1alpha1\nkind: MachineDeployment\n\
                metadata: {name: a}\nspec:\n  replicas: ${WORKERS:=20}\n";
    let names = ["site.env", "pools/site.env"];
    for side in ["repo", "old"] {
        machine.write(&format!("{side}/pools/a.yaml"), pool);
        names.iter().for_each(|name| machine.write(&format!("{side}/{name}"), "WORKERS=12\n"));
    }
    machine.commit("repo");
    names.iter().for_each(|name| machine.write(&format!("repo/{name}"), "WORKERS=2\n"));
    machine.write("shared.env", "WORKERS=2\n");
    machine.write("repo/new.env", "WORKERS=2\n");
    for older in ["--base=HEAD", "--old=../old/pools"] {
        let summary = |file: &str| {
            let plan = machine.nodegate(&["plan", "pools", older, "--env-file", file, "-ojson"]);
            plan.json()["summary"].take()
        };
        names.iter().for_each(|name| assert_eq!(summary(name)["wiped"], 10, "{older} {name}"));
        assert_eq!(summary("../shared.env")["answer"], "wipes-no-machine", "{older}");
        assert_ne!(summary("new.env")["answer"], "wipes-no-machine", "{older}");
    }
}
