use super::*;

#[test]
fn credentials_in_free_text_are_masked_and_the_rest_stays() {
    for (text, shown) in [
        (
            "Validation of image href http://ci:hunter2@h.example.test/a.img failed, reason: 401",
            "Validation of image href http://***@h.example.test/a.img failed, reason: 401",
        ),
        ("(https://h/a.img?X-Amz-Signature=hunter2).", "(https://h/a.img?***)."),
        ("https://h/a.img?hunter2 is gone", "https://h/a.img?*** is gone"),
        ("exceeded with url: /a.img?sig=hunter2 (Caused", "exceeded with url: /a.img?*** (Caused"),
        ("https://hunter2@h/a,ftp://u:hun/t@er2@i/b", "https://***@h/a,ftp://***@i/b"),
        (r#"parse "http://u:hun ter2@h/a": invalid"#, r#"parse "http://***@h/a": invalid"#),
        (r#"parse "http://u:hun\"ter2@h/a": invalid"#, r#"parse "http://***@h/a": invalid"#),
        ("http://u:hun?ter2@h/a?sig=hunter2 failed", "http://*** failed"),
        ("cannot reach root:hunter2@bmc:623", "cannot reach ***@bmc:623"),
        ("oci://u:hunter2@h/os@sha256:ab", "oci://***@h/os@sha256:ab"),
        ("ipmi_password=hunter2, port=623", "ipmi_password=***, port=623"),
        ("{'redfish_password': 'hun ter2', 'a': 1}", "{'redfish_password': '***', 'a': 1}"),
        (r#"{"clientSecret":"hun\"ter2","a":"b"}"#, r#"{"clientSecret":"***","a":"b"}"#),
        (r#"e="{\"token\": \"hunter2\"}""#, r#"e="{\"token\": \"***\"}""#),
        ("Authorization: Basic dTpw was refused", "Authorization: Basic *** was refused"),
        ("bad Bearer eyJhbGciOiJIUzI1NiJ9.e30.x.", "bad Bearer ***."),
        (
            "é -----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY----- é",
            "é -----BEGIN EC PRIVATE KEY-----***-----END EC PRIVATE KEY----- é",
        ),
    ] {
        assert_eq!(redact(text), shown);
        assert_eq!(redact(shown), shown);
    }
}

#[test]
fn text_without_credentials_is_unchanged() {
    for text in [
        "cannot pull oci://registry.example.test:5000/os/disk:9@sha256:0123abcd: not found",
        "registry.example.test/os:9@sha256:0123abcd",
        "https://images.example.test/os@9/disk.img",
        "see https://example.test or write to ops@example.test",
        r#"User "oidc:alice@example.test" cannot get secrets"#,
        "spec.bmc.password: Required value; did you mean token?",
        "Basic authentication failed: invalid bearer token",
        "-----BEGIN CERTIFICATE-----\nabc\n-----END CERTIFICATE-----",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_digest_is_no_password() {
    let image = "oci://registry.example.test:5000/os@sha256:0123abcd";
    assert_eq!(without_credentials(image), image);
    assert_eq!(without_credentials("oci://u:p@sha256:x@h/os@sha512:0"), "oci://***@h/os@sha512:0");
    assert_eq!(without_credentials("oci://u:hunter2@sha256:5000/os"), "oci://***@sha256:5000/os");
}
