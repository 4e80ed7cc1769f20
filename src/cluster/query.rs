//! Lists the objects of a kind that is known only by its name.

use kube::api::{ApiResource, ListParams};
use kube::core::GroupVersionKind;
use serde_json::Value;

use super::objects::{Detail, Objects, if_found};
use crate::policy::{Json, Narrowing, Query};
use crate::syntax::names;

const PAGE_SIZE: u32 = 500;

impl Objects {
    /// Gives each object that `query` asks for to `take`. A kind that is not served has none.
    pub(crate) async fn query(
        &self,
        query: &Query,
        mut take: impl FnMut(Value),
    ) -> Result<(), kube::Error> {
        let is_it = |it: &ApiResource| it.kind == query.kind || it.plural == query.kind;
        let namespace = query.namespace.as_deref();
        // The namespace goes into a URL, and nothing can exist under a malformed one.
        if !namespace.is_none_or(names::is_subdomain) {
            return Ok(());
        }
        for version in self.versions_of(&query.group).await? {
            let Some(resource) =
                self.resources_in(&query.group, &version).await?.into_iter().find(is_it)
            else {
                continue;
            };
            for params in selections(&query.narrowing) {
                let params = params.limit(PAGE_SIZE);
                self.each_of(&resource, namespace, Detail::Whole, params, &mut take).await?;
            }
            break;
        }
        Ok(())
    }

    /// Every resource of an API group, in the first version that serves it.
    pub(crate) async fn resources_of(&self, group: &str) -> Result<Vec<ApiResource>, kube::Error> {
        let mut all: Vec<ApiResource> = Vec::new();
        for version in self.versions_of(group).await? {
            let mut further = self.resources_in(group, &version).await?;
            further.retain(|it| all.iter().all(|known| known.kind != it.kind));
            all.extend(further);
        }
        Ok(all)
    }

    /// The versions that the cluster serves, the preferred one first.
    async fn versions_of(&self, group: &str) -> Result<Vec<String>, kube::Error> {
        if !names::is_subdomain(group) {
            return Ok(Vec::new());
        }
        let found = if_found(self.document("/apis", group).await)?.unwrap_or_default();
        Ok(found.list("versions").iter().map(|it| it.text("version").to_owned()).collect())
    }

    async fn resources_in(
        &self,
        group: &str,
        version: &str,
    ) -> Result<Vec<ApiResource>, kube::Error> {
        let found = if_found(self.document(&format!("/apis/{group}"), version).await)?;
        let found = found.unwrap_or_default();
        let resources = found.list("resources").iter().filter(|it| !it.text("name").contains('/'));
        let typed = |resource: &Value| {
            let kind = GroupVersionKind::gvk(group, version, resource.text("kind"));
            ApiResource::from_gvk_with_plural(&kind, resource.text("name"))
        };
        Ok(resources.map(typed).collect())
    }
}

/// The lists that together hold what is asked for. What no selector can say narrows nothing.
fn selections(narrowing: &Narrowing) -> Vec<ListParams> {
    let all = ListParams::default;
    match narrowing {
        Narrowing::Name(name) if names::is_subdomain(name) => {
            vec![all().fields(&format!("metadata.name={name}"))]
        }
        Narrowing::Label { key, value } if names::is_subdomain(value) && value.len() <= 63 => {
            vec![all().labels(&format!("{key}={value}")), all().labels(&format!("!{key}"))]
        }
        _ => vec![all()],
    }
}
