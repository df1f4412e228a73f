//! One container of a Pod, in which commands run.

use anyhow::{Result, anyhow, bail, ensure};
use bytes::Bytes;
use cluster::{Address, Cluster, Exec, Input, LARGEST_OUTPUT, OutputChunk, RunningExec};
use plan::typed::Pod;
use task::Task;
use tokio::sync::mpsc::{Receiver, channel};

use crate::pod::{self, DEFAULT_CONTAINER};

/// The most input that travels in one message.
pub(crate) const CHUNK_BYTES: usize = 32 << 10;
/// What is kept of each stream of an output that is too large.
const EXCERPT_BYTES: usize = 1 << 20;
/// What is kept of the standard error of a command whose output is streamed.
const STDERR_BYTES: usize = 4 << 10;
/// A script that stays as the parent of a command that is given input.
///
/// containerd cuts the input of a command that closes or redirects its standard output, and reports no exit while input
/// is pending. So the script holds the output open, and reads what the command has left of the input. `exec` keeps a
/// shell builtin from standing in for the program.
const INPUT_GUARD: &str = r#"(exec "$@"); code=$?; cat >/dev/null 2>&1 || while read -r _; do :; done; exit $code"#;
/// The shell that nearly every image has, if it has any.
pub(crate) const BIN_SH: &[&str] = &["/bin/sh"];
/// The shells that may hold a command's input open, in the order in which they are tried.
const SHELLS: [&[&str]; 4] = [BIN_SH, &["sh"], &["bash"], &["busybox", "sh"]];

/// A container in which commands can be run.
pub struct Container<'a> {
    cluster: &'a Cluster,
    pod: Address,
    /// `None` where the Pod may not be read. The server then takes its only container, or refuses.
    name: Option<String>,
}

/// Which container of a Pod a task means.
pub enum ContainerChoice {
    /// The container of this name.
    Named(String),
    /// The one that the Pod's default-container annotation names, or else its first, as with kubectl.
    DefaultOrFirst,
    /// The one that the Pod's default-container annotation names, or else its only one.
    DefaultOrOnly,
    /// The Pod's first, as with kubernetes.core. It is refused where kubectl would take another.
    First,
    /// The task's `container` is blank, and may have been meant to name any. It is refused unless the Pod has just one.
    Blank,
}

impl ContainerChoice {
    /// The choice that the option `container` makes, or `unnamed` where it is omitted.
    pub fn of(container: Option<String>, unnamed: Self) -> Self {
        match container {
            Some(name) if text::is_blank(&name) => Self::Blank,
            Some(name) => Self::Named(name),
            None => unnamed,
        }
    }

    /// The name of the chosen container. `pod` is `None` where the Pod may not be read, and then only a given name is
    /// known.
    fn name_in(&self, pod: Option<&Pod>, task: &Task) -> Result<Option<String>> {
        let pod = match (self, pod) {
            (Self::Named(name), _) => return Ok(Some(name.clone())),
            (_, None) => return Ok(None),
            (_, Some(pod)) => pod,
        };
        let default = pod::default_container(pod, task)?;
        let containers = pod.main_containers();
        match (self, default, containers.as_slice()) {
            (Self::First, Some(default), &[first, ..]) if first != default => bail!(
                "{}: its first container is {first}, and its annotation {DEFAULT_CONTAINER} names {default}; set \
                 container to choose",
                pod.id()
            ),
            (Self::Blank, _, [_, _, ..]) => {
                bail!("container is empty, and {} has several; give it a value, or leave it out", pod.id())
            }
            // Playbooks compare this message whole.
            (Self::DefaultOrOnly, None, [] | [_, _, ..]) => {
                bail!("Pod contains more than 1 container, option 'container' should be set")
            }
            _ => Ok(default.or(containers.first().copied()).map(String::from)),
        }
    }
}

/// Which shell is to guard the input of a command.
#[derive(Clone, Copy)]
pub enum Shell {
    /// `/bin/sh`, which the container must have anyway. That spares the search.
    BinSh,
    /// The first of the usual shells that the container turns out to have.
    Detect,
}

/// The exit code and the output of a command.
pub struct CommandOutput {
    /// The exit code, or why the command was not followed to its end.
    pub code: Result<i32>,
    /// The standard output, as far as it was read.
    pub stdout: Vec<u8>,
    /// The standard error, as far as it was read.
    pub stderr: Vec<u8>,
}

/// How a command ended whose output was streamed.
pub struct Exit {
    /// The exit code, or the container runtime's reason for having none, such as a program that does not exist.
    pub code: Result<i32, String>,
    /// The beginning of the standard error.
    pub stderr: Vec<u8>,
}

impl Exit {
    /// Whether there is no such program. Some runtimes report that with a shell's exit codes.
    pub(crate) fn never_started(&self) -> bool {
        matches!(self.code, Err(_) | Ok(126 | 127))
    }
}

impl<'a> Container<'a> {
    /// Chooses a container of the Pod `pod`. The Pod is read only if the container is not named.
    pub async fn choose(
        cluster: &'a Cluster,
        namespace: &str,
        pod: &str,
        choice: ContainerChoice,
        task: &Task,
    ) -> Result<Self> {
        let found = match choice {
            ContainerChoice::Named(_) => None,
            _ => pod::read_if_allowed(cluster, namespace, pod).await?,
        };
        Ok(Self { cluster, pod: pod::address(namespace, pod)?, name: choice.name_in(found.as_ref(), task)? })
    }

    /// Chooses a container of a Pod that has been read already, as part of a list.
    pub fn in_listed_pod(cluster: &'a Cluster, pod: &Pod, choice: ContainerChoice, task: &Task) -> Result<Self> {
        Ok(Self { cluster, pod: pod::address_of(pod)?, name: choice.name_in(Some(pod), task)? })
    }

    /// The name of the container's Pod.
    pub fn pod_name(&self) -> &str {
        self.pod.name()
    }

    /// Chooses a container of the Pod `pod`, and fails unless it is running. Where the Pod may not be read, that is
    /// left to the server.
    pub async fn choose_running(
        cluster: &'a Cluster,
        namespace: &str,
        pod: &str,
        choice: ContainerChoice,
        task: &Task,
    ) -> Result<Self> {
        let address = pod::address(namespace, pod)?;
        let found = pod::read_if_allowed(cluster, namespace, pod).await?;
        let name = choice.name_in(found.as_ref(), task)?;
        if let Some(found) = &found
            && let Some(name) = name.as_deref()
        {
            // Playbooks compare these two messages whole.
            ensure!(found.all_containers().contains(&name), "Pod has no container {name}");
            ensure!(found.is_container_running(name), "Pod container {name} is not started");
        }
        Ok(Self { cluster, pod: address, name })
    }

    /// Runs a command on all of `input`, and keeps its output. An error means that it did not start.
    pub async fn run(&self, argv: &[&str], input: Vec<u8>, shell: Shell) -> Result<CommandOutput> {
        if input.is_empty() {
            return self.capture(argv, None).await;
        }
        let shell = match shell {
            Shell::BinSh => BIN_SH,
            // The shell is found beforehand, since a command must never be started twice.
            Shell::Detect => self.find_shell().await?,
        };
        let stdin = Input { chunks: filled_channel(input.into()), needs_end: true };
        self.capture(&with_input_guard(shell, argv), Some(stdin)).await
    }

    /// The first of [`SHELLS`] that runs. Without a shell even a few bytes of input may be lost, and nothing shows it
    /// afterwards.
    async fn find_shell(&self) -> Result<&'static [&'static str]> {
        for shell in SHELLS {
            let exit = self.stream(&[shell, &["-c", ":"]].concat(), None, async |_| ()).await?;
            if exit.code == Ok(0) {
                return Ok(shell);
            }
        }
        bail!(
            "the container has no shell, without which stdin may be cut short unnoticed; give the input as an argument \
             or in a mounted file, or choose a container that has sh"
        )
    }

    /// Runs a command, and keeps its output in memory.
    async fn capture(&self, argv: &[&str], stdin: Option<Input>) -> Result<CommandOutput> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let keep = async |printed: OutputChunk| {
            let kept_bytes = stdout.len() + stderr.len();
            let (stream, chunk) = match printed {
                OutputChunk::Stdout(chunk) => (&mut stdout, chunk),
                OutputChunk::Stderr(chunk) => (&mut stderr, chunk),
            };
            if kept_bytes + chunk.len() > LARGEST_OUTPUT {
                stdout.truncate(EXCERPT_BYTES);
                stderr.truncate(EXCERPT_BYTES);
                return Err(too_large("output").with_suffix("; write it to a file, and fetch that with k8s_cp"));
            }
            stream.extend_from_slice(&chunk);
            Ok(())
        };
        let code = match self.start(argv, stdin).await?.finish(keep).await {
            // Without an exit code and without output, the runtime has not started the command.
            Ok(Err(reason)) if stdout.is_empty() && stderr.is_empty() => bail!(reason),
            Ok(code) => code.map_err(|reason| anyhow!(reason)),
            Err(error) => Err(error.into()),
        };
        Ok(CommandOutput { code, stdout, stderr })
    }

    /// Runs a command, and hands over its standard output as it comes.
    pub(crate) async fn stream(
        &self,
        argv: &[&str],
        stdin: Option<Input>,
        mut stdout: impl AsyncFnMut(Bytes),
    ) -> Result<Exit> {
        let mut stderr = Vec::new();
        let mut size = 0;
        let take = async |printed: OutputChunk| {
            match printed {
                OutputChunk::Stdout(chunk) => stdout(chunk).await,
                OutputChunk::Stderr(chunk) => {
                    size += chunk.len();
                    stderr.extend(chunk.iter().take(STDERR_BYTES - stderr.len()));
                }
            }
            if size > LARGEST_OUTPUT { Err(too_large("standard error")) } else { Ok(()) }
        };
        let code = self.start(argv, stdin).await?.finish(take).await?;
        Ok(Exit { code, stderr })
    }

    async fn start(&self, argv: &[&str], stdin: Option<Input>) -> cluster::Result<RunningExec> {
        self.cluster.exec(Exec { pod: &self.pod, container: self.name.as_deref(), argv, stdin }).await
    }
}

/// `argv` as a child of `shell` under [`INPUT_GUARD`], so that its input is neither cut nor left pending.
pub(crate) fn with_input_guard<'w>(shell: &[&'w str], argv: &[&'w str]) -> Vec<&'w str> {
    [shell, &["-c", INPUT_GUARD, "sh"], argv].concat()
}

/// A closed channel that holds all of `input`, which must not be empty.
fn filled_channel(input: Bytes) -> Receiver<Bytes> {
    let (sender, chunks) = channel(input.len().div_ceil(CHUNK_BYTES));
    for start in (0..input.len()).step_by(CHUNK_BYTES) {
        // The channel has room for them all.
        let _ = sender.try_send(input.slice(start..input.len().min(start + CHUNK_BYTES)));
    }
    chunks
}

fn too_large(what: &str) -> cluster::Error {
    let megabytes = LARGEST_OUTPUT >> 20;
    cluster::Error::other(format!("the command's {what} is larger than {megabytes} MB, and it may still be running"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ContainerChoice::{Blank, DefaultOrFirst, DefaultOrOnly, First, Named};
    use super::*;

    /// The container that `choice` takes in a Pod with these `containers`; `None` if it is refused.
    fn chosen(choice: &ContainerChoice, containers: &[&str], annotation: &str) -> Option<String> {
        let containers: Vec<_> = containers.iter().map(|name| json!({"name": name})).collect();
        let pod =
            json!({"metadata": {"annotations": {DEFAULT_CONTAINER: annotation}}, "spec": {"containers": containers}});
        choice.name_in(Some(&Pod::parse(&pod).unwrap()), &Task::default()).ok().flatten()
    }

    #[test]
    fn among_several_containers_each_choice_has_its_own_rule() {
        for (choice, without_annotation, with_annotation) in [
            (Named("a".into()), Some("a"), Some("a")),
            (DefaultOrFirst, Some("a"), Some("b")),
            (DefaultOrOnly, None, Some("b")),
            (First, Some("a"), None),
            (Blank, None, None),
        ] {
            assert_eq!(chosen(&choice, &["a", "b"], "").as_deref(), without_annotation);
            assert_eq!(chosen(&choice, &["a", "b"], "b").as_deref(), with_annotation);
        }
    }

    #[test]
    fn an_only_container_is_taken_even_if_the_annotation_names_another() {
        for choice in [DefaultOrFirst, DefaultOrOnly, First, Blank] {
            assert_eq!(chosen(&choice, &["a"], "missing").as_deref(), Some("a"));
            assert_eq!(chosen(&choice, &["a", "b"], "missing"), None);
        }
    }
}
