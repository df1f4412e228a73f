//! Which helm to run, and which cluster it and we are to reach.

use anyhow::Result;
use cluster::{Kubeconfig, NotConfigured, Order, Settings};
use helm::release::Site;
use helm::{Chosen, Helm, WrappersCluster};
use raw_module::Task;
use reconcile::{Access, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::connection::{self, Connection, CredentialCache, Patience};
use super::empty::non_empty;

#[derive(Deserialize, JsonSchema)]
pub struct Program {
    /// The helm to run, of version 3 or 4. Without it, the one on `PATH`.
    #[schemars(extend("format" = "path"))]
    binary_path: Option<String>,
}

impl Program {
    pub fn find(self, task: &Task) -> Helm {
        Helm::new(self.binary_path, task)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct HelmConnection {
    #[serde(flatten)]
    program: Program,
    /// The path of a kubeconfig, several paths apart by colons, or the configuration itself as a dictionary.
    ///
    /// Without it `KUBECONFIG` is used, or else `~/.kube/config`, or else a Pod's service account.
    #[schemars(extend("x-env" = ["K8S_AUTH_KUBECONFIG"], "x-aliases" = ["kubeconfig_path"], "format" = "path"))]
    kubeconfig: Option<Value>,
    /// The kubeconfig context to use in place of the current one.
    #[schemars(extend("x-env" = ["K8S_AUTH_CONTEXT", "HELM_KUBECONTEXT"], "x-aliases" = ["kube_context"]))]
    context: Option<String>,
    /// The URL of the API server.
    #[schemars(extend("x-env" = ["K8S_AUTH_HOST", "HELM_KUBEAPISERVER"]))]
    host: Option<String>,
    /// A bearer token.
    #[schemars(extend("x-env" = ["K8S_AUTH_API_KEY", "HELM_KUBETOKEN"], "writeOnly" = true))]
    api_key: Option<String>,
    /// A PEM file of the authorities that the API server's certificate is checked against.
    #[schemars(extend("x-env" = ["K8S_AUTH_SSL_CA_CERT", "HELM_KUBECAFILE"]))]
    #[schemars(extend("x-aliases" = ["ssl_ca_cert"], "format" = "path"))]
    ca_cert: Option<String>,
    /// Whether to check the API server's certificate. A kubeconfig may turn the check off too.
    #[schemars(extend("x-env" = ["K8S_AUTH_VERIFY_SSL"], "x-aliases" = ["verify_ssl"], "default" = true))]
    validate_certs: bool,
}

/// Which release a task is about.
#[derive(Deserialize, JsonSchema)]
pub struct ReleaseOptions {
    #[serde(flatten)]
    connection: HelmConnection,
    #[serde(flatten)]
    credential_cache: CredentialCache,
    #[serde(flatten)]
    pub patience: Patience,
    /// The name of the release.
    #[schemars(extend("x-aliases" = ["name"]))]
    release_name: String,
    /// Its namespace.
    #[schemars(extend("x-aliases" = ["namespace"]))]
    release_namespace: String,
}

impl ReleaseOptions {
    /// Signs in to the cluster of the release.
    pub async fn open(self, task: &Task, access: Access) -> Result<Site> {
        let HelmConnection { program, kubeconfig, context, host, api_key, ca_cert, validate_certs } = self.connection;
        let variable = |name| non_empty(std::env::var(name).ok());
        let is_insecure = variable("HELM_KUBEINSECURE_SKIP_TLS_VERIFY").and_then(|flag| helm::flags::boolean(&flag));
        let skips_check = !validate_certs || is_insecure == Some(true);
        let names_cluster = kubeconfig.is_some() || context.is_some() || api_key.is_some();
        let impersonate_user = variable("HELM_KUBEASUSER");
        let has_identity = non_empty(api_key.clone()).is_some() || impersonate_user.is_some();
        let mut chosen = Chosen { context: non_empty(context.clone()), has_identity, is_wrappers: false };
        let connection = Connection {
            kubeconfig,
            context,
            host,
            api_key,
            ca_cert,
            validate_certs: skips_check.then_some(false),
            server_name: variable("HELM_KUBETLS_SERVER_NAME"),
            impersonate_user,
            impersonate_groups: variable("HELM_KUBEASGROUPS").map(|groups| groups.split(',').map(Into::into).collect()),
            // helm saves refreshed tokens, and needs those that our read has fetched.
            persist_config: Some(true),
            credential_cache: self.credential_cache,
            patience: self.patience,
            order: Order::KubeconfigFirst,
            ..Connection::default()
        };
        let (helm, namespace) =
            (program.find(task), access.chosen("release_namespace", Some(self.release_namespace), task)?);
        let mut settings = Settings { passes_kubeconfig_on: true, ..connection.settings(task, access)? };
        let connect = async |settings: &Settings| Engine::connect(settings, self.patience.into(), access, task).await;
        let engine = match connect(&settings).await {
            // Such as the helm of MicroK8s, which brings its own kubeconfig.
            Err(error) if error.is::<NotConfigured>() && helm.is_chosen() && !names_cluster => {
                match WrappersCluster::of(&helm).await? {
                    Some(WrappersCluster { kubeconfig, context }) => {
                        settings.kubeconfig = Some(Kubeconfig::Paths(kubeconfig));
                        settings.context = context;
                        chosen.is_wrappers = true;
                        Some(connect(&settings).await)
                    }
                    None => None,
                }
            }
            other => Some(other),
        };
        Site::new(helm, engine.transpose().map_err(helm::unreachable)?, chosen, namespace, self.release_name)
    }
}

impl HelmConnection {
    /// helm for a job that needs no cluster. The options go into its environment, where its plugins look for them.
    pub fn for_plugins(self, task: &Task) -> Result<Helm> {
        let mut helm = self.program.find(task);
        match self.kubeconfig.map(connection::kubeconfig).transpose()?.flatten() {
            Some(Kubeconfig::Paths(paths)) => {
                let clear: Result<Vec<_>> = paths.split(':').map(|path| helm.clear_path(path)).collect();
                helm.set_variable("KUBECONFIG", clear?.join(":"));
            }
            Some(Kubeconfig::Inline(document)) => {
                let path = helm.private_file("kubeconfig", document.to_string())?;
                helm.set_variable("KUBECONFIG", path);
            }
            None => {}
        }
        let ca_cert = self.ca_cert.map(|path| helm.clear_path(&path)).transpose()?;
        for (name, value) in [
            ("HELM_KUBECONTEXT", self.context),
            ("HELM_KUBEAPISERVER", self.host),
            ("HELM_KUBETOKEN", self.api_key),
            ("HELM_KUBECAFILE", ca_cert),
            ("HELM_KUBEINSECURE_SKIP_TLS_VERIFY", (!self.validate_certs).then(|| "true".into())),
        ] {
            if let Some(value) = value {
                helm.set_variable(name, value);
            }
        }
        Ok(helm)
    }
}
