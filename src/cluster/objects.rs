//! Reading and writing objects of any resource as JSON.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::api::{ApiResource, DeleteParams, DynamicObject, GetParams, Patch, PatchParams};
use kube::api::{ListParams, PostParams, Preconditions};
use kube::core::Request;
use kube::{Client, Error, Resource as _};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::policy::{Answer, Erased, Json, Reading, Resource, ViewType, Write};
use crate::syntax::json::Trimmed;
use crate::syntax::names;

pub(crate) const FIELD_MANAGER: &str = "nodegate";
const PAGE_SIZE: u32 = 200;

#[derive(Clone)]
pub(crate) struct Objects {
    client: Client,
}

#[derive(Deserialize)]
struct List {
    metadata: ListMeta,
    /// A list of metadata that is empty has null here.
    items: Option<Vec<Trimmed>>,
}

/// How much of each object a list reads.
#[derive(Clone, Copy)]
pub(crate) enum Detail {
    Whole,
    Metadata,
}

/// Part of a list.
pub(crate) struct Page {
    pub items: Vec<Value>,
    /// Asks for the following page, if there is one.
    pub next: Option<String>,
    /// How many objects are still to come, as far as the API server says.
    pub remaining: u64,
}

/// A list that is read one page at a time, so that its reader may stop early or keep only a part.
pub(crate) struct Pages<'a> {
    objects: &'a Objects,
    resource: Resource,
    namespace: Option<&'a str>,
    /// What asks for the next page. It is `None` after the last.
    params: Option<ListParams>,
}

impl Pages<'_> {
    /// `None` after the last page.
    pub(crate) async fn next(&mut self) -> Result<Option<Page>, Error> {
        let Some(params) = self.params.take() else { return Ok(None) };
        let page = self.objects.page(&self.resource, self.namespace, &params).await?;
        self.params = page.next.as_deref().map(|token| params.continue_token(token));
        Ok(Some(page))
    }
}

/// `None` in place of a 404, which means that the object or its whole resource does not exist.
pub(crate) fn if_found<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(error) if has_code(&error, 404) => Ok(None),
        outcome => outcome.map(Some),
    }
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

/// The URL of a resource's objects in one namespace, or with `None` in all.
fn collection(resource: &Resource, namespace: Option<&str>) -> Request {
    let namespace = namespace.filter(|_| resource.namespaced);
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
        // Names come from users and go into a URL. Nothing can exist under a malformed name, so it
        // is not asked for. The names of roles may have colons.
        let is_name = names::is_subdomain(&name.replace(':', "-"));
        if !is_name || (resource.namespaced && !names::is_subdomain(namespace)) {
            return Ok(None);
        }
        let request = verb(&collection(resource, Some(namespace)), name, &GetParams::default());
        if_found(self.send(request).await)
    }

    /// Every object of one namespace or of all, or `None` if the resource is not served.
    pub(crate) async fn list(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Value>>, Error> {
        self.list_labelled(resource, namespace, None).await
    }

    /// Like [`Self::list`], but with the records of who has applied what to each object.
    pub(crate) async fn list_whole(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
    ) -> Result<Option<Vec<Value>>, Error> {
        #[derive(Deserialize)]
        struct WholeList {
            items: Vec<Value>,
        }
        let request = collection(resource, namespace).list(&ListParams::default());
        Ok(if_found(self.request::<WholeList>(request).await)?.map(|list| list.items))
    }

    /// The OpenAPI document of a resource's group and version, or `None` if there is none.
    pub(crate) async fn open_api(&self, resource: &Resource) -> Result<Option<Value>, Error> {
        let folder = format!("/openapi/v3/apis/{}", resource.group);
        if_found(self.document(&folder, resource.version).await)
    }

    /// What the API server serves under a path that is no object's.
    pub(super) async fn document(&self, folder: &str, name: &str) -> Result<Value, Error> {
        self.request(Request::new(folder).get(name, &GetParams::default())).await
    }

    /// Gives each object of a resource that discovery has named to `take`, a page at a time.
    pub(crate) async fn each_of(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        detail: Detail,
        mut params: ListParams,
        take: &mut impl FnMut(Value),
    ) -> Result<(), Error> {
        let verb = match detail {
            Detail::Whole => Request::list,
            Detail::Metadata => Request::list_metadata,
        };
        let at = Request::new(DynamicObject::url_path(resource, namespace));
        loop {
            let List { metadata, items } = self.request(verb(&at, &params)).await?;
            items.into_iter().flatten().for_each(|Trimmed(object)| take(object));
            match metadata.continue_.filter(|token| !token.is_empty()) {
                Some(token) => params = params.continue_token(&token),
                None => return Ok(()),
            }
        }
    }

    /// Like [`Self::list`], but only what a label selector in the API's syntax selects.
    pub(crate) async fn list_labelled(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        label_selector: Option<String>,
    ) -> Result<Option<Vec<Value>>, Error> {
        let params = ListParams { label_selector, ..ListParams::default().limit(PAGE_SIZE) };
        let mut pages = self.pages(resource, namespace, params);
        let all = async {
            let mut all = Vec::new();
            while let Some(page) = pages.next().await? {
                all.extend(page.items);
            }
            Ok(all)
        };
        if_found(all.await)
    }

    /// The objects of one namespace or of all, in pages of `params.limit`. Nothing is sent yet.
    pub(crate) fn pages<'a>(
        &'a self,
        resource: &Resource,
        namespace: Option<&'a str>,
        params: ListParams,
    ) -> Pages<'a> {
        Pages { objects: self, resource: *resource, namespace, params: Some(params) }
    }

    /// One page of a list. [`Self::pages`] gives all of them.
    pub(crate) async fn page(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        params: &ListParams,
    ) -> Result<Page, Error> {
        let List { metadata, items } =
            self.request(collection(resource, namespace).list(params)).await?;
        // The items of Kubernetes' own kinds come without their type.
        let of_type = json!({"apiVersion": resource.api_version(), "kind": resource.kind});
        let typed = |Trimmed(mut item)| {
            json_patch::merge(&mut item, &of_type);
            item
        };
        Ok(Page {
            items: items.into_iter().flatten().map(typed).collect(),
            next: metadata.continue_.filter(|token| !token.is_empty()),
            remaining: metadata.remaining_item_count.unwrap_or_default().unsigned_abs(),
        })
    }

    pub(crate) async fn create(&self, resource: &Resource, object: &Value) -> Result<Value, Error> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), dry_run: false };
        let body = object.to_string().into_bytes();
        self.send(collection(resource, Some(object.namespace())).create(&params, body)).await
    }

    /// Returns the object as it then is, or `None` if it has gone.
    pub(crate) async fn write(&self, write: &Write) -> Result<Option<Value>, Error> {
        self.send_write(write, WriteMode::Store).await
    }

    /// Takes the write through validation and admission, and stores nothing.
    pub(crate) async fn dry_run(&self, write: &Write) -> Result<(), Error> {
        self.send_write(write, WriteMode::DryRun).await.map(drop)
    }

    async fn send_write(&self, write: &Write, mode: WriteMode) -> Result<Option<Value>, Error> {
        use crate::policy::Verb::{Apply, Delete, Merge, MergeStatus};

        let Write { verb, resource, body } = write;
        let at = collection(resource, Some(body.namespace()));
        let name = body.name();
        let dry_run = mode == WriteMode::DryRun;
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
        // The answer to a deletion is either a Status or the object as it last was.
        let is_finalized =
            answer.is_being_deleted() && answer.list("metadata.finalizers").is_empty();
        let is_gone = answer.text("kind") == "Status" || is_finalized;
        Ok((!is_gone).then_some(answer))
    }

    async fn send(&self, request: Built) -> Result<Value, Error> {
        let Trimmed(object) = self.request(request).await?;
        Ok(object)
    }

    async fn request<T: DeserializeOwned>(&self, request: Built) -> Result<T, Error> {
        self.client.request(request.map_err(Error::BuildRequest)?).await
    }
}

#[derive(Clone, Copy, PartialEq)]
enum WriteMode {
    Store,
    DryRun,
}

/// A request as kube builds it.
type Built = Result<hyper::Request<Vec<u8>>, kube::core::request::Error>;
