//! The module `k8s_service`.

use anyhow::Result;
use manifest::definition::{Defaults, Definitions};
use plan::MergeType;
use reconcile::select::Selection;
use reconcile::{DataLoss, Instructions, Intent, Overrides, SingleObject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use task::Task;

use crate::compat::{Entries, Entry};
use crate::options::connection::Connection;
use crate::options::source::SourceOptions;
use crate::options::update::UpdateOptions;
use crate::options::wait::WaitOptions;

pub type Output = Entry;

/// Create, update and delete a Service.
///
/// An option that is omitted changes nothing. The options beat the definition, which may hold one Service.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    source: SourceOptions,
    #[serde(flatten)]
    update: UpdateOptions,
    #[serde(flatten)]
    wait: WaitOptions,
    /// The Service's name.
    #[schemars(length(min = 1))]
    name: String,
    /// The Service's namespace.
    #[schemars(length(min = 1))]
    namespace: String,
    /// Whether the Service is to exist.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// How the Service is reached. A new one is `ClusterIP` unless this says otherwise.
    r#type: Option<ServiceType>,
    /// The ports, as in `spec.ports`. Each matches a live port by name, or else by number and protocol.
    /// Live ports that match none stay, unless `apply`, `force` or the `merge` type removes them.
    ports: Option<Vec<Map<String, Value>>>,
    /// The labels of the Pods that receive the traffic.
    selector: Option<Map<String, Value>>,
    /// The kinds of patch to try, in order. `strategic-merge`, the default, merges the ports, and `merge` replaces them.
    /// `json` is an old name that works as `merge` does.
    #[schemars(extend("x-excludes" = ["apply"]))]
    merge_type: Option<Vec<PatchKind>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Present,
    Absent,
}

#[derive(Deserialize, JsonSchema, Serialize)]
enum ServiceType {
    #[serde(rename = "ClusterIP")]
    ClusterIp,
    NodePort,
    LoadBalancer,
    ExternalName,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum PatchKind {
    Json,
    Merge,
    StrategicMerge,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let instructions = args.instructions()?;
    let defaults = Defaults { api_version: "v1".into(), kind: Some("Service".into()), ..Defaults::default() };
    let definitions = match args.source.load(&args.connection, task).await? {
        Some(each) if !each.is_empty() => Definitions { each, defaults },
        Some(_) | None => Definitions::from_defaults(defaults),
    };

    let connect = async |access| args.connection.open(task, access).await;
    let applied = reconcile::apply(Selection::Definitions(definitions), &instructions, connect, task).await?;
    Ok(Entries::converged(applied.into_reports(), &instructions, task).into_results())
}

impl Args {
    fn instructions(&self) -> Result<Instructions> {
        Ok(Instructions {
            overrides: Some(Overrides::Single(self.service())),
            wait: self.wait.resolve()?,
            deletion_timeout: self.wait.timeout(),
            ..self.intent().into()
        })
    }

    /// What the options say of the Service.
    fn service(&self) -> SingleObject {
        let metadata = json!({"name": self.name, "namespace": self.namespace});
        let identity = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata});
        let mut spec = Map::new();
        for (field, given) in
            [("type", json!(self.r#type)), ("ports", json!(self.ports)), ("selector", json!(self.selector))]
        {
            // In a patch, null would remove what an omitted option is to leave alone.
            if !given.is_null() {
                spec.insert(field.into(), given);
            }
        }
        SingleObject { module: "k8s_service", identity, spec }
    }

    fn intent(&self) -> Intent {
        let merge_types = self.merge_type.iter().flatten().map(|kind| match kind {
            PatchKind::Json | PatchKind::Merge => MergeType::Merge,
            PatchKind::StrategicMerge => MergeType::Strategic,
        });
        match self.state {
            State::Present => Intent::Present {
                update: self.update.update(merge_types, None),
                on_immutable: self.update.on_immutable(DataLoss::Refused),
            },
            State::Absent => Intent::Absent(Default::default()),
        }
    }
}
