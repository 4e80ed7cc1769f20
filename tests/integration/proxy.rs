//! Reaching the API server through a proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread::spawn;

use serde_json::{Value, json};

use crate::harness::{Cluster, binary, run};

/// A proxy that tunnels every request to `target`. Returns its port and the requests.
fn proxy_to(target: String) -> (u16, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (asked, requests)) = (listener.local_addr().unwrap().port(), channel());
    spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            asked.send(head.join("\n")).unwrap();
            let server = TcpStream::connect(&target).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (port, requests)
}

#[test]
fn the_proxy_is_chosen_as_kubectl_chooses_it() {
    let cluster = Cluster::start();
    let config = cluster.kubectl(&["config", "view", "--raw", "-ojson"]).succeeded().json();
    let server = config["clusters"][0]["cluster"]["server"].as_str().unwrap();
    let (port, requests) = proxy_to(server.trim_start_matches("https://").to_owned());
    let proxy = format!("http://ci:hunter2@127.0.0.1:{port}");
    // Returns what the proxy was asked.
    let audit = |change: Value, variables: &[(&str, &str)]| {
        let (mut config, file) = (config.clone(), cluster.dir().join("proxied"));
        json_patch::merge(&mut config["clusters"][0]["cluster"], &change);
        std::fs::write(&file, config.to_string()).unwrap();
        let mut command = binary();
        command.env_clear().env("KUBECONFIG", file).envs(variables.iter().copied());
        run(command.arg("audit"), "").succeeded();
        requests.try_iter().collect::<String>()
    };

    assert_eq!(audit(json!({}), &[("HTTPS_PROXY", &proxy), ("NO_PROXY", "127.0.0.1,")]), "");
    assert_eq!(audit(json!({}), &[("HTTPS_PROXY", &proxy)]), "");
    assert_ne!(audit(json!({"proxy-url": proxy}), &[("NO_PROXY", "*")]), "");

    let named = json!({"server": "https://api.example.test:6443", "tls-server-name": "127.0.0.1"});
    let asked = audit(named, &[("https_proxy", &proxy), ("NO_PROXY", ",other.example.test")]);
    assert!(asked.starts_with("CONNECT api.example.test:6443 "), "{asked}");
    assert!(asked.contains("Basic Y2k6aHVudGVyMg=="), "{asked}");
}
