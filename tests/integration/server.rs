//! The transport around reviews: bad requests, slow clients, flags, leadership and shutdown.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::harness::{Cluster, Nodegate, Response, TlsClient, binary, cli, eventually, run};

const MIB: usize = 1 << 20;

/// A review of a kind that nodegate does not know, padded to `size` bytes if it is shorter.
fn review(size: usize) -> String {
    let request = json!({
        "uid": "42",
        "kind": {"group": "example.test", "version": "v1", "kind": "Widget"},
        "resource": {"group": "example.test", "version": "v1", "resource": "widgets"},
        "operation": "CREATE",
        "userInfo": {"username": "test"},
        "object": {"apiVersion": "example.test/v1", "kind": "Widget", "metadata": {"name": "w"}},
    });
    let review =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let review = review.to_string();
    " ".repeat(size.saturating_sub(review.len())) + &review
}

#[track_caller]
fn assert_answered(response: &Response) {
    assert_eq!(response.status, 200, "{response:?}");
    assert_eq!(response.json()["response"]["uid"], "42");
}

#[track_caller]
fn assert_refused(response: &Response, status: u16, reason: &str) {
    assert!(response.status == status && response.body.contains(reason), "{response:?}");
}

#[test]
fn says_why_a_request_is_no_review() {
    let client = Cluster::shared_nodegate().client();
    let send = |request: &str| client.send(request.as_bytes()).unwrap();
    for path in ["/mutate", "/validate?timeout=5s"] {
        assert_answered(&client.post(path, review(0)));
        assert_refused(&client.post(path, "not JSON"), 400, "AdmissionReview");
        assert_refused(&send(&format!("GET {path} HTTP/1.1\r\n\r\n")), 405, "POST");
        let head = TlsClient::post_head(path, review(0).len());
        let with_type = |name| send(&(head.replace("application/json", name) + &review(0)));
        assert_refused(&with_type("text/plain"), 415, "application/json");
        assert_answered(&with_type("Application/JSON; charset=utf-8"));
    }
    assert_refused(&client.post("/", review(0)), 404, "/validate");
}

#[test]
fn takes_8_mib_and_refuses_more_without_waiting_for_it() {
    let client = Cluster::shared_nodegate().client();
    assert_answered(&client.post("/validate", review(8 * MIB)));
    assert_refused(&client.post("/validate", review(9 * MIB)), 413, "8 MiB");

    let announced = TlsClient::post_head("/validate", 8 * MIB + 1);
    assert_refused(&client.send(announced.as_bytes()).unwrap(), 413, "8 MiB");

    let head = TlsClient::post_head("/validate", 0);
    let head = head.replace("Content-Length: 0", "Transfer-Encoding: chunked");
    let endless = head + &format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB)).repeat(9);
    assert_refused(&client.send(endless.as_bytes()).unwrap(), 413, "8 MiB");
}

#[test]
fn silent_clients_stall_nobody() {
    let nodegate = Cluster::shared_nodegate();
    let client = nodegate.client();
    let stall_after = |sent: String| {
        let mut stream = client.connect().unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream
    };
    let head = TlsClient::post_head("/validate?timeout=30s", 8 * MIB);
    let mut silent = Vec::new();
    for _ in 0..10 {
        let before_handshake = TcpStream::connect(("127.0.0.1", nodegate.port)).unwrap();
        let starts = ["POST /val".to_owned(), head.clone(), head.clone() + &" ".repeat(80_000)];
        silent.push((before_handshake, starts.map(stall_after)));
    }
    assert_answered(&client.post("/validate", review(0)));
    assert_answered(&client.post("/validate", review(3 * MIB)));

    let overdue = stall_after(TlsClient::post_head("/validate?timeout=1s", 10));
    assert_refused(&Response::read(overdue).unwrap(), 408, "too slowly");
}

#[test]
fn refuses_flags_that_cannot_work() {
    cli(&["serve"]).failed_with(&["--service", "--url", "--cert-dir"]);
    let serve = |flag| cli(&["serve", "--service=nodegate", flag]);
    serve("--url=https://127.0.0.1").failed_with(&["cannot be used with"]);
    serve("--cert-lifetime=30d").failed_with(&["a day is 24h"]);
    serve("--ca-lifetime=1s").failed_with(&["at least 5s"]);
    serve("--controllers=nodeconfig,x").failed_with(&["must be all, none or any of: nodeconfig"]);
    serve("--log-level=loud").failed_with(&["must be error, warn"]);
    run(binary().arg("serve").env("NODEGATE_SERVICE", "nodegate"), "")
        .failed_with(&["set KUBECONFIG"]);
}

#[test]
fn every_flag_of_serve_has_a_variable() {
    let help = cli(&["serve", "--help"]).succeeded().stdout;
    let help = Vec::from_iter(help.split_whitespace());
    let flags = help.iter().filter_map(|word| word.strip_prefix("--"));
    let flags = Vec::from_iter(flags.filter(|flag| *flag != "help"));
    assert!(flags.contains(&"listen"), "{help:?}");
    for flag in flags {
        let variable = format!("NODEGATE_{}=", flag.to_uppercase().replace('-', "_"));
        assert!(help.iter().any(|word| word.starts_with(&variable)), "{variable}");
    }
}

#[test]
fn a_replica_hands_over_its_lease_and_finishes_its_reviews() {
    let cluster = Cluster::start();
    let mut first = Nodegate::new(&cluster, &["--log-format=json", "--shutdown-delay=10m"]);
    cluster.install_webhooks(&first.url);
    let home = first.home();
    let wait_until_led_by = |replica: &Nodegate, transitions: u8| {
        home.wait_for("lease/nodegate", |lease| {
            let holder = lease["spec"]["holderIdentity"].as_str().unwrap_or_default();
            holder.contains(&format!(":{}_", replica.port))
                && lease["spec"]["leaseTransitions"] == transitions
        })
    };
    first.start();
    wait_until_led_by(&first, 0);
    first.restart();
    wait_until_led_by(&first, 1);
    let mut second = first.replica();
    second.args = vec!["--shutdown-delay=0s".into()];
    second.start();

    // While it drains, a replica is not ready but still answers, once per connection.
    first.signal("TERM");
    eventually("readiness to fail", || first.health("/readyz").body.contains("shutting down"));
    assert_eq!(first.health("/healthz").status, 200);
    let mut stream = first.client().connect().unwrap();
    let head = TlsClient::post_head("/validate?timeout=30s", review(0).len());
    stream.write_all((head.clone() + &review(0)).as_bytes()).unwrap();
    let answer = io::read_to_string(stream).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200") && answer.contains("connection: close"), "{answer}");
    wait_until_led_by(&second, 2);
    for line in first.logs().lines() {
        assert!(serde_json::from_str::<Value>(line).unwrap()["level"].is_string(), "{line}");
    }

    // Once it has stopped accepting, it finishes the review that it had begun to read.
    let mut in_flight = second.client().connect().unwrap();
    let head = head.replace("Host:", "Expect: 100-continue\r\nHost:");
    in_flight.write_all(head.as_bytes()).unwrap();
    io::Read::read_exact(&mut in_flight, &mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    second.signal("TERM");
    eventually("the port to close", || TcpStream::connect(("127.0.0.1", second.port)).is_err());
    in_flight.write_all(review(0).as_bytes()).unwrap();
    assert_answered(&Response::read(in_flight).unwrap());
    assert!(second.wait().success());
    assert_eq!(home.get("lease/nodegate")["spec"]["holderIdentity"], Value::Null);
}
