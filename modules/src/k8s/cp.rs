//! The module `k8s_cp`.

use std::time::Duration;

use anyhow::{Result, bail};
use pods::copy::{self, CopyOutcome, Direction, LocalFiles};
use pods::{Container, ContainerChoice};
use raw_module::Failure;
use reconcile::Access;
use reconcile::preview::{self, WantedPods};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use crate::compat::failure;
use crate::options::connection::Connection;

/// Copy files and folders to and from a container.
///
/// Only what differs is written, and a file is replaced only by a whole one. The container needs `tar`, `mv` and `rm`;
/// for a copy from it, a shell and `cat` will do.
///
/// A copy goes inside a destination that is an existing folder. If that folder may itself be an outdated copy of the
/// source, the task is refused. A source that ends in `/` stands for the contents of its folder, and updates it.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The Pod's namespace.
    namespace: String,
    /// The Pod's name.
    pod: String,
    /// The container, which may be a running init container. The default is the one that the Pod's annotation
    /// `kubectl.kubernetes.io/default-container` names, or else its only one.
    container: Option<String>,
    /// The file or folder in the container.
    #[schemars(extend("x-empty" = "refuse", "format" = "path"))]
    remote_path: String,
    /// The file or folder on the host that runs the module.
    #[schemars(extend("x-empty" = "refuse", "format" = "path", "x-excludes" = ["content"]))]
    #[schemars(extend("x-controller" = "upload"))]
    local_path: Option<String>,
    /// The text to write to the file `remote_path`, in place of `local_path`. The file gets the mode 0600.
    content: Option<String>,
    /// The direction of the copy.
    #[schemars(extend("default" = "to_pod"))]
    state: State,
    /// Give what is copied from `local_path` the container's user and umask, and not its local owner and mode.
    #[serde(default)]
    no_preserve: bool,
    /// The seconds after which a copy to the Pod fails.
    #[schemars(range(min = 1), extend("default" = 300))]
    copy_timeout: u32,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum State {
    ToPod,
    FromPod,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// What was copied, and where to.
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let remote_path = &args.remote_path;
    let to_pod = |files| Direction::ToPod { files, timeout: Duration::from_secs(args.copy_timeout.into()) };
    let (direction, result) = match (args.state, &args.local_path, args.content) {
        (State::ToPod, Some(path), _) => (
            to_pod(LocalFiles::read(path, !args.no_preserve, task)?),
            format!("{path} successfully copied into remote Pod into {remote_path}"),
        ),
        (State::ToPod, None, Some(content)) => {
            (to_pod(LocalFiles::text(content)), format!("Content successfully copied into {remote_path} on remote Pod"))
        }
        (State::FromPod, Some(path), _) => {
            (Direction::FromPod(path.into()), format!("{remote_path} successfully copied locally into {path}"))
        }
        (State::ToPod, None, None) => {
            bail!("state is to_pod but any of the following are missing: local_path, content")
        }
        (State::FromPod, None, _) => bail!("state is from_pod but all of the following are missing: local_path"),
    };
    // A copy from a Pod writes too, and would put another cluster's data in the place of a local file.
    let cluster = args.connection.open(task, Access::Write).await?.cluster;
    let choice = ContainerChoice::of(args.container, ContainerChoice::DefaultOrOnly);
    let container = match Container::choose_running(&cluster, &args.namespace, &args.pod, choice, task).await {
        Err(_) if preview::brings_pods(&cluster, &args.namespace, &WantedPods::Named(&args.pod)).await => {
            return Ok(Output { changed: true, result: Some(result), failure: None });
        }
        found => found?,
    };
    let CopyOutcome { changed, error } = copy::run(container, remote_path, direction, task).await?;
    let Some(error) = error else { return Ok(Output { changed, result: Some(result), failure: None }) };
    let error = error.context(format!("Pod {}/{}: Failed to copy {remote_path}", args.namespace, args.pod));
    Ok(Output { changed, result: None, failure: Some(failure(task, &error)) })
}
