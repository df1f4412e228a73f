//! The module `k8s_service`.

use anyhow::{Result, bail, ensure};
use cluster::FirstRead;
use manifest::Object;
use manifest::definition::{Defaults, Definitions};
use plan::MergeType;
use reconcile::select::{self, Selection};
use reconcile::{Access, DataLoss, Instructions, Intent, converge};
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
    let instructions =
        Instructions { wait: args.wait.resolve()?, deletion_timeout: args.wait.timeout(), ..args.intent().into() };
    let defaults = Defaults { api_version: "v1".into(), kind: Some("Service".into()), ..Defaults::default() };
    let definitions = match args.source.load(&args.connection, task).await? {
        Some(each) if !each.is_empty() => Definitions { each, defaults },
        Some(_) | None => Definitions::from_defaults(defaults),
    };
    let engine = args.connection.open(task, Access::of(&instructions.intent)).await?;
    let (namespace, name) = (&args.namespace, &args.name);
    let first = FirstRead { api_version: "v1", kind: "Service", namespace, name, ..FirstRead::default() };
    engine.cluster.read_early(&[first]).await;
    let mut targets = Selection::Definitions(definitions).targets(&engine).await?;

    let subject = format!("Service {}/{}", args.namespace, args.name);
    let service = match targets.as_mut_slice() {
        [only] => &mut only.desired,
        several => {
            bail!("{subject}: the definition holds {} objects, and k8s_service manages one; use k8s", several.len())
        }
    };
    ensure!(
        service.is("", "Service"),
        "{subject}: the definition is of a {} {}; use k8s",
        service.api_version(),
        service.kind()
    );
    service.set_meta("name", args.name);
    service.set_meta("namespace", args.namespace);
    let spec = service.mapping_at(&["spec"]);
    spec.extend(args.r#type.map(|service_type| ("type".into(), json!(service_type))));
    spec.extend(args.ports.map(|ports| ("ports".into(), json!(ports))));
    if let Some(selector) = args.selector {
        service.mapping_at(&["spec", "selector"]).extend(selector);
    }

    select::normalize(&engine, &mut targets).await;
    Ok(Entries::converged(converge::run(&engine, &instructions, &targets).await?, &instructions, task).into_results())
}

impl Args {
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
