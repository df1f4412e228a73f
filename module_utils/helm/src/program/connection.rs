//! Points helm, and the plugins that it starts, at the cluster that the task reads, so that the task's reads and helm's
//! writes go to one server as one user.
//!
//! helm gets a private kubeconfig for that. A wrapper, such as the helm of MicroK8s, may force its own kubeconfig on
//! helm, and is then checked to lead to the same cluster.

use std::cell::Cell;
use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cluster::{Address, Endpoint, Exported, NotConfigured, Resource, Settings};
use manifest::Object;
use reconcile::Engine;
use serde_json::json;

use super::Helm;
use crate::command::{Command, CommandOutput};
use crate::error::{ErrorKind, HelmError};

/// helm's variables for the connection. The exported kubeconfig has taken them in already, and they would override it,
/// so they are unset.
const CLUSTER_VARIABLES: [&str; 8] = [
    "HELM_KUBECONTEXT",
    "HELM_KUBEAPISERVER",
    "HELM_KUBETOKEN",
    "HELM_KUBECAFILE",
    "HELM_KUBEINSECURE_SKIP_TLS_VERIFY",
    "HELM_KUBETLS_SERVER_NAME",
    "HELM_KUBEASUSER",
    "HELM_KUBEASGROUPS",
];
/// The uid of this namespace tells one cluster from another, whatever address each is reached by.
const IDENTIFYING_NAMESPACE: &str = "kube-system";
const ADVICE: &str = "set binary_path to helm itself";

/// What the task has asked of its connection. A wrapper that forces its own kubeconfig on helm must honour that too.
#[derive(Default)]
pub struct RequestedConnection {
    /// The context that the task names.
    pub context: Option<String>,
    /// Whether the task gives a credential or a user to impersonate, which such a wrapper would ignore.
    pub has_identity: bool,
    /// Whether the task has no kubeconfig of its own, and reads the cluster with the wrapper's.
    pub uses_wrapper_kubeconfig: bool,
}

/// The kubeconfig and the context that a wrapper forces on helm.
pub struct WrapperKubeconfig {
    /// The path of the kubeconfig, which this user can read.
    pub kubeconfig: String,
    /// The context; `None` for the kubeconfig's current one.
    pub context: Option<String>,
}

impl WrapperKubeconfig {
    /// Asks the wrapper by a private plugin, to which helm tells its settings whether they came by flags or by
    /// variables. `None` if the wrapper also overrides the server, or if its kubeconfig cannot be read here, as when it
    /// runs helm in a container or as another user.
    pub async fn query(helm: &Helm) -> Result<Option<Self>> {
        helm.private_file(
            "asking/ask/run",
            "printf '%s\\n' \"$HELM_KUBEAPISERVER\" \"$HELM_KUBECONTEXT\" \"$KUBECONFIG\"\n",
        )?;
        let plugin = json!({"name": "ferrokube-ask", "version": "1.0.0", "command": "/bin/sh $HELM_PLUGIN_DIR/run"});
        helm.private_file("asking/ask/plugin.yaml", plugin.to_string())?;
        let command = Command::new("ferrokube-ask").variable("HELM_PLUGINS", helm.private_folder("asking")?);
        let Ok(output) = helm.execute(command).await else { return Ok(None) };
        // A wrapper may print a banner first.
        let lines: Vec<_> = output.stdout.lines().collect();
        let [.., server, context, kubeconfig] = lines[..] else { return Ok(None) };
        if !server.is_empty() || File::open(kubeconfig).is_err() {
            return Ok(None);
        }
        let context = if context.is_empty() { None } else { Some(context.to_owned()) };
        Ok(Some(Self { kubeconfig: kubeconfig.into(), context }))
    }
}

impl Helm {
    /// Exports `settings` for a task that needs no cluster itself. A plugin's hook then reaches that cluster as that
    /// user, or else none at all.
    pub fn export_to_plugins(&mut self, settings: &Settings) -> Result<()> {
        // The task does not use this cluster itself, so it is not warned about it.
        let exported = match Endpoint::resolve(settings, &self.task.without_warnings()) {
            Ok(endpoint) => endpoint.export(None),
            Err(error) if error.is::<NotConfigured>() && !settings.names_a_user() => return Ok(()),
            // A later task may make the kubeconfig or the context. Until then an empty one keeps plugins off any other
            // cluster.
            Err(_) => Exported { document: json!({}), file_of_user: None, no_proxy: None },
        };
        let variables = variables_for(self, exported)?;
        self.variables.extend(variables);
        Ok(())
    }
}

/// Writes `exported` to a private kubeconfig, and returns the environment in which helm uses that and nothing else.
/// `None` unsets a variable.
fn variables_for(helm: &Helm, exported: Exported) -> Result<Vec<(&'static str, Option<OsString>)>> {
    let mut kubeconfigs = vec![helm.private_file("kubeconfig", exported.document.to_string())?];
    kubeconfigs.extend(exported.file_of_user);
    let mut variables = Vec::from(CLUSTER_VARIABLES.map(|name| (name, None)));
    variables.push(("KUBECONFIG", Some(std::env::join_paths(kubeconfigs)?)));
    if let Some(list) = exported.no_proxy {
        variables.push(("NO_PROXY", Some(list.into())));
    }
    Ok(variables)
}

/// The error where a wrapper would write to another cluster than the task has read.
#[derive(Debug)]
pub(crate) struct OtherCluster {
    wrapper: String,
    host: String,
}

impl fmt::Display for OtherCluster {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { wrapper, host } = self;
        write!(
            formatter,
            "{wrapper}, which leads to another cluster than {host}; set kubeconfig to that file, or {ADVICE}"
        )
    }
}

impl std::error::Error for OtherCluster {}

/// The cluster that helm's calls for a release go to.
pub(crate) struct Connection {
    engine: Rc<Engine>,
    requested: RequestedConnection,
    /// Set once helm has proved to be a wrapper that forces its own kubeconfig, as that of MicroK8s does.
    wrapper_has_kubeconfig: Cell<bool>,
}

impl Connection {
    pub fn new(engine: Rc<Engine>, requested: RequestedConnection) -> Self {
        Self { engine, wrapper_has_kubeconfig: Cell::new(requested.uses_wrapper_kubeconfig), requested }
    }

    /// Runs `command` against the task's cluster.
    pub async fn run(&self, helm: &Helm, command: Command) -> Result<CommandOutput> {
        if !self.wrapper_has_kubeconfig.get() {
            match helm.execute(self.with_exported_kubeconfig(helm, command.clone())?).await {
                Err(error) if HelmError::is(&error, ErrorKind::ExportedContextMissing) => {
                    self.check_wrapper(helm).await?
                }
                other => return other,
            }
            self.wrapper_has_kubeconfig.set(true);
        }
        helm.execute(self.with_wrapper_kubeconfig(command)).await
    }

    fn with_exported_kubeconfig(&self, helm: &Helm, mut command: Command) -> Result<Command> {
        command.variables.extend(variables_for(helm, self.engine.cluster.export())?);
        // A wrapper that forces another kubeconfig on helm then fails for want of the context, and writes nowhere.
        Ok(command.hidden_option("kube-context", Exported::CONTEXT))
    }

    fn with_wrapper_kubeconfig(&self, command: Command) -> Command {
        command.options("kube-context", &self.requested.context)
    }

    /// Fails unless the wrapper's kubeconfig leads to the cluster that the task has read.
    async fn check_wrapper(&self, helm: &Helm) -> Result<()> {
        let wrapper = format!("{} brings a kubeconfig of its own", helm.name());
        ensure!(!self.requested.has_identity, "{wrapper}, and so would not act as the task's user; {ADVICE}");
        let cluster = &self.engine.cluster;
        let cannot_tell = || {
            format!("{wrapper}, and it cannot be told whether that leads to {}; {ADVICE}", cluster.endpoint().host())
        };
        let namespaces = Resource::builtin_named("v1", "Namespace").with_context(cannot_tell)?;
        let address = Address::new(&namespaces, "", IDENTIFYING_NAMESPACE)?;
        let ours = cluster.get_existing(&address).await.with_context(cannot_tell)?;
        let theirs = self.cluster_uid_of_wrapper(helm).await.with_context(cannot_tell)?;
        if theirs != ours.uid() {
            return Err(OtherCluster { wrapper, host: cluster.endpoint().host() }.into());
        }
        Ok(())
    }

    /// The uid of the identifying namespace as the wrapper sees it. The chart reports it through `fail`, and so need
    /// not render a valid object.
    async fn cluster_uid_of_wrapper(&self, helm: &Helm) -> Result<String> {
        let template = format!(
            r#"{{{{ (lookup "v1" "Namespace" "" "{IDENTIFYING_NAMESPACE}").metadata.uid | printf "uid=%s;" | fail }}}}"#
        );
        let chart = helm.private_chart("cluster-uid", &template)?;
        let command = Command::new("template").operand(chart.display()).flag("dry-run=server");
        let error = helm.execute(self.with_wrapper_kubeconfig(command)).await.err().context("helm printed no uid")?;
        let Some(failed) = error.downcast_ref::<HelmError>() else { return Err(error) };
        uid_in(&failed.unmasked.stderr).ok_or(error)
    }
}

/// The uid in the message of [`Connection::cluster_uid_of_wrapper`]'s chart.
fn uid_in(stderr: &str) -> Option<String> {
    let (_, rest) = stderr.rsplit_once(": uid=")?;
    let (uid, _) = rest.split_once(';')?;
    Some(uid.to_owned())
}
