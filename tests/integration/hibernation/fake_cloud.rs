//! What the fakes of Azure, Google Cloud and IBM Cloud share: accounts, machines, tokens and
//! mishaps. Each [`Provider`] adds its own wire format.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::Method;
use axum::response::Response;
use serde_json::{Value, json};

use crate::harness::fake::{Call, reply, serve};
use crate::harness::{Namespace, cloud_port};

/// Every secret and token holds this, so that a leak is easy to find.
pub(super) const CONFIDENTIAL: &str = "confidential";
const PAGE_SIZE: usize = 2;
const RETRY_AFTER: Duration = Duration::from_secs(1);
const LONGEST_HANG: Duration = Duration::from_secs(120);

static ACCOUNTS: Mutex<BTreeMap<String, Arc<Mutex<Books>>>> = Mutex::new(BTreeMap::new());

pub(super) struct Provider {
    pub name: &'static str,
    /// The member of `spec.target` for a cluster, without its Secret.
    pub target: fn(cluster: &str) -> Value,
    /// The contents of a Secret for an account: the right ones, or well-formed wrong ones.
    pub secret: fn(account: &str, is_right: bool) -> Value,
    pub login_path_end: &'static str,
    /// The account whose credentials a call proves, or the refusal's status and body.
    pub log_in: fn(&Call) -> Result<String, (u16, Value)>,
    /// Answers a call with a valid token. `Err` is a call that no correct client makes.
    pub answer: fn(&Call, &mut Books) -> Result<Response, String>,
    pub error: fn(status: u16, code: &str) -> Response,
    /// The statuses and codes with which it throttles.
    pub throttling: &'static [(u16, &'static str)],
    /// The code with which a start fails late.
    pub no_capacity: &'static str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Running,
    Stopping,
    Stopped,
    Starting,
    /// In the provider's words.
    Other(&'static str),
}

#[derive(Default)]
pub(super) struct Vm {
    /// The infraID, or on Azure the resource group.
    pub cluster: String,
    pub phase: Phase,
    /// It stays in transit while this is set.
    pub is_slow: bool,
    /// A start is accepted, and fails later.
    pub lacks_capacity: bool,
    pub has_failed: bool,
    /// Calls about it alone are answered with this status and code.
    pub refusal: Option<(u16, &'static str)>,
    /// A merge patch for what the provider says about it.
    pub extra: Option<Value>,
    /// Those that were accepted, in the provider's words.
    pub orders: Vec<String>,
}

impl Vm {
    pub(super) fn describe(&self, mut usual: Value) -> Value {
        json_patch::merge(&mut usual, self.extra.as_ref().unwrap_or(&json!({})));
        usual
    }

    fn is_in_transit(&self) -> bool {
        matches!(self.phase, Phase::Stopping | Phase::Starting)
    }

    fn arrive(&mut self) {
        if self.is_in_transit() && !self.is_slow {
            self.has_failed = self.phase == Phase::Starting && self.lacks_capacity;
            let is_off = self.phase == Phase::Stopping || self.has_failed;
            self.phase = if is_off { Phase::Stopped } else { Phase::Running };
        }
    }
}

/// All that a provider knows of one account.
#[derive(Default)]
pub(super) struct Books {
    pub id: String,
    pub vms: BTreeMap<String, Vm>,
    /// Azure's scale sets, by name.
    pub sets: BTreeMap<String, Value>,
    /// Google's zones that do not answer.
    pub unreachable: Vec<&'static str>,
    /// Where links in replies point.
    pub origin: String,
    pub tokens: Vec<String>,
    /// The next calls are refused with these.
    pub throttling: Vec<(u16, &'static str)>,
    pub hangs: bool,
    pub hung_calls: usize,
    quiet_until: Option<Instant>,
    operations: Vec<Vec<String>>,
    mistakes: Vec<String>,
}

impl Books {
    /// Sets machines on their way, and returns the operation's name.
    pub(super) fn order(&mut self, vms: &[&str], to: Phase, words: &str) -> Result<String, String> {
        for name in vms {
            let vm = self.vms.get_mut(*name).ok_or("no such machine")?;
            require(!vm.is_in_transit(), "a machine in transit takes no order")?;
            vm.phase = to;
            vm.orders.push(words.to_owned());
        }
        self.operations.push(vms.iter().map(|&name| name.to_owned()).collect());
        Ok((self.operations.len() - 1).to_string())
    }

    /// Whether an operation has succeeded; `None` while it is underway.
    pub(super) fn outcome(&self, operation: &str) -> Result<Option<bool>, String> {
        let names = operation.parse().ok().and_then(|index: usize| self.operations.get(index));
        let vms = Vec::from_iter(names.ok_or("no such operation")?.iter().map(|n| &self.vms[n]));
        let has_ended = !vms.iter().any(|vm| vm.is_in_transit());
        Ok(has_ended.then(|| !vms.iter().any(|vm| vm.has_failed)))
    }
}

/// One test's own account. Dropping it fails the test if the provider saw a wrong call.
pub(super) struct Account {
    pub provider: &'static Provider,
    books: Arc<Mutex<Books>>,
}

impl Account {
    pub(super) fn open(provider: &'static Provider) -> Self {
        static SERVED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let port = cloud_port(provider.name);
        let mut served = lock(&SERVED);
        if served.insert(provider.name) {
            serve(port, move |call| answer(provider, &call));
        }
        let id = format!("account-{:x}", fastrand::u64(..));
        let origin = format!("http://127.0.0.1:{port}");
        let books = Arc::new(Mutex::new(Books { id: id.clone(), origin, ..Books::default() }));
        lock(&ACCOUNTS).insert(id, books.clone());
        Self { provider, books }
    }

    /// Adds running machines named `CLUSTER-master-0` and so on.
    pub(super) fn with_cluster(self, cluster: &str, machines: usize) -> Self {
        let vm = || Vm { cluster: cluster.to_owned(), ..Vm::default() };
        self.books().vms.extend((0..machines).map(|n| (format!("{cluster}-master-{n}"), vm())));
        self
    }

    pub(super) fn books(&self) -> MutexGuard<'_, Books> {
        lock(&self.books)
    }

    pub(super) fn edit(&self, vm: &str, change: impl FnOnce(&mut Vm)) {
        change(self.books().vms.get_mut(vm).unwrap());
    }

    /// Of a cluster's machines, by name.
    pub(super) fn phases(&self, cluster: &str) -> Vec<Phase> {
        self.books().vms.values().filter(|vm| vm.cluster == cluster).map(|vm| vm.phase).collect()
    }

    pub(super) fn orders(&self, vm: &str) -> Vec<String> {
        self.books().vms[vm].orders.clone()
    }

    /// The contents of a Secret that opens this account.
    pub(super) fn secret(&self) -> Value {
        let id = self.books().id.clone();
        (self.provider.secret)(&id, true)
    }

    /// Creates a request named after `cluster` that uses Secret `cloud`.
    pub(super) fn request(&self, ns: &Namespace, cluster: &str, power_state: &str) {
        self.request_with(ns, cluster, &json!({}), power_state);
    }

    /// The same, with more `settings` in the target.
    pub(super) fn request_with(&self, ns: &Namespace, cluster: &str, settings: &Value, to: &str) {
        let mut target = (self.provider.target)(cluster);
        json_patch::merge(&mut target, settings);
        target["credentialsSecretRef"] = json!({"name": "cloud"});
        ns.create(&super::request(cluster, json!({self.provider.name: target}), to)).succeeded();
    }

    /// A new namespace that holds Secret `cloud`.
    pub(super) fn namespace(&self) -> Namespace {
        let ns = crate::harness::Cluster::shared().namespace();
        super::store_secret(&ns, "cloud", self.secret());
        ns
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        let mut books = self.books();
        books.hangs = false;
        if std::thread::panicking() {
            eprintln!("wrong calls: {:#?}", books.mistakes);
        } else {
            assert!(books.mistakes.is_empty(), "wrong calls: {:#?}", books.mistakes);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn answer(provider: &Provider, call: &Call) -> Response {
    if call.method == Method::POST && !call.headers.contains_key("content-length") {
        return (provider.error)(411, "LengthRequired");
    }
    if call.path.ends_with(provider.login_path_end) {
        if call.method != Method::POST || !is_of_type(call, "application/x-www-form-urlencoded") {
            return (provider.error)(400, "NotAForm");
        }
        return (provider.log_in)(call)
            .map_or_else(|(status, body)| reply(status, &body), |id| issue_token(&id));
    }
    let token = call.bearer().unwrap_or_default().to_owned();
    let account = lock(&ACCOUNTS).values().find(|of| lock(of).tokens.contains(&token)).cloned();
    let Some(account) = account else { return (provider.error)(401, "InvalidToken") };
    hang(&account);
    let mut books = lock(&account);
    if books.quiet_until.is_some_and(|until| Instant::now() < until) {
        books.mistakes.push("a call came before Retry-After had passed".to_owned());
    }
    if let Some((status, code)) = books.throttling.pop() {
        let mut refusal = (provider.error)(status, code);
        if status == 429 {
            books.quiet_until = Some(Instant::now() + RETRY_AFTER);
            refusal.headers_mut().insert("retry-after", RETRY_AFTER.as_secs().into());
        }
        return refusal;
    }
    if call.method == Method::GET {
        books.vms.values_mut().for_each(Vm::arrive);
    }
    (provider.answer)(call, &mut books).unwrap_or_else(|mistake| {
        books.mistakes.push(format!("{} {} {:?}: {mistake}", call.method, call.path, call.query));
        (provider.error)(400, "BadRequest")
    })
}

fn issue_token(account: &str) -> Response {
    let token = format!("{CONFIDENTIAL}-{:x}", fastrand::u64(..));
    lock(&lock(&ACCOUNTS)[account]).tokens.push(token.clone());
    reply(200, &json!({"access_token": token, "token_type": "Bearer", "expires_in": 3599}))
}

fn hang(account: &Mutex<Books>) {
    let end = Instant::now() + LONGEST_HANG;
    if lock(account).hangs {
        lock(account).hung_calls += 1;
    }
    while lock(account).hangs && Instant::now() < end {
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub(super) fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

pub(super) fn allow_only(call: &Call, parameters: &[&str]) -> Result<(), String> {
    require(call.query.keys().all(|key| parameters.contains(&key.as_str())), "unknown parameter")
}

pub(super) fn parameter<'a>(call: &'a Call, name: &str) -> Option<&'a str> {
    call.query.get(name).map(String::as_str)
}

fn is_of_type(call: &Call, media_type: &str) -> bool {
    call.headers.get("content-type").is_some_and(|given| given == media_type)
}

pub(super) fn json_body(call: &Call) -> Result<Value, String> {
    require(is_of_type(call, "application/json"), "the body must be declared as JSON")?;
    serde_json::from_slice(&call.body).map_err(|error| error.to_string())
}

/// The page of `all` at `cursor`, and the cursor of the next.
pub(super) fn page(
    all: impl Iterator<Item = Value>,
    cursor: Option<&str>,
) -> Result<(Vec<Value>, Option<String>), String> {
    let start: usize = cursor.unwrap_or("0").parse().map_err(|_| "unknown cursor")?;
    let mut rest = all.skip(start);
    let items = rest.by_ref().take(PAGE_SIZE).collect();
    Ok((items, rest.next().map(|_| (start + PAGE_SIZE).to_string())))
}
