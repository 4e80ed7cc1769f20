//! `cloudProviderSpec`, by what each provider's code and its cloud refuse.

use crate::policy::{Field, Findings, Json, rules};
use crate::syntax::placeholder::may_have_placeholder;
use crate::syntax::{duration, quantity};

rules! {
    /// machine-controller or the cloud refuses this setting, so no machine is made. What depends on
    /// the release, or merely has no effect, is a warning.
    CLOUD = deny "machine-deployment-cloud";
}

/// A member by its name in any case, as Go's decoder finds it.
pub(super) fn member<'a>(map: &Field<'a>, key: &'a str) -> Field<'a> {
    let written = map.members().map(|(name, _)| name).find(|name| name.eq_ignore_ascii_case(key));
    map.get(written.unwrap_or(key))
}

struct Settings<'a, 'f> {
    spec: Field<'a>,
    findings: &'f mut Findings,
}

impl<'a> Settings<'a, '_> {
    fn has(&self, key: &'a str) -> bool {
        let field = member(&self.spec, key);
        field.is_set() && field.value.as_array().is_none_or(|items| !items.is_empty())
    }

    /// Empty if it comes from a Secret, or is a placeholder.
    fn text(&self, key: &'a str) -> &'a str {
        let field = member(&self.spec, key);
        Some(field.value.as_str().unwrap_or(field.text("value")))
            .filter(|text| !may_have_placeholder(text))
            .unwrap_or_default()
    }

    fn flag(&self, key: &'a str) -> Option<bool> {
        let field = member(&self.spec, key);
        field.value.as_bool().or(field.value.at("value").as_bool())
    }

    fn int(&self, key: &'a str) -> Option<i64> {
        member(&self.spec, key).int()
    }

    fn deny(&mut self, is_wrong: bool, key: &'a str, message: &str) {
        if is_wrong {
            self.findings.invalid(&CLOUD, &member(&self.spec, key), message);
        }
    }

    fn warn(&mut self, is_wrong: bool, key: &'a str, message: &str) {
        if is_wrong {
            self.findings.invalid(&CLOUD, &member(&self.spec, key), message).doubtful();
        }
    }

    fn one_of(&mut self, key: &'a str, values: &[&str]) {
        self.deny(
            !self.text(key).is_empty() && !values.contains(&self.text(key)),
            key,
            &format!("must be one of {}", values.join(", ")),
        );
    }

    fn not_both(&mut self, first: &'a str, second: &'a str) {
        self.deny(
            self.has(first) && self.has(second),
            second,
            &format!("may not be set beside {first}"),
        );
    }
}

/// `value` is `providerSpec.value`.
pub(super) fn check(value: &Field<'_>, name: &Field<'_>, findings: &mut Findings) {
    let (provider, system) =
        (member(value, "cloudProvider").str(), member(value, "operatingSystem"));
    let mut settings = Settings { spec: member(value, "cloudProviderSpec"), findings };
    let row = include_str!("clouds.txt")
        .lines()
        .find_map(|line| line.strip_prefix(provider)?.strip_prefix(' ')?.split_once(' '));
    let Some((systems, keys)) = row.filter(|_| settings.spec.members().next().is_some()) else {
        return;
    };
    let has_image = ["imageID", "imageReference", "customImage", "image"]
        .into_iter()
        .any(|key| settings.has(key));
    if systems != "*"
        && !has_image
        && ["ubuntu", "flatcar", "rockylinux", "rhel", "amzn2"].contains(&system.str())
        && !systems.contains(system.str())
    {
        settings.findings.invalid(
            &CLOUD,
            &system,
            format!("has no image at this provider, which knows {systems}"),
        );
    }
    check_keys(keys, &mut settings);
    match provider {
        "aws" => check_aws(system.str(), &mut settings),
        "azure" => check_azure(has_image, &mut settings),
        "gce" => check_gce(name, &mut settings),
        "hetzner" => check_hetzner(&mut settings),
        "kubevirt" => check_kubevirt(&mut settings),
        "vsphere" => check_vsphere(&mut settings),
        "anexia" => {
            settings.not_both("disks", "diskSize");
            settings.not_both("networks", "vlanID");
        }
        "equinixmetal" => settings.deny(
            !settings.has("metro") && !settings.has("facilities"),
            "metro",
            "must be set, or facilities",
        ),
        "nutanix" => settings.deny(
            settings.text("endpoint").contains("://"),
            "endpoint",
            "must be a host, without a scheme",
        ),
        "openstack" => {
            for key in ["instanceReadyCheckPeriod", "instanceReadyCheckTimeout"] {
                let is_number = settings.int(key).is_some_and(|number| number != 0);
                settings.deny(
                    is_number
                        || !settings.text(key).is_empty()
                            && duration::parse(settings.text(key)).is_err(),
                    key,
                    "must be a duration such as 2m",
                );
            }
            settings.warn(
                settings.has("rootDiskVolumeType") && !settings.has("rootDiskSizeGB"),
                "rootDiskVolumeType",
                "is ignored without rootDiskSizeGB",
            );
        }
        "vmware-cloud-director" => {
            settings.deny(
                !settings.has("network") && !settings.has("networks"),
                "network",
                "must be set, or networks",
            );
            settings.deny(
                settings.int("memoryMB").is_some_and(|size| size % 4 != 0),
                "memoryMB",
                "must be a multiple of 4",
            );
        }
        _ => {}
    }
}

fn check_keys(keys: &'static str, settings: &mut Settings<'_, '_>) {
    let plain = |key: &'static str| key.trim_end_matches(['#', '!']);
    for (marked, key) in keys.split(' ').map(|marked| (marked, plain(marked))) {
        let field = member(&settings.spec, key);
        settings.deny(marked.ends_with('!') && !settings.has(key), key, "must be set");
        settings.deny(
            marked.contains('#')
                && field.is_set()
                && field.int().is_none()
                && !may_have_placeholder(field.str()),
            key,
            "must be an unquoted integer",
        );
    }
    let known = Vec::from_iter(keys.split(' ').map(plain));
    // KubeVirt's keys were all replaced in v1.46.
    for (name, field) in settings.spec.members().take(256).filter(|(name, _)| {
        !keys.contains("virtualMachine") && !known.iter().any(|key| key.eq_ignore_ascii_case(name))
    }) {
        let is_word = name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        let meant = crate::syntax::spelling::closest(name, &known).filter(|_| is_word);
        let finding = settings.findings.forbidden(
            &CLOUD,
            &field,
            "is a key that machine-controller v1.66 refuses",
        );
        finding.doubtful().hint = meant.map(|meant| format!("did you mean {meant}?"));
    }
}

fn check_aws(system: &str, aws: &mut Settings<'_, '_>) {
    aws.one_of("diskType", &["standard", "gp2", "gp3", "io1", "sc1", "st1"]);
    aws.warn(
        matches!(aws.text("diskType"), "sc1" | "st1"),
        "diskType",
        "cannot hold a root volume",
    );
    let iops = aws.int("diskIops");
    aws.deny(
        aws.text("diskType") == "io1" && iops.is_none_or(|iops| !(100..=64000).contains(&iops)),
        "diskIops",
        "must be 100 to 64000 for io1",
    );
    aws.deny(
        aws.text("diskType") == "gp3" && iops.is_some_and(|iops| !(3000..=64000).contains(&iops)),
        "diskIops",
        "must be 3000 to 64000 for gp3",
    );
    aws.deny(
        aws.flag("isSpotInstance") == Some(true) && !aws.has("spotInstanceConfig"),
        "spotInstanceConfig",
        "must be set for a spot instance",
    );
    aws.warn(
        !aws.has("securityGroupIDs"),
        "securityGroupIDs",
        "should be set, as every release so far requires it",
    );
    aws.warn(
        aws.text("instanceProfile").starts_with("arn:"),
        "instanceProfile",
        "should be a name, not an ARN",
    );
    let zone = aws.text("availabilityZone");
    aws.deny(
        !zone.is_empty() && !zone.starts_with(aws.text("region")),
        "availabilityZone",
        "must be a zone of the region",
    );
    let family = aws.text("instanceType").split('.').next().unwrap_or_default();
    let is_arm = family == "a1"
        || family
            .split_once(|c: char| c.is_ascii_digit())
            .is_some_and(|(_, traits)| traits.starts_with('g'));
    aws.deny(
        is_arm && system == "flatcar" && !aws.has("ami"),
        "instanceType",
        "is arm64, for which Flatcar needs an ami",
    );
    aws.warn(
        member(&aws.spec, "tags").get("Name").is_set(),
        "tags",
        "should not have Name, which machine-controller sets too",
    );
}

fn check_azure(has_image: bool, azure: &mut Settings<'_, '_>) {
    let zones = member(&azure.spec, "zones").items().count();
    azure.deny(zones > 1, "zones", "may have only one zone, as each machine is put in all of them");
    azure.deny(
        zones == 1
            && azure.has("availabilitySet")
            && azure.flag("assignAvailabilitySet") != Some(false),
        "zones",
        "may not be set beside an availability set",
    );
    azure.deny(
        !has_image && azure.int("osDiskSize").is_some_and(|size| (1..30).contains(&size)),
        "osDiskSize",
        "must be at least 30, the size of the image",
    );
    azure.one_of("osDiskSKU", &["Standard_LRS", "StandardSSD_LRS", "Premium_LRS"]);
    azure
        .one_of("dataDiskSKU", &["Standard_LRS", "StandardSSD_LRS", "Premium_LRS", "UltraSSD_LRS"]);
    azure.one_of("publicIPSKU", &["Basic", "basic", "Standard", "standard"]);
    let is_premium =
        azure.text("vmSize").split('_').nth(1).is_none_or(|size| size.to_lowercase().contains('s'));
    azure.warn(
        azure.text("osDiskSKU") == "Premium_LRS" && !is_premium,
        "osDiskSKU",
        "needs a vmSize with premium storage, such as Standard_D4s_v3",
    );
    let is_standard = |key| azure.text(key).eq_ignore_ascii_case("standard");
    let mixes = azure.flag("assignPublicIP") == Some(true)
        && is_standard("loadBalancerSku")
        && !is_standard("publicIPSKU");
    azure.warn(
        mixes,
        "publicIPSKU",
        "should be standard, or the machine cannot join a standard load balancer",
    );
}

fn check_gce(name: &Field<'_>, gce: &mut Settings<'_, '_>) {
    gce.one_of("diskType", &["pd-standard", "pd-ssd"]);
    gce.deny(
        gce.int("diskSize").is_some_and(|size| size != 0 && size < 10),
        "diskSize",
        "must be at least 10",
    );
    gce.deny(
        gce.flag("preemptible") == Some(true) && gce.flag("automaticRestart") == Some(true),
        "automaticRestart",
        "may not be set for a preemptible machine",
    );
    gce.deny(
        gce.text("zone").ends_with(|c: char| c.is_ascii_digit()),
        "zone",
        "must be a zone such as europe-west3-a, not a region",
    );
    let is_foreign = |text: &str| {
        text.contains(|c: char| c.is_ascii_uppercase() || "./".contains(c))
            && !may_have_placeholder(text)
    };
    gce.deny(
        member(&gce.spec, "labels")
            .members()
            .any(|(key, value)| is_foreign(key) || is_foreign(value.str())),
        "labels",
        "must have only lower-case letters, digits, '-' and '_'",
    );
    if name.str().starts_with(|c: char| c.is_ascii_digit()) || name.str().contains('.') {
        gce.findings.invalid(
            &CLOUD,
            name,
            "must start with a letter and have no dot, as instances are named after it",
        );
    }
}

fn check_hetzner(hetzner: &mut Settings<'_, '_>) {
    hetzner.not_both("location", "datacenter");
    hetzner.warn(
        hetzner.text("location").contains("-dc"),
        "location",
        "should be a location such as fsn1, not a datacenter",
    );
    let is_retired = hetzner
        .text("serverType")
        .strip_prefix("cx")
        .is_some_and(|size| size.ends_with(['1', '2']));
    hetzner.warn(is_retired, "serverType", "can no longer be ordered");
    let is_private = hetzner.flag("assignPublicIPv4") == Some(false)
        && hetzner.flag("assignPublicIPv6") == Some(false);
    hetzner.deny(
        is_private && !hetzner.has("networks"),
        "networks",
        "must be set for a server without a public address",
    );
    for name in ["networks", "firewalls"]
        .into_iter()
        .flat_map(|key| member(&hetzner.spec, key).items())
        .filter(|name| !name.is_set())
    {
        hetzner.findings.required(&CLOUD, &name, "must be a name or an id");
    }
}

fn check_kubevirt(kubevirt: &mut Settings<'_, '_>) {
    let machine = member(&kubevirt.spec, "virtualMachine");
    for size in ["template.memory", "template.primaryDisk.size"].map(|field| machine.get(field)) {
        let bytes = size.value.as_f64().or(quantity::parse(size.str()));
        if (size.value.is_number() || size.str().starts_with(|c: char| c.is_ascii_digit()))
            && bytes.is_none_or(|bytes| bytes < 1e6)
        {
            kubevirt.findings.invalid(&CLOUD, &size, "must be a quantity with a unit, such as 4Gi");
        }
    }
    if machine.text("dnsPolicy") == "None" && !machine.get("dnsConfig.nameservers").is_set() {
        kubevirt.findings.required(
            &CLOUD,
            &machine.get("dnsConfig.nameservers"),
            "must be set when dnsPolicy is None",
        );
    }
}

fn check_vsphere(vsphere: &mut Settings<'_, '_>) {
    vsphere.not_both("datastore", "datastoreCluster");
    vsphere.not_both("networks", "vmNetName");
    vsphere.deny(
        !vsphere.has("datastore") && !vsphere.has("datastoreCluster"),
        "datastore",
        "must be set, or datastoreCluster",
    );
    vsphere.deny(
        (vsphere.flag("vmAntiAffinity") == Some(true) || vsphere.has("vmGroup"))
            && !vsphere.has("cluster"),
        "cluster",
        "must be set for anti-affinity or a VM group",
    );
    vsphere.deny(
        vsphere.int("memoryMB").is_some_and(|size| size % 4 != 0),
        "memoryMB",
        "must be a multiple of 4",
    );
    vsphere.warn(
        vsphere.int("memoryMB").is_some_and(|size| size < 2048),
        "memoryMB",
        "is too little for a node",
    );
    vsphere.warn(
        vsphere.has("username") && !vsphere.has("vsphereURL"),
        "vsphereURL",
        "should be set beside the login, unless machine-controller's environment has it",
    );
}
