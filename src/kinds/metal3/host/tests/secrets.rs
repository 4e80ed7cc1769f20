//! Secrets that are missing, and logins that cannot work.

use super::*;
use crate::engine::testing::summary;
use crate::policy::Caller;

fn login(name: &str, password: Option<&str>) -> Value {
    merged(secret(name, "username", "admin"), json!({"data": {"password": password}}))
}

fn good_login(name: &str) -> Value {
    login(name, Some("c2VjcmV0"))
}

#[test]
fn a_secret_is_missed_only_where_its_absence_shows() {
    let missing = ["warn secret-missing spec.bmc.credentialsName"];
    in_file(json!({})).is_clean();
    in_file(json!({})).with(good_login("other")).finds(&missing);
    in_file(json!({})).with(good_login("login")).is_clean();

    let stored = || Case::create(host(json!({}))).caller(Caller::default());
    assert_eq!(summary(&stored().verdict_on_audit()), missing);
    assert!(stored().with(good_login("login")).verdict_on_audit().findings.is_empty());
}

#[test]
fn a_login_needs_a_password_that_is_text() {
    for (password, verdict) in
        [(None, "deny"), (Some("not base64"), "deny"), (Some(""), "deny"), (Some("/w=="), "warn")]
    {
        in_file(json!({}))
            .with(login("login", password))
            .finds(&[&format!("{verdict} secret-content spec.bmc.credentialsName")]);
    }
}

#[test]
fn plain_text_belongs_under_string_data() {
    let unencoded = json!({"stringData": null, "data": {"metaData": "a: b"}});
    in_file(json!({"metaData": {"name": "data"}}))
        .with(merged(secret("data", "metaData", ""), unencoded))
        .finds(&["deny secret-content spec.metaData.name"]);
    with_secret("metaData", "a: b").is_clean();
}
