//! A chart for one site, and a chart for all of them.

use super::objects::{Settings, Shape, in_namespace};
use super::{Files, Fleet, prefixed};

pub(crate) const SITE_CHART: &str = "charts/site";
pub(crate) const FLEET_CHART: &str = "charts/fleet";

pub(crate) fn values(shape: Shape, settings: &Settings) -> String {
    let lines = settings.iter().map(|(setting, value)| format!("{}: {value}\n", setting.key()));
    format!("shape: {}\n{}", shape.name(), String::from_iter(lines))
}

/// The chart with the template for one shape. Its objects name no namespace.
pub(crate) fn site_chart(shape: Shape, defaults: &Settings) -> Files {
    let name = shape.name();
    let manifests = shape.with_expressions(|it| format!("{{{{ .Values.{} }}}}", it.key()));
    let template = format!("{{{{ if eq .Values.shape \"{name}\" }}}}\n{manifests}{{{{ end }}}}\n");
    let mut files = chart(SITE_CHART, values(Shape::Stack, defaults));
    files.insert(format!("{SITE_CHART}/templates/{name}.yaml"), template);
    files
}

pub(super) fn fleet_chart(fleet: &Fleet) -> Files {
    let defaults = prefixed("  ", &values(Shape::Stack, &fleet.defaults));
    let mut all = format!("defaults:\n{defaults}sites:\n");
    let mut templates = Files::new();
    for site in &fleet.sites {
        let own = prefixed("    ", &values(site.shape, &site.own()));
        all += &site.listed(&format!("  -\n{own}"));
        let path = format!("{FLEET_CHART}/templates/{}.yaml", site.shape.name());
        templates.insert(path, loop_over_sites(site.shape));
    }
    chart(FLEET_CHART, all).into_iter().chain(templates).collect()
}

fn loop_over_sites(shape: Shape) -> String {
    let manifests = shape.with_expressions(|it| format!("{{{{ $site.{} }}}}", it.key()));
    format!(
        "{{{{ range .Values.sites }}}}
{{{{ $site := merge . $.Values.defaults }}}}
{{{{ if eq $site.shape \"{}\" }}}}
{}{{{{ end }}}}
{{{{ end }}}}
",
        shape.name(),
        in_namespace("{{ $site.site }}", &manifests)
    )
}

fn chart(folder: &str, values: String) -> Files {
    let name = folder.rsplit('/').next().unwrap();
    Files::from([
        (format!("{folder}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")),
        (format!("{folder}/values.yaml"), values),
    ])
}
