//! What `fuzz/` calls: one function for each parser, which panics if the parser has a fault.

mod objects;

use std::hint::black_box;

use jiff::Timestamp;
use serde_json::{Value, json};

pub(crate) use objects::context;

use crate::policy::FieldPath;
use crate::syntax::bmc_address::BmcAddress;
use crate::syntax::checksum::Checksum;
use crate::syntax::cron::{self, Cron};
use crate::syntax::document::{self, Positions, Step};
use crate::syntax::mac::Mac;
use crate::syntax::{
    checksum_file, device, duration, envsubst, go_template, ip, jinja, libyaml, quantity, ssh_key,
};

pub type Target = fn(&[u8]);

/// `scripts/fuzz` reads the names from these lines.
const TARGETS: &[(&str, Target)] = &[
    ("aws-config", |input| crate::providers::fuzzing::config(&text(input))),
    ("aws-xml", crate::providers::fuzzing::reply),
    ("bmc-address", read_bmc_address),
    ("cel", |input| objects::cel(&text(input))),
    ("checksum-file", read_checksum_file),
    ("cron", read_cron),
    ("device", |input| read_device(&text(input))),
    ("document", read_documents),
    ("duration", read_duration),
    ("envsubst", fill_variables),
    ("field-path", read_field_path),
    ("go-template", read_go_template),
    ("ip", |input| read_addresses(&text(input))),
    ("ipmi", crate::preflight::fuzzing::datagram),
    ("jinja", read_jinja),
    ("libyaml", |input| drop(libyaml::parse(&text(input)))),
    ("mac", read_mac),
    ("manifest", objects::manifest),
    ("plan", objects::plan),
    ("quantity", read_quantity),
    ("review", crate::webhook::fuzzing::review),
    ("schema", objects::schema),
    ("sheet", |input| {
        drop(crate::kinds::node_config::import::read(&text(input), &Default::default()))
    }),
    ("ssh-key", read_ssh_keys),
    ("workflow", |input| objects::workflow(&text(input))),
];

pub fn target(name: &str) -> Option<Target> {
    TARGETS.iter().find(|(known, _)| *known == name).map(|(_, target)| *target)
}

fn fill_variables(input: &[u8]) {
    let variables = [("A".to_owned(), "é/b.c".to_owned()), ("B".to_owned(), String::new())].into();
    drop(black_box(envsubst::fill_manifests(&text(input), &variables)));
}

fn text(input: &[u8]) -> String {
    String::from_utf8_lossy(input).into_owned()
}

fn read_bmc_address(input: &[u8]) {
    black_box(BmcAddress::parse(&text(input)).map(|address| address.identity())).ok();
}

fn read_checksum_file(input: &[u8]) {
    black_box(checksum_file::covers(input, "a.qcow2"));
    black_box(Checksum::parse(&text(input)).map(|checksum| checksum.algorithm()));
}

fn read_cron(input: &[u8]) {
    let Ok(cron) = text(input).parse::<Cron>() else { return };
    // Its clocks move by half an hour, and did so within a day of this time.
    let zone = cron::zone("Australia/Lord_Howe").expect("the zone is bundled");
    let now: Timestamp = "2027-04-03T14:00:00Z".parse().expect("it is a time");
    assert!(cron.next(now, &zone).is_none_or(|next| next > now));
    assert!(cron.previous(now, &zone).is_none_or(|previous| previous <= now));
    assert!(cron.shared_time(&cron).is_some());
}

fn read_device(name: &str) {
    assert!(!(device::names_disk(name) && device::names_partition(name)));
}

fn read_addresses(text: &str) {
    let (one, other) = text.split_once(' ').unwrap_or((text, text));
    black_box(ip::with_subnet(one, other).map(ip::is_network_or_broadcast));
    if let (Some(one), Some(other)) = (ip::Range::parse(one), ip::Range::parse(other)) {
        assert!(one.shared(other).is_none_or(|both| both.count() <= one.count()));
    }
}

fn read_documents(input: &[u8]) {
    let Ok(text) = document::decode(input) else { return };
    for read in document::parse(&text).into_iter().flatten() {
        locate_all(&text, &read.positions, &read.value, &[]);
    }
}

/// Reports quote these spans, so each must be a stretch of the text.
fn locate_all(text: &str, positions: &Positions, value: &Value, path: &[Step<'_>]) {
    let steps = || path.iter().copied();
    let line = positions.locate_line(steps(), value.as_str().unwrap_or_default(), 2);
    for span in [positions.locate(steps()), positions.locate_key(steps()), line] {
        assert!(text.get(span.bytes.clone()).is_some(), "{span:?} at {path:?}");
    }
    let below = |step, child| locate_all(text, positions, child, &[path, &[step]].concat());
    for (name, member) in value.as_object().into_iter().flatten() {
        below(Step::Key(name), member);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        below(Step::Index(index), item);
    }
}

fn read_duration(input: &[u8]) {
    if let Ok(read) = duration::parse(&text(input)) {
        assert_eq!(duration::parse(&duration::format(read)).ok(), Some(read));
    }
}

fn read_field_path(input: &[u8]) {
    if let Some(path) = FieldPath::parse(&text(input)) {
        assert!(!path.to_string().contains(char::is_control));
    }
}

fn read_go_template(input: &[u8]) {
    let text = text(input);
    let Ok(template) = go_template::parse(&text) else { return };
    black_box(go_template::uses(&template));
    let data = json!({"a": "text", "b": [1, "two", {"c": true}], "d": {"e": null}});
    let dialect = go_template::Dialect::ApplicationSet { missing_key_is_error: false };
    black_box(go_template::render(&text, &data, dialect)).ok();
    if let Ok(output) = go_template::evaluate(&template, &data, |_, _| Some(json!("called"))) {
        black_box(output.line_at(text.len() / 2));
    }
}

fn read_jinja(input: &[u8]) {
    black_box(jinja::Template::parse(&text(input)).map(|template| template.source())).ok();
    black_box(jinja::Template::literal(&text(input)).source());
}

fn read_mac(input: &[u8]) {
    if let Some(mac) = Mac::parse(&text(input)) {
        assert!(Mac::parse(&text(input).to_uppercase()) == Some(mac));
    }
}

fn read_quantity(input: &[u8]) {
    assert!(quantity::parse(&text(input)).is_none_or(f64::is_finite));
}

fn read_ssh_keys(input: &[u8]) {
    let text = text(input);
    black_box(ssh_key::has_private_key(&text));
    black_box(ssh_key::entries(&text).filter(|line| ssh_key::is_authorized_key(line)).count());
}
