//! Hands the user data to real cloud-init, and compares what it reads with what was typed.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::{Value, json};

use super::tests::{from_secret, gzip, rendered};
use crate::policy::Json;

const SET_UP: &str = r#"run: export NODEGATE_TEST_CLOUD_INIT="$(scripts/fetch-cloud-init)""#;

/// The value of `ds.meta_data.hostile`, which would break any quoting done before expansion.
const HOSTILE: &str = "a\"b'c\\n: #d\r\n- \u{85}\0🦀 {{ e }}\n";

/// What YAML 1.1 or Jinja might take for something other than text.
#[rustfmt::skip]
const TRAPS: &[&str] = &[
    "yes", "No", "on", "OFF", "y", "null", "true", "~", "=", "<<", "0644", "0o7", "0x1f", "1:30",
    "1e3", "1_000", ".inf", ".NaN", "2001-12-14", "2001-12-14 21:59:43", "---", "...", "- ", "? ",
    ": ", ":", " #", "#", "&a", "*a", "!!str", "|", ">", "%", "@", "`", "[", "]", ",", "'", "\"",
    "\\", "\\n", " ", "  ", "\t", "\n", "\n", "\n\n", "\r\n", "\r", "\0", "\x0b", "\x0c", "\x1b",
    "\x1c", "\x7f", "\u{85}", "\u{a0}", "\u{2028}", "\u{2029}", "\u{feff}", "\u{ffff}", "é", "🦀",
    "a", "word", "/", "-", "}", "}}", "%}", "#}", "MIME-Version:",
];

/// Traps that only `{% raw %}` keeps from Jinja once it is asked for.
#[rustfmt::skip]
const BRACES: &[&str] =
    &["{", "{{", "{%", "{#", "{{.Names}}", "${#array[@]}", "{{ foo }}", "{% endcall %}", "{% raw %}"];

/// Source that is live in the automatic mode too, and what it expands to.
const EXPRESSIONS: &[(&str, &str)] = &[
    ("{{ local_hostname }}", "node-1"),
    ("{{v1.instance_id}}", "i-1"),
    ("{{ ds.meta_data.hostile }}", HOSTILE),
    ("{{ ds['meta_data'][\"hostile\"] }}", HOSTILE),
    (r#"{{ instance_id | replace("-", '\\"\n}}') }}"#, "i\\\"\n}}1"),
    ("{{\r\n  v1.local_hostname\n  | upper }}", "NODE-1"),
    ("< \r\n{{- instance_id -}}\r\n >", "<i-1>"),
];

const STATEMENTS: &[(&str, &str)] = &[
    ("{% if instance_id %}\nyes\n{% else %}\nno\n{% endif %}\n", "yes\n"),
    ("{% for n in 1, 2 %}\r\n  {{ n }}\r\n{% endfor %}\r\n", "  1\r\n  2\r\n"),
    ("{% set a = [] %}{% do a.append(1) +%}\n{{ a }}", "\n[1]"),
    ("{# note #}\n", ""),
];

/// Runs a script where cloud-init can be imported, with JSON in and a JSON list out.
pub(in crate::kinds::node_config) fn run_python(script: &str, request: &Value) -> Vec<Value> {
    let python = std::env::var_os("NODEGATE_TEST_CLOUD_INIT").expect(SET_UP);
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(request.to_string().as_bytes()).unwrap();
    input.rewind().unwrap();
    let output = Command::new(python)
        .args(["-c", script])
        .stdin(input)
        .stderr(Stdio::inherit())
        .output()
        .expect(SET_UP);
    assert!(output.status.success(), "cloud-init did not run; {SET_UP}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// For each payload, what cloud-init makes of it; see the script.
fn cloud_init(payloads: &[String]) -> Vec<Value> {
    let instance_data = json!({
        "v1": {"local_hostname": "node-1", "instance_id": "i-1"},
        "ds": {"meta_data": {"hostile": HOSTILE}},
    });
    let request = json!({"instance_data": instance_data, "payloads": payloads});
    let answers = run_python(include_str!("cloud_init_oracle.py"), &request);
    assert_eq!(answers.len(), payloads.len());
    answers
}

/// Asserts that each user data passes the schema and is read as the configuration beside it.
fn assert_read_as(cases: Vec<(String, Value)>) {
    let (payloads, configs): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for ((payload, config), answer) in payloads.iter().zip(configs).zip(cloud_init(&payloads)) {
        assert_eq!(answer, json!({"config": config}), "for\n{payload}");
    }
}

#[test]
fn the_oracle_refuses_what_is_wrong() {
    let answers = cloud_init(&[
        "#cloud-config\nruncmd: []\n".to_owned(),
        "#cloud-config\nusers: [{name: a, inactive: true}]\n".to_owned(),
        "## template: jinja\n#cloud-config\nruncmd: ['{{.Names}}']\n".to_owned(),
    ]);
    let errors: Vec<_> = answers.iter().map(|answer| answer.text("error")).collect();
    assert_eq!(errors, ["SchemaValidationError", "SchemaValidationError", "TemplateSyntaxError"]);
}

#[test]
fn fixed_cases_arrive_as_typed() {
    let case = |spec, secret: &[u8], config| (rendered(&spec, secret).unwrap(), config);
    let secret_file = |declared: Option<&str>, bytes: &[u8], encoding| {
        let file = json!({"path": "/a", "contentFrom": from_secret(), "encoding": declared});
        let content = BASE64_STANDARD.encode(bytes);
        let written = json!({"path": "/a", "content": content, "encoding": encoding});
        case(json!({"files": [file]}), bytes, json!({"write_files": [written]}))
    };
    let traps = [TRAPS, BRACES, &[""]].concat();
    assert_read_as(vec![
        case(json!({}), b"", json!({})),
        case(json!({"templating": "Jinja"}), b"", json!({})),
        case(json!({"ntp": {"servers": []}}), b"", json!({"ntp": {}})),
        case(json!({"cloudInitCommands": traps}), b"", json!({"runcmd": traps})),
        secret_file(None, &Vec::from_iter(0..=255), "base64"),
        secret_file(Some("gzip"), &gzip(b"a"), "gzip+base64"),
        case(
            json!({
                "files": [{"path": "/a", "owner": "ops", "encoding": "base64", "content": "YQ==\n"}],
                "users": [{"name": "ops", "inactive": true, "lockPassword": false}],
                "ntp": {"enabled": false, "servers": ["192.0.2.1", "192.0.2.1"]},
            }),
            b"",
            json!({
                "write_files": [{"path": "/a", "owner": "ops", "encoding": "base64", "content": "YQ==\n", "defer": true}],
                "users": [{"name": "ops", "expiredate": "1970-01-02", "lock_passwd": false}],
                "ntp": {"enabled": false, "servers": ["192.0.2.1"]},
            }),
        ),
    ]);
}

/// Text that is typed, and the text that must arrive.
fn random_text(random: &mut Rng, templating: Option<&str>) -> (String, String) {
    let (mut typed, mut arrives) = (String::new(), String::new());
    for _ in 0..random.usize(1..8) {
        let trap = *random.choice(TRAPS).unwrap();
        let brace = *random.choice(BRACES).unwrap();
        let (source, result) = match (random.u8(..10), templating) {
            (0, _) => *random.choice(EXPRESSIONS).unwrap(),
            (1, Some("Jinja")) => *random.choice(STATEMENTS).unwrap(),
            (2, Some("Jinja")) => {
                typed += &format!("{{% raw %}}{trap}{brace}{{% endraw %}}\n");
                arrives += &format!("{trap}{brace}");
                continue;
            }
            (1 | 2, _) => (brace, brace),
            _ => (trap, trap),
        };
        typed += source;
        arrives += if templating == Some("None") { source } else { result };
    }
    (typed, arrives)
}

#[test]
fn random_specs_arrive_as_typed() {
    let mut random = Rng::with_seed(1);
    let cases = [None, Some("None"), Some("Jinja")].repeat(200).into_iter().map(|templating| {
        let texts: [_; 16] = std::array::from_fn(|_| random_text(&mut random, templating));
        let (t, a): (Vec<_>, Vec<_>) = texts.into_iter().unzip();
        let secret = random_text(&mut random, Some("None")).0.replace('\0', "");
        let spec = json!({
            "templating": templating,
            "files": [
                {"path": format!("file{}", t[0]), "content": t[1], "permissions": t[2]},
                {"path": "secret", "contentFrom": from_secret()},
            ],
            "users": [{"name": t[4], "gecos": t[5], "groups": t[6], "homeDir": t[7], "shell": t[8],
                "passwd": t[9], "primaryGroup": t[10], "sudo": t[11], "sshAuthorizedKeys": t[12..14]}],
            "cloudInitCommands": [t[3], t[14], t[15]],
        });
        let config = json!({
            "write_files": [
                {"path": format!("file{}", a[0]), "content": a[1], "permissions": a[2]},
                {"path": "secret", "content": secret},
            ],
            "users": [{"name": a[4], "gecos": a[5], "groups": a[6], "homedir": a[7], "shell": a[8],
                "passwd": a[9], "primary_group": a[10], "sudo": a[11], "ssh_authorized_keys": a[12..14]}],
            "runcmd": [a[3], a[14], a[15]],
        });
        (rendered(&spec, secret.as_bytes()).unwrap(), config)
    });
    assert_read_as(cases.collect());
}

/// Tags of random tokens: some are valid Jinja, and most are not.
fn random_source(random: &mut Rng) -> String {
    #[rustfmt::skip]
    const TOKENS: &[&str] = &[
        "a", "a", "a", "é", "1", "1", "1.5", "1e3", "'s'", r#""\d}}""#, "none", "true", ".", ",", ":",
        "(", ")", "()", "[", "]", "[]", "[1]", "{", "}", "{}", "+", "-", "*", "/", "%", "~", "<", "==",
        "=", "|upper", " is defined", " not ", " and ", " in ", " if ", " else ", " ", "\n", "$",
    ];
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "{{ @ }}", "{{ @ }}", "{{@}}", "{{ a@ }}", "{{ dict(@) }}", "{{ a[@] }}", "{% do @ %}",
        "{% if @ %}\n {% endif %}", "{% for @ in a %}{% endfor %}", "{% for a in @ %}{% endfor %}",
        "{% set a = @ %}", "{% set @ = 1 %}", "{#@#}\n", " \n{%- raw -%} @ {%- endraw +%}\n",
        "{% if a %}@{% elif a %}{% else %}{% endif %}", "@{% endif %}", "@",
    ];
    let form = *random.choice(FORMS).unwrap();
    let code: String = (0..random.usize(..5)).map(|_| *random.choice(TOKENS).unwrap()).collect();
    form.replace('@', &code) + "."
}

#[test]
fn a_field_is_expanded_as_if_it_stood_alone_and_refused_only_if_jinja2_would() {
    let mut random = Rng::with_seed(1);
    let sources: Vec<_> = (0..2000).map(|_| random_source(&mut random)).collect();
    let alone: Vec<_> = sources.iter().map(|text| format!("## template: jinja\n{text}")).collect();
    let (mut refused, mut expanded) = (0, Vec::new());
    for (source, answer) in sources.iter().zip(cloud_init(&alone)) {
        match rendered(&json!({"templating": "Jinja", "cloudInitCommands": [source]}), b"") {
            Err(error) => {
                assert_eq!(answer.text("error"), "TemplateSyntaxError", "{source:?}: {error}");
                refused += 1;
            }
            Ok(payload) => {
                let text = answer.get("text");
                expanded.extend(text.map(|text| (payload, json!({"runcmd": [text]}))));
            }
        }
    }
    assert!(refused > 500 && expanded.len() > 500, "{refused} and {}", expanded.len());
    assert_read_as(expanded);
}
