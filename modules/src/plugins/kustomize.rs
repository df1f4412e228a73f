//! What the lookup `kustomize` asks of the binary. Its options are documented in `plugins/lookup/kustomize.py`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use host::kustomize::Kustomize;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

/// The lookup's options lie under one key, so that no module's error offers them as a hint.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    lookup: Options,
}

#[derive(Deserialize, JsonSchema)]
struct Options {
    #[schemars(extend("x-empty" = "refuse"))]
    dir: String,
    #[schemars(extend("x-empty" = "omit"))]
    binary_path: Option<String>,
    #[serde(default)]
    opt_dirs: Vec<PathBuf>,
    enable_helm: bool,
    environment: BTreeMap<String, String>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    manifest: String,
}

pub async fn run(Args { lookup: options }: Args, task: &Task) -> Result<Output> {
    let program = match options.binary_path.as_deref() {
        None => Kustomize::find(&options.opt_dirs)
            .context("Failed to find required executable 'kubectl' or 'kustomize'; set binary_path.")?,
        Some(path) => Kustomize::at(path.into())
            .with_context(|| format!("binary_path {path} is neither kustomize nor kubectl."))?,
    };
    let flags: &[&str] = if options.enable_helm { &["--enable-helm"] } else { &[] };
    let output = program.build(&options.dir, flags, options.environment).await?;
    let stderr = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    match output.status.code() {
        Some(0) => {}
        Some(code) => bail!("kustomize command failed with exit code {code}: {stderr}"),
        None => bail!("kustomize command failed with {}: {stderr}", output.status),
    }
    if !stderr.is_empty() {
        task.warn(format!("{}: {stderr}", program.tool));
    }
    let manifest = String::from_utf8(output.stdout).with_context(|| format!("{program} printed no UTF-8 text"))?;
    Ok(Output { manifest })
}
