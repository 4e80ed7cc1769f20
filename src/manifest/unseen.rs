//! A change that nodegate cannot follow. Each one makes a plan's answer "cannot tell".

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unseen {
    /// What has changed: a file, or an object such as `HelmRelease apps/edge`.
    pub subject: String,
    /// A clause that follows the subject and a colon, such as "helm is not installed".
    pub why: String,
    /// What the user can do about it, as a clause, such as "install helm".
    pub way_out: String,
    /// The entry of `plan.unrelated` that would say that it holds no machines.
    pub unrelated: Option<String>,
    /// Whether `allow-wipe` is raised on the object that delivers it.
    pub has_consent: bool,
}

impl Unseen {
    pub(super) fn new(subject: &str, why: impl Into<String>, way_out: impl Into<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            why: why.into(),
            way_out: way_out.into(),
            unrelated: None,
            has_consent: false,
        }
    }
}
