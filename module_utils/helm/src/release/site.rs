//! The place of one release, which we read and helm writes.

use std::rc::Rc;

use anyhow::{Result, ensure};
use reconcile::Engine;
use task::Task;

use crate::command::Command;
use crate::connection::{Chosen, Connection};
use crate::program::Helm;

/// The place of one release.
pub struct Site {
    /// What writes it.
    pub helm: Helm,
    /// `None` where helm is a wrapper that alone knows its cluster.
    pub(super) engine: Option<Rc<Engine>>,
    pub(super) namespace: String,
    pub(super) name: String,
}

impl Site {
    /// Without a `namespace`, the context's.
    pub fn new(
        mut helm: Helm,
        engine: Option<Engine>,
        chosen: Chosen,
        namespace: Option<String>,
        name: String,
    ) -> Result<Self> {
        ensure!(!name.trim().is_empty(), "release_name is empty");
        let engine = engine.map(Rc::new);
        let default = engine.as_ref().map_or("default", |engine| engine.cluster.default_namespace());
        let namespace = namespace.unwrap_or_else(|| default.into());
        helm.connection = engine.clone().map(|engine| Connection::new(engine, chosen));
        // For the plugins that fetch values and charts.
        helm.set_variable("HELM_NAMESPACE", &namespace);
        Ok(Self { helm, engine, namespace, name })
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
