//! The only way from a name to an address that preflight may call.

use std::net::SocketAddr;

use ipnet::IpNet;

use super::Error;

pub(crate) struct Networks(pub Vec<IpNet>);

impl Networks {
    /// The listed addresses of `host`, at least one. Callers connect to these and never to the
    /// name, which could resolve differently a second time.
    pub(super) async fn resolve(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, Error> {
        let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await;
        let listed: Vec<_> = found
            .map_err(|_| Error::Unresolved)?
            .map(|address| SocketAddr::new(address.ip().to_canonical(), port))
            .filter(|address| self.0.iter().any(|network| network.contains(&address.ip())))
            .collect();
        if listed.is_empty() { Err(Error::Unlisted) } else { Ok(listed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_address_is_judged_by_where_it_leads() {
        for (network, host, is_listed) in [
            ("127.0.0.1/32", "127.0.0.1", true),
            ("127.0.0.1/32", "localhost", true),
            ("127.0.0.1/32", "[::ffff:127.0.0.1]", true),
            ("127.0.0.1/32", "127.0.0.2", false),
            ("192.0.2.0/24", "localhost", false),
            ("::/0", "[::1]", true),
            ("::/0", "[::ffff:127.0.0.1]", false),
        ] {
            let found = Networks(vec![network.parse().unwrap()]).resolve(host, 80).await;
            assert_eq!(found.is_ok(), is_listed, "{host} in {network}");
        }
    }
}
