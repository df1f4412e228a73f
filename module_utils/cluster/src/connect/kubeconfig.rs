//! Reads and merges kubeconfig files by kubectl's rules: the first file to set a thing wins.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::*;
use manifest::{Object, items, text};
use serde_json::Value;

use super::settings::{Kubeconfig, Settings};
use crate::client::Observer;

/// A cluster, a user or a context.
#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub name: String,
    pub fields: Value,
    /// The kubeconfig that it came from, unless that was given inline.
    pub file: Option<PathBuf>,
}

impl Entry {
    pub fn text(&self, field: &str) -> &str {
        text(&self.fields[field])
    }

    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.fields.mapping_at(&[]).insert(field.into(), value.into());
    }

    /// A path, taken from the folder of the entry's file.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(path)
    }

    pub fn path(&self, field: &str) -> Option<PathBuf> {
        Some(self.text(field)).filter(|path| !path.is_empty()).map(|path| self.resolve(path))
    }

    /// What `<field>-data` holds in base64, or else the file that `field` names.
    pub fn bytes(&self, field: &str) -> Result<Option<Vec<u8>>> {
        let encoded: String = self.text(&format!("{field}-data")).split_whitespace().collect();
        if encoded.is_empty() {
            return self
                .path(field)
                .map(|path| manifest::read_file(&path).with_context(|| field.to_owned()))
                .transpose();
        }
        BASE64_STANDARD
            .decode(encoded)
            .map(Some)
            .map_err(|_| anyhow!("kubeconfig: {field}-data of {} is not base64", self.name))
    }
}

/// What a context points at.
#[derive(Default)]
pub(crate) struct Selection {
    pub cluster: Entry,
    pub user: Entry,
    pub namespace: Option<String>,
}

struct Config {
    document: Value,
    file: Option<PathBuf>,
}

pub(crate) fn select(settings: &Settings, observer: &dyn Observer) -> Result<Selection> {
    let configs = load(settings)?;
    let mut currents =
        configs.iter().map(|config| name_of(&config.document["current-context"])).filter(|name| !name.is_empty());
    let chosen = if settings.context.is_empty() { currents.next() } else { Some(settings.context.clone()) };
    let Some(chosen) = chosen else {
        ensure!(
            configs.is_empty() || !settings.host.is_empty(),
            "The kubeconfig has no current-context; set the option context"
        );
        return Ok(Selection::default());
    };
    let context = find(&configs, "context", &chosen).ok_or_else(|| {
        let known =
            configs.iter().flat_map(|config| items(&config.document["contexts"])).map(|context| text(&context["name"]));
        anyhow!("The kubeconfig has no context {chosen}{}", manifest::suggest::did_you_mean(&chosen, known))
    })?;
    let member = |context: &Entry, kind: &str| find(&configs, kind, &name_of(&context.fields[kind]));
    let cluster = member(&context, "cluster");
    ensure!(
        cluster.is_some() || !settings.host.is_empty(),
        "The context {chosen} names a cluster that the kubeconfig lacks"
    );
    let cluster = cluster.unwrap_or_default();

    // kubernetes.core takes the last file's context, so a playbook may mean that one.
    if let Some(last) = currents.next_back().filter(|last| settings.context.is_empty() && *last != chosen) {
        let disagreement = format!("The kubeconfig files disagree on current-context ({chosen}, {last})");
        let other = find(&configs, "context", &last).and_then(|context| member(&context, "cluster"));
        if settings.writes
            && settings.host.is_empty()
            && other.is_some_and(|other| other.text("server") != cluster.text("server"))
        {
            bail!("{disagreement}, and these lead to different servers; set the option context");
        }
        observer.warn(format!("{disagreement}; the first is used, as in kubectl."));
    }
    let user = member(&context, "user");
    if user.is_none() && !context.text("user").is_empty() {
        observer
            .warn(format!("The context {chosen} names the user {}, which the kubeconfig lacks.", context.text("user")));
    }
    let namespace = Some(name_of(&context.fields["namespace"])).filter(|namespace| !namespace.is_empty());
    Ok(Selection { cluster, user: user.unwrap_or_default(), namespace })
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

fn load(settings: &Settings) -> Result<Vec<Config>> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let home = variable("HOME").or_else(|| Some(std::env::home_dir()?.to_str()?.to_owned())).unwrap_or_default();
    let paths = match &settings.kubeconfig {
        Some(Kubeconfig::Inline(document)) => return Ok(vec![Config { document: document.clone(), file: None }]),
        Some(Kubeconfig::Paths(paths)) => paths.clone(),
        None => variable("KUBECONFIG").unwrap_or_else(|| "~/.kube/config".into()),
    };
    let mut configs = Vec::new();
    let mut found = false;
    for path in paths.split(':').filter(|path| !path.is_empty()) {
        let file = path.strip_prefix("~/").map_or_else(|| PathBuf::from(path), |rest| Path::new(&home).join(rest));
        let bytes = match settings.carried_files.get(path) {
            Some(bytes) => bytes.clone(),
            None if matches!(file.try_exists(), Ok(false)) => continue,
            None => manifest::read_file(&file)?,
        };
        found = true;
        configs.extend(parse(&file, &bytes)?.map(|document| Config { document, file: Some(file) }));
    }
    // The value is not shown where it may be a kubeconfig's text, given by mistake.
    let shown = if paths.contains(char::is_whitespace) && paths.contains(": ") { "that was given" } else { &paths };
    ensure!(found || settings.kubeconfig.is_none(), "Could not find or access the kubeconfig {shown}");
    Ok(configs)
}

/// The configuration in a file; `None` for an empty one.
pub(crate) fn parse(file: &Path, bytes: &[u8]) -> Result<Option<Value>> {
    let origin = format!("kubeconfig {}", file.display());
    let document = manifest::load(&origin, bytes)?.documents.into_iter().next();
    ensure!(document.as_ref().is_none_or(Value::is_object), "{origin}: it is not a mapping");
    Ok(document)
}
