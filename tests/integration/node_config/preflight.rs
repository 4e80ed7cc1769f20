//! Preflight against sushy-tools, pyghmi's fakebmc and a small image server, all on loopback.

mod peers;

use std::fs;
use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use serde_json::json;

use super::*;
use crate::harness::Nodegate;
use peers::{Ipmi, Redfish, serve_images};

/// The status of ImageReachable, ChecksumListed and BmcAccepted, or `-` for none.
fn results(config: &Value) -> String {
    let status = |name| condition(config, name).map_or("-", |c| c["status"].as_str().unwrap());
    ["ImageReachable", "ChecksumListed", "BmcAccepted"].map(status).join(" ")
}

#[track_caller]
fn is_handed_over(ns: &Namespace, expected: &str) {
    assert_eq!(results(&synced(ns, "Synced")), expected);
    assert!(ns.get(HOST)["spec"]["image"]["url"].is_string());
}

#[track_caller]
fn is_held(ns: &Namespace, expected: &str, cause: &str) {
    let config = synced(ns, "PreflightFailed");
    let message = config["status"]["failureMessage"].as_str().unwrap();
    assert!(message.contains(cause), "{message}");
    assert_eq!(results(&config), expected);
    assert!(ns.get(HOST)["spec"]["image"].is_null());
}

#[test]
fn an_image_is_held_back_until_it_and_the_bmc_answer() {
    let cluster = Cluster::start();
    let (redfish, ipmi) = (Redfish::start(cluster.dir()), Ipmi::start(cluster.dir()));
    let silent_bmc = UdpSocket::bind("127.0.0.1:0").unwrap();
    let unlisted_listener = TcpListener::bind("127.0.0.2:0").unwrap();
    let unlisted = unlisted_listener.local_addr().unwrap();
    let images = serve_images(unlisted);
    cluster.install_crds();
    let file = cluster.dir().join("config.yaml");
    fs::write(&file, "{}").unwrap();
    let mut nodegate = Nodegate::new(&cluster, &["--config", file.to_str().unwrap()]);
    nodegate.start();

    let scenario = |password: &str, spec: Value| {
        let ns = cluster.namespace();
        ns.create(&secret("login", json!({"username": "admin", "password": password}))).succeeded();
        let usual = json!({
            "bmc": {"address": format!("redfish://{unlisted}/redfish/v1/Systems/{}", ns.name)},
            "image": {"url": format!("{images}/os.img"), "checksum": format!("{images}/SHA256SUMS")},
        });
        ns.create(&config(&ns, merged(usual, spec))).succeeded();
        ns
    };
    let image = |field: &str, path: &str| json!({"image": {field: format!("{images}/{path}")}});
    let system = |index, unverified: bool| json!({"bmc": {"address": redfish.address(index), "disableCertificateVerification": unverified}});

    let before = scenario("wrong", merged(system(0, true), image("url", "gone/os.img")));
    is_handed_over(&before, "- - -");
    set_state(&before, "provisioned");
    let running = Running::observe(&before);
    fs::write(&file, "preflight: {networks: [127.0.0.1/32]}").unwrap();
    nodegate.restart();

    let silent =
        json!({"bmc": {"address": format!("ipmi://{}", silent_bmc.local_addr().unwrap())}});
    let silent = scenario("password", silent);
    let over_redfish = scenario("password", merged(system(1, true), image("url", "moved/os.img")));
    let over_ipmi = scenario("password", json!({"bmc": {"address": ipmi.address}}));
    let untrusted = scenario("password", system(2, false));
    let refused = scenario("wrong", system(3, true));
    let endless = scenario("password", image("checksum", "endless/SHA256SUMS"));
    let other_name = scenario("password", image("url", "other.img"));
    let missing = scenario("password", image("url", "gone/os.img"));
    let astray = scenario("password", image("url", "astray/os.img"));
    let looping = scenario("password", image("url", "loop/os.img"));
    let outside =
        scenario("password", json!({"image": {"url": format!("http://{unlisted}/os.img")}}));

    is_handed_over(&over_redfish, "True True True");
    is_handed_over(&over_ipmi, "True True True");
    is_handed_over(&outside, "Unknown True Unknown");
    is_held(&untrusted, "True True False", "its certificate is untrusted");
    is_held(&refused, "True True False", "the BMC refused the credentials");
    is_held(&endless, "True False Unknown", "the checksum file is larger than 1 MiB");
    is_held(&other_name, "True False Unknown", "no line for the image's file name");
    is_held(&missing, "False True Unknown", "the image answered 404");
    is_held(&astray, "False True Unknown", "redirects out of the listed networks");
    is_held(&looping, "False True Unknown", "redirects too many times");
    is_held(&silent, "True True False", "the BMC did not answer in time");
    assert_eq!(redfish.refusals(), 1, "a host that has its image is not probed");

    nodegate.restart();
    refused.patch(CONFIG, &json!({"spec": image("url", "moved/os.img")})).succeeded();
    is_held(&refused, "True True False", "the BMC refused the credentials");
    assert_eq!(redfish.refusals(), 1, "neither a restart nor another edit tries it again");
    refused.kubectl(&["annotate", CONFIG, "nodegate.io/retry=1"]).succeeded();
    refused
        .wait_for(CONFIG, |c| c["status"]["refusedLogin"].as_str().unwrap().ends_with("retry=1"));
    assert_eq!(redfish.refusals(), 2);
    refused.patch("secret/login", &json!({"stringData": {"password": "password\n"}})).succeeded();
    is_handed_over(&refused, "True True True");

    // A running server is not wiped for an image that is not there.
    before.patch(CONFIG, &json!({"spec": {"reprovision": 1}})).succeeded();
    assert_eq!(results(&synced(&before, "PreflightFailed")), "False True False");
    running.is_untouched(&before);

    unlisted_listener.set_nonblocking(true).unwrap();
    assert_eq!(unlisted_listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
