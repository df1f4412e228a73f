//! Leads helm, and the plugins that it starts, to the cluster that the task reads: one server and one user for both.

use std::cell::Cell;
use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::rc::Rc;

use anyhow::{Context, Error, Result, ensure};
use cluster::{Address, Endpoint, Exported, NotConfigured, Resource, Settings};
use manifest::Object;
use reconcile::Engine;
use serde_json::json;
use task::Task;

use crate::command::{Command, Ran};
use crate::error::HelmError;
use crate::program::Helm;

/// They would beat the kubeconfig that helm is given, which has taken them in already.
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
/// Its uid tells one cluster from another, whatever address each is reached by.
const LANDMARK: &str = "kube-system";
const WAY_OUT: &str = "set binary_path to helm itself";

/// What the task has said of its cluster and its user, beside a kubeconfig.
#[derive(Default)]
pub struct Chosen {
    /// A context.
    pub context: Option<String>,
    /// Whether it has a credential, or a user to act as.
    pub has_identity: bool,
    /// Whether it has no kubeconfig, and reads by that of the wrapper.
    pub is_wrappers: bool,
}

/// The kubeconfig and the context that a wrapper forces on helm.
pub struct WrappersCluster {
    /// The path of a file that can be read here.
    pub kubeconfig: String,
    /// `None` for its current one.
    pub context: Option<String>,
}

impl WrappersCluster {
    /// helm tells these to a plugin, whether they came by flags or by variables. `None` where they do not lead there
    /// alone, or the wrapper runs helm in a container or as another user.
    pub async fn of(helm: &Helm) -> Result<Option<Self>> {
        helm.private_file(
            "asking/ask/run",
            "printf '%s\\n' \"$HELM_KUBEAPISERVER\" \"$HELM_KUBECONTEXT\" \"$KUBECONFIG\"\n",
        )?;
        let plugin = json!({"name": "ferrokube-ask", "version": "1.0.0", "command": "/bin/sh $HELM_PLUGIN_DIR/run"});
        helm.private_file("asking/ask/plugin.yaml", plugin.to_string())?;
        let command = Command::new("ferrokube-ask").variable("HELM_PLUGINS", helm.scratch("asking")?);
        let printed = helm.run_alone(command).await.map(|ran| ran.stdout).unwrap_or_default();
        let [.., "", context, kubeconfig] = printed.lines().collect::<Vec<_>>()[..] else { return Ok(None) };
        let context = Some(context.to_owned()).filter(|context| !context.is_empty());
        Ok(File::open(kubeconfig).is_ok().then(|| Self { kubeconfig: kubeconfig.into(), context }))
    }
}

impl Helm {
    /// For a job that needs no cluster: a plugin's hook still reaches that of `settings`, as its user, or none.
    pub fn lead_plugins_to(&mut self, settings: &Settings) -> Result<()> {
        // The task does not use this cluster itself, so the warnings about it go to a task that nobody hears.
        let exported = match Endpoint::resolve(settings, &Task::default()) {
            Ok(endpoint) => endpoint.export(None),
            Err(error) if error.is::<NotConfigured>() && !settings.names_a_user() => return Ok(()),
            // A later task may make the kubeconfig or the context.
            Err(_) => Exported { document: json!({}), file_of_user: None, no_proxy: None },
        };
        let variables = variables_for(self, exported)?;
        self.variables.extend(variables);
        Ok(())
    }
}

/// The variables by which helm takes `exported`, and nothing else, for its cluster. `None` unsets one.
fn variables_for(helm: &Helm, exported: Exported) -> Result<Vec<(&'static str, Option<OsString>)>> {
    let own = helm.private_file("kubeconfig", exported.document.to_string())?;
    let mut variables = Vec::from(CLUSTER_VARIABLES.map(|name| (name, None)));
    variables.push(("KUBECONFIG", Some(std::env::join_paths([own].into_iter().chain(exported.file_of_user))?)));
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
            "{wrapper}, which leads to another cluster than {host}; set kubeconfig to that file, or {WAY_OUT}"
        )
    }
}

impl std::error::Error for OtherCluster {}

pub(crate) struct Connection {
    engine: Rc<Engine>,
    chosen: Chosen,
    /// Set once helm has proved to be a wrapper that forces its own kubeconfig, as that of MicroK8s does.
    has_own_kubeconfig: Cell<bool>,
}

impl Connection {
    pub fn new(engine: Rc<Engine>, chosen: Chosen) -> Self {
        Self { engine, has_own_kubeconfig: Cell::new(chosen.is_wrappers), chosen }
    }

    /// Runs `command` against the task's cluster.
    pub async fn run(&self, helm: &Helm, command: Command) -> Result<Ran> {
        if !self.has_own_kubeconfig.get() {
            match helm.run_alone(self.with_our_kubeconfig(helm, command.clone())?).await {
                Err(error) if lacks_our_context(&error) => self.check_wrapper(helm).await?,
                other => return other,
            }
            self.has_own_kubeconfig.set(true);
        }
        helm.run_alone(self.with_its_kubeconfig(command)).await
    }

    fn with_our_kubeconfig(&self, helm: &Helm, mut command: Command) -> Result<Command> {
        command.variables.extend(variables_for(helm, self.engine.cluster.export())?);
        // A wrapper that forces another kubeconfig on helm then fails for want of the context, and writes nowhere.
        Ok(command.hidden_option("kube-context", Exported::CONTEXT))
    }

    fn with_its_kubeconfig(&self, command: Command) -> Command {
        command.options("kube-context", &self.chosen.context)
    }

    /// Fails unless the wrapper's kubeconfig leads to the cluster that the task has read.
    async fn check_wrapper(&self, helm: &Helm) -> Result<()> {
        let wrapper = format!("{} brings a kubeconfig of its own", helm.name());
        ensure!(!self.chosen.has_identity, "{wrapper}, and so would not act as the task's user; {WAY_OUT}");
        let cluster = &self.engine.cluster;
        let unknown = || {
            format!("{wrapper}, and it cannot be told whether that leads to {}; {WAY_OUT}", cluster.endpoint().host())
        };
        let namespaces = Resource::builtin_named("v1", "Namespace").with_context(unknown)?;
        let ours = cluster.get_existing(&Address::new(&namespaces, "", LANDMARK)?).await.with_context(unknown)?;
        let theirs = self.landmark_of_wrapper(helm).await.with_context(unknown)?;
        if theirs != ours.uid() {
            return Err(OtherCluster { wrapper, host: cluster.endpoint().host() }.into());
        }
        Ok(())
    }

    /// The uid of the landmark as the wrapper sees it. A chart tells it by failing, which needs no valid object.
    async fn landmark_of_wrapper(&self, helm: &Helm) -> Result<String> {
        let template =
            format!(r#"{{{{ (lookup "v1" "Namespace" "" "{LANDMARK}").metadata.uid | printf "uid=%s;" | fail }}}}"#);
        let chart = helm.private_chart("landmark", &template)?;
        let command = Command::new("template").operand(chart.display()).flag("dry-run=server");
        let error = helm.run_alone(self.with_its_kubeconfig(command)).await.err().context("helm printed no uid")?;
        let uid = error.downcast_ref::<HelmError>().and_then(|error| {
            let (_, rest) = error.unmasked.stderr.rsplit_once(": uid=")?;
            Some(rest.split_once(';')?.0.to_owned())
        });
        uid.ok_or(error)
    }
}

/// helm, or a kubectl that a plugin runs, says this before it has sent anything.
fn lacks_our_context(error: &Error) -> bool {
    let name = Exported::CONTEXT;
    HelmError::says(error, &[&format!("context \"{name}\" does not exist"), &format!("specified context: {name}")])
}
