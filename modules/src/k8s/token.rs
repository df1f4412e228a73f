//! The module `k8s_token`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cluster::{Address, Cluster, Resource};
use reconcile::{Access, preview};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::options::connection::Connection;
use crate::options::empty::check_option;

/// The API server's limits for the life of a token.
const SHORTEST_LIFETIME: Duration = Duration::from_secs(600);
const LONGEST_LIFETIME: Duration = Duration::from_secs(1 << 32);

/// Get a token of a service account that expires, and a kubeconfig with it.
///
/// The cluster stores nothing, so the task reports no change, and each run gets another token. A token cannot be
/// revoked, except by deleting its service account.
///
/// Check mode gets a real token for ten minutes, so that the later tasks can be checked with it.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The name of the service account.
    #[schemars(extend("x-empty" = "refuse", "x-aliases" = ["name"]))]
    service_account: String,
    /// The service account's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// How long the token is valid, such as `15m` or `24h`, or in seconds. It is at least ten minutes. The server may
    /// shorten it.
    #[schemars(extend("default" = "1h"))]
    duration: String,
    /// Who the token is meant for, such as `vault`. Without any, it is the API server, which takes no other token.
    #[serde(default)]
    #[schemars(extend("x-empty" = "refuse"))]
    audiences: Vec<String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The token, for `register`. Ansible's own output has a mask in its place.
    token: String,
    /// When the token expires, in RFC 3339.
    expires: String,
    /// A kubeconfig with the server, its CA, the namespace and the token, and no other credential. The option
    /// `kubeconfig` takes it as it is.
    #[schemars(with = "Map<String, Value>")]
    kubeconfig: Value,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let lifetime = parse_lifetime(&args.duration)?;
    let lifetime = if task.check_mode { SHORTEST_LIFETIME } else { lifetime };
    let namespace = check_option("namespace", args.namespace, Access::Write, task)?;
    let cluster = args.connection.open(task, Access::Write).await?.cluster;
    let namespace = namespace.as_deref().unwrap_or(cluster.default_namespace());
    let account = Address::new(&Resource::service_accounts(), namespace, &args.service_account)
        .with_context(|| format!("ServiceAccount {namespace}/{}", args.service_account))?;

    let (token, expires) = match cluster.request_token(&account, lifetime, &args.audiences).await {
        Err(error) if error.is_not_found() && is_foreseen(&cluster, &account) => {
            task.warn(format!("{} does not exist yet, so its token is a stand-in that nobody accepts.", account.id()));
            ("preview-token".into(), format!("{:.0}", jiff::Timestamp::now()))
        }
        answer => answer.with_context(|| format!("{}: Failed to create a token", account.id()))?,
    };
    task.conceal(&token);
    task.display.hide(&["token"]);
    task.display.hide(&["kubeconfig", "users", "0", "user", "token"]);
    let kubeconfig = cluster.endpoint().kubeconfig_for(&args.service_account, namespace, &token);
    Ok(Output { changed: false, token, expires, kubeconfig })
}

fn parse_lifetime(duration: &str) -> Result<Duration> {
    let lifetime = text::go_flag::duration(duration.trim())
        .with_context(|| format!("duration: '{duration}' is no duration; write it as 15m or 24h"))?;
    ensure!(
        (SHORTEST_LIFETIME..=LONGEST_LIFETIME).contains(&lifetime),
        "duration: the API server takes from 10m to 136 years, and not {duration}"
    );
    Ok(lifetime)
}

/// Whether an earlier task in check mode would have brought the account. Each new namespace gets one named `default`.
fn is_foreseen(cluster: &Cluster, account: &Address) -> bool {
    let id = account.id();
    cluster.foresees_creation_of(&id) || (id.name == "default" && preview::brings_namespace(cluster, &id.namespace))
}
