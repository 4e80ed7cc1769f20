//! The three answers, the gates, and what people are shown.

use anstream::adapter::strip_str;
use serde_json::json;

use super::*;
use crate::report::Unreadable;

const CONSENT: Gate = Gate { max_wipes: None, requires_consent: true };

fn limit(most: u64) -> Gate {
    Gate { max_wipes: Some(most), requires_consent: false }
}

/// The reinstallation of `node-0` in one site, for an edit of a shared file and without consent.
fn reinstall(site: usize) -> Planned {
    let cause = PlacedCause {
        field: "spec.image.url".to_owned(),
        object: None,
        file: Some("base/host.yaml".to_owned()),
        line: Some(7),
    };
    let on = Identity::new("metal3.io", "BareMetalHost", "lab", "node-0");
    Planned {
        action: Action::Reinstall,
        kind: on.kind().to_owned(),
        namespace: on.namespace().to_owned(),
        name: on.name().to_owned(),
        destination: Destination { index: site, name: Some(format!("site-{site}")) },
        machines: Some(1),
        at_most: None,
        servers: vec![on.name().to_owned()],
        causes: vec![cause],
        note: String::new(),
        consent: Some(Consent::Missing { on, annotation: Annotation::AllowWipe(1) }.into()),
    }
}

fn consented(change: Planned) -> Planned {
    change.with_consent(Some(Consent::Given("allow-wipe is raised on it")))
}

fn uncounted() -> Planned {
    Planned { kind: "MachineDeployment".to_owned(), machines: None, ..reinstall(9) }
}

fn chart(name: &str) -> Unseen {
    Unseen {
        subject: format!("HelmRelease apps/{name}"),
        why: "helm is not installed".to_owned(),
        way_out: "install helm".to_owned(),
        unrelated: Some(name.to_owned()),
        has_consent: false,
    }
}

fn plan(changes: Vec<Planned>, unseen: &[Unseen], gate: Gate) -> PlanReport {
    PlanReport::new(changes, unseen.iter(), Report::default(), gate)
}

fn plain_text(plan: &PlanReport) -> String {
    strip_str(&plan.text().concat()).to_string()
}

#[test]
fn the_headline_gives_the_answer_and_the_verdict_of_the_gate() {
    const UNKNOWN: &str = "nodegate cannot tell what this change wipes.";
    let at_most = Planned { machines: None, at_most: Some(1), ..reinstall(0) };
    let allowed = Unseen { has_consent: true, ..chart("a") };
    let known = "The part that it can follow wipes 1 machine.";
    for (plan, sentences, fails) in [
        (plan(vec![], &[], limit(0)), &["This change wipes no machine."][..], false),
        (plan(vec![], &[], CONSENT), &["This change wipes no machine."], false),
        (plan(vec![reinstall(0)], &[], limit(1)), &["This change wipes 1 machine."], false),
        (
            plan(vec![consented(reinstall(0))], &[], limit(0)),
            &["This change wipes 1 machine.", "The change exceeds the limit of 0."],
            true,
        ),
        (
            plan(vec![at_most], &[], limit(0)),
            &["This change wipes up to 1 machine.", "The change may exceed the limit of 0."],
            true,
        ),
        (
            plan(vec![reinstall(0), consented(reinstall(1))], &[], CONSENT),
            &["This change wipes 2 machines.", "Consent is missing."],
            true,
        ),
        (plan(vec![], &[chart("a")], Gate::default()), &[UNKNOWN], false),
        (plan(vec![], &[chart("a")], CONSENT), &[UNKNOWN, "Consent is missing."], true),
        (plan(vec![uncounted()], &[], CONSENT), &[UNKNOWN, "Consent is missing."], true),
        (
            plan(vec![consented(uncounted())], std::slice::from_ref(&allowed), CONSENT),
            &[UNKNOWN, "Consent is given."],
            false,
        ),
        (
            plan(vec![reinstall(0), uncounted()], &[allowed], limit(9)),
            &[UNKNOWN, known, "The change may exceed the limit of 9."],
            true,
        ),
    ] {
        assert_eq!((plan.headline(), plan.fails_gate()), (sentences.join(" "), fails));
    }
}

#[test]
fn input_that_cannot_be_read_gives_no_all_clear() {
    let errors = vec![Unreadable::new(None, "is broken".to_owned())];
    let report = Report { errors, ..Report::default() };
    let plan = json!(PlanReport::new(Vec::new(), [].iter(), report, Gate::default()));
    let summary = json!({"answer": "cannot-tell", "wiped": 0, "uncertain": false, "unbounded": true, "lacksConsent": true});
    assert_eq!(plan["summary"], summary);
    assert_eq!(plan["cannotTell"][0]["cause"], "unreadable");
}

#[test]
fn one_edit_of_many_sites_is_one_paragraph_and_counts_each_sites_server() {
    let sites = plan((0..300).map(reinstall).collect(), &[], CONSENT);
    let expected = "\
This change wipes 300 machines. Consent is missing.

reinstall 300 BareMetalHost objects: 300 machines
          which:   lab/node-0 in site-0, lab/node-0 in site-1, lab/node-0 in site-2, \
lab/node-0 in site-3, lab/node-0 in site-4, lab/node-0 in site-5 and 294 more
          because: spec.image.url (base/host.yaml:7)
          consent: missing; in this change, add this annotation to each of them:
                   nodegate.io/allow-wipe: \"1\"

0 objects checked: 0 denied, 0 warnings
";
    assert_eq!(plain_text(&sites), expected);
    assert_eq!(sites.markdown().matches("**reinstall**").count(), 1);
    assert_eq!(json!(sites)["changes"][299]["cluster"], "site-299");
    assert_eq!(plan(vec![reinstall(0), reinstall(0)], &[], CONSENT).summary.wiped, 1);
}

#[test]
fn changes_that_differ_are_told_apart_up_to_a_limit() {
    let mixed = plain_text(&plan(vec![consented(reinstall(0)), reinstall(1)], &[], CONSENT));
    assert!(mixed.find("consent: missing").unwrap() < mixed.find("consent: given").unwrap());
    assert!(!plain_text(&plan(vec![reinstall(0)], &[], limit(0))).contains("consent"));

    let noted = |site| Planned { note: format!("pool {site}"), ..reinstall(site) };
    let many = plan((0..100).map(noted).collect(), &[], CONSENT);
    for shown in [plain_text(&many), many.markdown()] {
        assert!(shown.contains("pool 14") && !shown.contains("pool 15"), "{shown}");
        assert!(shown.contains("This leaves out 85 more changes;"), "{shown}");
    }
}

#[test]
fn what_cannot_be_followed_is_named_with_its_lines_for_the_config() {
    let odd = "*\"\n```\n@eve";
    let plan = plan(vec![], &[chart("dns"), chart(odd), chart("dns")], CONSENT);
    let text = plain_text(&plan);
    assert_eq!(text.matches("because: helm is not installed").count(), 1, "{text}");
    assert!(
        text.contains("2 files or objects") && text.contains("way out: install helm"),
        "{text}"
    );

    let markdown = plan.markdown();
    let (_, rest) = markdown.split_once("\n```yaml\n").unwrap();
    let (yaml, _) = rest.split_once("\n```\n").unwrap();
    assert!(text.contains(yaml));
    let config: serde_json::Value = serde_saphyr::from_str(yaml).unwrap();
    assert_eq!(config, json!({"plan": {"unrelated": [odd, "dns"]}}));
}
