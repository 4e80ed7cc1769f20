//! Named rules.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    /// Certain to fail or to destroy.
    Error,
    /// Only suspicious.
    Warning,
}

impl Severity {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// Who may soften a rule's denial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protection {
    /// The object's author may waive it.
    Waivable,
    /// It guards against destruction, so an annotation cannot waive it.
    Guard,
    /// Nobody: without it, callers could borrow nodegate's privileges or get past other rules.
    Mandatory,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    /// Kebab-case, and stable: users write it in waivers and configuration.
    pub name: Cow<'static, str>,
    /// The name under which this rule was released, together with others. A waiver or a setting
    /// with that name applies to them all.
    pub family: Option<&'static str>,
    pub severity: Severity,
    pub protection: Protection,
    /// What goes wrong without the rule.
    pub why: Cow<'static, str>,
}

impl Rule {
    /// The names by which a waiver or a setting can mean this rule. Its own comes first.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.name).chain(self.family)
    }
}

/// A rule that is built in, or one that was made at run time, such as from a user's policy.
#[derive(Clone, Debug)]
pub(crate) enum RuleRef {
    BuiltIn(&'static Rule),
    Made(Arc<Rule>),
}

impl Deref for RuleRef {
    type Target = Rule;

    fn deref(&self) -> &Rule {
        match self {
            Self::BuiltIn(rule) => rule,
            Self::Made(rule) => rule,
        }
    }
}

impl From<&'static Rule> for RuleRef {
    fn from(rule: &'static Rule) -> Self {
        Self::BuiltIn(rule)
    }
}

impl From<Arc<Rule>> for RuleRef {
    fn from(rule: Arc<Rule>) -> Self {
        Self::Made(rule)
    }
}

/// Declares a file's rules, and `RULES` listing them all. The doc comment is the rule's `why`,
/// so it is written for users.
///
/// ```text
/// rules! {
///     /// The BMC refuses a longer one.
///     PASSWORD_LENGTH = warn "bmc-password-length";
/// }
/// ```
///
/// The verbs are `deny`, `warn`, `guard` and `enforce`; see [`Protection`] for the last two. A rule
/// that is split from a released one names it, as in `deny "aws-machine" in "cloud-machine"`.
macro_rules! rules {
    ($($(#[doc = $why:literal])+ $rule:ident = $verb:ident $name:literal $(in $family:literal)?;)+) => {
        $(
            $(#[doc = $why])+
            pub(crate) static $rule: $crate::policy::Rule = $crate::policy::Rule {
                name: ::std::borrow::Cow::Borrowed($name),
                family: $crate::policy::rules!(@family $($family)?),
                severity: $crate::policy::rules!(@severity $verb),
                protection: $crate::policy::rules!(@protection $verb),
                why: ::std::borrow::Cow::Borrowed(concat!($($why),+).trim_ascii()),
            };
        )+
        #[allow(dead_code, reason = "only the rules of a kind are listed")]
        pub(crate) static RULES: &[&$crate::policy::Rule] = &[$(&$rule),+];
    };
    (@family) => { None };
    (@family $family:literal) => { Some($family) };
    (@severity warn) => { $crate::policy::Severity::Warning };
    (@severity $denying:ident) => { $crate::policy::Severity::Error };
    (@protection warn) => { $crate::policy::Protection::Waivable };
    (@protection deny) => { $crate::policy::Protection::Waivable };
    (@protection guard) => { $crate::policy::Protection::Guard };
    (@protection enforce) => { $crate::policy::Protection::Mandatory };
}
pub(crate) use rules;
