use super::*;

/// Probes a loopback socket that answers each request as `reply` says.
async fn probe(mut reply: impl FnMut(&[u8]) -> Vec<Vec<u8>>) -> Result<(), Error> {
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let serve = async {
        let mut buffer = [0; 1024];
        loop {
            let (length, peer) = socket.recv_from(&mut buffer).await.unwrap();
            for datagram in reply(&buffer[..length]) {
                socket.send_to(&datagram, peer).await.unwrap();
            }
        }
    };
    tokio::select! {
        result = chassis_status(socket.local_addr().unwrap(), b"admin", b"password") => result,
        never = serve => never,
    }
}

/// AccessCache an Open Session request as it was made.
fn granted(request: &[u8]) -> Vec<u8> {
    packet::plain(OPEN_SESSION + 1, &[&request[16..24], b"bmc!", &request[24..]].concat())
}

#[tokio::test]
async fn silence_garbage_and_truncated_replies_are_errors() {
    let mut rng = fastrand::Rng::with_seed(1);
    let results = tokio::join!(
        probe(|_| Vec::new()),
        probe(|_| (0..40).map(|n| (0..n).map(|_| rng.u8(..)).collect()).collect()),
        probe(|request| {
            let whole = granted(request);
            (0..whole.len()).map(|n| whole[..n].to_vec()).collect()
        }),
    );
    assert_eq!(results, (Err(Error::Silent), Err(MALFORMED), Err(MALFORMED)));
}

#[tokio::test]
async fn suite_3_follows_17_and_a_refused_login_is_not_repeated() {
    let mut seen = Vec::new();
    let result = probe(|request| {
        let (kind, tag, algorithm) = (request[5], request[16], request[28]);
        seen.push((kind == OPEN_SESSION).then_some(algorithm));
        vec![match (kind, algorithm) {
            (OPEN_SESSION, 1) => granted(request),
            (OPEN_SESSION, _) => packet::plain(kind + 1, &[tag, 0x11]),
            _ => packet::plain(kind + 1, &[tag, UNAUTHORIZED_NAME]),
        }]
    });
    assert_eq!(result.await, Err(Error::Refused));
    assert_eq!(seen, [Some(3), Some(1), None]);
}

#[test]
fn a_sealed_datagram_opens_only_if_it_is_intact() {
    for suite in Suite::ALL {
        let keys = SessionKeys::derive(suite, &suite.key(b"secret")).unwrap();
        let sealed = keys.seal([1; 4], 1, b"message").unwrap();
        assert_eq!(keys.open([1; 4], &sealed).unwrap(), b"message");
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert!(keys.open([1; 4], &changed).is_err());
            assert!(keys.open([1; 4], &sealed[..at]).is_err());
        }
    }
}

#[cfg(feature = "bmc-tests")]
#[tokio::test]
async fn fakebmc_accepts_only_the_right_credentials() {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    const SET_UP: &str = r#"run: export NODEGATE_TEST_BMC_PYTHON="$(scripts/fetch-bmc-emulators)""#;

    struct Emulator(Child);
    impl Drop for Emulator {
        fn drop(&mut self) {
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }

    let mut python = Command::new(std::env::var_os("NODEGATE_TEST_BMC_PYTHON").expect(SET_UP));
    python.args(["-c", include_str!("fakebmc.py")]).stdout(Stdio::piped());
    let mut emulator = Emulator(python.spawn().expect(SET_UP));
    let mut line = String::new();
    BufReader::new(emulator.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().parse().expect(SET_UP);

    for (username, password, expected) in [
        ("admin", "wrong", Err(Error::Refused)),
        ("nobody", "password", Err(Error::Refused)),
        ("admin", "password", Ok(())),
    ] {
        let result = chassis_status(address, username.as_bytes(), password.as_bytes()).await;
        assert_eq!(result, expected, "{username}:{password}");
    }
}
