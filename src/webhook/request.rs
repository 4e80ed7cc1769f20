//! An AdmissionReview as it arrives.
//!
//! kube's own type loses the uid when an object does not decode, and copies all that it reads.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::cluster::user::User;
use crate::engine::{self, Validator};
use crate::policy::Json;
use crate::syntax::json::Trimmed;

pub(super) const API_VERSION: &str = "admission.k8s.io/v1";
pub(super) const KIND: &str = "AdmissionReview";

#[derive(Debug, thiserror::Error)]
#[error("the body is not an {API_VERSION} {KIND}: {0}")]
pub(crate) struct NotAReview(pub(super) String);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a, Object> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    request: ReviewRequest<'a, Object>,
}

/// A request whose objects are skipped, so that its uid can be read even if they cannot.
pub(super) type Outline<'a> = ReviewRequest<'a, IgnoredAny>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReviewRequest<'a, Object = Trimmed> {
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: GroupVersionKind<'a>,
    #[serde(default, borrow)]
    pub resource: GroupResource<'a>,
    pub operation: Operation,
    #[serde(default, borrow)]
    pub sub_resource: Cow<'a, str>,
    #[serde(default, borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(default, borrow)]
    pub user_info: User<'a>,
    object: Option<Object>,
    old_object: Option<Object>,
    pub dry_run: Option<bool>,
    #[serde(borrow)]
    options: Option<Options<'a>>,
}

#[derive(Deserialize)]
pub(super) struct GroupVersionKind<'a> {
    #[serde(default, borrow)]
    pub group: Cow<'a, str>,
    #[serde(borrow)]
    pub version: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct GroupResource<'a> {
    #[serde(borrow)]
    pub group: Cow<'a, str>,
    /// The plural.
    #[serde(borrow)]
    pub resource: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options<'a> {
    #[serde(borrow)]
    field_validation: Option<Cow<'a, str>>,
    #[serde(borrow)]
    field_manager: Option<Cow<'a, str>>,
}

impl<'a, Object: Deserialize<'a>> ReviewRequest<'a, Object> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, NotAReview> {
        // Checking the whole text at once is faster than checking each string in it.
        let body = str::from_utf8(body).map_err(|error| NotAReview(error.to_string()))?;
        let Envelope::<Object> { api_version, kind, request } =
            serde_json::from_str(body).map_err(|error| NotAReview(error.to_string()))?;
        let needs_new = matches!(request.operation, Operation::Create | Operation::Update);
        let needs_old = matches!(request.operation, Operation::Update | Operation::Delete);
        let fault = if api_version != API_VERSION || kind != KIND {
            "it has another apiVersion or kind"
        } else if request.uid.is_empty() {
            "request.uid is empty"
        } else if needs_new && request.object.is_none() {
            "request.object is missing"
        } else if needs_old && request.old_object.is_none() {
            "request.oldObject is missing"
        } else {
            return Ok(request);
        };
        Err(NotAReview(fault.to_owned()))
    }
}

impl<Object> ReviewRequest<'_, Object> {
    pub(super) fn validator(&self) -> Option<&'static Validator> {
        engine::validator(&self.kind.group, &self.kind.version, &self.kind.kind)
    }

    pub(super) fn manager(&self) -> &str {
        self.options.as_ref().and_then(|o| o.field_manager.as_deref()).unwrap_or_default()
    }

    pub(super) fn is_strict(&self) -> bool {
        self.options.as_ref().is_some_and(|o| o.field_validation.as_deref() == Some("Strict"))
    }
}

impl ReviewRequest<'_> {
    /// The new object and the old one. `None` if either is some other kind of JSON value.
    pub(super) fn take_objects(&mut self) -> Option<[Option<Value>; 2]> {
        let mut objects = [&mut self.object, &mut self.old_object].map(|o| o.take().map(|o| o.0));
        for object in objects.iter_mut().flatten() {
            // Access is checked in the object's namespace, so that must be the one of the request.
            if let Some(Value::Object(metadata)) = object.as_object_mut()?.get_mut("metadata")
                && !self.namespace.is_empty()
                && metadata.get("namespace").and_then(Value::as_str) != Some(&self.namespace)
            {
                metadata.insert("namespace".to_owned(), Value::from(&*self.namespace));
            }
        }
        Some(objects)
    }
}

/// The new object, with the bookkeeping that [`Trimmed`] skips because few reviews need it.
pub(super) fn whole_object(body: &[u8]) -> Value {
    ReviewRequest::<Value>::parse(body).ok().and_then(|request| request.object).unwrap_or_default()
}

/// Whether clusterctl manages fields of the new object.
pub(super) fn is_from_clusterctl(body: &[u8]) -> bool {
    let is_theirs = |entry: &Value| entry.text("manager") == "clusterctl";
    // Looking for the word spares nearly every review a second parse.
    str::from_utf8(body).is_ok_and(|text| text.contains("\"clusterctl\""))
        && whole_object(body).list("metadata.managedFields").iter().any(is_theirs)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn create(object: &str) -> Vec<u8> {
        let request = json!({
            "uid": "1", "kind": {"version": "v1", "kind": "A"}, "operation": "CREATE",
            "namespace": "lab", "object": "OBJECT",
        });
        let review = json!({"apiVersion": API_VERSION, "kind": KIND, "request": request});
        review.to_string().replace("\"OBJECT\"", object).into()
    }

    #[test]
    fn an_object_is_in_the_namespace_of_its_request() {
        let body = create(r#"{"metadata": {"namespace": "other"}}"#);
        let [new, _] = ReviewRequest::parse(&body).unwrap().take_objects().unwrap();
        assert_eq!(new.unwrap().namespace(), "lab");
        assert!(ReviewRequest::parse(&create("[]")).unwrap().take_objects().is_none());
    }

    #[test]
    fn an_unreadable_object_leaves_the_outline_readable() {
        for object in [r#"{"a": 1e999}"#, r#"{"a": "\ud800"}"#] {
            let body = create(object);
            assert!(<ReviewRequest>::parse(&body).is_err());
            assert_eq!(Outline::parse(&body).unwrap().uid, "1");
        }
    }

    #[test]
    fn only_a_field_manager_tells_of_clusterctl() {
        let is_from =
            |metadata| is_from_clusterctl(&create(&json!({"metadata": metadata}).to_string()));
        assert!(is_from(
            json!({"managedFields": [{"manager": "helm"}, {"manager": "clusterctl"}]})
        ));
        assert!(!is_from(json!({"name": "clusterctl", "managedFields": [{"manager": "helm"}]})));
    }

    #[test]
    fn the_whole_object_is_read_on_demand() {
        let object = json!({"metadata": {"managedFields": [{"manager": "helm"}]}});
        assert_eq!(whole_object(&create(&object.to_string())), object);
    }
}
