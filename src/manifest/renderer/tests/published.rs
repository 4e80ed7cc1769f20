//! Charts that the real helm fetches from a repository on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, thread};

use super::*;
use crate::policy::Json;

/// Serves versions 1.0.0 and 1.1.0 of the chart `pool`. Below `/private` it asks for a login.
struct Server {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start(checkout: &Checkout) -> Self {
        checkout.write("../pool/Chart.yaml", "{apiVersion: v2, name: pool, version: 1.0.0}");
        checkout.write("../pool/templates/a.yaml", &object("v{{ .Chart.Version }}"));
        let folder = checkout.path("../outside");
        let helm = |args: &[&str]| output_of(Command::new("helm").args(args).current_dir(&folder));
        helm(&["package", "../pool"]);
        helm(&["package", "../pool", "--version=1.1.0"]);
        helm(&["repo", "index", "."]);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let seen = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                let path = head.split(' ').nth(1).unwrap_or_default();
                seen.lock().unwrap().push(path.to_owned());
                let (status, body) = match fs::read(folder.join(path.rsplit('/').next().unwrap())) {
                    _ if path.starts_with("/private") && !head.contains("Basic bWU6cHc=") => {
                        ("401 Unauthorized", Vec::new())
                    }
                    Ok(body) => ("200 OK", body),
                    Err(_) => ("404 Not Found", Vec::new()),
                };
                let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\n\r\n");
                _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        Self { url, requests }
    }
}

fn name_from(checkout: &Checkout, recipe: &dyn Recipe) -> Result<String, String> {
    let loopback = Network::Only(["127.0.0.1".to_owned()].into());
    checkout.render(recipe, &loopback).map(|objects| objects[0].name().to_owned())
}

#[test]
fn a_version_of_a_chart_is_fetched_once() {
    let checkout = Checkout::with(&[]);
    let server = Server::start(&checkout);
    let pool = |version| helm::published(&server.url, "pool", version, &Release::default());
    assert!(checkout.render(&*pool("1.0.0"), &Network::Offline).is_err());
    assert!(server.requests.lock().unwrap().is_empty());
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(name_from(&checkout, &*pool("1.0.0")).unwrap(), "v1.0.0"));
        }
    });
    assert_eq!(*server.requests.lock().unwrap(), ["/index.yaml", "/pool-1.0.0.tgz"]);
    assert_eq!(name_from(&checkout, &*pool("")).unwrap(), "v1.1.0");
    let why = name_from(&checkout, &*pool("2.x")).unwrap_err();
    assert!(why.starts_with("127.0.0.1 does not have that chart in that version"), "{why}");
}

#[test]
fn a_dependency_is_fetched_in_the_locked_version_unless_that_is_out_of_date() {
    let checkout =
        Checkout::with(&[("site/Chart.lock", "dependencies: [{name: pool, version: 1.0.0}]")]);
    let server = Server::start(&checkout);
    for (range, expected) in [(">= 1.0.0 <2", "v1.0.0"), ("1.x", "v1.0.0"), ("1.1.0", "v1.1.0")] {
        let dependency = json!({"name": "pool", "version": range, "repository": server.url});
        let chart = json!({"apiVersion": "v2", "name": "a", "version": "1.0.0", "dependencies": [dependency]});
        checkout.write("site/Chart.yaml", &chart.to_string());
        let recipe = checkout.chart("site", &Release::default());
        assert_eq!(name_from(&checkout, &*recipe).unwrap(), expected, "{range}");
    }
    let chart = json!({"name": "pool", "repo": server.url, "version": "1.0.0"});
    checkout.write(
        "app/kustomization.yaml",
        &json!({"namePrefix": "x-", "helmCharts": [chart]}).to_string(),
    );
    assert_eq!(name_from(&checkout, &*checkout.kustomization("app", None)).unwrap(), "x-v1.0.0");
}

/// The test starts itself again, because it needs helm's settings in its environment.
#[test]
fn the_users_own_login_is_used() {
    const URL: &str = "NODEGATE_TEST_PRIVATE_CHARTS";
    let checkout = Checkout::with(&[]);
    let fetch =
        |url: &str| name_from(&checkout, &*helm::published(url, "pool", "", &Release::default()));
    if let Ok(url) = env::var(URL) {
        return assert_eq!(fetch(&url).unwrap(), "v1.1.0");
    }
    let url = format!("{}/private", Server::start(&checkout).url);
    let why = fetch(&url).unwrap_err();
    assert!(why.starts_with("127.0.0.1 asks for a login"), "{why}");
    let added = json!({"name": "own", "url": url, "username": "me", "password": "pw"});
    checkout.write("../repositories.yaml", &json!({"repositories": [added]}).to_string());
    let mut again = Command::new(env::current_exe().unwrap());
    again.arg("the_users_own_login_is_used").env(URL, url);
    let printed =
        output_of(again.env("HELM_REPOSITORY_CONFIG", checkout.path("../repositories.yaml")));
    assert!(printed.contains("1 passed"), "{printed}");
}
