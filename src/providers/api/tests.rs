use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::*;

/// A server that gives the first `failures` calls this status and Retry-After, and its call count.
async fn failing(failures: u32, status: u16, retry_after: &'static str) -> (Call, Arc<AtomicU32>) {
    let calls = Arc::new(AtomicU32::new(0));
    let count = calls.clone();
    let answer = async move || {
        let status = if count.fetch_add(1, Ordering::SeqCst) < failures { status } else { 200 };
        (StatusCode::from_u16(status).unwrap(), [(RETRY_AFTER, retry_after)])
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = Url::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    (Call::get(url), calls)
}

fn api() -> CloudApi {
    CloudApi::new(|reply| Some(reply.fault(reply.summary("it", ""))))
}

#[tokio::test]
async fn only_what_may_pass_is_retried_and_only_a_few_times() {
    let unavailable = Fault::Unavailable("it answered 503".to_owned());
    let forbidden = Fault::Forbidden("it answered 403".to_owned());
    for (failures, status, fault, expected_calls) in [
        (ATTEMPTS - 1, 429, None, ATTEMPTS),
        (ATTEMPTS, 503, Some(unavailable), ATTEMPTS),
        (1, 403, Some(forbidden), 1),
    ] {
        let (call, calls) = failing(failures, status, "0").await;
        assert_eq!(api().send(call).await.err(), fault);
        assert_eq!(calls.load(Ordering::SeqCst), expected_calls);
    }
}

#[tokio::test]
async fn a_long_retry_after_is_reported_and_holds_back_later_calls() {
    let (api, (call, calls)) = (api(), failing(1, 429, "600").await);
    for _ in 0..2 {
        let fault = api.send(call.clone()).await.err();
        assert_eq!(fault, Some(Fault::Unavailable("it answered 429".to_owned())));
    }
    assert_eq!(calls.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn pages_are_joined_but_not_for_ever() {
    let up_to = |last: usize| {
        pages(move |cursor: Option<String>| async move {
            let page = cursor.map_or(1, |cursor| cursor.parse().unwrap());
            Ok(ListPage {
                items: vec![page],
                cursor: (page < last).then(|| (page + 1).to_string()),
            })
        })
    };
    assert_eq!(up_to(MOST_PAGES).await, Ok(Vec::from_iter(1..=MOST_PAGES)));
    assert!(matches!(up_to(MOST_PAGES + 1).await, Err(Fault::Refused(_))));
}

#[test]
fn a_null_reads_as_absent_and_a_wrong_type_is_a_fault_that_quotes_nothing() {
    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Disk {
        name: String,
    }
    let parse = |body: &'static str| {
        let reply = Reply { status: StatusCode::OK, headers: HeaderMap::new(), body: body.into() };
        reply.parse::<Vec<Disk>>()
    };
    assert_eq!(parse(r#"[{"name": null, "other": 1}]"#), Ok(vec![Disk::default()]));
    let fault = parse(r#"["hunter2"]"#).unwrap_err();
    assert!(matches!(fault, Fault::Unavailable(why) if !why.contains("hunter2")));
}

#[test]
fn a_region_cannot_choose_the_host() {
    assert_eq!(https("eu-de.example.test", None).unwrap().as_str(), "https://eu-de.example.test/");
    for host in ["other.test/.example.test", "other.test#.example.test", "a@b.example.test"] {
        assert!(https(host, None).is_err(), "{host}");
    }
}
