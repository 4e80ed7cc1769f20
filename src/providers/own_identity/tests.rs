//! Each source against a token endpoint on loopback.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use serde_json::json;

use super::*;

const TOKEN: &str = "from-the-kubelet";
const EXPIRY: &str = "2099-01-01T00:00:00Z";

async fn endpoints() -> Url {
    let answer = |is_proven: bool, body: String| {
        if is_proven { Ok(body) } else { Err((StatusCode::FORBIDDEN, TOKEN)) }
    };
    let sts = async move |form: String| {
        let keys = format!(
            "<AccessKeyId>irsa</AccessKeyId><SecretAccessKey>k</SecretAccessKey><SessionToken>t</SessionToken><Expiration>{EXPIRY}</Expiration>"
        );
        let result = format!(
            "<AssumeRoleWithWebIdentityResult><Credentials>{keys}</Credentials></AssumeRoleWithWebIdentityResult>"
        );
        answer(
            form.contains(&format!("RoleArn=role&WebIdentityToken={TOKEN}&")),
            format!("<R>{result}</R>"),
        )
    };
    let agent = async move |headers: HeaderMap| {
        let keys = json!({"AccessKeyId": "pod", "SecretAccessKey": "k", "Token": "t", "Expiration": EXPIRY});
        answer(headers["authorization"] == TOKEN, keys.to_string())
    };
    let google = async move |body: String| {
        answer(
            body.contains(TOKEN),
            json!({"access_token": "federated", "expires_in": 3600}).to_string(),
        )
    };
    let routes = Router::new()
        .route("/", post(sts))
        .route("/agent", get(agent))
        .route("/google", post(google));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url.parse().unwrap()
}

fn environment(variables: &[(&str, &str)]) -> Environment {
    Environment(
        variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect(),
    )
}

#[tokio::test]
async fn the_kubelets_token_is_exchanged_and_never_quoted() {
    let (url, folder) = (endpoints().await, tempfile::tempdir().unwrap());
    let [token, account] =
        ["token", "account"].map(|name| folder.path().join(name).display().to_string());
    let external = json!({
        "type": "external_account",
        "audience": "pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{url}google"),
        "credential_source": {"file": token, "format": {"type": "text"}},
    });
    std::fs::write(&account, external.to_string()).unwrap();
    let irsa = environment(&[("AWS_WEB_IDENTITY_TOKEN_FILE", &token), ("AWS_ROLE_ARN", "role")]);
    let agent = format!("{url}agent");
    let pod = environment(&[
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &agent),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &token),
    ]);
    let federation = environment(&[("GOOGLE_APPLICATION_CREDENTIALS", &account)]);
    let all = async || {
        let id = async |source: &Environment| {
            source.aws(&url).await.map(|keys| keys.value.access_key_id)
        };
        [id(&irsa).await, id(&pod).await, federation.google("scope").await.map(|token| token.value)]
    };

    std::fs::write(&token, TOKEN).unwrap();
    assert_eq!(all().await.map(Result::unwrap), ["irsa", "pod", "federated"]);
    std::fs::write(&token, "expired").unwrap();
    for fault in all().await.map(Result::unwrap_err) {
        assert!(
            matches!(&fault, Fault::Credentials(why) if !why.contains(TOKEN) && !why.contains("expired")),
            "{fault:?}"
        );
    }
    assert!(
        environment(&[]).aws(&url).await.err().unwrap().to_string().contains("no AWS identity")
    );
}
