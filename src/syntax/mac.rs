//! MAC addresses.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mac([u8; 6]);

impl Mac {
    /// Reads six octets of two hex digits each, separated by colons.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let octet = |digits: &str| {
            let well_formed = digits.len() == 2 && digits.chars().all(|c| c.is_ascii_hexdigit());
            u8::from_str_radix(digits, 16).ok().filter(|_| well_formed)
        };
        let mut parts = text.split([':']);
        let mut octets = [0; 6];
        for place in &mut octets {
            *place = octet(parts.next()?)?;
        }
        parts.next().is_none().then_some(Self(octets))
    }

    /// The key under which the objects that have this address are filed.
    pub(crate) fn index_key(self) -> String {
        format!("mac {:x}", self.0.iter().fold(0, |all, &octet| all << 8 | u64::from(octet)))
    }

    /// Whether a network interface can have this address: it is neither multicast nor all zero.
    pub(crate) fn is_assignable(self) -> bool {
        let [first, ..] = self.0;
        first & 1 == 0 && self.0 != [0; 6]
    }
}
