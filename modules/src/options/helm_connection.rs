//! The options that choose the helm to run, and the cluster that both helm and the module reach.

use anyhow::Result;
use cluster::{Kubeconfig, NotConfigured, Order, Policy, Settings};
use helm::release::{ReleaseTarget, Releases};
use helm::{Helm, RequestedConnection, WrapperKubeconfig};
use manifest::Object;
use reconcile::{Access, Engine};
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};
use task::Task;

use super::connection::Connection;
use super::empty::{check_option, non_empty};
use super::settings;

/// The options for which helm has an environment variable. Such a variable counts after those of kubernetes.core.
const HELMS_VARIABLES: [(&str, &str); 6] = [
    ("context", "HELM_KUBECONTEXT"),
    ("host", "HELM_KUBEAPISERVER"),
    ("api_key", "HELM_KUBETOKEN"),
    ("ca_cert", "HELM_KUBECAFILE"),
    ("impersonate_user", "HELM_KUBEASUSER"),
    ("impersonate_groups", "HELM_KUBEASGROUPS"),
];
const KUBECONFIG_DESCRIPTION: &str = "\
    The path of a kubeconfig, several paths apart by colons, or the configuration itself as a dictionary.\n\n\
    Without it `KUBECONFIG` is used, or else `~/.kube/config`, or else a Pod's service account.";

#[derive(Deserialize, JsonSchema)]
pub struct Program {
    /// The helm to run, of version 3 or 4. Without it, the one on `PATH`.
    #[schemars(extend("x-empty" = "omit", "format" = "path"))]
    binary_path: Option<String>,
}

impl Program {
    pub fn find(self, task: &Task) -> Helm {
        Helm::new(self.binary_path, task)
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = add_helms_names)]
pub struct HelmConnection {
    #[serde(flatten)]
    program: Program,
    #[serde(flatten)]
    connection: Connection,
}

/// Gives the options of `k8s` the aliases and the variables that they also have in the Helm modules.
fn add_helms_names(schema: &mut Schema) {
    let Some(options) = schema.get_mut("properties") else { return };
    for (option, variable) in HELMS_VARIABLES {
        if let Value::Array(variables) = &mut options[option]["x-env"] {
            variables.push(variable.into());
        }
    }
    options["context"]["x-aliases"] = json!(["kube_context"]);
    options["kubeconfig"]["x-aliases"] = json!(["kubeconfig_path"]);
    options["kubeconfig"]["description"] = KUBECONFIG_DESCRIPTION.into();
    options["validate_certs"]["x-documented-default"] = true.into();
}

/// Removes the cluster's `username` and `password` from the schema of a module that has those names for a repository's.
pub fn without_cluster_login(schema: &mut Schema) {
    if let Some(options) = schema.get_mut("properties") {
        options.remove_at(&["username"]);
        options.remove_at(&["password"]);
    }
}

impl HelmConnection {
    /// helm for a task that needs no cluster. Its plugins are pointed at the one that the options name.
    pub fn for_plugins(self, task: &Task) -> Result<Helm> {
        let mut helm = self.program.find(task);
        helm.export_to_plugins(&helms_settings(self.connection, task, Access::Read)?)?;
        Ok(helm)
    }

    /// Signs in to the cluster, for the releases of `namespace`, or without one for those of the context's.
    pub async fn open(self, namespace: Option<String>, task: &Task, access: Access) -> Result<Releases> {
        let policy = self.connection.limits.into();
        let helm = self.program.find(task);
        if let Some(namespace) = &namespace {
            task.keep_readable(namespace);
        }
        let mut settings = helms_settings(self.connection, task, access)?;
        let namespace = check_option("release_namespace", namespace, access, task)?;
        let has_identity = settings.names_a_user();
        let names_cluster = settings.kubeconfig.is_some() || settings.context.is_some() || has_identity;
        let mut requested =
            RequestedConnection { context: settings.context.clone(), has_identity, uses_wrapper_kubeconfig: false };
        let mut connected = Engine::connect(&settings, policy, access, task).await;
        let has_no_cluster = connected.as_ref().is_err_and(|error| error.is::<NotConfigured>());
        // `binary_path` may be a wrapper that brings its own kubeconfig, such as the helm of MicroK8s.
        if has_no_cluster && helm.may_be_wrapper() && !names_cluster {
            let Some(WrapperKubeconfig { kubeconfig, context }) = WrapperKubeconfig::query(&helm).await? else {
                // The wrapper alone can reach its cluster, so the release is read through helm.
                return Ok(Releases::new(helm, None, requested, namespace));
            };
            settings.kubeconfig = Some(Kubeconfig::Paths(kubeconfig));
            settings.context = context;
            requested.uses_wrapper_kubeconfig = true;
            connected = Engine::connect(&settings, policy, access, task).await;
        }
        let mut engine = connected.map_err(helm::unreachable)?;
        // The engine writes a chart's CRDs, which are not the user's to mend, and which helm does not validate either.
        engine.field_validation = cluster::FieldValidation::Warn;
        Ok(Releases::new(helm, Some(engine), requested, namespace))
    }
}

/// The connection's settings, with those of helm's variables that no option stands for.
fn helms_settings(mut connection: Connection, task: &Task, access: Access) -> Result<Settings> {
    let variable = |name| non_empty(std::env::var(name).ok());
    let skips_check = variable("HELM_KUBEINSECURE_SKIP_TLS_VERIFY").and_then(|flag| text::go_flag::boolean(&flag));
    if skips_check == Some(true) {
        connection.validate_certs.get_or_insert(false);
    }
    connection.server_name = variable("HELM_KUBETLS_SERVER_NAME");
    connection.order = Order::KubeconfigFirst;
    Ok(Settings { passes_kubeconfig_on: true, ..settings::of(connection, task, access)? })
}

/// Which release a task is about.
#[derive(Deserialize, JsonSchema)]
pub struct ReleaseOptions {
    #[serde(flatten)]
    helm: HelmConnection,
    /// The name of the release.
    #[schemars(extend("x-aliases" = ["name"]))]
    release_name: String,
    /// The namespace of the release.
    #[schemars(extend("x-aliases" = ["namespace"]))]
    release_namespace: String,
}

impl ReleaseOptions {
    /// The deadlines and retries of the task's requests.
    pub fn policy(&self) -> Policy {
        self.helm.connection.limits.into()
    }

    /// Signs in to the cluster of the release.
    pub async fn open(self, task: &Task, access: Access) -> Result<ReleaseTarget> {
        task.keep_readable(&self.release_name);
        self.helm.open(Some(self.release_namespace), task, access).await?.named(self.release_name)
    }
}
