//! What the lookup `k8s` asks of the binary. Its options are documented in `plugins/lookup/k8s.yml`.

use anyhow::{Context, Result, bail, ensure};
use cluster::{Cluster, Collection, Detail, Query, Selectors};
use manifest::definition::{Defaults, Definitions};
use manifest::{Object, selector};
use reconcile::Access;
use reconcile::select::{Kind, Listing, Selection, Target, first_reads, unknown_kind};
use reconcile::unreadable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use task::Task;
use text::is_blank;

use crate::options::connection::Connection;
use crate::options::empty::{check_entries, check_option, non_empty};
use crate::options::object::ApiVersion;
use crate::options::source::SourceOptions;

/// The lookup's options lie under one key, so that no module's error offers them as a hint.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    lookup: Options,
}

#[derive(Deserialize, JsonSchema)]
struct Options {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    source: SourceOptions,
    #[schemars(extend("x-empty" = "omit"))]
    cluster_info: Option<String>,
    #[serde(flatten)]
    api: ApiVersion,
    kind: Option<String>,
    #[schemars(extend("x-aliases" = ["name"]))]
    resource_name: Option<String>,
    namespace: Option<String>,
    label_selector: Option<String>,
    field_selector: Option<String>,
    #[serde(default)]
    label_selectors: Vec<String>,
    #[serde(default)]
    field_selectors: Vec<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(with = "Vec<Value>")]
    found: Vec<Box<RawValue>>,
}

pub async fn run(Args { lookup: options }: Args, task: &Task) -> Result<Output> {
    if let Some(topic) = options.cluster_info {
        let cluster = options.connection.open(task, Access::Read).await?.cluster;
        return Ok(Output { found: vec![to_raw_value(&describe(&cluster, &topic).await?)?] });
    }
    let name_is_empty = options.resource_name.as_deref().is_some_and(is_blank);
    let name = non_empty(options.resource_name);
    let namespace = check_option("namespace", options.namespace, Access::Read, task)?;
    let defaults = Defaults { api_version: options.api.api_version, kind: options.kind, name, namespace };
    let definitions = match options.source.load(&options.connection, task).await? {
        Some(each) => Definitions { each, defaults },
        None if defaults.kind.is_some() => Definitions::from_defaults(defaults),
        None => bail!("no Kind specified; give kind, resource_definition or src"),
    };
    let selectors = Selectors {
        labels: join_selectors("label_selector", options.label_selector, options.label_selectors, task)?,
        fields: join_selectors("field_selector", options.field_selector, options.field_selectors, task)?,
    };
    let lists_everywhere = definitions.none_names_a_namespace();

    let engine = options.connection.open(task, Access::Read).await?;
    let namespace = if lists_everywhere { "" } else { engine.cluster.default_namespace() };
    let listing = Listing { selectors: selectors.clone(), namespace };
    engine.cluster.read_early(&first_reads(&definitions, Some(&listing))).await;
    let mut found = Vec::new();
    for target in Selection::Definitions(definitions).targets(&engine).await? {
        if target.desired.name().is_empty() {
            // Without a selector, an empty name would read every object of the kind.
            if selectors.is_empty() {
                let kind = target.desired.kind();
                ensure!(!name_is_empty, "{kind}: resource_name is empty; leave it out to read every object");
                ensure!(
                    target.desired["metadata"]["name"] != "",
                    "{kind}: metadata.name is empty; leave it out to read every object"
                );
            } else if name_is_empty {
                Access::Read.found_empty("resource_name", task)?;
            }
        }
        found.extend(read(&engine.cluster, &target, &selectors, lists_everywhere).await?);
    }
    Ok(Output { found })
}

/// The selector of `option`, such as `label_selector`, joined with those of its plural.
fn join_selectors(option: &str, one: Option<String>, mut several: Vec<String>, task: &Task) -> Result<Option<String>> {
    check_entries(&format!("{option}s"), &several, Access::Read, task)?;
    several.extend(check_option(option, one, Access::Read, task)?);
    Ok(selector::join(&several))
}

/// The objects of the kind of `target` that match, and have its name if it has one.
async fn read(
    cluster: &Cluster,
    target: &Target,
    selectors: &Selectors,
    lists_everywhere: bool,
) -> Result<Vec<Box<RawValue>>> {
    let Kind::Served(resource) = &target.kind else { return Err(unknown_kind(cluster, &target.desired).await) };
    let mut id = target.desired.id();
    let collection = if id.name.is_empty() && lists_everywhere {
        id.namespace.clear();
        Ok(Collection::everywhere(resource))
    } else {
        Collection::in_namespace(resource, &id.namespace)
    };
    let collection = collection.with_context(|| unreadable(&id))?;
    let name = if id.name.is_empty() { None } else { Some(id.name.as_str()) };
    let query = Query::new(collection, name, selectors.clone()).with_context(|| unreadable(&id))?;
    cluster.read_raw(&query, Detail::Whole).await.with_context(|| unreadable(&id))
}

/// What the option `cluster_info` asks for.
async fn describe(cluster: &Cluster, topic: &str) -> Result<Value> {
    let failed = || format!("Failed to read the cluster's {topic}");
    match topic {
        "version" => Ok(json!({"kubernetes": cluster.version().await.with_context(failed)?})),
        "api_groups" => {
            // The core group, whose name is empty, comes first.
            let mut groups = vec![String::new()];
            groups.extend(cluster.group_names().await.with_context(failed)?);
            Ok(groups.into())
        }
        _ => bail!("value of cluster_info must be one of: version, api_groups, got: {topic}"),
    }
}
