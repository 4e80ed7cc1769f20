//! What would happen to a machine made from the template.

use std::fmt::Write;

use super::capacity::Capacity;
use super::fleet::{Host, boot_fault};
use super::image::{ImageLookup, STOCK};
use super::spec::Machine;
use super::{TinkerbellTemplateSpec, cluster};
use crate::kinds::tinkerbell::boot::Mode;
use crate::policy::{Lookup, RenderOptions, Rendering, Request, Section};

pub(super) fn render(
    request: &Request<'_, TinkerbellTemplateSpec>,
    options: &RenderOptions,
) -> Rendering {
    let mut sections = workflow_sections(request, options);
    sections.extend(hardware_sections(request.new.spec.machine(), request.lookup));
    Rendering { sections, objects: Vec::new() }
}

fn section(title: &str, text: impl Into<String>) -> Section {
    Section { title: title.to_owned(), text: text.into() }
}

/// Where the workflow comes from, and which image the built-in one writes.
fn workflow_sections(
    request: &Request<'_, TinkerbellTemplateSpec>,
    options: &RenderOptions,
) -> Vec<Section> {
    let machine = request.new.spec.machine();
    if !machine.template_override.is_empty() {
        return vec![section("Workflow", "this template's templateOverride")];
    }
    let cluster = cluster::resolve(request.new.raw, request.lookup);
    let workflow = match &cluster {
        Some(cluster) if cluster.has_workflow => {
            return vec![section(
                "Workflow",
                format!("that of TinkerbellCluster {}", cluster.name),
            )];
        }
        Some(_) => "the built-in one",
        None => {
            "the built-in one\nIts cluster is not in the input, so the provider's defaults are assumed."
        }
    };
    let fallback = cluster.as_ref().map_or(STOCK, |cluster| cluster.image.defaulted());
    let version = options.kubernetes_version.as_deref().unwrap_or("KUBERNETES_VERSION");
    let url = ImageLookup::of(machine).or(fallback).url(version);
    let image = url.as_deref().unwrap_or("not known: the format is more than nodegate evaluates");
    vec![section("Workflow", workflow), section("Image", image)]
}

fn hardware_sections(machine: &Machine, lookup: Lookup<'_>) -> Vec<Section> {
    let Some(hosts) = machine.hardware_affinity.ranked(lookup) else {
        return vec![section("Hardware", "none that matches is in the input")];
    };
    let annotations = Capacity::of_hosts(&hosts).annotations().into_iter();
    let lines = annotations.filter_map(|(key, value)| Some(format!("{key}: {}\n", value?)));
    vec![
        section("Hardware, in the order that it is picked", table(machine, &hosts)),
        section("Capacity", String::from_iter(lines)),
    ]
}

fn table(machine: &Machine, hosts: &[Host]) -> String {
    let name = |host: &Host| format!("{}/{}", host.namespace, host.name);
    let width = hosts.iter().map(|host| name(host).len()).fold("NAME".len(), usize::max);
    let mut table = format!("{:width$}  SCORE  OUTCOME\n", "NAME");
    for host in hosts {
        let score = machine.hardware_affinity.score(host);
        let _ = write!(table, "{:width$}  {score:5}  {}", name(host), outcome(machine, host));
        if let Some(own) = host.workflow.as_ref().filter(|_| machine.template_override.is_empty()) {
            let _ = write!(table, "; runs its own Template {own}");
        }
        table.push('\n');
    }
    table
}

/// What a new machine would find on this host.
fn outcome(machine: &Machine, host: &Host) -> String {
    if host.is_claimed {
        "claimed".to_owned()
    } else if let Some(lack) = host.lacks {
        format!("unusable: {lack}")
    } else if let Some(fault) = boot_fault(machine, host) {
        format!("free, but {fault}")
    } else if Mode::of(&machine.boot_options) == Mode::Iso {
        format!("boots {}", iso_url_for(&machine.boot_options.iso_url, &host.instance_id))
    } else {
        "free".to_owned()
    }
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
