//! What the path of a file says about it.

use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Nothing is applied from it, whatever it mentions.
    Inert,
    /// It is for CI. What it mentions is not applied, but it may set variables.
    Automation,
    /// This tool makes objects of it, and any of them may be machines.
    Program(&'static str),
    Values,
    PackedChart,
    /// It tells Flux or Argo CD which files or settings to take.
    Selection,
    /// It may give values to names.
    Data,
    Other,
}

pub(super) const HELM: &str = "Helm";
pub(super) const JSONNET: &str = "Jsonnet";

/// Patterns for the end of a path, in any case and divided by spaces. The first row that matches counts.
const PURPOSES: &[(Purpose, &str)] = &[
    // Prose, pictures and licences.
    (Purpose::Inert, "*.{md,mdx,markdown,rst,adoc,asciidoc,pdf,docx,pptx,odt} *.md.{j2,gotmpl}"),
    (
        Purpose::Inert,
        "*.{png,jpg,jpeg,gif,svg,webp,ico,mp4,drawio,excalidraw,puml,mmd,css,woff,woff2,ttf}",
    ),
    (Purpose::Inert, "{readme,license,licence,copying,notice,notes,changelog,authors}{,.txt}"),
    (
        Purpose::Inert,
        "{codeowners,owners,owners_aliases,maintainers} license-{mit,apache} licenses/*.txt",
    ),
    // The settings of editors, linters, bots, git and nodegate.
    (Purpose::Inert, ".{vscode,idea,devcontainer,renovate}/** .editorconfig .ds_store"),
    (
        Purpose::Inert,
        ".git{ignore,attributes,modules,keep} .dockerignore .{sops,nodegate}.{yaml,yml}",
    ),
    (Purpose::Inert, "{,.}renovate{,rc}{,.json,.json5} dependabot.{yaml,yml} mkdocs.{yaml,yml}"),
    (Purpose::Inert, ".{pre-commit,yamllint,yamlfmt,markdownlint,prettier,ansible-lint,gitleaks}*"),
    (Purpose::Automation, ".{github,gitea,forgejo}/{workflows,actions}/** .github/*"),
    (
        Purpose::Automation,
        ".{circleci,buildkite,woodpecker}/** .gitlab/{ci,*_templates}/** jenkinsfile",
    ),
    (
        Purpose::Automation,
        "{*.gitlab-ci,.travis,.drone,.woodpecker,azure-pipelines,bitbucket-pipelines}.{yaml,yml}",
    ),
    // The lock files of these tools choose what is rendered.
    (Purpose::Program(JSONNET), "*.{jsonnet,libsonnet} jsonnetfile{,.lock}.json"),
    (Purpose::Program("Timoni"), "timoni.{cue,ignore}"),
    (Purpose::Program("CUE"), "*.cue"),
    (Purpose::Program("KCL"), "*.k kcl.{mod,mod.lock,yaml}"),
    (Purpose::Program("Pkl"), "*.pkl pklproject{,.deps.json}"),
    (Purpose::Program("Dhall"), "*.dhall"),
    (Purpose::Program("Nickel"), "*.ncl"),
    (Purpose::Program("ytt"), "*.star *.lib.{yaml,yml} _ytt_lib/**"),
    (
        Purpose::Program("helmfile"),
        "helmfile*.{yaml,yml,lock,gotmpl} helmfile.d/** *.{yaml,yml}.gotmpl",
    ),
    (Purpose::Program("Fleet"), "fleet.{yaml,yml}"),
    (Purpose::Program(HELM), "chart.{yaml,lock} requirements.{yaml,lock}"),
    (Purpose::Inert, "*.lock *.lock.hcl package-lock.json pnpm-lock.yaml go.sum"),
    (Purpose::Selection, ".sourceignore .argocd-source*.yaml"),
    (Purpose::PackedChart, "*.tgz charts/*.tar.gz"),
    (Purpose::Values, "{values,values[-._]*,*[-._]values,values/**/*}.{yaml,yml,json}"),
    (Purpose::Data, "*.{yaml,yml,json,json5,toml,ini,cfg,conf,properties,csv,tsv,txt}"),
    (Purpose::Data, "*.{env,envrc,rc,vars,tfvars,tf,hcl,mk,sh,bash} {,.}env.* {,.}env"),
    (Purpose::Data, "{makefile,gnumakefile,justfile,hosts,inventory} {group,host}_vars/**"),
];

static MATCHERS: LazyLock<Vec<(Purpose, GlobSet)>> = LazyLock::new(|| {
    let glob = |pattern| {
        let pattern = format!("**/{pattern}");
        let mut builder = GlobBuilder::new(&pattern);
        builder.case_insensitive(true).literal_separator(true).empty_alternates(true).build().ok()
    };
    let matcher = |(purpose, patterns): &(Purpose, &'static str)| {
        Some((*purpose, GlobSet::new(patterns.split(' ').filter_map(glob)).ok()?))
    };
    PURPOSES.iter().filter_map(matcher).collect()
});

pub(super) fn purpose(path: &Path) -> Purpose {
    let path = globset::Candidate::new(path);
    let found = MATCHERS.iter().find(|(_, patterns)| patterns.is_match_candidate(&path));
    found.map_or(Purpose::Other, |(purpose, _)| *purpose)
}

#[cfg(test)]
#[test]
fn every_pattern_is_well_formed() {
    let written = Vec::from_iter(PURPOSES.iter().map(|(_, it)| it.split(' ').count()));
    assert_eq!(Vec::from_iter(MATCHERS.iter().map(|(_, it)| it.len())), written);
}
