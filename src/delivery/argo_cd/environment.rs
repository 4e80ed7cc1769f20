//! The variables that Argo CD fills into some settings of a source.

use super::source::Job;
use crate::syntax::envsubst;

impl Job<'_> {
    /// Fills `$NAME` and `${NAME}`, as `Env.Envsubst` does. Any other variable is empty.
    pub(super) fn expand(&self, mut rest: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let bare = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let bare = after.split_at(bare.unwrap_or(after.len()));
            let braced = after.strip_prefix('{').map(|inside| inside.split_once('}'));
            let (name, following) = match braced {
                Some(Some(found)) => found,
                Some(None) => return expanded + rest.strip_prefix(before).unwrap_or_default(),
                None => bare,
            };
            if name.is_empty() {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            } else {
                expanded += &self.variable(name);
                rest = following;
            }
        }
        expanded + rest
    }

    /// See `newEnv` in `reposerver/repository/repository.go`.
    fn variable(&self, name: &str) -> String {
        match name {
            "ARGOCD_APP_NAME" => self.context.name.into(),
            "ARGOCD_APP_NAMESPACE" => self.context.namespace.into(),
            "ARGOCD_APP_PROJECT_NAME" => self.context.project.into(),
            "ARGOCD_APP_SOURCE_REPO_URL" => self.spec.repo_url.clone(),
            "ARGOCD_APP_SOURCE_PATH" => self.spec.path.0.clone(),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => self.spec.target_revision.0.clone(),
            _ if name.starts_with("ARGOCD_APP_REVISION") || envsubst::is_sealed(name) => {
                format!("${{{name}}}")
            }
            _ => String::new(),
        }
    }
}
