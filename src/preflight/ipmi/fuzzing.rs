//! All that reads what a BMC sends.

use std::hint::black_box;

use super::packet::{Command, SessionKeys, Suite, payload};

pub(crate) fn datagram(input: &[u8]) {
    black_box(payload(input, 0x11, [0; 4]).map(Suite::chosen)).ok();
    black_box(Command::CHASSIS_STATUS.response(input)).ok();
    for suite in Suite::ALL {
        let keys = SessionKeys::derive(suite, &suite.key(b"key")).ok().expect("any key will do");
        black_box(keys.open([0; 4], input)).ok();
        let sealed = keys.seal([1; 4], 1, input).ok().expect("any message will do");
        assert_eq!(keys.open([1; 4], &sealed).ok().as_deref(), Some(input));
    }
}
