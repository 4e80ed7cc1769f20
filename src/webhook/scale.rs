//! A write to the subresource `scale` shows only a number, and not the object that it is for.

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::request::ReviewRequest;
use super::response::Response;
use crate::cluster::client::root_cause;
use crate::cluster::objects::Objects;
use crate::policy::{Json, Narrowing, Query, trust};

/// Turns the new and the old Scale into the same update of the object itself.
pub(super) async fn as_update(
    objects: &Objects,
    request: &ReviewRequest<'_>,
    scales: [Option<Value>; 2],
    deadline: Instant,
) -> Result<[Option<Value>; 2], Response> {
    let name = scales.iter().flatten().next().map_or("", Json::name);
    let stored = timeout_at(deadline, read(objects, request, name)).await;
    let stored = stored.unwrap_or_else(|_| Err("there was no answer in time".to_owned()));
    let stored = stored.map_err(|why| {
        let message = format!("nodegate cannot read the object that is scaled: {why}");
        // An autoscaler must not be stalled by a fault of ours.
        let user = request.user_info.username.as_deref().unwrap_or_default();
        if trust::may_be_controller(user) {
            Response::Unchecked(message)
        } else {
            Response::Failed(message)
        }
    })?;
    Ok(scales.map(|scale| {
        let replicas = scale?.at("spec.replicas").as_u64().unwrap_or_default();
        let mut object = stored.clone();
        json_patch::merge(&mut object, &json!({"spec": {"replicas": replicas}}));
        Some(object)
    }))
}

async fn read(objects: &Objects, request: &ReviewRequest<'_>, name: &str) -> Result<Value, String> {
    let query = Query {
        group: request.resource.group.to_string(),
        kind: request.resource.resource.to_string(),
        namespace: Some(request.namespace.to_string()),
        narrowing: Narrowing::Name(name.to_owned()),
    };
    let mut found = None;
    let keep = |object: Value| found = Some(object).filter(|it| it.name() == name).or(found.take());
    objects.query(&query, keep).await.map_err(|error| root_cause(&error))?;
    found.ok_or_else(|| "it does not exist".to_owned())
}
