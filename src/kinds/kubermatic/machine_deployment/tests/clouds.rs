use serde_json::{Value, json};

use super::{VALUE, machine, settings};
use crate::engine::testing::{Case, merged};

/// A provider, with settings that get no finding.
struct Cloud {
    provider: &'static str,
    sound: Value,
}

impl Cloud {
    fn value(&self, patch: Value) -> Value {
        let spec = merged(self.sound.clone(), patch);
        json!({"cloudProvider": self.provider, "cloudProviderSpec": spec})
    }

    /// `bad` gets the one finding `VERB RULE KEY`, and `mend` takes it away again.
    #[track_caller]
    fn finds(&self, expected: &str, bad: Value, mend: Value) {
        let [verb, rule, key] = Vec::from_iter(expected.split(' '))[..] else {
            panic!("{expected}")
        };
        let finding =
            format!("{verb} machine-deployment-cloud-{rule} {VALUE}.cloudProviderSpec.{key}");
        let value = self.value(bad);
        settings(value.clone()).finds(&[&finding]);
        settings(merged(value, json!({"cloudProviderSpec": mend}))).is_clean();
    }

    /// The same, where one key at the top has a bad and a good value.
    #[track_caller]
    fn refuses(&self, expected: &str, bad: Value, good: Value) {
        let key = expected.rsplit(' ').next().unwrap();
        self.finds(expected, json!({key: bad}), json!({key: good}));
    }
}

fn hetzner() -> Cloud {
    Cloud { provider: "hetzner", sound: json!({"serverType": "cx33"}) }
}

fn aws() -> Cloud {
    let sound = json!({
        "region": "eu-west-1", "vpcId": "vpc-1", "instanceType": "t3.large", "diskSize": 50,
        "securityGroupIDs": ["sg-1"],
    });
    Cloud { provider: "aws", sound }
}

fn gce() -> Cloud {
    Cloud { provider: "gce", sound: json!({"zone": "europe-west3-a", "machineType": "e2-medium"}) }
}

#[test]
fn keys_are_held_to_the_providers_schema_in_any_case() {
    aws().refuses("deny required vpcId", json!(""), json!({"secretKeyRef": {"key": "vpc"}}));
    aws().finds("deny required region", json!({"region": null}), json!({"REGION": "eu-west-1"}));
    aws().refuses("deny format diskSize", json!("50"), json!("<< SIZE >>"));
    aws().refuses("warn unknown-key subnetIds", json!("a"), Value::Null);
    let misspelt = settings(aws().value(json!({"subnetIds": "a"})));
    assert!(misspelt.messages().contains("did you mean subnetId?"));
}

#[test]
fn the_released_name_waives_the_whole_family_and_a_narrow_one_only_itself() {
    let value = gce().value(json!({"diskSize": 5, "zone": "europe-west3"}));
    let denials = |waiver: &str| {
        let object = machine(json!({"providerSpec": {"value": value}}));
        let waived = json!({"metadata": {"annotations": {"nodegate.io/waive": waiver}}});
        Case::create(merged(object, waived)).verdict().errors().count()
    };
    assert_eq!(denials("machine-deployment-cloud"), 0);
    assert_eq!(denials("machine-deployment-cloud-disk"), 1);
}

#[test]
fn a_system_needs_an_image() {
    let on = |system: &str, value| settings(merged(value, json!({"operatingSystem": system})));
    on("rhel", hetzner().value(json!({"image": "own"}))).is_clean();
    on("rhel", hetzner().value(json!({})))
        .finds(&[&format!("deny machine-deployment-cloud-image {VALUE}.operatingSystem")]);
    let field = format!("{VALUE}.cloudProviderSpec.instanceType");
    for arm in ["a1.large", "m7gd.large"] {
        on("flatcar", aws().value(json!({"instanceType": arm, "ami": "ami-1"}))).is_clean();
        on("flatcar", aws().value(json!({"instanceType": arm})))
            .finds(&[&format!("deny machine-deployment-cloud-image {field}")]);
    }
    on("flatcar", aws().value(json!({"instanceType": "g5.xlarge"}))).is_clean();
}

#[test]
fn aws_settings() {
    let aws = aws();
    aws.refuses("deny disk diskType", json!({"value": "ssd"}), json!("gp2"));
    aws.refuses("warn disk diskType", json!("st1"), json!("gp3"));
    aws.finds("deny disk diskIops", json!({"diskType": "io1"}), json!({"diskIops": 100}));
    let slow = json!({"diskType": "gp3", "diskIops": 2999});
    aws.finds("deny disk diskIops", slow, json!({"diskIops": 3000}));
    let spot = json!({"isSpotInstance": true});
    aws.finds("deny required spotInstanceConfig", spot, json!({"spotInstanceConfig": {}}));
    aws.refuses("warn required securityGroupIDs", json!([]), json!(["sg-1"]));
    aws.refuses("warn format instanceProfile", json!("arn:aws:iam::1:x/nodes"), json!("nodes"));
    aws.refuses("deny zone availabilityZone", json!("us-east-1a"), json!("eu-west-1a"));
    aws.refuses("warn name tags", json!({"Name": "a"}), json!({"Name": null, "Team": "a"}));
}

#[test]
fn azure_settings() {
    let sound = json!({
        "location": "westeurope", "resourceGroup": "lab", "vmSize": "Standard_D4_v3",
        "vnetName": "lab", "subnetName": "nodes",
    });
    let azure = Cloud { provider: "azure", sound };
    azure.refuses("deny zone zones", json!(["1", "2"]), json!(["1"]));
    let both = json!({"zones": ["1"], "availabilitySet": "a"});
    azure.finds("deny conflict zones", both, json!({"assignAvailabilitySet": false}));
    azure.refuses("deny disk osDiskSize", json!(29), json!(30));
    azure.finds("deny disk osDiskSize", json!({"osDiskSize": 29}), json!({"imageID": "own"}));
    azure.refuses("deny disk osDiskSKU", json!("UltraSSD_LRS"), json!("Standard_LRS"));
    azure.refuses("deny disk dataDiskSKU", json!("SSD"), json!("UltraSSD_LRS"));
    let premium = json!({"osDiskSKU": "Premium_LRS"});
    azure.finds("warn disk osDiskSKU", premium, json!({"vmSize": "Standard_D4s_v3"}));
    azure.refuses("deny network publicIPSKU", json!("Premium"), json!("basic"));
    let mixed = json!({"assignPublicIP": true, "loadBalancerSku": "standard"});
    azure.finds("warn network publicIPSKU", mixed, json!({"publicIPSKU": "Standard"}));
}

#[test]
fn gce_settings() {
    let gce = gce();
    gce.refuses("deny disk diskType", json!("ssd"), json!("pd-ssd"));
    gce.refuses("deny disk diskSize", json!(9), json!(10));
    let restarts = json!({"preemptible": {"value": true}, "automaticRestart": true});
    gce.finds("deny conflict automaticRestart", restarts, json!({"preemptible": false}));
    gce.refuses("deny zone zone", json!("europe-west3"), json!("europe-west3-b"));
    gce.refuses("deny name labels", json!({"team": "a.b"}), json!({"team": "${TEAM}"}));
    for name in ["1-workers", "workers.lab"] {
        let object = machine(json!({"providerSpec": {"value": gce.value(json!({}))}}));
        Case::create(merged(object, json!({"metadata": {"name": name}})))
            .finds(&["deny machine-deployment-cloud-name metadata.name"]);
    }
}

#[test]
fn hetzner_settings() {
    let hetzner = hetzner();
    let both = json!({"location": "fsn1", "datacenter": "fsn1-dc14"});
    hetzner.finds("deny conflict datacenter", both, json!({"location": ""}));
    hetzner.refuses("warn zone location", json!("fsn1-dc14"), json!("fsn1"));
    let private = json!({"assignPublicIPv4": false, "assignPublicIPv6": false});
    hetzner.finds("deny network networks", private, json!({"networks": ["lab"]}));
    for list in ["networks", "firewalls"] {
        let expected = format!("deny network {list}[1]");
        hetzner.finds(&expected, json!({list: ["a", ""]}), json!({list: ["a", 7]}));
    }
}

#[test]
fn kubevirt_settings() {
    let kubevirt = Cloud { provider: "kubevirt", sound: json!({"sourceURL": "an early key"}) };
    let template = |template| json!({"virtualMachine": {"template": template}});
    kubevirt.finds(
        "deny format virtualMachine.template.memory",
        template(json!({"memory": 4096})),
        template(json!({"memory": "4Gi"})),
    );
    kubevirt.finds(
        "deny format virtualMachine.template.primaryDisk.size",
        template(json!({"primaryDisk": {"size": "10GB"}})),
        template(json!({"primaryDisk": {"size": "10G"}})),
    );
    kubevirt.finds(
        "deny network virtualMachine.dnsConfig.nameservers",
        json!({"virtualMachine": {"dnsPolicy": "None"}}),
        json!({"virtualMachine": {"dnsConfig": {"nameservers": ["192.0.2.53"]}}}),
    );
}

#[test]
fn vsphere_settings() {
    let sound = json!({"templateVMName": "ubuntu", "folder": "lab", "datastore": "ssd"});
    let vsphere = Cloud { provider: "vsphere", sound };
    vsphere.refuses("deny conflict datastoreCluster", json!("all"), json!(""));
    let both = json!({"networks": ["a"], "vmNetName": "b"});
    vsphere.finds("deny conflict vmNetName", both, json!({"networks": []}));
    let neither = json!({"datastore": null});
    vsphere.finds("deny required datastore", neither, json!({"datastoreCluster": "all"}));
    for placed in [json!({"vmAntiAffinity": true}), json!({"vmGroup": "a"})] {
        vsphere.finds("deny required cluster", placed, json!({"cluster": "lab"}));
    }
    vsphere.refuses("deny memory memoryMB", json!(4095), json!(4096));
    vsphere.refuses("warn memory memoryMB", json!(1024), json!(2048));
    let url = json!({"vsphereURL": "https://vcenter.example.test"});
    vsphere.finds("warn required vsphereURL", json!({"username": "a"}), url);
}

#[test]
fn cloud_director_settings() {
    let sound = json!({
        "vapp": "lab", "template": "ubuntu", "catalog": "lab", "network": "lab",
        "cpus": 2, "cpuCores": 1, "memoryMB": 4096,
    });
    let director = Cloud { provider: "vmware-cloud-director", sound };
    director.finds("deny required network", json!({"network": null}), json!({"networks": ["a"]}));
    director.refuses("deny memory memoryMB", json!(4095), json!(4096));
}

#[test]
fn anexia_and_equinix_metal_settings() {
    let sound = json!({"locationID": "a", "cpus": 2, "memory": 4096});
    let anexia = Cloud { provider: "anexia", sound };
    let disks = json!({"disks": [{"size": 50}], "diskSize": 50});
    anexia.finds("deny conflict diskSize", disks, json!({"diskSize": null}));
    let networks = json!({"networks": [{"vlan": "a"}], "vlanID": "a"});
    anexia.finds("deny conflict vlanID", networks, json!({"vlanID": null}));

    let equinix =
        Cloud { provider: "equinixmetal", sound: json!({"instanceType": "c3.small.x86"}) };
    equinix.finds("deny required metro", json!({}), json!({"facilities": ["am6"]}));
}

#[test]
fn nutanix_and_openstack_settings() {
    let nutanix =
        Cloud { provider: "nutanix", sound: json!({"subnetName": "a", "imageName": "b"}) };
    let host = "prism.example.test";
    nutanix.refuses("deny format endpoint", json!(format!("https://{host}")), json!(host));
    nutanix.refuses("deny required imageName", json!(""), json!("ubuntu"));
    nutanix.refuses("deny format memoryMB", json!("4Gi"), json!(4096));

    let openstack = Cloud { provider: "openstack", sound: json!({"image": "a", "flavor": "b"}) };
    openstack.refuses("deny format instanceReadyCheckPeriod", json!(5), json!("5s"));
    openstack.refuses("deny format instanceReadyCheckTimeout", json!("soon"), json!("2m"));
    let typed = json!({"rootDiskVolumeType": "ssd"});
    openstack.finds("warn disk rootDiskVolumeType", typed, json!({"rootDiskSizeGB": 50}));
}
