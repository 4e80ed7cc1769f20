use super::*;

const OPTIONS: &str = "argocd.argoproj.io/sync-options";

fn by(tool: Tool) -> Handling {
    Handling { tool, ..Handling::PRESUMED }
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn for_flux(key: &str, value: &str) -> Value {
    annotated(&format!("kustomize.toolkit.fluxcd.io/{key}"), value)
}

#[test]
fn each_tool_spares_only_what_is_marked_for_it() {
    let label = json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/prune": "Disabled"}}});
    let keep = annotated("helm.sh/resource-policy", "keep");
    let owned = json!({"metadata": {"ownerReferences": [{"kind": "ApplicationSet"}]}});
    for (tool, object, expected) in [
        (Tool::Flux, label.clone(), [false, false]),
        (Tool::Flux, for_flux("prune", "enabled"), [true, true]),
        (Tool::Flux, for_flux("reconcile", "disabled"), [true, true]),
        (Tool::Flux, keep.clone(), [true, true]),
        (Tool::Helm, keep.clone(), [false, false]),
        (Tool::Helm, annotated("helm.sh/hook", "pre-install"), [false, false]),
        (Tool::Helm, label, [true, true]),
        (Tool::ArgoCd, keep, [true, false]),
        (Tool::ArgoCd, annotated(OPTIONS, "Validate=false, Prune=false"), [false, true]),
        (Tool::ArgoCd, annotated(OPTIONS, "Delete=false"), [true, false]),
        (Tool::ArgoCd, annotated(OPTIONS, "Prune=confirm,Delete=confirm"), [true, true]),
        (Tool::ArgoCd, merged(annotated(OPTIONS, "Prune=false"), owned), [true, true]),
    ] {
        let removals = [Removal::LeftTheSource, Removal::DelivererIsDeleted];
        assert_eq!(removals.map(|it| by(tool).deletes(&object, it)), expected, "{tool:?} {object}");
        assert_eq!(removals.map(|it| by(Tool::Unknown).deletes(&object, it)), [true, true]);
    }
}

#[test]
fn force_and_hooks_make_an_object_anew() {
    let replacing = Handling { replaces: true, ..by(Tool::ArgoCd) };
    for (handling, object, expected) in [
        (by(Tool::Flux), for_flux("force", "enabled"), Recreation::IfRefused),
        (by(Tool::Unknown), for_flux("force", "enabled"), Recreation::IfRefused),
        (by(Tool::ArgoCd), for_flux("force", "enabled"), Recreation::Never),
        (by(Tool::ArgoCd), annotated(OPTIONS, "Replace=true"), Recreation::Never),
        (by(Tool::ArgoCd), annotated(OPTIONS, "Force=true"), Recreation::IfRefused),
        (replacing, annotated(OPTIONS, "Force=true"), Recreation::Always),
        (by(Tool::Unknown), annotated(OPTIONS, "Force=true,Replace=true"), Recreation::Always),
        (by(Tool::ArgoCd), annotated("argocd.argoproj.io/hook", "Sync"), Recreation::Always),
        (by(Tool::ArgoCd), annotated("helm.sh/hook", "post-install"), Recreation::Always),
        (by(Tool::Helm), annotated("helm.sh/hook", "post-install"), Recreation::Never),
        (
            by(Tool::Helm),
            annotated("helm.sh/hook", "post-install,post-upgrade"),
            Recreation::Always,
        ),
    ] {
        assert_eq!(handling.recreates(&object), expected, "{handling:?} {object}");
    }
}

#[test]
fn only_flux_can_be_told_to_skip_edits() {
    for object in [
        for_flux("ssa", "IfNotPresent"),
        for_flux("ssa", "ignore"),
        for_flux("reconcile", "disabled"),
    ] {
        assert!(!by(Tool::Flux).applies_edits(&object) && by(Tool::Unknown).applies_edits(&object));
    }
    assert!(by(Tool::Flux).applies_edits(&for_flux("ssa", "Merge")));
}
