//! Finds the consent that stands on Namespaces, CRDs and the objects of Cluster API.

use futures::future::join_all;
use jiff::Timestamp;
use kube::api::{ApiResource, ListParams};

use crate::cli::api::explain;
use crate::cluster::objects::{Detail, Objects, api_resource};
use crate::engine::guard::covers;
use crate::kinds::cluster_api::guard::filter::GUARDED;
use crate::policy::{Json, Resource};
use crate::report::guard::StandingConsent;
use crate::syntax::text::first_few;

const PAGE_SIZE: u32 = 1000;

#[derive(Default)]
pub(in crate::cli) struct Consents {
    pub standing: Vec<StandingConsent>,
    /// What could not be read, each with the reason.
    unread: Vec<String>,
}

impl Consents {
    /// Reads one namespace or all. `of_servers` is the consent on objects that the caller has listed.
    pub(in crate::cli) async fn read(
        objects: &Objects,
        namespace: Option<&str>,
        of_servers: Vec<StandingConsent>,
    ) -> Self {
        let mut all = Self { standing: of_servers, unread: Vec::new() };
        let mut resources = Vec::new();
        let discovered = join_all(GUARDED.iter().map(|it| objects.resources_of(it.group))).await;
        for (group, found) in GUARDED.iter().zip(discovered) {
            match found {
                Ok(found) => {
                    resources.extend(found.into_iter().filter(|it| covers(&it.group, &it.kind)))
                }
                Err(error) => all.unread.push(format!("{} ({})", group.group, explain(&error))),
            }
        }
        let lists = resources.iter().map(|resource| list(objects, resource, namespace));
        let mut lists = join_all(lists).await;
        lists.extend(of_whole_cluster(objects, namespace).await);
        for listed in lists {
            all.standing.extend(listed.standing);
            all.unread.extend(listed.unread);
        }
        all.standing.sort_unstable();
        all
    }

    /// Says what has not been seen, if anything.
    pub(in crate::cli) fn note(&self) -> Option<String> {
        let unread = first_few(&self.unread, 1);
        (!unread.is_empty()).then(|| format!("consent was not looked for on {unread}"))
    }
}

/// Whoever works in one namespace may have no right to read these, and is not told so.
async fn of_whole_cluster(objects: &Objects, namespace: Option<&str>) -> Vec<Consents> {
    let Some(name) = namespace else {
        let resources = [Resource::NAMESPACE, Resource::DEFINITION].map(|it| api_resource(&it));
        return join_all(resources.iter().map(|resource| list(objects, resource, None))).await;
    };
    let own = objects.get(&Resource::NAMESPACE, "", name).await.ok().flatten();
    let standing = own.and_then(|it| StandingConsent::on(it.text("kind"), &it, Timestamp::now()));
    vec![Consents { standing: Vec::from_iter(standing), unread: Vec::new() }]
}

async fn list(objects: &Objects, resource: &ApiResource, namespace: Option<&str>) -> Consents {
    let (mut found, now) = (Consents::default(), Timestamp::now());
    let params = ListParams::default().limit(PAGE_SIZE);
    let mut take =
        |object| found.standing.extend(StandingConsent::on(&resource.kind, &object, now));
    let listed = objects.each_of(resource, namespace, Detail::Metadata, params, &mut take).await;
    if let Err(error) = listed {
        found.unread.push(format!("{} ({})", resource.plural, explain(&error)));
    }
    found
}
