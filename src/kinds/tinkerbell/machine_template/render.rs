//! What would happen to a machine made from the template.

use std::fmt::Write;

use super::capacity::Capacity;
use super::fleet::{Host, boot_fault};
use super::spec::Machine;
use super::{TinkerbellTemplateSpec, cluster, image};
use crate::kinds::tinkerbell::boot::Mode;
use crate::policy::{RenderOptions, Rendering, Request, Section};

pub(super) fn render(
    request: &Request<'_, TinkerbellTemplateSpec>,
    options: &RenderOptions,
) -> Rendering {
    let machine = request.new.spec.machine();
    let cluster = cluster::resolve(request.new.raw, request.lookup);
    let mut sections = Vec::new();
    let mut add =
        |title: &str, text: String| sections.push(Section { title: title.to_owned(), text });

    if !machine.template_override.is_empty() {
        add("Workflow", "this template's templateOverride".to_owned());
    } else if let Some(cluster) = cluster.as_ref().filter(|cluster| cluster.has_workflow) {
        add("Workflow", format!("that of TinkerbellCluster {}", cluster.name));
    } else {
        let version = options.kubernetes_version.as_deref().unwrap_or("KUBERNETES_VERSION");
        let given =
            cluster.as_ref().map(|cluster| cluster.image_fields.each_ref().map(Option::as_deref));
        let url = machine.image_url(with_stock_values(given.unwrap_or_default()), version);
        let caveat = if cluster.is_some() {
            ""
        } else {
            "\nIts cluster is not in the input, so the provider's defaults are assumed."
        };
        add("Workflow", format!("the built-in one{caveat}"));
        add(
            "Image",
            url.unwrap_or_else(|| {
                "not known: the format is more than nodegate evaluates".to_owned()
            }),
        );
    }
    match machine.hardware_affinity.ranked(request.lookup) {
        None => add("Hardware", "none that matches is in the input".to_owned()),
        Some(hosts) => {
            add("Hardware, in the order that it is picked", table(machine, &hosts));
            let annotations = Capacity::of_hosts(&hosts).annotations().into_iter();
            add(
                "Capacity",
                annotations
                    .filter_map(|(key, value)| Some(format!("{key}: {}\n", value?)))
                    .collect(),
            );
        }
    }
    Rendering { sections, objects: Vec::new() }
}

/// A cluster's image fields once the provider has defaulted them. Its CRD fills only a registry or
/// a distro that is absent, and its webhook a format or a version that is empty too.
fn with_stock_values([format, registry, distro, version]: [Option<&str>; 4]) -> [&str; 4] {
    let [stock_format, stock_registry, stock_distro, stock_version] = image::STOCK;
    let distro = distro.unwrap_or(stock_distro);
    let stock_version = if distro.eq_ignore_ascii_case(stock_distro) { stock_version } else { "" };
    [
        format.filter(|format| !format.is_empty()).unwrap_or(stock_format),
        registry.unwrap_or(stock_registry),
        distro,
        version.filter(|version| !version.is_empty()).unwrap_or(stock_version),
    ]
}

fn table(machine: &Machine, hosts: &[Host]) -> String {
    let name = |host: &Host| format!("{}/{}", host.namespace, host.name);
    let width =
        hosts.iter().map(|host| name(host).len()).max().unwrap_or_default().max("NAME".len());
    let mut table = format!("{:width$}  SCORE  OUTCOME\n", "NAME");
    for host in hosts {
        let mut outcome = match (host.lacks, boot_fault(machine, host)) {
            _ if host.is_claimed => "claimed".to_owned(),
            (Some(lack), _) => format!("unusable: {lack}"),
            (None, Some(fault)) => format!("free, but {fault}"),
            (None, None) if Mode::of(&machine.boot_options) == Mode::Iso => {
                format!("boots {}", iso_url_for(&machine.boot_options.iso_url, &host.instance_id))
            }
            (None, None) => "free".to_owned(),
        };
        if let Some(own) = host.workflow.as_ref().filter(|_| machine.template_override.is_empty()) {
            let _ = write!(outcome, "; runs its own Template {own}");
        }
        let _ = writeln!(
            table,
            "{:width$}  {:5}  {outcome}",
            name(host),
            machine.hardware_affinity.score(host)
        );
    }
    table
}

/// The URL with the host's id before the file's name. It is edited as text because a URL parser
/// would normalise the host and the port, which the provider does not.
pub(super) fn iso_url_for(url: &str, instance_id: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let (rest, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    let id = instance_id.replacen(':', "-", 5);
    let mut segments = Vec::new();
    for segment in folder.split('/').chain([id.as_str(), file]) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    format!("{}://{authority}/{}{query}", scheme.to_lowercase(), segments.join("/"))
}
