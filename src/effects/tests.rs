//! What the guards and `plan` rely on, beyond the actions that `engine::plan` tests.

use serde_json::{Value, json};

use super::node_config::NodeConfigState;
use super::{Basis, ServerEffect, between};
use crate::apis::metal3::{Host, ORIGIN};
use crate::engine::testing::merged;
use crate::kinds::node_config::tests::{config, host};
use crate::policy::{Action, View};

fn only(mut effects: Vec<ServerEffect>) -> ServerEffect {
    assert_eq!(effects.len(), 1, "{effects:?}");
    effects.remove(0)
}

fn view(state: &str, change: Value) -> Host {
    Host::read(&merged(host(state), change))
}

#[test]
fn what_a_manifest_does_not_show_stays_unknown() {
    for (state, change, basis) in [
        ("provisioned", json!({}), Basis::Known),
        ("", json!({}), Basis::Assumed),
        ("", json!({"spec": {"image": null}}), Basis::Unknown),
    ] {
        let effect = only(between(Some(&view(state, change)), None));
        assert_eq!((effect.action, effect.basis, effect.destroys()), (Action::Wipe, basis, true));
        assert_eq!(effect.note.is_empty(), basis == Basis::Known);
    }
}

#[test]
fn switching_a_server_off_destroys_only_if_its_host_goes() {
    let external = |online| {
        let spec = json!({"online": online, "externallyProvisioned": true});
        view("externally provisioned", json!({"spec": spec}))
    };
    let edit = only(between(Some(&external(true)), Some(&external(false))));
    let deletion = only(between(Some(&external(true)), None));
    assert_eq!((edit.action, edit.is_in_use, edit.destroys()), (Action::PowerOff, true, false));
    assert_eq!((deletion.action, deletion.destroys()), (Action::PowerOff, true));
}

#[test]
fn a_copy_without_its_status_is_erased_even_if_it_is_to_be_off() {
    let copy = json!({"metadata": {"finalizers": ["baremetalhost.metal3.io"]}});
    assert!(only(between(None, Some(&view("", copy)))).destroys());
    assert!(between(None, Some(&view("", json!({})))).is_empty());
}

#[test]
fn deleting_a_node_config_does_what_deleting_its_host_does() {
    let created = json!({"metadata": {"annotations": {ORIGIN: "created"}}});
    for (state, marks, is_external, action) in [
        ("provisioned", &created, false, Action::Wipe),
        ("provisioned", &created, true, Action::Wipe),
        ("externally provisioned", &created, false, Action::PowerOff),
        ("provisioned", &json!({}), false, Action::Release),
    ] {
        let settings = json!({"externallyProvisioned": is_external});
        let config = config(json!({"deletionPolicy": "Delete", "host": settings}));
        let host = view(state, marks.clone());
        let state = NodeConfigState::read(&config, Some(&host));
        assert_eq!(only(between(Some(&state), None)).action, action);
    }
}
