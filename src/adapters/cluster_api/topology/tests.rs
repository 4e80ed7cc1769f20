//! What a template reads. `engine/topology/tests.rs` tries whole topologies.

use super::{has_variable_in_action, may_be_builtin, reads};

#[test]
fn a_template_reads_the_chains_in_its_actions() {
    let read = |text| Vec::from_iter(reads::of_template(text).iter().map(|it| it.join(".")));
    for (text, expected) in [
        ("a.b .c", &[][..]),
        ("{{ .a.b }} {{- printf \"%s.%s\" $.c .d -}}", &["a.b", "c", "d"]),
        ("{{ range .a }}{{ . }}{{ end }}", &["a"]),
        ("{{ with .a }}{{ if .b }}{{ end }}{{ . }}{{ end }}", &["a", "b"]),
        ("{{ with .a }}{{ else }}{{ toJson . }}{{ end }}", &["", "a"]),
        ("{{ range .a }}{{ index $ \"b\" }}{{ end }}", &["", "a"]),
        ("{{ replace \".\" \"}}\" .a }}", &["a"]),
        ("{{/* .a }} it's */}}{{ .b }}", &["b"]),
    ] {
        assert_eq!(read(text), expected, "{text}");
    }
}

#[test]
fn only_a_placeholder_inside_an_action_changes_the_logic() {
    assert!(has_variable_in_action("{{ eq .a \"${B}\" }}"));
    assert!(!has_variable_in_action("{{ .a }} ${B}"));
}

#[test]
fn a_builtin_belongs_to_its_owner() {
    for path in ["cluster", "cluster.network.ipFamily", "machinePool.metadata.labels"] {
        assert!(may_be_builtin(path), "{path}");
    }
    for path in ["nope", "cluster.replicas", "controlPlane.class", "cluster.metadata"] {
        assert!(!may_be_builtin(path), "{path}");
    }
}
