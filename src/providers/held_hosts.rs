//! Which hosts a request may switch. The mark on a host names the request that turned it off.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{HELD_BY, Holder};
use crate::cluster::objects::has_code;
use crate::hibernation::Power;
use crate::hibernation::machine::{Fault, Machine, State};
use crate::hibernation::safeguards::wanted_running_by;
use crate::policy::selector::{LabelSelector, Labels};
use crate::policy::{Json, Resource, Write};

/// The hosts of one kind, as one request sees them.
pub(super) struct Hosts {
    pub holder: Holder,
    pub selector: LabelSelector,
    pub resource: Resource,
    /// The annotation whose presence means that nodegate has ordered the host off.
    pub mark: &'static str,
}

/// What this request and its rivals have to do with one host.
#[derive(Default)]
pub(super) struct Relation<'a> {
    /// If not, the request turned it off before its labels changed, and may only wake it.
    pub is_selected: bool,
    pub is_marked: bool,
    /// The other request that holds it.
    pub held_by: Option<&'a str>,
    /// Another request that wants it running.
    pub needed_by: Option<&'a str>,
}

impl Hosts {
    /// The selected hosts, and those that this request turned off and that no request selects now.
    pub(super) async fn list(&self) -> Result<Vec<Value>, Fault> {
        let Holder { objects, namespace, marked, .. } = &self.holder;
        let Some(query) = self.selector.to_query() else { return Ok(Vec::new()) };
        let mut hosts = self.labelled(&self.resource, Some(query)).await?;
        for name in marked {
            if !hosts.iter().any(|host| host.name() == name) {
                hosts.extend(objects.get(&self.resource, namespace, name).await?);
            }
        }
        hosts.retain(|host| !host.is_being_deleted() && self.relation(host).is_some());
        Ok(hosts)
    }

    pub(super) async fn all(&self, resource: &Resource) -> Result<Vec<Value>, Fault> {
        self.labelled(resource, None).await
    }

    async fn labelled(
        &self,
        resource: &Resource,
        query: Option<String>,
    ) -> Result<Vec<Value>, Fault> {
        let Holder { objects, namespace, .. } = &self.holder;
        let all = objects.list_labelled(resource, Some(namespace), query).await?;
        all.ok_or_else(|| Fault::Refused(format!("the CRD {resource} is not installed")))
    }

    /// `None` if the host is none of this request's business.
    pub(super) fn relation(&self, host: &Value) -> Option<Relation<'_>> {
        let labels = Labels::deserialize(host.at("metadata.labels")).unwrap_or_default();
        let rivals = || self.holder.rivals.iter().filter(|rival| rival.selector.matches(&labels));
        let is_selected = self.selector.matches(&labels);
        let is_marked = host.annotation(self.mark).is_some();
        let is_held_by = |request: &str| is_marked && host.annotation(HELD_BY) == Some(request);
        let is_stray = is_held_by(&self.holder.name) && rivals().next().is_none();
        (is_selected || is_stray).then(|| Relation {
            is_selected,
            is_marked,
            held_by: rivals().find(|rival| is_held_by(&rival.name)).map(|rival| &*rival.name),
            needed_by: rivals().find(|r| r.wants == Some(Power::Running)).map(|r| &*r.name),
        })
    }

    /// Like [`Self::relation`], but also `None` if another request holds the host.
    pub(super) fn switchable(&self, host: &Value) -> Option<Relation<'_>> {
        self.relation(host).filter(|relation| relation.held_by.is_none())
    }

    /// Marks the host as ours. False if it has changed since it was listed, which brings on
    /// another pass.
    pub(super) async fn hold(&self, host: &Value, mark: &str) -> Result<bool, Fault> {
        let name = &self.holder.name;
        if host.annotation(self.mark).is_some() && host.annotation(HELD_BY) == Some(name) {
            return Ok(true);
        }
        self.annotate(host, json!({self.mark: mark, HELD_BY: name})).await
    }

    pub(super) async fn release(&self, host: &Value) -> Result<(), Fault> {
        if host.annotation(self.mark).is_some() {
            self.annotate(host, json!({self.mark: null, HELD_BY: null})).await?;
        }
        Ok(())
    }

    async fn annotate(&self, host: &Value, annotations: Value) -> Result<bool, Fault> {
        let patch = json!({"metadata": {"annotations": annotations}});
        match self.holder.objects.write(&Write::merge(self.resource, host, patch)).await {
            Err(error) if has_code(&error, 409) || has_code(&error, 404) => Ok(false),
            written => Ok(written?.is_some()),
        }
    }
}

impl Relation<'_> {
    /// Corrects the provider's view of a host that another request holds or needs, or that is no
    /// longer selected.
    pub(super) fn qualify(&self, mut machine: Machine) -> Machine {
        if let Some(rival) = self.held_by {
            machine.trouble = Some(format!("held by HibernationRequest {rival}"));
            if machine.state == State::Halfway {
                machine.state = State::InTransit;
            }
        } else if !self.is_selected {
            machine.unstoppable = None;
            machine.is_leaving = true;
            machine.trouble.get_or_insert_with(|| "no longer matches the selector".to_owned());
        } else if let Some(rival) = self.needed_by
            && !self.is_marked
            && machine.state != State::KeptOff
        {
            machine.unstoppable = Some(wanted_running_by(rival));
        }
        machine
    }
}
