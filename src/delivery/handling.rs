//! What a delivering tool does with the objects that it has applied.

use serde_json::Value;

const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
const FLUX_RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
const FLUX_APPLY: &str = "kustomize.toolkit.fluxcd.io/ssa";
const FLUX_FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
const HELM_POLICY: &str = "helm.sh/resource-policy";
const HELM_HOOK: &str = "helm.sh/hook";
const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const ARGO_HOOK: &str = "argocd.argoproj.io/hook";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handling {
    pub tool: Tool,
    /// Whether an object that has left the source is deleted.
    pub prunes: bool,
    /// Whether the objects are deleted with the one that delivers them.
    pub cascades: bool,
    /// Whether nothing is applied or deleted for now.
    pub is_suspended: bool,
    pub recreation: Recreation,
    /// Whether Argo CD replaces every object, so that one which asks for force is made anew.
    pub replaces: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    /// Nothing says how the files are applied.
    Unknown,
    Flux,
    Helm,
    ArgoCd,
}

/// When an edited object is deleted and made anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Recreation {
    Never,
    IfRefused,
    Always,
}

/// Why an object is no longer delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Removal {
    LeftTheSource,
    DelivererIsDeleted,
}

impl Handling {
    /// Where nothing says how files are applied, what is removed counts as pruned.
    pub(crate) const PRESUMED: Self = Self {
        tool: Tool::Unknown,
        prunes: true,
        cascades: true,
        is_suspended: false,
        recreation: Recreation::Never,
        replaces: false,
    };

    /// Whether `object`, as it was last applied, is deleted. Its own annotations count too.
    pub(crate) fn deletes(self, object: &Value, removal: Removal) -> bool {
        let marks = Marks(object);
        let is_kept = match self.tool {
            Tool::Unknown => false,
            // Flux also spares a stored object that is marked `reconcile: disabled` or
            // `ssa: Ignore`. But it never applies a manifest with such a mark, so the stored
            // object need not have it (`shouldSkipApply` in fluxcd/pkg `ssa/manager_apply.go`).
            Tool::Flux => marks.has_for_flux(FLUX_PRUNE, "disabled"),
            Tool::Helm => marks.lists(HELM_POLICY, "keep") || marks.is_helm_hook(),
            Tool::ArgoCd => marks.is_kept_by_argo_cd(removal),
        };
        let is_asked_for = match removal {
            Removal::LeftTheSource => self.prunes,
            Removal::DelivererIsDeleted => self.cascades,
        };
        is_asked_for && !is_kept
    }

    /// When `object` is made anew. Its own annotations count too.
    pub(crate) fn recreates(self, object: &Value) -> Recreation {
        let marks = Marks(object);
        let is_upgrade_hook =
            || ["pre-upgrade", "post-upgrade"].iter().any(|hook| marks.lists(HELM_HOOK, hook));
        self.recreation.max(match self.tool {
            Tool::Unknown => marks.recreation_by_flux().max(self.recreation_by_argo_cd(marks)),
            Tool::Flux => marks.recreation_by_flux(),
            Tool::Helm if is_upgrade_hook() => Recreation::Always,
            Tool::Helm => Recreation::Never,
            Tool::ArgoCd if marks.is_generated() => Recreation::Never,
            Tool::ArgoCd if marks.is_helm_hook() => Recreation::Always,
            Tool::ArgoCd => self.recreation_by_argo_cd(marks),
        })
    }

    /// Whether an edit of `object` reaches the one that the cluster has.
    pub(crate) fn applies_edits(self, object: &Value) -> bool {
        let skips =
            [(FLUX_RECONCILE, "disabled"), (FLUX_APPLY, "Ignore"), (FLUX_APPLY, "IfNotPresent")];
        self.tool != Tool::Flux
            || !skips.iter().any(|(key, value)| Marks(object).has_for_flux(key, value))
    }

    /// See `applyObject` in gitops-engine `pkg/sync/sync_context.go`. A hook is deleted before or
    /// after each run.
    fn recreation_by_argo_cd(self, marks: Marks<'_>) -> Recreation {
        let forces =
            self.recreation != Recreation::Never || marks.lists(ARGO_OPTIONS, "Force=true");
        let replaces = self.replaces || marks.lists(ARGO_OPTIONS, "Replace=true");
        if marks.is_argo_hook() || forces && replaces {
            Recreation::Always
        } else if forces {
            Recreation::IfRefused
        } else {
            Recreation::Never
        }
    }
}

/// What the metadata of an object tells the tools.
#[derive(Clone, Copy)]
struct Marks<'a>(&'a Value);

impl<'a> Marks<'a> {
    fn metadata(self, member: &str) -> Option<&'a Value> {
        self.0.get("metadata")?.get(member)
    }

    fn annotation(self, key: &str) -> Option<&'a str> {
        self.metadata("annotations")?.get(key)?.as_str()
    }

    /// Flux takes a label too, and ignores case (`AnyInMetadata` in fluxcd/pkg `ssa/utils`).
    fn has_for_flux(self, key: &str, value: &str) -> bool {
        let label = self.metadata("labels").and_then(|labels| labels.get(key)?.as_str());
        [label, self.annotation(key)].iter().flatten().any(|it| it.eq_ignore_ascii_case(value))
    }

    /// Whether `item` is among those that an annotation separates with commas.
    fn lists(self, key: &str, item: &str) -> bool {
        self.annotation(key).is_some_and(|list| list.split(',').any(|it| it.trim() == item))
    }

    fn is_helm_hook(self) -> bool {
        self.annotation(HELM_HOOK).is_some_and(|hooks| hooks != "crd-install")
    }

    fn is_argo_hook(self) -> bool {
        self.annotation(ARGO_HOOK).is_some_and(|hooks| hooks != "Skip")
    }

    /// The controller of ApplicationSets reads none of the annotations that steer a sync.
    fn is_generated(self) -> bool {
        let owners = self.metadata("ownerReferences").and_then(Value::as_array);
        let mut kinds = owners.into_iter().flatten().filter_map(|owner| owner.get("kind"));
        kinds.any(|kind| kind == "ApplicationSet")
    }

    fn recreation_by_flux(self) -> Recreation {
        if self.has_for_flux(FLUX_FORCE, "enabled") {
            Recreation::IfRefused
        } else {
            Recreation::Never
        }
    }

    /// See `pruneObject` in gitops-engine and `shouldBeDeleted` in Argo CD's
    /// `controller/appcontroller.go`. The value `confirm` only delays a deletion.
    fn is_kept_by_argo_cd(self, removal: Removal) -> bool {
        match removal {
            _ if self.is_generated() => false,
            Removal::LeftTheSource => {
                self.lists(ARGO_OPTIONS, "Prune=false")
                    || self.is_argo_hook()
                    || self.is_helm_hook()
            }
            Removal::DelivererIsDeleted => {
                self.lists(ARGO_OPTIONS, "Delete=false")
                    || self.lists(HELM_POLICY, "keep")
                    || self.0.get("kind").is_some_and(|kind| kind == "CustomResourceDefinition")
            }
        }
    }
}
