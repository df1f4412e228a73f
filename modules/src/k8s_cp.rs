//! The module `k8s_cp`.

mod archive;
mod download;
mod install;
mod local;
mod pipe;
mod remote;
mod source;
mod upload;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use raw_module::{Failure, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::remote::{Found, Remote};
use self::source::Source;
use self::upload::Upload;
use crate::container::{self, Container};
use crate::options::connection::{Access, Connection};
use crate::outcome;

pub const EXAMPLES: &str = include_str!("examples/k8s_cp.yml");

/// Copy files and folders to and from a container.
///
/// Only what differs is written. The container needs `tar`, or `cat` where one file is fetched from it.
///
/// A copy goes inside a destination that is an existing folder, unless that folder is the same copy already.
/// A source that ends in `/` stands for the contents of its folder.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    /// The Pod's namespace.
    namespace: String,
    /// The Pod's name.
    pod: String,
    /// The container, which may be a running init container. It is needed where the Pod has several.
    container: Option<String>,
    /// The file or folder in the container.
    #[schemars(length(min = 1), extend("format" = "path"))]
    remote_path: String,
    /// The file or folder on the host that runs the module.
    #[schemars(length(min = 1), extend("format" = "path", "x-excludes" = ["content"]))]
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

enum Direction<'a> {
    Up(Source),
    Down(&'a Path),
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let remote_path = &args.remote_path;
    let (direction, result) = match (args.state, &args.local_path, args.content) {
        (State::ToPod, Some(path), _) => (
            Direction::Up(Source::read(path, !args.no_preserve, task)?),
            format!("{path} successfully copied into remote Pod into {remote_path}"),
        ),
        (State::ToPod, None, Some(content)) => (
            Direction::Up(Source::text(content)),
            format!("Content successfully copied into {remote_path} on remote Pod"),
        ),
        (State::FromPod, Some(path), _) => {
            (Direction::Down(Path::new(path)), format!("{remote_path} successfully copied locally into {path}"))
        }
        (State::ToPod, None, None) => {
            bail!("state is to_pod but any of the following are missing: local_path, content")
        }
        (State::FromPod, None, _) => bail!("state is from_pod but all of the following are missing: local_path"),
    };
    let access = if matches!(direction, Direction::Up(_)) { Access::Write } else { Access::Read };
    let cluster = args.connection.open(task, access).await?;
    let pod = container::read_pod(&cluster, &args.namespace, &args.pod).await?;
    let container = Container::started(&cluster, &pod, args.container.as_deref().filter(|name| !name.is_empty()))?;
    let subject = format!("Pod {}/{}: Failed to copy {remote_path}", args.namespace, args.pod);

    let mut changed = false;
    let copied = match direction {
        Direction::Up(source) => {
            let upload = async {
                let remote = Remote::probe(container, remote_path).await?;
                Upload { remote: &remote, source: &source, task }.run(&mut changed).await
            };
            let seconds = args.copy_timeout;
            tokio::time::timeout(Duration::from_secs(seconds.into()), upload)
                .await
                .unwrap_or_else(|_| Err(anyhow!("it timed out after {seconds} s; raise copy_timeout")))
        }
        Direction::Down(local_path) => match Remote::probe(container, remote_path).await {
            Ok(remote) => {
                ensure!(remote.found != Found::Nothing, "{remote_path} does not exist in remote pod filesystem");
                download::run(&remote, local_path, task, &mut changed).await
            }
            Err(error) => Err(error),
        },
    };
    let failure = copied.err().map(|error| outcome::failure(task, &error.context(subject)));
    Ok(Output { changed, result: failure.is_none().then_some(result), failure })
}
