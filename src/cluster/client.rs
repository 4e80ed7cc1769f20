//! The connection to the API server.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use tower::limit::ConcurrencyLimit;

use super::proxy;
use crate::syntax::shell;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// kubectl's flags for choosing a cluster.
#[derive(clap::Args, Default)]
pub(crate) struct Connection {
    /// The kubeconfig [default: KUBECONFIG, ~/.kube/config, or the pod's own account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Its context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Connection {
    /// The flags that were given, each after a space, for the end of a command that is printed.
    pub(crate) fn flags(&self) -> String {
        let kubeconfig = self.kubeconfig.as_ref().map(|path| path.display().to_string());
        let flags = [("kubeconfig", &kubeconfig), ("context", &self.context)];
        let given = flags.into_iter().filter_map(|(flag, value)| Some((flag, value.as_ref()?)));
        given.map(|(flag, value)| format!(" --{flag}={}", shell::word(value))).collect()
    }
}

/// A client for the cluster that kubectl would use, or else the pod's own. Nothing is sent yet.
pub(crate) async fn connect(
    Connection { kubeconfig, context }: &Connection,
) -> anyhow::Result<Client> {
    let options = KubeConfigOptions { context: context.clone(), ..KubeConfigOptions::default() };
    let mut config = match (kubeconfig, context) {
        (Some(path), _) => {
            Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?
        }
        (None, Some(_)) => Config::from_kubeconfig(&options).await?,
        (None, None) => Config::infer().await.map_err(|error| {
            anyhow::anyhow!("found no cluster; set KUBECONFIG or run in a pod ({error})")
        })?,
    };
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    match proxy::take(&mut config) {
        Some(proxy) => proxy::client(&proxy, &config).context("cannot connect through the proxy"),
        None => Client::try_from(config).context("cannot use the cluster's credentials"),
    }
}

/// A client on which at most `limit` requests await their answer. A watch counts until it is open.
pub(crate) fn limited(client: &Client, limit: usize) -> Client {
    let shared = client.clone();
    let send = tower::service_fn(move |request| {
        let shared = shared.clone();
        async move { shared.send(request).await }
    });
    Client::new(ConcurrencyLimit::new(send, limit), client.default_namespace())
}

/// Whether a write lost a race with another writer, which is routine among replicas.
pub(crate) fn lost_race(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.is_conflict() || status.is_already_exists())
}

/// The message of the innermost error. kube's outer errors only repeat it.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    anyhow::Chain::new(error).last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use futures::future::try_join_all;
    use hyper::{Request, Response};
    use kube::client::Body;

    use super::*;

    #[tokio::test]
    async fn a_limited_client_queues_requests_but_not_behind_open_answers() {
        let counts = Arc::new((AtomicUsize::new(0), AtomicUsize::new(0)));
        let server = tower::service_fn({
            let counts = counts.clone();
            move |_| {
                let counts = counts.clone();
                async move {
                    let (waiting, most) = &*counts;
                    most.fetch_max(waiting.fetch_add(1, SeqCst) + 1, SeqCst);
                    tokio::time::sleep(Duration::from_millis(5)).await;
                    waiting.fetch_sub(1, SeqCst);
                    Ok::<_, Infallible>(Response::new(Body::from(b"unread".to_vec())))
                }
            }
        });
        let client = limited(&Client::new(server, "lab"), 3);
        let open = try_join_all((0..20).map(|_| client.send(Request::new(Body::empty())))).await;
        assert_eq!((open.unwrap().len(), counts.1.load(SeqCst)), (20, 3));
    }
}
