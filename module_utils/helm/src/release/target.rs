//! The release that a task is about: its name, its namespace and its cluster.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use reconcile::Engine;
use task::Task;

use crate::command::Command;
use crate::program::{Connection, Helm, RequestedConnection};

/// A release by its name, namespace and cluster, whether or not it exists. We read it, and helm writes it.
pub struct ReleaseTarget {
    /// The helm that writes the release.
    pub helm: Helm,
    /// The client that reads the release; `None` where helm is a wrapper that alone knows its cluster.
    pub(super) engine: Option<Rc<Engine>>,
    pub(super) namespace: String,
    pub(super) name: String,
}

/// The releases of one namespace of one cluster.
pub struct Releases {
    pub(super) helm: Helm,
    pub(super) engine: Option<Rc<Engine>>,
    pub(super) namespace: String,
}

impl Releases {
    /// Points `helm` at the cluster of `engine`. Without a `namespace`, it is that of the kubeconfig's context.
    pub fn new(
        mut helm: Helm,
        engine: Option<Engine>,
        requested: RequestedConnection,
        namespace: Option<String>,
    ) -> Self {
        let engine = engine.map(Rc::new);
        let namespace = match (namespace, &engine) {
            (Some(namespace), _) => namespace,
            (None, Some(engine)) => engine.cluster.default_namespace().into(),
            (None, None) => "default".into(),
        };
        helm.connection = engine.clone().map(|engine| Connection::new(engine, requested));
        // A plugin that fetches values or a chart takes the namespace from here, also in a call that has no
        // `--namespace`.
        helm.set_variable("HELM_NAMESPACE", &namespace);
        Self { helm, engine, namespace }
    }

    /// The release of this name.
    pub fn named(self, name: String) -> Result<ReleaseTarget> {
        ensure!(!text::is_blank(&name), "release_name is empty");
        let Self { helm, engine, namespace } = self;
        Ok(ReleaseTarget { helm, engine, namespace, name })
    }
}

impl ReleaseTarget {
    /// The client, for work that helm cannot do. `purpose` goes on from "it cannot" in the error.
    pub(super) fn engine_to(&self, purpose: &str) -> Result<&Engine> {
        self.engine.as_deref().with_context(|| {
            format!(
                "{}: it cannot {purpose}, since only {} knows its cluster; set kubeconfig",
                self.id(),
                self.helm.name()
            )
        })
    }

    pub(super) fn task(&self) -> &Task {
        &self.helm.task
    }

    /// How messages name the release.
    pub(super) fn id(&self) -> String {
        format!("Release {}/{}", self.namespace, self.name)
    }

    /// A call of helm that is about this release.
    pub(super) fn command(&self, subcommand: &'static str) -> Command {
        Command::new(subcommand).operand(&self.name).option("namespace", &self.namespace)
    }
}
