//! The arguments of the module `helm` that do what a `helm_release` does.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::release_values;
use crate::conversion::Release;
use crate::error::Cause;
use crate::files::Files;
use crate::path_text::clean;
use crate::types::ValueType;
use crate::value::{Entries, Value};

/// The arguments that decide the result. No other needs to be known.
pub(crate) const CARRIED_OVER: &[&str] = &[
    "name",
    "namespace",
    "repository",
    "chart",
    "version",
    "values",
    "set",
    "set_list",
    "set_sensitive",
    "set_wo",
    "set_wo_revision",
    "postrender",
    "timeout",
    "max_history",
    "wait",
    "wait_for_jobs",
    "atomic",
    "cleanup_on_fail",
    "create_namespace",
    "dependency_update",
    "disable_webhooks",
    "reset_values",
    "reuse_values",
    "skip_crds",
    "take_ownership",
];
/// The arguments that change nothing that the module would do otherwise, or only what Terraform checks in a plan or
/// prints. `keyring` counts only with `verify`, and the module installs over an uninstalled release without `replace`.
const OF_NO_EFFECT: &[&str] = &[
    "description",
    "devel",
    "disable_crd_hooks",
    "keyring",
    "lint",
    "render_subchart_notes",
    "replace",
    "upgrade_install",
];
/// The flags that the module cannot honour. They must be known, since they decide whether the release is skipped.
pub(crate) const UNSUPPORTED_FLAGS: &[&str] =
    &["disable_openapi_validation", "force_update", "pass_credentials", "recreate_pods", "verify"];
/// The provider's name, and the module's, of each flag that is off unless it is set.
const FLAGS: &[(&str, &str)] = &[
    ("atomic", "atomic"),
    ("cleanup_on_fail", "cleanup_on_fail"),
    ("create_namespace", "create_namespace"),
    ("dependency_update", "dependency_update"),
    ("disable_webhooks", "disable_hook"),
    ("reuse_values", "reuse_values"),
    ("skip_crds", "skip_crds"),
    ("take_ownership", "take_ownership"),
];

/// Adds the provider's defaults, and gives each plain argument the provider's type, which a reference then sees.
pub(crate) fn complete(arguments: &mut Entries, namespace: &str) -> Result<(), Cause> {
    let off = FLAGS.iter().map(|(name, _)| *name).chain(["replace", "reset_values", "wait_for_jobs"]);
    let off = off.chain(UNSUPPORTED_FLAGS.iter().copied());
    let defaults =
        [("namespace", namespace.into()), ("timeout", 300.into()), ("max_history", 0.into()), ("wait", true.into())];
    let mut types = Vec::from(["name", "repository", "chart", "version"].map(|name| (name, ValueType::String)));
    for (name, default) in defaults.into_iter().chain(off.map(|name| (name, Value::Bool(false)))) {
        types.push((name, ValueType::of(&default)));
        arguments.entry(name.into()).or_insert(default);
    }
    for (name, of) in types {
        if let Some(value) = arguments.get_mut(name) {
            *value = of.convert(value).map_err(|cause| cause.within(name))?;
        }
    }
    Ok(())
}

/// The argument `postrender`, which is a block in version 2 of the provider, and an object in version 3.
fn post_renderer(arguments: &Entries) -> Option<&Value> {
    let argument = arguments.get("postrender")?;
    if argument.sequence_kind().is_some() { argument.get("0") } else { Some(argument) }
}

/// Whether the module has no counterpart of this argument. One that a later provider adds has none.
pub(crate) fn is_unsupported(name: &str) -> bool {
    !CARRIED_OVER.contains(&name) && !OF_NO_EFFECT.contains(&name)
}

/// Why the module would not do all that the release at `address` asks for, and the way out.
pub(crate) fn reason_to_skip(address: &str, arguments: &Entries) -> Option<String> {
    let post_renderer_arguments = post_renderer(arguments).and_then(|renderer| renderer.get("args"));
    if post_renderer_arguments.is_some_and(|list| list.is_unknown() || list.members().next().is_some()) {
        return Some("the helm module passes no arguments to a post-renderer; wrap the two in a script".into());
    }
    let is_set = |value: &Value| !matches!(value, Value::Bool(false)) && !value.is_empty_string();
    let unsupported = arguments.iter().filter(|(name, value)| is_unsupported(name) && is_set(value));
    let names: Vec<_> = unsupported.map(|(name, _)| name.as_str()).collect();
    if names.is_empty() {
        return None;
    }
    let nulls: Vec<_> = names.iter().map(|name| format!("'{address}.{name}': null")).collect();
    let mut reason = format!(
        "the helm module has no counterpart of {}; to convert it without, set values: {{{}}}",
        names.join(", "),
        nulls.join(", ")
    );
    if names.iter().any(|name| name.starts_with("repository_")) {
        reason += ", and log in with helm_repository or helm_registry_auth";
    }
    Some(reason)
}

/// A `helm_release` after [`complete`].
pub(crate) struct Settings<'a> {
    /// The arguments that are not null.
    pub values: &'a Entries,
    /// The arguments that were written as blocks, as in version 2 of the provider.
    pub blocks: &'a BTreeSet<String>,
}

impl Settings<'_> {
    /// Whether the chart is known to be one of several versions, and nothing says which.
    pub fn lacks_version(&self, files: &Files) -> bool {
        let is_open = |name: &&str| self.values.get(*name).is_some_and(Value::is_unknown);
        if ["repository", "version"].iter().any(is_open) || self.text("version").is_some() {
            return false;
        }
        self.chart(files).is_ok_and(|(chart, _)| takes_version(&chart) && !has_tag_or_digest(&chart))
    }

    /// The arguments of the module `helm`. Adds to `warnings` what a user should know of them.
    pub fn release(&self, files: &Files, warnings: &mut Vec<String>) -> Result<Release, Cause> {
        let mut release = Release::new();
        let mut set = |option: &str, value: Json| {
            release.insert(option.into(), value);
        };
        set("release_name", self.required("name")?.into());
        set("release_namespace", self.text("namespace").unwrap_or_else(|| "default".into()).into());

        let (chart, repository) = self.chart(files)?;
        if takes_version(&chart)
            && let Some(version) = self.text("version")
        {
            set("chart_version", version.into());
        }
        set("chart_ref", chart.into());
        if let Some(url) = repository {
            set("chart_repo_url", url.into());
        }
        if let Some(program) = self.post_renderer_program(files) {
            set("post_renderer", program.into());
        }

        let merged = release_values::merged(self.values, self.blocks, warnings)?;
        set("release_values", merged.values);
        if !merged.set_values.is_empty() {
            set("set_values", merged.set_values.into());
        }

        for (name, option) in FLAGS {
            if self.is_on(name) {
                set(option, true.into());
            }
        }
        // The module's defaults for these are not the provider's.
        set("wait", self.is_on("wait").into());
        set("reset_values", self.is_on("reset_values").into());
        set("timeout", format!("{}s", self.number("timeout")?).into());
        set("history_max", self.number("max_history")?.into());
        // Helm waits for Jobs only when it waits at all, which `atomic` implies.
        if self.is_on("wait_for_jobs") && (self.is_on("wait") || self.is_on("atomic")) {
            set("wait", true.into());
            set("wait_for_jobs", true.into());
        }
        Ok(release)
    }

    fn post_renderer_program(&self, files: &Files) -> Option<String> {
        let program = post_renderer(self.values)?.get("binary_path")?.string().ok()?;
        if program.is_empty() {
            return None;
        }
        // A path starts from the root module's folder, and a bare name is searched for in `PATH`.
        Some(if program.contains('/') { files.absolute(&program) } else { program.to_string() })
    }

    /// The chart's reference, and the URL of its repository if it needs one.
    fn chart(&self, files: &Files) -> Result<(String, Option<String>), Cause> {
        let chart = self.required("chart")?;
        let repository = self.text("repository").unwrap_or_default();
        if let Some(registry) = repository.strip_prefix("oci://") {
            return Ok((format!("oci://{}", clean(&format!("{registry}/{chart}"))), None));
        }
        if repository.contains("://") && !chart.contains("://") {
            return Ok((chart, Some(repository)));
        }
        // Any other repository is a folder, or the name of one that was added.
        let chart = if repository.is_empty() || chart.contains('/') { chart } else { format!("{repository}/{chart}") };
        let is_local = chart.starts_with(['.', '/']) || files.is_folder(&chart) || files.is_file(&chart);
        Ok((if is_local { files.absolute(&chart) } else { chart }, None))
    }

    fn text(&self, name: &str) -> Option<String> {
        Some(self.values.get(name)?.string().ok()?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn required(&self, name: &str) -> Result<String, Cause> {
        self.text(name).ok_or_else(|| format!("{name} is required").into())
    }

    fn is_on(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|flag| flag.boolean() == Ok(true))
    }

    fn number(&self, name: &str) -> Result<u32, Cause> {
        let number = self.values.get(name).and_then(|value| u32::try_from(value.integer().ok()?).ok());
        number.ok_or_else(|| format!("{name}: expected a whole number that is not negative").into())
    }
}

/// Whether a version chooses among several charts of this name. A path or a URL names one already.
fn takes_version(chart: &str) -> bool {
    chart.starts_with("oci://") || !(chart.starts_with('/') || chart.contains("://"))
}

/// Whether `chart` ends as `oci://example.com/web:1.2.0` or `oci://example.com/web@sha256:...` does.
fn has_tag_or_digest(chart: &str) -> bool {
    chart.starts_with("oci://") && chart.rsplit('/').next().is_some_and(|name| name.contains(':'))
}
