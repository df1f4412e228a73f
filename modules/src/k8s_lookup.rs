//! What the lookup `k8s` asks of the binary. Its options are documented in `plugins/lookup/k8s.py`.

use anyhow::{Context, Result, bail, ensure};
use cluster::{Cluster, Query, Request};
use manifest::{Object, items};
use raw_module::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use crate::options::connection::{Access, Connection};
use crate::options::identity::Identity;
use crate::options::source::Source;
use crate::targets::{self, Kind};

/// The lookup's options lie under one key, so that no module's error offers them as a hint.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    lookup: Options,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("patternProperties" = {"": {}}))]
struct Options {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    source: Source,
    cluster_info: Option<String>,
    #[schemars(extend("default" = "v1"))]
    api_version: String,
    kind: Option<String>,
    resource_name: Option<String>,
    namespace: Option<String>,
    label_selector: Option<String>,
    field_selector: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Map<String, Value>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(with = "Vec<Value>")]
    found: Vec<Box<RawValue>>,
}

pub async fn run(Args { lookup: options }: Args, task: &Task) -> Result<Output> {
    options.unknown.keys().for_each(|name| task.warn(format!("The lookup k8s has no option {name}; it is ignored.")));
    if let Some(topic) = options.cluster_info.filter(|topic| !topic.is_empty()) {
        let cluster = options.connection.open(task, Access::Read).await?;
        return Ok(Output { found: vec![to_raw_value(&describe(&cluster, &topic).await?)?] });
    }
    let definitions = options.source.load(&options.connection, task).await?;
    ensure!(
        definitions.is_some() || options.kind.is_some(),
        "no Kind specified; give kind, resource_definition or src"
    );
    let (api_version, kind, name) = (options.api_version, options.kind, options.resource_name);
    let identity = Identity { api_version, kind, name, namespace: options.namespace };
    let cluster = options.connection.open(task, Access::Read).await?;
    let definitions = targets::or_options(definitions);
    let everywhere = identity.namespace.as_deref().unwrap_or_default().is_empty()
        && definitions.iter().all(|definition| definition.object.namespace().is_empty());

    let mut found = Vec::new();
    for target in targets::resolve(&cluster, definitions, &identity, task).await? {
        let Kind::Served(resource) = &target.kind else {
            return Err(targets::unknown_kind(&cluster, &target.desired).await);
        };
        let mut id = target.desired.id();
        let query = if id.name.is_empty() {
            if everywhere {
                id.namespace.clear();
            }
            Query {
                labels: options.label_selector.as_deref().unwrap_or_default(),
                fields: options.field_selector.as_deref().unwrap_or_default(),
                ..Query::all(resource, &id.namespace)
            }
        } else {
            Query::named(resource, &id.namespace, &id.name)
        };
        let read = cluster.read_raw(query).await;
        found.extend(read.with_context(|| format!("{id}: Failed to retrieve requested object"))?);
    }
    Ok(Output { found })
}

async fn describe(cluster: &Cluster, topic: &str) -> Result<Value> {
    let read = async |path: &str| {
        let reply = cluster.send::<Value>(Request::get(path)).await;
        reply.map(|reply| reply.body).with_context(|| format!("Failed to read the cluster's {topic}"))
    };
    match topic {
        "version" => Ok(json!({"kubernetes": read("/version").await?})),
        "api_groups" => {
            let listed = read("/apis").await?;
            let named = items(&listed["groups"]).iter().map(|group| group["name"].clone());
            Ok([Value::from("")].into_iter().chain(named).collect())
        }
        _ => bail!("value of cluster_info must be one of: version, api_groups, got: {topic}"),
    }
}
