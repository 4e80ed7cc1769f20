use std::io::Write;

use serde_json::{Value, json};

use super::*;
use crate::syntax::ssh_key::tests::{PRIVATE, PUBLIC};

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A reference to the only Secret key that [`rendered`] knows.
pub(crate) fn from_secret() -> Value {
    json!({"secret": {"name": "boot", "key": "data"}})
}

pub(super) fn rendered(spec: &Value, secret: &[u8]) -> Result<String, Error> {
    let spec = serde_json::from_value(spec.clone()).unwrap();
    render(&spec, &|wanted| (wanted.name == "boot" && wanted.key == "data").then_some(secret))
}

fn text(spec: Value) -> String {
    rendered(&spec, b"").unwrap()
}

fn error(spec: Value, secret: &[u8]) -> String {
    rendered(&spec, secret).unwrap_err().to_string()
}

#[test]
fn ordinary_input_reads_as_if_typed() {
    let spec = json!({
        "files": [{"path": "/etc/motd", "permissions": "0644", "content": "one\n\n  two\n"}],
        "cloudInitCommands": ["docker ps --format \"{{.Names}}\"", "yes", "echo a: b"],
        "users": [{"name": "ops", "groups": "adm, sudo", "lockPassword": false, "inactive": true}],
        "ntp": {"enabled": false, "servers": ["192.0.2.1", "192.0.2.1"]},
    });
    let expected = r#"#cloud-config
write_files:
  - path: /etc/motd
    permissions: "0644"
    content: |
      one

        two
runcmd:
  - docker ps --format "{{.Names}}"
  - "yes"
  - "echo a: b"
users:
  - name: ops
    groups: adm, sudo
    expiredate: "1970-01-02"
    lock_passwd: false
ntp:
  enabled: false
  servers:
    - "192.0.2.1"
"#;
    assert_eq!(text(spec), expected);
}

#[test]
fn empty_lists_are_left_out() {
    assert_eq!(text(json!({"files": [], "users": []})), "#cloud-config\n{}\n");
}

#[test]
fn jinja_is_on_when_asked_for_or_when_instance_data_is_used() {
    for (templating, command, on) in [
        (None, "{{ ds.meta_data.name }}", true),
        (None, "{{v1['region']}}", true),
        (None, "{{- local_hostname }}", true),
        (None, "{{ instance_id|upper }}", true),
        (None, "{{ instance_ids }} {{ ds }} {{ foo }} {% if v1.a %} ${#a[@]}", false),
        (Some("None"), "{{ ds.meta_data.name }}", false),
        (Some("Jinja"), "true", true),
    ] {
        let text = text(json!({"templating": templating, "cloudInitCommands": [command]}));
        assert_eq!(text.starts_with("## template: jinja\n#cloud-config\n"), on, "{command}");
    }
}

#[test]
fn a_secret_does_not_switch_jinja_on() {
    let spec = json!({"files": [{"path": "/a", "contentFrom": from_secret()}]});
    assert!(rendered(&spec, b"{{ ds.meta_data.name }}").unwrap().starts_with("#cloud-config\n"));
}

#[test]
fn a_mail_header_is_moved_out_of_cloud_inits_sight() {
    let offset = |command| text(json!({"cloudInitCommands": [command]})).find("MIME-Version:");
    assert!(offset("echo MIME-Version: 1.0 é") > Some(4096));
    assert!(offset("echo MIME-Version: 1.0 e") < Some(100));
}

#[test]
fn files_wait_for_the_accounts_that_they_need() {
    let users = json!([
        {"name": "ops", "groups": "adm, docker"},
        {"name": "app", "homeDir": "/srv/app/"},
        {"name": "root"},
    ]);
    for (path, owner, deferred) in [
        ("/etc/a", "ops", true),
        ("/etc/a", "root:ops", true),
        ("/etc/a", "root:docker", true),
        ("/home/ops/.profile", "", true),
        ("/srv//app/a", "", true),
        ("/home/ops2/a", "", false),
        ("/home/app/a", "nobody", false),
        ("/root/a", "root:root", false),
    ] {
        let text = text(json!({"users": users, "files": [{"path": path, "owner": owner}]}));
        assert_eq!(text.contains("defer: true"), deferred, "{path} {owner}");
    }
}

#[test]
fn hashes_and_keys_from_secrets_lose_what_editors_add() {
    let spec = json!({"users": [{"name": "a", "passwdFrom": from_secret()}]});
    assert!(rendered(&spec, b"$6$a$b\r\n").unwrap().ends_with("passwd: \"$6$a$b\"\n"));

    let user =
        json!({"name": "a", "sshAuthorizedKeys": ["own"], "sshAuthorizedKeysFrom": from_secret()});
    let keys = format!("\u{feff}# team\r\n{PUBLIC} a\r\n\r\n{PUBLIC} b");
    let text = rendered(&json!({"users": [user]}), keys.as_bytes()).unwrap();
    assert!(text.ends_with(&format!("- own\n      - {PUBLIC} a\n      - {PUBLIC} b\n")), "{text}");
}

#[test]
fn an_unusable_secret_is_named_but_not_shown() {
    let user = |field: &str| json!({"users": [{"name": "a", field: from_secret()}]});
    let file = |encoding| json!({"files": [{"contentFrom": from_secret(), "encoding": encoding}]});
    for (spec, secret, field, fault) in [
        (user("passwdFrom"), &b"hunter2\xff"[..], "users[0].passwdFrom", "must be UTF-8"),
        (user("passwdFrom"), b"hunter2\nb", "users[0].passwdFrom", "must be one line"),
        (user("passwdFrom"), b"\n", "users[0].passwdFrom", "must be one line"),
        (
            user("sshAuthorizedKeysFrom"),
            PRIVATE.as_bytes(),
            "users[0].sshAuthorizedKeysFrom",
            "must hold public keys",
        ),
        (file("base64"), b"hunter2!", "files[0].contentFrom", "must be base64"),
        (file("gzip"), b"hunter2", "files[0].contentFrom", "must hold complete gzip"),
    ] {
        let error = error(spec, secret);
        let start = format!(r#"spec.{field}: key "data" of Secret "boot" {fault}"#);
        assert!(error.starts_with(&start) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_missing_secret_is_named() {
    let spec = json!({"files": [{"contentFrom": {"secret": {"name": "gone", "key": "k"}}}]});
    let expected = r#"spec.files[0].contentFrom: Secret "gone" does not exist or has no key "k""#;
    assert_eq!(error(spec, b""), expected);
}

#[test]
fn a_broken_template_is_located() {
    let spec = json!({"cloudInitCommands": ["true", "\n{{ v1.hunter2"]});
    let expected = "spec.cloudInitCommands[1]: must be valid Jinja: line 2: `}}` is missing";
    assert_eq!(error(spec, b""), expected);
}

#[test]
fn the_limit_is_exactly_that_of_a_secret() {
    let spec = json!({"files": [{"path": "/a", "contentFrom": from_secret()}]});
    let room = LIMIT - rendered(&spec, b"a").unwrap().len() + 1;
    assert_eq!(rendered(&spec, &vec![b'a'; room]).unwrap().len(), 1_048_576);
    assert!(matches!(rendered(&spec, &vec![b'a'; room + 1]), Err(Error::TooLarge { .. })));
}

#[test]
fn a_large_secret_named_many_times_is_refused_before_it_is_copied() {
    let spec = json!({"files": vec![json!({"path": "/a", "contentFrom": from_secret()}); 100]});
    let error = error(spec, &vec![0; LIMIT]);
    assert!(
        error.starts_with("spec.files[2].contentFrom:") && error.contains("must fit"),
        "{error}"
    );
}

#[test]
fn no_spec_that_looks_harmless_outgrows_its_estimate() {
    for unit in ["\u{1}", "\u{1}a", "a\n", "{", ""] {
        for (length, files) in [(1000, 1), (1, 300)] {
            let file = json!({"path": "/home/a/b", "content": unit.repeat(length)});
            let users = [json!({"name": "a", "inactive": true})];
            let spec = json!({"templating": "Jinja", "files": vec![file; files], "users": users});
            assert_eq!(is_harmless(&spec), unit != "{" || length == 1, "{unit:?}");
            if let Some(most) = most_bytes(&spec) {
                assert!(text(spec).len() <= most, "{unit:?} in {files} files");
            }
        }
    }
    assert!(!is_harmless(&json!({"cloudInitCommands": ["a".repeat(LIMIT / 16)]})));
}
