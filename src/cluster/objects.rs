//! Reading and writing objects of any resource as JSON.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::api::{ApiResource, DeleteParams, DynamicObject, GetParams, Patch, PatchParams};
use kube::api::{ListParams, PostParams, Preconditions};
use kube::core::Request;
use kube::{Client, Error, Resource as _};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::policy::{Answer, Erased, Json, Reading, Resource, ViewType, Write};
use crate::syntax::json::Trimmed;
use crate::syntax::names;

const FIELD_MANAGER: &str = "nodegate";
const PAGE_SIZE: u32 = 200;

#[derive(Clone)]
pub(crate) struct Objects {
    client: Client,
}

/// Part of a list.
pub(crate) struct Page {
    pub items: Vec<Value>,
    /// Asks for the following page, if there is one.
    pub next: Option<String>,
    /// How many objects are still to come, as far as the API server says.
    pub remaining: u64,
}

pub(crate) fn api_resource(resource: &Resource) -> ApiResource {
    ApiResource {
        group: resource.group.to_owned(),
        version: resource.version.to_owned(),
        api_version: resource.api_version(),
        kind: resource.kind.to_owned(),
        plural: resource.plural.to_owned(),
    }
}

/// Whether the API server answered with this HTTP status.
pub(crate) fn has_code(error: &Error, code: u16) -> bool {
    matches!(error, Error::Api(status) if status.code == code)
}

fn collection(resource: &Resource, namespace: &str) -> Request {
    let namespace = resource.namespaced.then_some(namespace);
    Request::new(DynamicObject::url_path(&api_resource(resource), namespace))
}

impl Objects {
    pub(crate) fn new(client: Client) -> Self {
        Self { client }
    }

    /// `None` if the object, or its whole resource type, does not exist.
    pub(crate) async fn get(
        &self,
        resource: &Resource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, Error> {
        self.read(resource, namespace, name, Request::get).await
    }

    /// The view of one object, reading no more of it than `source` needs.
    pub(crate) async fn get_view(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
    ) -> Result<Answer<Erased>, Error> {
        let verb = match source.reading {
            Reading::LiveMetadata => Request::get_metadata,
            Reading::Cached | Reading::Only(_) | Reading::Live => Request::get,
            Reading::InFiles => return Ok(Answer::Unknown),
        };
        let mut object = self.read(&source.resource, namespace, name, verb).await?;
        // The API server answers alike for an absent object and for a version that it does not serve.
        if let Some(version) = source.older_version.filter(|_| object.is_none()) {
            let older = Resource { version, ..source.resource };
            object = self.read(&older, namespace, name, verb).await?;
        }
        Ok(object.map_or(Answer::Absent, |object| Answer::Found((source.read)(&object).seen)))
    }

    async fn read(
        &self,
        resource: &Resource,
        namespace: &str,
        name: &str,
        verb: fn(&Request, &str, &GetParams) -> Built,
    ) -> Result<Option<Value>, Error> {
        // Names come from users and go into a URL. Nothing can exist under a malformed one.
        // Those of roles may have colons.
        let is_name = names::is_subdomain(&name.replace(':', "-"));
        if !is_name || (resource.namespaced && !names::is_subdomain(namespace)) {
            return Ok(None);
        }
        match self.send(verb(&collection(resource, namespace), name, &GetParams::default())).await {
            Err(error) if has_code(&error, 404) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Every object of one namespace or of all, or `None` if the resource is not served.
    pub(crate) async fn list(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Value>>, Error> {
        self.list_labelled(resource, namespace, None).await
    }

    /// Like [`Self::list`], but with kubectl's copy of each object's manifest.
    pub(crate) async fn list_whole(
        &self,
        resource: &Resource,
        namespace: &str,
    ) -> Result<Option<Vec<Value>>, Error> {
        let request = Request::new(DynamicObject::url_path(
            &api_resource(resource),
            Some(namespace).filter(|_| resource.namespaced),
        ));
        let mut list: Value = match self
            .client
            .request(request.list(&ListParams::default()).map_err(Error::BuildRequest)?)
            .await
        {
            Err(error) if has_code(&error, 404) => return Ok(None),
            list => list?,
        };
        let mut items: Vec<Value> = list
            .get_mut("items")
            .and_then(Value::as_array_mut)
            .map(std::mem::take)
            .unwrap_or_default();
        items.iter_mut().for_each(|item| {
            json_patch::merge(item, &json!({"metadata": {"managedFields": null}}))
        });
        Ok(Some(items))
    }

    /// Like [`Self::list`], but only what a label selector in the API's syntax selects.
    pub(crate) async fn list_labelled(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        label_selector: Option<String>,
    ) -> Result<Option<Vec<Value>>, Error> {
        let mut params = ListParams { label_selector, ..ListParams::default().limit(PAGE_SIZE) };
        let mut all = Vec::new();
        loop {
            let page = match self.page(resource, namespace, &params).await {
                Err(error) if has_code(&error, 404) => return Ok(None),
                page => page?,
            };
            all.extend(page.items);
            params.continue_token = page.next;
            if params.continue_token.is_none() {
                return Ok(Some(all));
            }
        }
    }

    /// Some objects of one namespace or of all. [`Page::next`] is the following `continue_token`.
    pub(crate) async fn page(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        params: &ListParams,
    ) -> Result<Page, Error> {
        #[derive(Deserialize)]
        struct List {
            metadata: ListMeta,
            items: Vec<Trimmed>,
        }
        let namespace = namespace.filter(|_| resource.namespaced);
        let request = Request::new(DynamicObject::url_path(&api_resource(resource), namespace));
        let List { metadata, items } =
            self.client.request(request.list(params).map_err(Error::BuildRequest)?).await?;
        // The items of Kubernetes' own kinds come without their type.
        let of_type = json!({"apiVersion": resource.api_version(), "kind": resource.kind});
        let typed = |Trimmed(mut item)| {
            json_patch::merge(&mut item, &of_type);
            item
        };
        Ok(Page {
            items: items.into_iter().map(typed).collect(),
            next: metadata.continue_.filter(|token| !token.is_empty()),
            remaining: metadata.remaining_item_count.unwrap_or_default().unsigned_abs(),
        })
    }

    pub(crate) async fn create(&self, resource: &Resource, object: &Value) -> Result<Value, Error> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), dry_run: false };
        let body = object.to_string().into_bytes();
        self.send(collection(resource, object.namespace()).create(&params, body)).await
    }

    /// Returns the object as it then is, or `None` if it has gone.
    pub(crate) async fn write(&self, write: &Write) -> Result<Option<Value>, Error> {
        self.send_write(write, false).await
    }

    /// Takes the write through validation and admission, and stores nothing.
    pub(crate) async fn dry_run(&self, write: &Write) -> Result<(), Error> {
        self.send_write(write, true).await.map(drop)
    }

    async fn send_write(&self, write: &Write, dry_run: bool) -> Result<Option<Value>, Error> {
        use crate::policy::Verb::{Apply, Delete, Merge, MergeStatus};

        let Write { verb, resource, body } = write;
        let (at, name) = (collection(resource, body.namespace()), body.name());
        let params = PatchParams { dry_run, ..PatchParams::apply(FIELD_MANAGER) };
        let request = match verb {
            Apply => at.patch(name, &params.force(), &Patch::Apply(body)),
            Merge => at.patch(name, &params, &Patch::Merge(body)),
            MergeStatus => at.patch_subresource("status", name, &params, &Patch::Merge(body)),
            Delete => {
                let uid = Some(body.uid().to_owned());
                let resource_version = Some(body.text("metadata.resourceVersion").to_owned());
                let same_object = Preconditions { uid, resource_version };
                let params = DeleteParams { dry_run, ..DeleteParams::background() };
                at.delete(name, &params.preconditions(same_object))
            }
        };
        let answer = self.send(request).await?;
        let finalized = answer.is_being_deleted() && answer.list("metadata.finalizers").is_empty();
        Ok((answer.text("kind") != "Status" && !finalized).then_some(answer))
    }

    async fn send(&self, request: Built) -> Result<Value, Error> {
        let Trimmed(object) = self.client.request(request.map_err(Error::BuildRequest)?).await?;
        Ok(object)
    }
}

type Built = Result<hyper::Request<Vec<u8>>, kube::core::request::Error>;
