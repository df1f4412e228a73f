//! The place of one release, which we read and helm writes: one server, one user and one namespace for both.

use anyhow::{Result, ensure};
use cluster::Exported;
use raw_module::Task;
use reconcile::Engine;

use crate::command::Command;
use crate::program::Helm;

/// They would beat the kubeconfig that helm is given, which has taken them in already.
const CLUSTER_VARIABLES: [&str; 8] = [
    "HELM_KUBECONTEXT",
    "HELM_KUBEAPISERVER",
    "HELM_KUBETOKEN",
    "HELM_KUBECAFILE",
    "HELM_KUBEINSECURE_SKIP_TLS_VERIFY",
    "HELM_KUBETLS_SERVER_NAME",
    "HELM_KUBEASUSER",
    "HELM_KUBEASGROUPS",
];

/// The place of one release.
pub struct Site {
    /// What writes it.
    pub helm: Helm,
    /// `None` where helm is a wrapper that alone knows its cluster.
    pub(super) engine: Option<Engine>,
    pub(super) namespace: String,
    pub(super) name: String,
}

impl Site {
    /// Without a `namespace`, the context's.
    pub fn new(helm: Helm, engine: Option<Engine>, namespace: Option<String>, name: String) -> Result<Self> {
        ensure!(!name.trim().is_empty(), "release_name is empty");
        let default = engine.as_ref().map_or("default", |engine| engine.cluster.default_namespace());
        Ok(Self { namespace: namespace.unwrap_or_else(|| default.into()), helm, engine, name })
    }

    pub(super) fn task(&self) -> &Task {
        &self.helm.task
    }

    /// How messages name the release.
    pub(super) fn id(&self) -> String {
        format!("Release {}/{}", self.namespace, self.name)
    }

    /// A call of helm that is about this release.
    pub(super) fn command(&self, subcommand: &'static str) -> Result<Command> {
        let mut command = Command::new(subcommand).operand(&self.name).option("namespace", &self.namespace);
        let Some(engine) = &self.engine else { return Ok(command) };
        let Exported { document, file_of_user } = engine.cluster.endpoint().export();
        let own = self.helm.private_file("kubeconfig", document.to_string())?;
        command.variables.extend(CLUSTER_VARIABLES.map(|name| (name, None)));
        // A wrapper that forces another kubeconfig on helm then fails for want of the context, and writes nowhere.
        let command = command.option("kube-context", Exported::CONTEXT);
        Ok(command.variable("KUBECONFIG", std::env::join_paths([own].into_iter().chain(file_of_user))?))
    }
}
