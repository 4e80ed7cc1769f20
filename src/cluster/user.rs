//! Who is behind a request, as the API server tells it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// It is read as a `UserInfo` and written as the subject of a SubjectAccessReview. All but the name
/// is only compared and handed back, and so stays unparsed.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct User<'a> {
    #[serde(rename(serialize = "user"))]
    pub username: Option<Cow<'a, str>>,
    #[serde(borrow)]
    uid: Option<&'a RawValue>,
    #[serde(borrow)]
    groups: Option<&'a RawValue>,
    #[serde(borrow)]
    extra: Option<&'a RawValue>,
}

impl User<'_> {
    /// All that an authorizer may go by.
    pub(super) fn identity(&self) -> [&str; 4] {
        let [uid, groups, extra] =
            [self.uid, self.groups, self.extra].map(|part| part.map_or("", RawValue::get));
        [self.username.as_deref().unwrap_or_default(), uid, groups, extra]
    }
}
