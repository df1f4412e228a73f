//! Which container the connection leads to, and as whom.

use anyhow::{Context, Result, bail};
use cluster::{Cluster, Order};
use pods::PodChoice;
use reconcile::select::KindRef;
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

use crate::compat::python_text;
use crate::options::connection::Connection;
use crate::options::pods::pods_of;

/// The connection plugin's options. It leaves out what is not set, and then the modules' variables count, such as `K8S_AUTH_IMPERSONATE_USER`.
#[derive(Deserialize, JsonSchema)]
pub struct Options {
    pod: String,
    container: Option<String>,
    namespace: Option<String>,
    #[schemars(extend("x-empty" = "omit"))]
    extra_args: Option<String>,
    #[serde(flatten)]
    connection: Connection,
}

/// The options after `kubectl_extra_args` has been applied to them.
pub struct Target {
    pub connection: Connection,
    pub namespace: Option<String>,
    pub pod: String,
    pub container: Option<String>,
}

impl Options {
    pub fn resolve(self, task: &Task) -> Result<Target> {
        let connection = Connection { order: Order::KubeconfigFirst, ..self.connection };
        let mut target = Target { connection, namespace: self.namespace, pod: self.pod, container: self.container };
        if let Some(flags) = self.extra_args {
            target.apply_flags(&flags, task).context("kubectl_extra_args")?;
        }
        Ok(target)
    }
}

impl Target {
    /// Applies kubectl's own flags, which override the options. An unknown flag is refused, since it might have chosen
    /// another cluster.
    fn apply_flags(&mut self, flags: &str, task: &Task) -> Result<()> {
        let mut words = python_text::split(flags)?.into_iter();
        while let Some(word) = words.next() {
            let (flag, inline_value) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (word.as_str(), None),
            };
            let mut value = || {
                inline_value.map(String::from).or_else(|| words.next()).with_context(|| format!("{flag} has no value"))
            };
            let connection = &mut self.connection;
            match flag {
                "--namespace" | "-n" => self.namespace = Some(value()?),
                "--container" | "-c" => self.container = Some(value()?),
                "--kubeconfig" => connection.kubeconfig = Some(raw_module::expand_path(&value()?).into()),
                "--context" => connection.context = Some(value()?),
                "--server" | "-s" => connection.host = Some(value()?),
                "--token" => connection.api_key = Some(value()?),
                "--username" => connection.username = Some(value()?),
                "--password" => connection.password = Some(value()?),
                "--client-certificate" => connection.client_cert = Some(value()?),
                "--client-key" => connection.client_key = Some(value()?),
                "--certificate-authority" => connection.ca_cert = Some(value()?),
                "--tls-server-name" => connection.server_name = Some(value()?),
                "--insecure-skip-tls-verify" => {
                    // A boolean flag takes its value only after `=`, and never from the next word.
                    let skips = inline_value.map_or(Some(true), text::go_flag::boolean);
                    connection.validate_certs = Some(!skips.with_context(|| format!("{flag} must be true or false"))?);
                }
                "--as" => connection.impersonate_user = Some(value()?),
                "--as-group" => connection.impersonate_groups.get_or_insert_default().push(value()?),
                "--request-timeout" => {
                    let seconds =
                        text::go_flag::duration(&value()?).context("--request-timeout is no duration")?.as_secs();
                    // To kubectl, 0 is no limit.
                    connection.limits.request_timeout =
                        u32::try_from(seconds).ok().filter(|seconds| *seconds > 0).unwrap_or(u32::MAX);
                }
                // These are about kubectl's own output and cache.
                "--v" | "-v" | "--cache-dir" => {
                    value()?;
                }
                "--quiet" | "-q" | "--disable-compression" => {}
                other if other.starts_with('-') => bail!("the flag {other} is not supported, since no kubectl is run"),
                // The word is not quoted, since it may be a token.
                _ => bail!("it has a word that is no flag"),
            }
        }
        for secret in [&self.connection.api_key, &self.connection.password].into_iter().flatten() {
            task.conceal_option(secret);
        }
        Ok(())
    }
}

/// The name of the Pod that `given` stands for. As with kubectl, it may name a workload, such as `deploy/web`.
pub async fn pod_name(cluster: &Cluster, namespace: &str, given: String) -> Result<String> {
    let Some((kind, name)) = given.split_once('/') else { return Ok(given) };
    let kind = KindRef { api_version: "v1".into(), kind: kind.into(), namespace: Some(namespace.into()) };
    Ok(match pods_of(cluster, &kind, name.into()).await? {
        PodChoice::Named(name) => name,
        PodChoice::Matching(matching) => matching.best(cluster, namespace).await?.name,
    })
}
