//! What a release that is sure to change would hold, for check mode.
//!
//! helm's dry run asks the server, which knows nothing of what earlier tasks, or the chart's own `crds/`, would bring.
//! Where that matters, `helm template` is told of those kinds, and renders the chart as a first install.

use anyhow::{Error, Result};
use cluster::Resource;
use manifest::{Object, ObjectId};
use serde_json::Value;

use super::render::Renderer;
use crate::chart::Contents;
use crate::documents::{self, Document};
use crate::error::{ErrorKind, HelmError};
use crate::flags::DeployAction;
use crate::values::Values;

/// The write that is to be predicted.
pub struct Prediction<'a> {
    pub renderer: &'a Renderer<'a>,
    pub action: DeployAction,
    /// The values that the release would end with.
    pub values: &'a Values,
    /// The CRDs of the chart that would be created first.
    pub new_crds: &'a [Value],
    /// Whether the newest revision is unfinished, so that helm refuses a dry run too.
    pub is_recovery: bool,
}

impl Prediction<'_> {
    /// The documents of the new revision. `None`, with a warning, where only a real run can render the chart.
    pub async fn documents(&self) -> Result<Option<Vec<Document>>> {
        let error = match self.render().await {
            Ok(documents) => return Ok(Some(documents)),
            Err(error) => error,
        };
        let Some(needed) = self.foreseen_object_of_lookup(&error).await? else { return Err(error) };
        let target = self.renderer.target;
        target.task().keep_readable(&needed.name);
        target.task().warn(format!(
            "{} cannot be rendered yet. It may look up {needed}, which an earlier task would bring: {error:#}",
            target.id()
        ));
        Ok(None)
    }

    async fn render(&self) -> Result<Vec<Document>> {
        let Renderer { target, spec, chart } = self.renderer;
        let mut new_kinds: Vec<_> = self.new_crds.iter().flat_map(Resource::defined_by).collect();
        if let Some(engine) = &target.engine {
            new_kinds.extend(engine.cluster.foreseen_kinds());
        }
        let post_renderer = spec.options.post_renderer.as_deref();
        let by_template = async || self.renderer.without_cluster(self.values, post_renderer, &new_kinds).await;

        let contents = chart.contents().await?;
        let may_ask_for_new_kind = !new_kinds.is_empty() && mentions(contents, "APIVersions");
        if self.is_recovery || (may_ask_for_new_kind && self.mentions_unserved(contents, &new_kinds).await?) {
            let documents = by_template().await?;
            return match self.first_without_kind(&documents, &new_kinds).await? {
                Some(object) => Err(no_match(&target.id(), &object)),
                None => Ok(documents),
            };
        }
        let error = match self.renderer.dry_run(self.action).await {
            Err(error) if HelmError::is(&error, ErrorKind::NoMatchForKind) => error,
            other => return Ok(other?.documents()),
        };
        let documents = by_template().await?;
        match self.first_without_kind(&documents, &new_kinds).await? {
            Some(object) => Err(no_match(&target.id(), &object)),
            None if new_kinds.is_empty() && target.engine.is_some() => Err(error),
            None => Ok(documents),
        }
    }

    /// Whether the chart names the group of one of `kinds` that the server does not serve.
    async fn mentions_unserved(&self, chart: &Contents, kinds: &[Resource]) -> Result<bool> {
        let Some(engine) = &self.renderer.target.engine else { return Ok(false) };
        for kind in kinds {
            // A template may put a group together, so its domain will do.
            let labels: Vec<_> = kind.group().split('.').collect();
            let domain = labels[labels.len().saturating_sub(2)..].join(".");
            let word = if domain == "k8s.io" { kind.group() } else { &domain };
            if mentions(chart, word) && engine.cluster.resolve_in(&kind.api_version, &kind.kind).await?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first object of the manifest whose kind is neither served nor among `new_kinds`.
    async fn first_without_kind(&self, documents: &[Document], new_kinds: &[Resource]) -> Result<Option<Value>> {
        let Some(engine) = &self.renderer.target.engine else { return Ok(None) };
        // helm looks up the kind of a hook only when it runs that, by when the chart may have brought it.
        let objects = documents.iter().flat_map(|document| documents::objects_in(&document.content));
        for object in objects.filter(|object| !documents::is_hook(object) && !object.kind().is_empty()) {
            let is_new =
                new_kinds.iter().any(|kind| kind.api_version == object.api_version() && kind.kind == object.kind());
            if !is_new && engine.cluster.resolve_in(object.api_version(), object.kind()).await?.is_none() {
                return Ok(Some(object));
            }
        }
        Ok(None)
    }

    /// A Secret, a ConfigMap or a service account of an earlier task's, for want of which helm may have failed with
    /// `error`: the chart uses `lookup`, and it or the values name that object.
    async fn foreseen_object_of_lookup(&self, error: &Error) -> Result<Option<ObjectId>> {
        let Renderer { target, chart, .. } = self.renderer;
        let Some(engine) = &target.engine else { return Ok(None) };
        if !HelmError::is(error, ErrorKind::TemplateFailed) {
            return Ok(None);
        }
        let contents = chart.contents().await?;
        let values = self.values.to_json();
        let may_be_looked_up = |id: &ObjectId| {
            let quoted_name = format!("\"{}\"", id.name);
            matches!(id.kind.as_str(), "Secret" | "ConfigMap" | "ServiceAccount")
                && engine.cluster.foresees_creation_of(id)
                && (values.contains(&quoted_name) || mentions(contents, &quoted_name))
        };
        let found = engine.cluster.foreseen_objects(&may_be_looked_up).pop();
        Ok(if mentions(contents, "lookup") { found.map(|object| object.id()) } else { None })
    }
}

/// The failure for an object whose kind is missing. It has helm's words, on which playbooks match.
fn no_match(release: &str, object: &Value) -> Error {
    anyhow::anyhow!(
        "{release}: {}: no matches for kind \"{}\" in version \"{}\", and no earlier task brings its CRD",
        object.id(),
        object.kind(),
        object.api_version()
    )
}

/// Whether a template or the default values of the chart or of a subchart hold `word`.
fn mentions(chart: &Contents, word: &str) -> bool {
    let files = chart.with_subcharts().into_iter().flat_map(|chart| &chart.files);
    let mut rendered = files.filter(|(path, _)| path.starts_with("templates/") || *path == "values.yaml");
    rendered.any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(word))
}
