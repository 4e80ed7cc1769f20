//! Logs in to a BMC with IPMI 2.0 (RMCP+) and reads the chassis status, which changes nothing.
//!
//! One command needs little of the protocol, and a probe has to be asynchronous and to survive
//! any reply. So this is built on ring, aes and cbc rather than on a general IPMI client.

#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod packet;
#[cfg(test)]
mod tests;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use ring::hmac;
use tokio::net::UdpSocket;
use tokio::time::{Instant, timeout_at};

use packet::{Command, SessionKeys, Suite, random};

const TIME_LIMIT: Duration = Duration::from_secs(6);
const RETRANSMIT_AFTER: Duration = Duration::from_millis(1500);
const TRANSMISSIONS: usize = 3;

// Payload types. That of a reply is one higher.
const OPEN_SESSION: u8 = 0x10;
const RAKP_1: u8 = 0x12;
const RAKP_3: u8 = 0x14;

// The status codes of the handshake.
const SUCCESS: u8 = 0x00;
const NO_FREE_SESSION: u8 = 0x01;
const INVALID_ROLE: u8 = 0x09;
const UNAUTHORIZED_ROLE: u8 = 0x0a;
const UNAUTHORIZED_NAME: u8 = 0x0d;
const INVALID_INTEGRITY_CHECK: u8 = 0x0f;

/// Look the account up by name alone, and ask for no more than User privilege.
const ROLE: u8 = 0x10 | 0x02;

const MALFORMED: Error = Error::Protocol("the BMC's reply is malformed");
const CORRUPT: Error = Error::Protocol("the BMC's reply fails its integrity check");

/// Why the chassis status could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Error {
    #[error("the BMC refused the user name or password")]
    Refused,
    #[error("the BMC does not answer")]
    Silent,
    #[error("{0}")]
    Protocol(&'static str),
}

/// Logs in once, asks for the chassis status and logs out, all within six seconds.
pub(crate) async fn chassis_status(
    address: SocketAddr,
    username: &[u8],
    password: &[u8],
) -> Result<(), Error> {
    if username.len() > 16 || password.len() > 20 {
        return Err(Error::Protocol("IPMI allows 16 bytes for a user name and 20 for a password"));
    }
    let link = Link::connect(address).await?;
    let (suite, bmc_id) = link.open_session().await?;
    let keys = link.log_in(suite, bmc_id, username, password).await?;
    let mut session = Session { link, keys, bmc_id, sequence: 0 };
    let status = session.run(Command::CHASSIS_STATUS, &[]).await;
    // A BMC has few session slots. If this fails the session expires, so the result is unaffected.
    let _ = session.run(Command::CLOSE_SESSION, &bmc_id).await;
    // The reply is a completion code, which is 0 for success, and at least three bytes of status.
    match status?.as_slice() {
        [0, _, _, _, ..] => Ok(()),
        [] | [0, ..] => Err(MALFORMED),
        _ => Err(Error::Protocol("the BMC rejected Get Chassis Status")),
    }
}

/// A socket that hears only the BMC, and our id for the session on it.
struct Link {
    socket: UdpSocket,
    deadline: Instant,
    id: [u8; 4],
}

impl Link {
    async fn connect(address: SocketAddr) -> Result<Self, Error> {
        let local: SocketAddr = match address {
            SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
            SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
        };
        let socket = UdpSocket::bind(local).await;
        let socket = socket.map_err(|_| Error::Protocol("cannot open a UDP socket"))?;
        socket.connect(address).await.map_err(|_| Error::Silent)?;
        // Zero means "no session".
        let id = u32::from_le_bytes(random()?).max(1).to_le_bytes();
        Ok(Self { socket, deadline: Instant::now() + TIME_LIMIT, id })
    }

    /// Sends `request` until `read` accepts a datagram. Others may be late duplicates, so they
    /// count only if nothing better comes. `None` means that every transmission was ignored.
    async fn exchange<T>(
        &self,
        mut request: impl FnMut() -> Result<Vec<u8>, Error>,
        read: impl Fn(&[u8]) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let mut fault = None;
        let mut buffer = [0; 1024];
        for _ in 0..TRANSMISSIONS {
            self.socket.send(&request()?).await.map_err(|_| Error::Silent)?;
            let until = self.deadline.min(Instant::now() + RETRANSMIT_AFTER);
            while let Ok(received) = timeout_at(until, self.socket.recv(&mut buffer)).await {
                let length = received.map_err(|_| Error::Silent)?;
                match read(buffer.get(..length).unwrap_or_default()) {
                    Ok(reply) => return Ok(Some(reply)),
                    Err(error) => fault = Some(error),
                }
            }
            if until == self.deadline {
                return Err(fault.unwrap_or(Error::Silent));
            }
        }
        fault.map_or(Ok(None), Err)
    }

    /// One step of the handshake. `None` means that the BMC has ignored it.
    async fn step(
        &self,
        kind: u8,
        tag: u8,
        body: &[&[u8]],
    ) -> Result<Option<HandshakeReply>, Error> {
        let request = packet::plain(kind, &[&[tag, 0, 0, 0], &*body.concat()].concat());
        let read = |reply: &[u8]| match packet::payload(reply, kind + 1, [0; 4])? {
            [echo, SUCCESS, _, _, rest @ ..] if *echo == tag => {
                let body = rest.strip_prefix(&self.id).ok_or(MALFORMED)?.to_vec();
                Ok(HandshakeReply { status: SUCCESS, body })
            }
            [echo, status @ 1..=u8::MAX, ..] if *echo == tag => {
                Ok(HandshakeReply { status: *status, body: Vec::new() })
            }
            _ => Err(MALFORMED),
        };
        self.exchange(|| Ok(request.clone()), read).await
    }

    /// Agrees on a cipher suite, and learns the BMC's id for the session.
    async fn open_session(&self) -> Result<(Suite, [u8; 4]), Error> {
        for (tag, offer) in (0..).zip(Suite::ALL) {
            let reply = self.step(OPEN_SESSION, tag, &[&self.id, &offer.algorithms()]).await?;
            match reply.ok_or(Error::Silent)? {
                HandshakeReply { status: SUCCESS, body } => {
                    let (bmc_id, chosen) = body.split_first_chunk().ok_or(MALFORMED)?;
                    if let Some(suite) = Suite::chosen(chosen) {
                        return Ok((suite, *bmc_id));
                    }
                }
                HandshakeReply { status: NO_FREE_SESSION, .. } => {
                    return Err(Error::Protocol("the BMC has no free session"));
                }
                _ => {}
            }
        }
        Err(Error::Protocol("the BMC accepts neither cipher suite 17 nor 3"))
    }

    /// The RAKP exchange, in which each side proves that it knows the password.
    async fn log_in(
        &self,
        suite: Suite,
        bmc_id: [u8; 4],
        username: &[u8],
        password: &[u8],
    ) -> Result<SessionKeys, Error> {
        let nonce: [u8; 16] = random()?;
        let length = username.len() as u8;
        let account = [&[ROLE, length], username].concat();
        let hello: [&[u8]; 4] = [&bmc_id, &nonce, &[ROLE, 0, 0, length], username];
        // Some BMCs open a session and then ignore a name that they do not know.
        let reply = accepted(self.step(RAKP_1, 0, &hello).await?.ok_or(Error::Refused)?)?;
        let (bmc_nonce, rest) = reply.split_at_checked(16).ok_or(MALFORMED)?;
        let (guid, proof) = rest.split_at_checked(16).ok_or(MALFORMED)?;
        let proof = proof.get(..suite.digest_length()).ok_or(MALFORMED)?;

        let key = suite.key(password);
        let signed = [&self.id[..], &bmc_id, &nonce, bmc_nonce, guid, &account].concat();
        if hmac::verify(&key, &signed, proof).is_err() {
            // Frees the BMC's session slot. Nothing made from the password is sent.
            let abort =
                packet::plain(RAKP_3, &[[0, INVALID_INTEGRITY_CHECK, 0, 0], bmc_id].concat());
            let _ = self.socket.send(&abort).await;
            return Err(Error::Refused);
        }

        let proof = hmac::sign(&key, &[bmc_nonce, &self.id, &account].concat());
        let reply = self.step(RAKP_3, 0, &[&bmc_id, proof.as_ref()]).await?;
        let check = accepted(reply.ok_or(Error::Silent)?)?;
        let secret = hmac::sign(&key, &[&nonce[..], bmc_nonce, &account].concat());
        let session_key = suite.key(secret.as_ref());
        suite.verify(&session_key, &[&nonce[..], &bmc_id, guid].concat(), &check)?;
        SessionKeys::derive(suite, &session_key)
    }
}

struct HandshakeReply {
    status: u8,
    /// What follows the session id.
    body: Vec<u8>,
}

fn accepted(HandshakeReply { status, body }: HandshakeReply) -> Result<Vec<u8>, Error> {
    match status {
        SUCCESS => Ok(body),
        UNAUTHORIZED_NAME | INVALID_INTEGRITY_CHECK => Err(Error::Refused),
        INVALID_ROLE | UNAUTHORIZED_ROLE => {
            Err(Error::Protocol("the account lacks User privilege on the BMC"))
        }
        _ => Err(Error::Protocol("the BMC broke off the login")),
    }
}

struct Session {
    link: Link,
    keys: SessionKeys,
    bmc_id: [u8; 4],
    sequence: u32,
}

impl Session {
    /// Returns the completion code and the data of the response.
    async fn run(&mut self, command: Command, data: &[u8]) -> Result<Vec<u8>, Error> {
        let request = || {
            // A BMC drops a repeated sequence number, even in a retransmission.
            self.sequence += 1;
            self.keys.seal(self.bmc_id, self.sequence, &command.request(data))
        };
        let read = |reply: &[u8]| command.response(&self.keys.open(self.link.id, reply)?);
        self.link.exchange(request, read).await?.ok_or(Error::Silent)
    }
}
