//! Reads and merges kubeconfig files by kubectl's rules: the first file to set a thing wins.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::*;
use manifest::{Object, items, text};
use serde_json::{Value, json};
use task::Task;

use super::pasted;
use super::settings::{Kubeconfig, Order, Settings};

pub const DEFAULT_PATH: &str = "~/.kube/config";
const PATH_OR_CONFIG: &str = "the path of a file that exists, or the configuration as a dictionary, YAML or JSON";
/// The fields of a user that end up in the header `Authorization`.
const HEADER_CREDENTIALS: [&str; 6] = ["token", "tokenFile", "exec", "auth-provider", "username", "password"];

/// A cluster, a user or a context.
#[derive(Clone, Default)]
pub struct Entry {
    pub name: String,
    pub fields: Value,
    /// The kubeconfig that it came from, unless that was given inline.
    pub file: Option<PathBuf>,
}

impl Entry {
    /// A text field; empty where it is not set.
    pub fn text(&self, field: &str) -> &str {
        text(&self.fields[field])
    }

    /// A text field that is set. As in kubectl, an empty one is not.
    pub fn get(&self, field: &str) -> Option<&str> {
        self.fields[field].as_str().filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.fields.mapping_at(&[]).insert(field.into(), value.into());
    }

    pub fn remove(&mut self, fields: &[&str]) {
        self.fields.mapping_at(&[]).retain(|field, _| !fields.contains(&field.as_str()));
    }

    /// Whether this user has a token or a password, or a way to get one.
    pub fn has_header_credential(&self) -> bool {
        HEADER_CREDENTIALS.iter().any(|field| self.get(field).is_some() || self.fields[field].is_object())
    }

    pub fn remove_header_credentials(&mut self) {
        self.remove(&HEADER_CREDENTIALS);
    }

    /// Whether `field` names a file, or `<field>-data` holds one.
    pub fn has_file(&self, field: &str) -> bool {
        self.get(field).is_some() || self.get(&format!("{field}-data")).is_some()
    }

    /// A path, taken from the folder of the entry's file.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(path)
    }

    pub fn path(&self, field: &str) -> Option<PathBuf> {
        self.get(field).map(|path| self.resolve(path))
    }

    /// The file that `field` names.
    pub fn read_file(&self, field: &str) -> Result<Vec<u8>> {
        let path = self.resolve(self.text(field));
        pasted::check_path(&format!("kubeconfig: {field} of {}", self.name), self.text(field), &path)?;
        host::file::read(&path).with_context(|| field.to_owned())
    }

    /// What `<field>-data` holds in base64, or else the file that `field` names.
    pub fn bytes(&self, field: &str) -> Result<Option<Vec<u8>>> {
        let encoded: String = self.text(&format!("{field}-data")).split_whitespace().collect();
        if encoded.is_empty() {
            return self.get(field).map(|_| self.read_file(field)).transpose();
        }
        BASE64_STANDARD
            .decode(encoded)
            .map(Some)
            .map_err(|_| anyhow!("kubeconfig: {field}-data of {} is not base64", self.name))
    }
}

/// Gives the credential plugin of `user`, if it has one, these `paths` as `KUBECONFIG`. An entry of its own still wins.
pub fn tell_plugin(user: &mut Value, paths: &str) {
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
}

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
        let known =
            configs.iter().flat_map(|config| items(&config.document["contexts"])).map(|context| text(&context["name"]));
        let hint = text::suggest::did_you_mean(&name, known);
        match pasted::suspected(&name) {
            Some(form) => bail!("{}{hint}", pasted::complaint("context", "the name of a context that exists", &form)),
            None => bail!("In the kubeconfig, context \"{name}\" does not exist{hint}"),
        }
    };
    let cluster = member(&configs, &context, "cluster");
    ensure!(
        cluster.is_some() || settings.host.is_some(),
        "The context {name} names a cluster that the kubeconfig lacks"
    );
    let cluster = cluster.unwrap_or_default();
    // What ran helm or kubectl under kubernetes.core has always taken the first.
    if settings.context.is_none() && settings.order == Order::AccountFirst {
        check_files_agree(&configs, &name, &cluster, settings, task)?;
    }
    let user = member(&configs, &context, "user");
    if let (None, Some(missing)) = (&user, context.get("user")) {
        task.warn(format!("The context {name} names the user {missing}, which the kubeconfig lacks."));
    }
    let namespace = Some(name_of(&context.fields["namespace"])).filter(|namespace| !namespace.is_empty());
    Ok(KubeContext { cluster, user: user.unwrap_or_default(), namespace })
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
    std::env::var(variable).ok().filter(|paths| !paths.trim().is_empty())
}

/// Says what an inline kubeconfig is, where it is something else.
fn check_has_contexts(configs: &[Config]) -> Result<()> {
    let [Config { document, file: None }] = configs else { return Ok(()) };
    let form = match document {
        Value::Object(keys) if keys.contains_key("contexts") => return Ok(()),
        Value::Object(keys) if keys.keys().any(|key| key.starts_with("u'")) => {
            "a dictionary as Python 2 prints it".into()
        }
        Value::Object(_) => "a dictionary without contexts, such as a Secret or the whole result of a task".into(),
        Value::Array(_) => "a list".into(),
        other => pasted::recognized(text(other)).unwrap_or_else(|| "text that is no mapping".into()),
    };
    bail!(pasted::complaint("kubeconfig", PATH_OR_CONFIG, &form))
}

fn current_contexts(configs: &[Config]) -> impl DoubleEndedIterator<Item = String> {
    configs.iter().map(|config| name_of(&config.document["current-context"])).filter(|name| !name.is_empty())
}

/// kubernetes.core takes the last file's current context, so a playbook may mean that one and not the `first`.
fn check_files_agree(configs: &[Config], first: &str, cluster: &Entry, settings: &Settings, task: &Task) -> Result<()> {
    let Some(last) = current_contexts(configs).next_back().filter(|last| last != first) else { return Ok(()) };
    let disagreement = format!("The kubeconfig files disagree on current-context ({first}, {last})");
    let other = find(configs, "context", &last).and_then(|context| member(configs, &context, "cluster"));
    let servers_differ =
        settings.host.is_none() && other.is_some_and(|other| other.get("server") != cluster.get("server"));
    if settings.writes && servers_differ {
        bail!("{disagreement}, and these lead to different servers; set the option context");
    }
    task.warn(format!("{disagreement}; the first is used, as in kubectl."));
    Ok(())
}

/// The cluster or the user that a context names.
fn member(configs: &[Config], context: &Entry, kind: &str) -> Option<Entry> {
    find(configs, kind, &name_of(&context.fields[kind]))
}

/// An unquoted name may have been read as a number.
fn name_of(value: &Value) -> String {
    if value.is_number() { value.to_string() } else { text(value).to_owned() }
}

fn find(configs: &[Config], kind: &str, name: &str) -> Option<Entry> {
    configs.iter().find_map(|config| {
        let entry = items(&config.document[format!("{kind}s")]).iter().find(|entry| name_of(&entry["name"]) == name)?;
        Some(Entry { name: name.into(), fields: entry[kind].clone(), file: config.file.clone() })
    })
}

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
    let suspicion = pasted::suspected(&paths);
    let mut configs = Vec::new();
    let mut found = false;
    for path in paths.split(':').filter(|path| !path.is_empty()) {
        let file = PathBuf::from(host::account::expand_home(path));
        let bytes = match settings.carried_files.get(path) {
            Some(bytes) => bytes.clone(),
            // The error of a read would quote what may be a secret.
            None if !file.try_exists().unwrap_or(suspicion.is_none()) => continue,
            None => host::file::read(&file)?,
        };
        found = true;
        configs.extend(parse(&file, &bytes)?.map(|document| Config { document, file: Some(file) }));
    }
    match (found, &settings.kubeconfig, suspicion) {
        (false, Some(_), None) => bail!("Could not find or access the kubeconfig {paths}"),
        (false, Some(_), Some(form)) => {
            bail!("Could not find or access the kubeconfig: {}", pasted::complaint("it", PATH_OR_CONFIG, &form))
        }
        (false, None, Some(form)) if settings.host.is_none() => {
            bail!(pasted::complaint("KUBECONFIG", "the path of a file that exists", &form))
        }
        _ => Ok(configs),
    }
}

/// The configuration in a file; `None` for an empty one.
pub fn parse(file: &Path, bytes: &[u8]) -> Result<Option<Value>> {
    let origin = format!("kubeconfig {}", file.display());
    match manifest::load(&origin, bytes)?.documents.into_iter().next() {
        Some(other) if !other.is_object() => {
            let hint = pasted::recognized(text(&other)).map(|form| format!(", but seems to hold {form}"));
            bail!("{origin}: it is not a mapping{}", hint.unwrap_or_default())
        }
        document => Ok(document),
    }
}
