//! The module `k8s_cluster_info`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cluster::Endpoint;
use reconcile::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use task::Task;

use crate::compat::NO_LOG;
use crate::options::connection::Connection;

/// Describe a cluster's version and APIs, and the connection to it.
///
/// An API that is down is left out, with a warning.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// Nothing is cached between tasks, so the answer is current with either value.
    #[schemars(extend("default" = true))]
    #[serde(rename = "invalidate_cache")]
    _invalidate_cache: bool,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// By API version and then by kind: `name` (the plural), `singular_name`, `short_names`, `categories`,
    /// `namespaced` and `preferred`.
    apis: BTreeMap<String, Map<String, Value>>,
    /// `host`, `ssl_ca_cert`, `cert_file`, `verify_ssl`, `proxy`, `username`, and a mask in place of any `password`.
    #[schemars(with = "Map<String, Value>")]
    connection: Value,
    /// `server.kubernetes` is the server's own account of its version, and `client` is this collection's version.
    #[schemars(with = "Map<String, Value>")]
    version: Value,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let cluster = args.connection.open(task, Access::Read).await?.cluster;
    let (server, resources) = tokio::join!(cluster.version(), cluster.all_resources());
    let server = server.context("Failed to read the cluster's version")?;
    let mut apis = BTreeMap::<_, Map<_, _>>::new();
    for resource in resources.context("Failed to list the cluster's APIs")? {
        let entry = json!({
            "name": resource.plural,
            "singular_name": resource.singular,
            "short_names": resource.short_names,
            "categories": resource.categories,
            "namespaced": resource.namespaced,
            "preferred": resource.preferred,
        });
        let kinds = apis.entry(resource.api_version.clone()).or_default();
        kinds.entry(&resource.kind).or_insert(entry);
    }
    let version = json!({"server": {"kubernetes": server}, "client": env!("CARGO_PKG_VERSION")});
    Ok(Output { changed: false, apis, connection: describe(cluster.endpoint()), version })
}

/// How the connection is made, without any secret, under the names that kubernetes.core reports.
fn describe(endpoint: &Endpoint) -> Value {
    json!({
        "host": endpoint.host(),
        "ssl_ca_cert": endpoint.ca_file(),
        "cert_file": endpoint.certificate_file(),
        "username": endpoint.username(),
        "password": endpoint.has_password().then_some(NO_LOG),
        "proxy": endpoint.proxy_url(),
        "verify_ssl": endpoint.verifies_server(),
    })
}
