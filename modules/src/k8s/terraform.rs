//! The module `k8s_terraform`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::file::{self, Mode, Owner};
use raw_module::Diff;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use task::Task;
use terraform::{Conversion, Inputs, Resource, document};

/// Turn a Terraform configuration into the Kubernetes objects and Helm releases that Terraform would create.
///
/// It needs no cluster, no Terraform and no network. Modules from a registry or from git are read from where `init`
/// installed them. Values that only an apply would give fail the task until `state_file` or `values` supplies them. So
/// do the fields under `ignore_changes` that the configuration sets, and the version of a release that has none.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The folder of the root module, or one `.tf` or `.tf.json` file.
    #[schemars(extend("format" = "path", "x-controller" = "file"))]
    path: PathBuf,
    /// Values of variables. They outrank `var_files`, `*.auto.tfvars`, `terraform.tfvars` and `TF_VAR_*`, in that order.
    vars: Option<Map<String, Value>>,
    /// `.tfvars` or `.tfvars.json` files. A later one wins.
    #[schemars(extend("x-controller" = "files"))]
    var_files: Option<Vec<VarFile>>,
    /// The state, as `terraform state pull` or `terraform show -json` prints it. It supplies the values that come from
    /// an apply, a data source or another provider, and the fields under `ignore_changes`. They count as sensitive.
    /// Refresh it first, so that it has what others have set.
    #[schemars(extend("format" = "path", "x-controller" = "file"))]
    state_file: Option<PathBuf>,
    /// Such values by reference, such as `random_password.db.result`. They beat the configuration and the state, and
    /// count as sensitive. A null leaves out an ignored field, or an argument for which a release would be skipped.
    values: Option<Map<String, Value>>,
    /// The provider configuration to convert where there are several: `kubernetes` for the default one, or
    /// `kubernetes.ALIAS`. It chooses those of `helm` and `kubectl` with the same alias too, and the resources of the
    /// others are skipped.
    provider: Option<String>,
    /// Skip each `helm_release`, so that nothing needs to be supplied for it. Otherwise a release that is wrong, or lacks
    /// a value, fails the task.
    #[serde(default)]
    skip_releases: bool,
    /// Modules to leave out, installed or not, by their addresses without instance keys, such as `module.vpc` or
    /// `module.app.module.dns`. Any other module that is not installed fails the task.
    skip_modules: Option<Vec<String>>,
    /// A YAML file to write the objects to. Only its owner may read it if it holds a Secret or a sensitive value.
    #[schemars(extend("format" = "path"))]
    dest: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("format" = "path"))]
struct VarFile(PathBuf);

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The objects, each after those that it depends on. Secrets are in it as they are.
    #[schemars(with = "Vec<Map<String, Value>>")]
    resources: Vec<Value>,
    /// For each `helm_release`, the arguments of the module `helm`, each after those that it depends on. Secrets are in
    /// them as they are.
    releases: Vec<Map<String, Value>>,
    /// The addresses of all that was converted, for `terraform state rm`.
    addresses: Vec<String>,
    /// The resources and modules that gave no object or release. They stay with Terraform.
    skipped_resources: Vec<Skipped>,
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Diff>,
}

#[derive(JsonSchema, Serialize)]
struct Skipped {
    /// The resource's address in Terraform.
    address: String,
    /// Why it was left out.
    reason: String,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    task.display.keep_out_of_item(|| json!([args.vars, args.values]));
    let inputs = Inputs {
        vars: args.vars.unwrap_or_default(),
        var_files: args.var_files.into_iter().flatten().map(|file| file.0).collect(),
        environment: environment(),
        values: args.values.unwrap_or_default(),
        state_file: args.state_file,
        provider: args.provider,
        skips_releases: args.skip_releases,
        skipped_modules: args.skip_modules.unwrap_or_default(),
        carried_files: task.carried_files().clone(),
    };
    let conversion = terraform::convert(&args.path, &inputs)?;
    hide_sensitive_values(&conversion, task);
    for warning in conversion.warnings {
        task.warn(warning);
    }
    if args.dest.is_some() && !conversion.releases.is_empty() {
        task.warn("dest holds objects alone; the Helm releases are in the result's releases.");
    }
    let (changed, diff) = match &args.dest {
        Some(dest) => {
            save(dest, &conversion.resources, task).with_context(|| format!("Cannot write {}", dest.display()))?
        }
        None => (false, None),
    };
    Ok(Output {
        changed,
        resources: conversion.resources.into_iter().map(|resource| resource.object).collect(),
        releases: conversion.releases,
        addresses: conversion.addresses,
        skipped_resources: conversion
            .skipped
            .into_iter()
            .map(|terraform::Skipped { address, reason }| Skipped { address, reason })
            .collect(),
        diff,
    })
}

/// The environment variables that are text. `std::env::vars` would panic on any other.
fn environment() -> BTreeMap<String, String> {
    let as_text = |(name, value): (OsString, OsString)| Some((name.into_string().ok()?, value.into_string().ok()?));
    std::env::vars_os().filter_map(as_text).collect()
}

/// Masks in Ansible's display all of a sensitive object but what identifies it, and the values of every release.
fn hide_sensitive_values(conversion: &Conversion, task: &Task) {
    for (index, resource) in conversion.resources.iter().enumerate().filter(|(_, resource)| resource.is_sensitive) {
        let index = index.to_string();
        let fields = resource.object.as_object().into_iter().flat_map(Map::keys);
        for field in fields.filter(|field| !["apiVersion", "kind", "metadata"].contains(&field.as_str())) {
            task.display.hide(&["resources", &index, field]);
        }
        task.display.hide(&["resources", &index, "metadata", "annotations"]);
        task.display.hide(&["resources", &index, "metadata", "labels"]);
    }
    for (index, release) in conversion.releases.iter().enumerate() {
        for (option, value) in release {
            // The URL of a chart or of a repository may hold a password.
            let has_login = manifest::text(value).contains("://") && manifest::text(value).contains('@');
            if has_login || ["release_values", "set_values"].contains(&option.as_str()) {
                task.display.hide(&["releases", &index.to_string(), option]);
            }
        }
    }
}

/// Replaces `dest` in one step, unless it is right already. Returns whether it changed, and the diff if one is wanted.
fn save(dest: &Path, resources: &[Resource], task: &Task) -> Result<(bool, Option<Diff>)> {
    let target = file::follow_links(dest)?;
    let before = match target.metadata() {
        Ok(metadata) => {
            ensure!(metadata.is_file(), "it is not a regular file");
            Some(fs::read(&target)?)
        }
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };
    let after = document::render(resources);
    let widest = if resources.iter().any(|resource| resource.is_sensitive) { file::PRIVATE } else { 0o666 };
    if before.as_deref() == Some(after.as_bytes()) && !file::is_too_open(&target, widest) {
        return Ok((false, None));
    }
    let has_folder = file::folder_of(&target).is_dir();
    if task.check_mode && !has_folder {
        // An earlier task may only have predicted the folder.
        task.warn(format!(
            "The folder of {} does not exist; a real run fails unless an earlier task makes it.",
            dest.display()
        ));
    }
    if !task.check_mode {
        ensure!(has_folder, "its folder does not exist");
        file::replace(&target, after.as_bytes(), Mode::AtMost(widest), Owner::KeptIfAllowed)?;
    }
    if !task.diff {
        return Ok((true, None));
    }
    // Something else may have written the old file. Such a document is hidden, so its encoding does not matter.
    let before = before.unwrap_or_default();
    let (before, after) = document::for_diff(&String::from_utf8_lossy(&before), resources);
    Ok((true, Some(Diff::new(dest.display(), before, after))))
}
