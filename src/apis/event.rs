//! Kubernetes Events as values.

pub(crate) struct Event {
    /// One CamelCase word.
    pub reason: String,
    pub note: String,
    pub is_warning: bool,
}
