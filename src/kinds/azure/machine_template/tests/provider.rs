//! Writes through both webhooks in each order. The provider's is imitated on the raw JSON, so that
//! it shares no code with ours.

use std::cell::Cell;

use serde_json::{Value, json};

use super::{MACHINE, disk, key, site, template};
use crate::engine::testing::{Case, merged, summary};
use crate::policy::Json;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Webhook {
    Ours,
    Provider,
}
use Webhook::{Ours, Provider};

const ORDERS: [&[Webhook]; 3] = [&[Provider, Ours], &[Ours, Provider], &[Ours]];

fn provider_defaults(machine: &mut Value) {
    machine["vmSize"] = json!(machine.text("vmSize"));
    for index in 0..machine.list("dataDisks").len() {
        let free = (0..).find(|lun| machine.list("dataDisks").iter().all(|d| d["lun"] != *lun));
        let disk = &mut machine["dataDisks"][index];
        let is_ultra = disk.text("managedDisk.storageAccountType") == "UltraSSD_LRS";
        let caching = if is_ultra { "None" } else { "ReadWrite" };
        *disk = merged(json!({"lun": free, "cachingType": caching}), disk.take());
    }
    if machine.list("networkInterfaces").is_empty() {
        let members = machine.as_object_mut().unwrap();
        let moved = ["subnetName", "acceleratedNetworking"].map(|name| members.remove_entry(name));
        machine["networkInterfaces"] = json!([Value::from_iter(moved.into_iter().flatten())]);
    }
    for interface in machine["networkInterfaces"].as_array_mut().unwrap() {
        *interface = merged(json!({"privateIPConfigs": 1}), interface.take());
    }
}

fn provider_admits(old: &Value, new: &Value) -> bool {
    let mut old = old.at(MACHINE).clone();
    provider_defaults(&mut old);
    if old.text("sshPublicKey").is_empty() {
        old["sshPublicKey"] = new.at(MACHINE)["sshPublicKey"].clone();
    }
    old == *new.at(MACHINE)
}

struct Server {
    order: &'static [Webhook],
    generated_keys: Cell<u32>,
}

impl Server {
    fn each() -> [Self; 3] {
        ORDERS.map(|order| Self { order, generated_keys: Cell::new(0) })
    }

    /// The stored object, or our findings. Where the provider runs, it must agree.
    #[track_caller]
    fn write(&self, old: Option<&Value>, mut new: Value) -> Result<Value, Vec<String>> {
        let ours = |new: &Value| {
            let case = match old {
                Some(old) => Case::update(old.clone(), new.clone()),
                None => Case::create(new.clone()),
            };
            case.config(&site(&json!({"additionalTags": {"site": "lab"}})))
        };
        for webhook in self.order {
            match webhook {
                Ours => new = ours(&new).stored(),
                Provider => self.mutate_as_provider(&mut new["spec"]["template"]["spec"]),
            }
        }
        assert_eq!(ours(&new).stored(), new, "a second call of ours would change it");
        let verdict = ours(&new).verdict();
        if let Some(old) = old.filter(|_| self.order.contains(&Provider)) {
            assert_eq!(verdict.allowed(), provider_admits(old, &new), "{:?}: {new}", self.order);
        }
        if verdict.findings.is_empty() { Ok(new) } else { Err(summary(&verdict)) }
    }

    fn mutate_as_provider(&self, machine: &mut Value) {
        if machine.text("sshPublicKey").is_empty() {
            self.generated_keys.update(|count| count + 1);
            machine["sshPublicKey"] = key(&self.generated_keys.get().to_string()).into();
        }
        provider_defaults(machine);
    }
}

fn manifests() -> [Value; 3] {
    let ultra = json!({"lun": 0, "managedDisk": {"storageAccountType": "UltraSSD_LRS"}});
    [
        json!({"dataDisks": [disk("a", json!({})), disk("b", ultra), disk("c", json!({}))]}),
        json!({"vmSize": "a", "subnetName": "nodes", "acceleratedNetworking": false}),
        json!({"sshPublicKey": key("own"), "networkInterfaces": [{"subnetName": "nodes"}]}),
    ]
    .map(template)
}

fn adopted(template: &Value) -> Value {
    let owner = json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster", "name": "lab"});
    merged(template.clone(), json!({"metadata": {"ownerReferences": [owner]}}))
}

#[test]
fn the_order_does_not_change_what_is_stored() {
    for manifest in manifests() {
        let [before, after, alone] = Server::each().map(|s| s.write(None, manifest.clone()));
        assert_eq!(before, after);
        assert!(provider_admits(&alone.unwrap(), &before.unwrap()));
    }
}

#[test]
fn a_template_can_be_adopted_whichever_webhooks_it_was_stored_under() {
    for manifest in manifests() {
        let stored = Server::each().map(|then| then.write(None, manifest.clone()).unwrap());
        for old in stored.iter().chain([&manifest]) {
            for now in Server::each() {
                let new = now.write(Some(old), adopted(old)).unwrap();
                assert_eq!(new.at(MACHINE)["additionalTags"], old.at(MACHINE)["additionalTags"]);
            }
        }
    }
}

#[test]
fn the_manifest_can_replace_its_template_but_not_change_it() {
    for manifest in manifests() {
        let machine = |patch| json!({"spec": {"template": {"spec": patch}}});
        let manifest = merged(manifest, machine(json!({"sshPublicKey": key("own")})));
        for server in Server::each() {
            let stored = server.write(None, manifest.clone()).unwrap();
            assert_eq!(server.write(Some(&stored), manifest.clone()).as_ref(), Ok(&stored));

            let resized = merged(manifest.clone(), machine(json!({"vmSize": "b"})));
            let findings = server.write(Some(&stored), resized).unwrap_err();
            assert_eq!(findings, ["deny template-immutable spec.template.spec.vmSize"]);
        }
    }
}
