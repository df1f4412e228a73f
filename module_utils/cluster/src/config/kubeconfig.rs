//! Reads and merges kubeconfig files by kubectl's rules: the first file to set a thing wins.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use manifest::{items, text};
use serde_json::{Value, json};
use task::Task;
use text::list::first_few;
use text::suggest::did_you_mean;

use super::entry::Entry;
use super::misplaced;
use super::settings::{Kubeconfig, Order, Settings};

pub const DEFAULT_PATH: &str = "~/.kube/config";
const PATH_OR_CONFIG: &str = "the path of a file that exists, or the configuration as a dictionary, YAML or JSON";
/// The most contexts that a message lists.
const MOST_LISTED: usize = 10;

/// Gives the credential plugin of `user`, if it has one, these `paths` as `KUBECONFIG`. An entry of its own still wins.
pub fn pass_to_plugin(user: &mut Value, paths: &str) {
    if let Some(exec) = user.get_mut("exec").filter(|exec| exec.is_object()) {
        let variable = json!({"name": "KUBECONFIG", "value": paths});
        exec["env"] = [variable].into_iter().chain(items(&exec["env"]).iter().cloned()).collect();
    }
}

/// What a context points at.
#[derive(Default)]
pub struct KubeContext {
    pub cluster: Entry,
    pub user: Entry,
    pub namespace: Option<String>,
    pub origin: Origin,
}

/// Where a [`KubeContext`] is from.
#[derive(Default)]
pub enum Origin {
    /// Nowhere: the options must say all.
    #[default]
    Options,
    /// The context of this name in a kubeconfig.
    Context(String),
    /// The service account of the Pod in which the task runs.
    InCluster,
}

/// One kubeconfig, before any merging.
struct Config {
    document: Value,
    file: Option<PathBuf>,
}

/// The context that the options name, or else the current one.
pub fn choose_context(settings: &Settings, task: &Task) -> Result<KubeContext> {
    let configs = load(settings, task)?;
    let Some(name) = settings.context.clone().or_else(|| current_contexts(&configs).next()) else {
        // `host` can do without a context, but not with something that is no kubeconfig at all.
        let is_usable = |config: &Config| settings.host.is_some() && !config.document.is_string();
        if !configs.iter().all(is_usable) {
            check_has_contexts(&configs)?;
            bail!("The kubeconfig has no current-context; set the option context");
        }
        return Ok(KubeContext::default());
    };
    let Some(context) = find(&configs, "context", &name) else {
        check_has_contexts(&configs)?;
        bail!(missing_context(&configs, &name, settings, task));
    };
    let cluster = referenced(&configs, &context, "cluster");
    ensure!(
        cluster.is_some() || settings.host.is_some(),
        "The context {name} names a cluster that the kubeconfig lacks"
    );
    let cluster = cluster.unwrap_or_default();
    // Under kubernetes.core, helm and kubectl take the first file's as well, so there is no doubt about them.
    if settings.context.is_none() && settings.order == Order::InClusterFirst {
        check_files_agree(&configs, &name, &cluster, settings, task)?;
    }
    let user = referenced(&configs, &context, "user");
    if user.is_none()
        && let Some(missing) = context.get("user")
    {
        task.warn(format!("The context {name} names the user {missing}, which the kubeconfig lacks."));
    }
    let namespace = Some(name_of(&context.fields["namespace"])).filter(|namespace| !namespace.is_empty());
    Ok(KubeContext { cluster, user: user.unwrap_or_default(), namespace, origin: Origin::Context(name) })
}

/// The message for a context `name` that the kubeconfig lacks. One that the task gave may be a misplaced secret.
fn missing_context(configs: &[Config], name: &str, settings: &Settings, task: &Task) -> String {
    let contexts = configs.iter().flat_map(|config| items(&config.document["contexts"]));
    let known: Vec<_> = contexts.map(|context| text(&context["name"]).to_owned()).collect();
    let mut hint = did_you_mean(name, known.iter().map(String::as_str));
    if hint.is_empty() && !known.is_empty() {
        hint = format!("; it has {}", first_few(&known, MOST_LISTED, ", "));
    }
    // These are helm's and kubectl's words, on which playbooks match.
    if settings.context.is_none() || misplaced::is_ordinary_name(name) {
        return format!("In the kubeconfig, context \"{name}\" does not exist{hint}");
    }
    let option = task.variable_for("context").unwrap_or_else(|| "the option context".into());
    format!("In the kubeconfig, the context that {option} names does not exist (the value is not shown){hint}")
}

/// The server of each cluster that the kubeconfig has.
pub fn servers(settings: &Settings, task: &Task) -> Result<Vec<String>> {
    let configs = load(settings, task)?;
    let clusters = configs.iter().flat_map(|config| items(&config.document["clusters"]));
    Ok(clusters.map(|entry| text(&entry["cluster"]["server"]).to_owned()).collect())
}

/// The value of `KUBECONFIG`, unless it is empty.
pub fn variable() -> Option<String> {
    paths_in("KUBECONFIG")
}

/// The value of a variable that lists kubeconfigs, unless it is blank.
pub fn paths_in(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|paths| !text::is_blank(paths))
}

/// Refuses an inline kubeconfig that is some other document.
fn check_has_contexts(configs: &[Config]) -> Result<()> {
    let [Config { document, file: None }] = configs else { return Ok(()) };
    let found = match document {
        Value::Object(keys) if keys.contains_key("contexts") => return Ok(()),
        Value::Object(_) => "a dictionary without contexts, such as a Secret or the whole result of a task",
        Value::Array(_) => "a list",
        _ => "text that is no mapping",
    };
    bail!(misplaced::complaint("kubeconfig", &format!("{PATH_OR_CONFIG}, but is {found}")))
}

fn current_contexts(configs: &[Config]) -> impl DoubleEndedIterator<Item = String> {
    configs.iter().map(|config| name_of(&config.document["current-context"])).filter(|name| !name.is_empty())
}

/// kubernetes.core takes the last file's current context, so a playbook may mean that one and not the `first`.
fn check_files_agree(configs: &[Config], first: &str, cluster: &Entry, settings: &Settings, task: &Task) -> Result<()> {
    let Some(last) = current_contexts(configs).next_back().filter(|last| last != first) else { return Ok(()) };
    let disagreement = format!("The kubeconfig files disagree on current-context ({first}, {last})");
    let other = find(configs, "context", &last).and_then(|context| referenced(configs, &context, "cluster"));
    let servers_differ =
        settings.host.is_none() && other.is_some_and(|other| other.get("server") != cluster.get("server"));
    if settings.writes && servers_differ {
        bail!("{disagreement}, and these lead to different servers; set the option context");
    }
    task.warn(format!("{disagreement}; the first is used, as in kubectl."));
    Ok(())
}

/// The cluster or the user that a context names.
fn referenced(configs: &[Config], context: &Entry, kind: &str) -> Option<Entry> {
    find(configs, kind, &name_of(&context.fields[kind]))
}

/// A name as text. An unquoted one may have been read as a number.
fn name_of(value: &Value) -> String {
    if value.is_number() { value.to_string() } else { text(value).to_owned() }
}

/// The first `cluster`, `user` or `context` of this name.
fn find(configs: &[Config], kind: &str, name: &str) -> Option<Entry> {
    configs.iter().find_map(|config| {
        let entry = items(&config.document[format!("{kind}s")]).iter().find(|entry| name_of(&entry["name"]) == name)?;
        Some(Entry { name: name.into(), fields: entry[kind].clone(), file: config.file.clone() })
    })
}

/// The kubeconfigs of the option, or else of `KUBECONFIG`, or else the default one.
fn load(settings: &Settings, task: &Task) -> Result<Vec<Config>> {
    let paths = match (&settings.kubeconfig, variable()) {
        (Some(Kubeconfig::Inline(document)), _) => return Ok(vec![Config { document: document.clone(), file: None }]),
        (Some(Kubeconfig::Paths(paths)), _) => paths.clone(),
        (None, Some(paths)) => paths,
        (None, None) => {
            if std::env::var_os("KUBECONFIG").is_some() {
                task.warn(format!("KUBECONFIG is set and empty, so {DEFAULT_PATH} is used."));
            }
            DEFAULT_PATH.into()
        }
    };
    let mut configs = Vec::new();
    let mut has_found_file = false;
    for path in split_paths(&paths) {
        let file = expanded(path);
        let bytes = match settings.carried_files.get(path) {
            Some(bytes) => bytes.clone(),
            // As in kubectl, a missing file is skipped. Any other error of a read would quote the path.
            None if !file.try_exists().unwrap_or_else(|_| misplaced::is_proven_path(path, &file)) => continue,
            None => host::file::read(&file)?,
        };
        has_found_file = true;
        if let Some(document) = parse(&file, &bytes)? {
            configs.push(Config { document, file: Some(file) });
        }
    }
    if !has_found_file {
        check_may_lack_files(&paths, settings)?;
    }
    Ok(configs)
}

fn split_paths(paths: &str) -> impl Iterator<Item = &str> {
    paths.split(':').filter(|path| !path.is_empty())
}

fn expanded(path: &str) -> PathBuf {
    host::account::expand_home(path).into()
}

/// For `paths` of which none exists. The option must name a file, while `KUBECONFIG` may name one that is yet to come.
fn check_may_lack_files(paths: &str, settings: &Settings) -> Result<()> {
    if settings.kubeconfig.is_none() {
        let is_usable = settings.host.is_some() || misplaced::has_form_of_name(paths);
        ensure!(is_usable, misplaced::complaint("KUBECONFIG", "the path of a file that exists"));
        return Ok(());
    }
    let unproven = split_paths(paths).find(|path| !misplaced::is_proven_path(path, &expanded(path)));
    let Some(path) = unproven else { bail!("Could not find or access the kubeconfig {paths}") };
    let complaint = misplaced::complaint("it", PATH_OR_CONFIG);
    bail!("Could not find or access the kubeconfig: {complaint}{}", misplaced::where_path_ends(&expanded(path)))
}

/// The configuration in a file; `None` for an empty one.
pub fn parse(file: &Path, bytes: &[u8]) -> Result<Option<Value>> {
    let origin = format!("kubeconfig {}", file.display());
    let document = manifest::load(&origin, bytes)?.documents.into_iter().next();
    ensure!(document.as_ref().is_none_or(Value::is_object), "{origin}: it is not a mapping");
    Ok(document)
}
