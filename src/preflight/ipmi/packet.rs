//! The wire format of RMCP+, as in chapter 13 of the IPMI 2.0 specification.

use aes::Aes128;
use cbc::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};

use super::{CORRUPT, Error, MALFORMED};

const RMCP_HEADER: [u8; 4] = [6, 0, 0xff, 7];
const RMCP_PLUS: u8 = 6;
/// The payload type of an IPMI message that is encrypted and signed.
const SEALED: u8 = 0xc0;
const BLOCK: usize = 16;

pub(super) fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    let filled = SystemRandom::new().fill(&mut bytes);
    filled.map_err(|_| Error::Protocol("the system has no random numbers"))?;
    Ok(bytes)
}

/// A cipher suite. Both encrypt with AES-128-CBC.
#[derive(Clone, Copy)]
pub(super) enum Suite {
    /// Suite 17.
    Sha256,
    /// Suite 3.
    Sha1,
}

impl Suite {
    /// Best first.
    pub(super) const ALL: [Self; 2] = [Self::Sha256, Self::Sha1];

    /// The records for authentication, integrity and confidentiality in Open Session.
    pub(super) fn algorithms(self) -> Vec<u8> {
        let record = |(kind, algorithm)| [kind, 0, 0, 8, algorithm, 0, 0, 0];
        (0..).zip(self.numbers()).flat_map(record).collect()
    }

    /// The suite that a reply's records name.
    pub(super) fn chosen(records: &[u8]) -> Option<Self> {
        let numbers = [4, 12, 20].map(|at| records.get(at).map(|number| number & 0x3f));
        Self::ALL.into_iter().find(|suite| suite.numbers().map(Some) == numbers)
    }

    fn numbers(self) -> [u8; 3] {
        match self {
            Self::Sha256 => [3, 4, 1],
            Self::Sha1 => [1, 1, 1],
        }
    }

    fn hmac(self) -> hmac::Algorithm {
        match self {
            Self::Sha256 => hmac::HMAC_SHA256,
            Self::Sha1 => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
        }
    }

    fn signature_length(self) -> usize {
        match self {
            Self::Sha256 => 16,
            Self::Sha1 => 12,
        }
    }

    pub(super) fn digest_length(self) -> usize {
        self.hmac().digest_algorithm().output_len()
    }

    pub(super) fn key(self, secret: &[u8]) -> hmac::Key {
        hmac::Key::new(self.hmac(), secret)
    }

    fn sign(self, key: &hmac::Key, data: &[u8]) -> Vec<u8> {
        let mut signature = hmac::sign(key, data).as_ref().to_vec();
        signature.truncate(self.signature_length());
        signature
    }

    pub(super) fn verify(
        self,
        key: &hmac::Key,
        data: &[u8],
        signature: &[u8],
    ) -> Result<(), Error> {
        let signature = signature.get(..self.signature_length()).ok_or(MALFORMED)?;
        // ring compares only whole HMACs in constant time, so sign both short ones again.
        let expected = hmac::sign(key, &self.sign(key, data));
        hmac::verify(key, signature, expected.as_ref()).map_err(|_| CORRUPT)
    }
}

fn frame(kind: u8, session: [u8; 4], sequence: u32, payload: &[u8]) -> Vec<u8> {
    let sequence = sequence.to_le_bytes();
    let length = (payload.len() as u16).to_le_bytes();
    [&[RMCP_PLUS, kind][..], &session, &sequence, &length, payload].concat()
}

/// A datagram outside any session.
pub(super) fn plain(kind: u8, payload: &[u8]) -> Vec<u8> {
    [&RMCP_HEADER[..], &frame(kind, [0; 4], 0, payload)].concat()
}

/// The payload of a datagram, which must be of this kind and session.
pub(super) fn payload(datagram: &[u8], kind: u8, session: [u8; 4]) -> Result<&[u8], Error> {
    let header = [&RMCP_HEADER[..], &[RMCP_PLUS, kind], &session].concat();
    let Some([_, _, _, _, low, high, rest @ ..]) = datagram.strip_prefix(header.as_slice()) else {
        return Err(MALFORMED);
    };
    rest.get(..usize::from(u16::from_le_bytes([*low, *high]))).ok_or(MALFORMED)
}

/// What protects the datagrams of a session.
pub(super) struct SessionKeys {
    suite: Suite,
    integrity: hmac::Key,
    cipher: [u8; BLOCK],
}

impl SessionKeys {
    pub(super) fn derive(suite: Suite, session_key: &hmac::Key) -> Result<Self, Error> {
        let [first, second] = [1, 2].map(|byte| hmac::sign(session_key, &[byte; 20]));
        Ok(Self {
            suite,
            integrity: suite.key(first.as_ref()),
            cipher: *second.as_ref().first_chunk().ok_or(MALFORMED)?,
        })
    }

    pub(super) fn seal(
        &self,
        session: [u8; 4],
        sequence: u32,
        message: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let padding = (BLOCK - 1 - message.len() % BLOCK) as u8;
        let mut text = message.to_vec();
        text.extend((1..=padding).chain([padding]));
        let iv: [u8; BLOCK] = random()?;
        let mut cipher = cbc::Encryptor::<Aes128>::new(&self.cipher.into(), &iv.into());
        for block in text.as_chunks_mut::<BLOCK>().0 {
            cipher.encrypt_block(block.into());
        }
        let mut signed = frame(SEALED, session, sequence, &[&iv[..], &text].concat());
        // Whole blocks always need two bytes of padding; its length and "next header" follow.
        signed.extend([0xff, 0xff, 2, 7]);
        let signature = self.suite.sign(&self.integrity, &signed);
        Ok([&RMCP_HEADER[..], &signed, &signature].concat())
    }

    pub(super) fn open(&self, session: [u8; 4], datagram: &[u8]) -> Result<Vec<u8>, Error> {
        let end = datagram.len().saturating_sub(self.suite.signature_length());
        let (datagram, signature) = datagram.split_at_checked(end).ok_or(MALFORMED)?;
        let payload = payload(datagram, SEALED, session)?;
        let signed = datagram.strip_prefix(&RMCP_HEADER).ok_or(MALFORMED)?;
        self.suite.verify(&self.integrity, signed, signature)?;

        let ([iv, blocks @ ..], []) = payload.as_chunks::<BLOCK>() else {
            return Err(MALFORMED);
        };
        let mut blocks = blocks.to_vec();
        let mut cipher = cbc::Decryptor::<Aes128>::new(&self.cipher.into(), &(*iv).into());
        for block in &mut blocks {
            cipher.decrypt_block(block.into());
        }
        let mut text = blocks.into_flattened();
        let padding = text.pop().ok_or(MALFORMED)?;
        text.truncate(text.len().checked_sub(padding.into()).ok_or(MALFORMED)?);
        Ok(text)
    }
}

/// An IPMI command: its network function and its number.
#[derive(Clone, Copy)]
pub(super) struct Command {
    function: u8,
    number: u8,
}

impl Command {
    pub(super) const CHASSIS_STATUS: Self = Self { function: 0x00, number: 0x01 };
    pub(super) const CLOSE_SESSION: Self = Self { function: 0x06, number: 0x3c };

    pub(super) fn request(self, data: &[u8]) -> Vec<u8> {
        const BMC: u8 = 0x20;
        const CONSOLE: u8 = 0x81;
        let Self { function, number } = self;
        let head = [BMC, function << 2];
        // A session runs each command once, so its number can be the request's sequence number.
        let body = [&[CONSOLE, number << 2, number], data].concat();
        [&head[..], &[checksum(&head)], &body, &[checksum(&body)]].concat()
    }

    /// The completion code and the data of a response to this command.
    pub(super) fn response(self, message: &[u8]) -> Result<Vec<u8>, Error> {
        match message {
            [_, function, _, _, _, number, rest @ .., _]
                if function >> 2 == self.function + 1
                    && *number == self.number
                    && checksum(message) == 0 =>
            {
                Ok(rest.to_vec())
            }
            _ => Err(MALFORMED),
        }
    }
}

fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_sub(*byte))
}
