//! The module `k8s_service`.

use anyhow::{Result, ensure};
use manifest::Object;
use plan::MergeType;
use raw_module::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::options::connection::{Access, Connection};
use crate::options::identity::Identity;
use crate::options::source::Source;
use crate::options::update::UpdateOptions;
use crate::options::wait::WaitOptions;
use crate::outcome::{self, Outcome};
use crate::reconcile::{self, Intent, State};
use crate::targets;

pub const EXAMPLES: &str = include_str!("examples/k8s_service.yml");

pub type Output = Outcome;

/// Create, update and delete a Service.
///
/// An option that is omitted changes nothing. The options beat the definition, which may hold one Service.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    source: Source,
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
    state: Wanted,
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

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Wanted {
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

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum PatchKind {
    Json,
    Merge,
    StrategicMerge,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let merge_type =
        |kind: &PatchKind| if *kind == PatchKind::StrategicMerge { MergeType::Strategic } else { MergeType::Merge };
    let intent = Intent {
        state: if args.state == Wanted::Absent { State::Absent } else { State::Present },
        update: args.update.resolve(args.merge_type.iter().flatten().map(merge_type), false),
        recreate: args.update.recreate,
        wait: args.wait.resolve(task)?,
        ..Intent::default()
    };
    let definitions = args.source.load(&args.connection, task).await?.filter(|definitions| !definitions.is_empty());
    let cluster = args.connection.open(task, Access::Write).await?;
    let identity = Identity { api_version: "v1".into(), kind: Some("Service".into()), name: None, namespace: None };
    let mut targets = targets::resolve(&cluster, targets::or_options(definitions), &identity, task).await?;
    let subject = format!("Service {}/{}", args.namespace, args.name);
    ensure!(
        targets.len() == 1,
        "{subject}: the definition holds {} objects, and k8s_service manages one; use k8s",
        targets.len()
    );
    let service = &mut targets[0].desired;
    ensure!(
        service.is("", "Service"),
        "{subject}: the definition is of a {} {}; use k8s",
        service.api_version(),
        service.kind()
    );

    service.set_meta("name", args.name);
    service.set_meta("namespace", args.namespace);
    let given = [("type", json!(args.r#type)), ("ports", json!(args.ports))];
    service
        .mapping_at(&["spec"])
        .extend(given.into_iter().filter(|(_, value)| !value.is_null()).map(|(field, value)| (field.into(), value)));
    if let Some(selector) = args.selector {
        service.mapping_at(&["spec", "selector"]).extend(selector);
    }
    reconcile::normalize(&cluster, &mut targets).await;
    Ok(reconcile::run(&cluster, task, &intent, &targets).await?.summarize(outcome::as_results))
}
