//! What Azure accepts as the name of each type of resource.

pub(crate) struct Limit {
    longest: usize,
    is_well_formed: fn(&str) -> bool,
    /// What `is_well_formed` asks, to follow "must".
    form: &'static str,
}

impl Limit {
    /// How `name` breaks the limit, as the end of a sentence about it.
    pub(crate) fn violation(&self, name: &str) -> Option<String> {
        let length = name.chars().count();
        if length > self.longest {
            return Some(format!("has {length} characters, and the limit is {}", self.longest));
        }
        (!(self.is_well_formed)(name)).then(|| format!("must {}", self.form))
    }
}

pub(super) const STORAGE_ACCOUNT: Limit = Limit {
    longest: 24,
    is_well_formed: |name| name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit()),
    form: "have only lower-case letters and digits",
};

/// The name of a Linux machine, or of the scale set after which machines are named.
pub(super) const HOST: Limit = Limit {
    longest: 64,
    is_well_formed: |name| {
        name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
            && name.trim_matches('-') == name
    },
    form: "have only lower-case letters, digits and inner hyphens",
};

/// One less than Azure allows, to fit the node's label `kubernetes.io/hostname`.
pub(super) const NODE: Limit = Limit { longest: 63, ..HOST };

pub(super) const NETWORK: Limit = Limit {
    longest: 80,
    is_well_formed: |name| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
            && !name.starts_with(['_', '.', '-'])
            && !name.ends_with(['.', '-'])
    },
    form: "have only letters, digits and _.-, start with a letter or digit, and not end in . or -",
};

pub(super) const VIRTUAL_NETWORK: Limit = Limit { longest: 64, ..NETWORK };

pub(crate) const RESOURCE_GROUP: Limit = Limit {
    longest: 90,
    is_well_formed: |name| {
        name.chars().all(|c| c.is_alphanumeric() || "_-.()".contains(c)) && !name.ends_with('.')
    },
    form: "have only letters, digits and _-.(), and not end in a dot",
};

pub(super) const DEPLOYMENT: Limit = Limit {
    longest: 64,
    is_well_formed: |name| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.()".contains(c)),
    form: "have only letters, digits and _-.()",
};

pub(super) const DNS_ZONE: Limit = Limit {
    longest: 253,
    is_well_formed: |name| {
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        (2..=34).contains(&name.split('.').count()) && name.split('.').all(is_label)
    },
    form: "have 2 to 34 labels, each of 1 to 63 letters, digits, _ and -",
};

pub(super) const BLOB: Limit = Limit { longest: 1024, is_well_formed: |_| true, form: "" };

pub(super) const TAG_VALUE: Limit = Limit { longest: 256, ..BLOB };
