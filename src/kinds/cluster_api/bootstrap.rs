//! What a new machine is told to do, judged for the machines that will do it.
//!
//! The rules in `kubeadm` are for that distribution alone. All others are for every distribution.

mod commands;
mod components;
mod containerd;
mod disks;
mod files_and_users;
mod flag_values;
mod flags;
mod format;
mod gates;
mod instance_data;
mod kube_vip;
mod kubeadm;
mod kubelet;
mod machines;
mod node;
mod order;
mod overrides;
mod pasting;
mod releases;
mod subject;
#[cfg(test)]
mod tests;

pub(super) use self::kube_vip::KubeVip;
use self::machines::Machines;
use self::subject::{Holder, Scripts, Subject};
use super::review::Review;
use crate::checks::first_boot;
use crate::model::bootstrap::{Bootstrap, Format};
use crate::model::group::{ControlPlaneTemplate, Group};
use crate::policy::{Findings, Rule};

pub(super) const ALL_RULES: &[&[&Rule]] = &[
    first_boot::RULES,
    first_boot::files::RULES,
    first_boot::users::RULES,
    commands::RULES,
    components::RULES,
    containerd::RULES,
    disks::RULES,
    flag_values::RULES,
    flags::RULES,
    format::RULES,
    gates::RULES,
    instance_data::RULES,
    kube_vip::RULES,
    kubeadm::RULES,
    kubeadm::ignition::RULES,
    kubeadm::named_files::RULES,
    kubeadm::patches::RULES,
    kubeadm::registry::RULES,
    kubeadm::volumes::RULES,
    node::RULES,
    order::RULES,
    pasting::RULES,
];

pub(super) fn check_template(review: &Review<'_, Bootstrap>, findings: &mut Findings) {
    let uses = Machines::using(review.new.id(), review.neighbours);
    check(review, &review.new.fields, Holder::Workers, &uses, findings);
}

pub(super) fn check_of_control_plane(review: &Review<'_, Group>, findings: &mut Findings) {
    let Some(bootstrap) = review.new.own_bootstrap() else { return };
    let machines = Machines::of_group(review.new, review.neighbours);
    check(review, bootstrap, Holder::ControlPlane, &[machines], findings);
}

pub(super) fn check_control_plane_template(
    review: &Review<'_, ControlPlaneTemplate>,
    findings: &mut Findings,
) {
    let uses = Machines::using(review.new.id(), review.neighbours);
    check(review, &review.new.bootstrap, Holder::ControlPlaneTemplate, &uses, findings);
}

/// Judges `bootstrap` once for each sort of machines that gets it.
fn check<T>(
    review: &Review<'_, T>,
    bootstrap: &Bootstrap,
    holder: Holder,
    uses: &[Machines],
    findings: &mut Findings,
) {
    let scripts = Scripts::of(bootstrap);
    let classes = review.neighbours.naming(review.new.id()).found;
    for machines in uses {
        let subject = Subject {
            bootstrap,
            holder,
            is_update: review.old.is_some(),
            machines,
            scripts: &scripts,
            classes: &classes,
            neighbours: review.neighbours,
        };
        let found = findings.added_by(|findings| check_on_machines(&subject, findings));
        overrides::doubt_what_may_be_replaced(&subject, found);
        kubeadm::check_what_cluster_api_refuses(&subject, findings);
    }
}

/// Finds what would go wrong on a machine that got the bootstrap as it is written.
fn check_on_machines(subject: &Subject<'_>, findings: &mut Findings) {
    if subject.format() != Format::Unknown {
        files_and_users::check(subject, findings);
        despite_placeholders(findings, |findings| {
            format::check(subject, findings);
            pasting::check(subject, findings);
            instance_data::check(subject, findings);
            containerd::check(subject, findings);
        });
    }
    if subject.format() == Format::CloudConfig {
        despite_placeholders(findings, |findings| {
            order::check(subject, findings);
            commands::check(subject, findings);
        });
    }
    disks::check(subject, findings);
    node::check(subject, findings);
    kubeadm::check(subject, findings);
    if subject.is_control_plane() {
        components::check(subject, findings);
        despite_placeholders(findings, |findings| kube_vip::check(subject, findings));
    }
}

/// Runs `check`, and keeps its findings even if their field has a placeholder. A script or a list
/// of labels often has one far from the fault, and the engine would otherwise drop the finding.
fn despite_placeholders(findings: &mut Findings, check: impl FnOnce(&mut Findings)) {
    for finding in findings.added_by(check) {
        finding.despite_placeholders();
    }
}

/// Whether `text` contains one of `words`.
fn contains_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}
