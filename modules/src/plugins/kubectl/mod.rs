//! What the connection `kubectl` asks of the binary. Its options are documented in `plugins/connection/kubectl.py`.

mod target;

use std::path::PathBuf;

use anyhow::{Context, Result};
use base64::prelude::*;
use pods::copy::single_file;
use pods::{CommandOutput, Container, ContainerChoice, Shell};
use reconcile::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use self::target::{Options, Target};
use crate::options::empty::check_option;

/// The plugin's options lie under one key, so that no module's error offers them as a hint.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    plugin_options: Options,
    #[schemars(with = "serde_json::Value")]
    plugin_job: Operation,
}

/// What the connection does in the container.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Operation {
    /// Run a command. Its input is in base64.
    Run { argv: Vec<String>, input: String },
    /// Copy a local file into the container.
    Put { from: PathBuf, to: String },
    /// Copy a file out of the container.
    Fetch { from: String, to: PathBuf },
}

/// The result of a command. Both streams are in base64, since they need not be text.
#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    code: i32,
    output: String,
    errors: String,
}

pub async fn run(Args { plugin_options, plugin_job }: Args, task: &Task) -> Result<Output> {
    let Target { connection, namespace, pod, container } = plugin_options.resolve(task)?;
    let namespace = check_option("namespace", namespace, Access::Write, task)?;
    let cluster = connection.open(task, Access::Write).await?.cluster;
    let namespace = namespace.as_deref().unwrap_or(cluster.default_namespace());
    let pod = target::pod_name(&cluster, namespace, pod).await?;
    let container = ContainerChoice::of(container, ContainerChoice::DefaultOrFirst);
    let container = Container::choose(&cluster, namespace, &pod, container, task).await?;
    let work = async {
        match plugin_job {
            Operation::Run { argv, input } => {
                let argv: Vec<_> = argv.iter().map(String::as_str).collect();
                let input = BASE64_STANDARD.decode(input)?;
                let CommandOutput { code, stdout, stderr } = container.run(&argv, input, Shell::BinSh).await?;
                Ok(Output {
                    code: code?,
                    output: BASE64_STANDARD.encode(stdout),
                    errors: BASE64_STANDARD.encode(stderr),
                })
            }
            Operation::Put { from, to } => single_file::put(&container, &from, &to).await.map(|()| Output::default()),
            Operation::Fetch { from, to } => {
                single_file::fetch(&container, &from, &to).await.map(|()| Output::default())
            }
        }
    };
    work.await.with_context(|| format!("Pod {namespace}/{pod}"))
}
