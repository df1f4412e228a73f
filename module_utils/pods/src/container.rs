//! One container of a Pod, in which commands run.

use anyhow::{Result, anyhow, bail, ensure};
use bytes::Bytes;
use cluster::{Address, Cluster, Exec, Input, LARGEST_OUTPUT, Printed, Running};
use plan::typed::Pod;
use task::Task;
use tokio::sync::mpsc::{Receiver, channel};

use crate::pod::{self, DEFAULT_CONTAINER};

/// The most input that travels in one message.
pub(crate) const CHUNK: usize = 32 << 10;
/// What is kept of each stream of an output that is too large.
const EXCERPT: usize = 1 << 20;
/// What is kept of the standard error of a command whose output is streamed.
const COMPLAINT: usize = 4 << 10;
/// Stays as the parent of a command that is given input. containerd cuts the input of a command that closes or redirects
/// its standard output, and reports no exit while input is pending. So this holds the one open and takes the rest of
/// the other. `exec` keeps the shell's own commands from standing in for the program.
const FEED: &str = r#"(exec "$@"); code=$?; cat >/dev/null 2>&1 || while read -r _; do :; done; exit $code"#;
/// Where every image that has a shell should have it.
pub(crate) const USUAL_SHELL: &[&str] = &["/bin/sh"];
/// The shells that may hold a command's input open, in the order in which they are tried.
const SHELLS: [&[&str]; 4] = [USUAL_SHELL, &["sh"], &["bash"], &["busybox", "sh"]];

/// A container in which commands can be run.
pub struct Container<'a> {
    cluster: &'a Cluster,
    pod: Address,
    /// `None` where the Pod may not be read. The server then takes its only container, or refuses.
    name: Option<String>,
}

/// Which container of a Pod a task means.
pub enum ContainerChoice {
    /// This one.
    Named(String),
    /// The one that the Pod's annotation names, or else its first, as with kubectl.
    Default,
    /// The Pod's first, as with kubernetes.core. It is refused where kubectl would take another.
    First,
    /// The task's `container` is empty, and may have been meant to name any. It is refused unless the Pod has just one.
    Only,
}

impl ContainerChoice {
    /// That of the option `container`, or else `unnamed`.
    pub fn of(container: Option<String>, unnamed: Self) -> Self {
        match container {
            Some(name) if name.trim().is_empty() => Self::Only,
            Some(name) => Self::Named(name),
            None => unnamed,
        }
    }

    /// Its name in `pod`, which is `None` where the Pod may not be read.
    fn name_in(self, pod: Option<&Pod>, task: &Task) -> Result<Option<String>> {
        let pod = match (&self, pod) {
            (Self::Named(name), _) => return Ok(Some(name.clone())),
            (_, None) => return Ok(None),
            (_, Some(pod)) => pod,
        };
        let Some(default) = pod::default_or_first_container(pod, task)? else { return Ok(None) };
        let containers = pod.main_containers();
        match (self, containers.as_slice()) {
            (Self::First, [first, ..]) if *first != default => bail!(
                "{}: its first container is {first}, and its annotation {DEFAULT_CONTAINER} names {default}; set \
                 container to choose",
                pod.id()
            ),
            (Self::Only, [_, _, ..]) => {
                bail!("container is empty, and {} has several; give it a value, or leave it out", pod.id())
            }
            _ => Ok(Some(default.into())),
        }
    }
}

/// What a command did.
pub struct Ran {
    /// Its exit code, or why it was not followed to its end.
    pub code: Result<i32>,
    /// Its standard output so far.
    pub stdout: Vec<u8>,
    /// Its standard error so far.
    pub stderr: Vec<u8>,
}

/// How a command ended whose output was streamed.
pub struct Exit {
    /// Its exit code, or the runtime's reason for having none, such as a program that does not exist.
    pub code: Result<i32, String>,
    /// The beginning of its standard error.
    pub stderr: Vec<u8>,
}

impl Exit {
    /// Whether there is no such program. Some runtimes report that with a shell's exit codes.
    pub(crate) fn never_started(&self) -> bool {
        matches!(self.code, Err(_) | Ok(126 | 127))
    }
}

impl<'a> Container<'a> {
    /// The Pod is read only if the container is not named.
    pub async fn choose(
        cluster: &'a Cluster,
        namespace: &str,
        pod: &str,
        choice: ContainerChoice,
        task: &Task,
    ) -> Result<Self> {
        let found = match choice {
            ContainerChoice::Named(_) => None,
            ContainerChoice::Default | ContainerChoice::First | ContainerChoice::Only => {
                pod::read_if_allowed(cluster, namespace, pod).await?
            }
        };
        Ok(Self { cluster, pod: pod::address(namespace, pod)?, name: choice.name_in(found.as_ref(), task)? })
    }

    /// The same for a Pod from a list.
    pub fn of_listed(cluster: &'a Cluster, pod: &Pod, choice: ContainerChoice, task: &Task) -> Result<Self> {
        Ok(Self { cluster, pod: pod::address_of(pod)?, name: choice.name_in(Some(pod), task)? })
    }

    /// The name of its Pod.
    pub fn pod_name(&self) -> &str {
        self.pod.name()
    }

    /// The running container `name`, or else the one that the Pod's annotation names, or else its only one.
    pub async fn started(
        cluster: &'a Cluster,
        namespace: &str,
        pod: &str,
        name: Option<String>,
        task: &Task,
    ) -> Result<Self> {
        let address = pod::address(namespace, pod)?;
        let found = pod::read_if_allowed(cluster, namespace, pod).await?;
        let name = match name {
            Some(name) => ContainerChoice::of(Some(name), ContainerChoice::Default).name_in(found.as_ref(), task)?,
            None => None,
        };
        let Some(found) = found else { return Ok(Self { cluster, pod: address, name }) };
        let name = match name.as_deref() {
            Some(name) => Some(name),
            None => pod::default_container(&found, task)?,
        };
        // Playbooks compare these three messages whole.
        let name = match (name, found.main_containers().as_slice()) {
            (Some(name), _) | (None, &[name]) => name,
            (None, _) => bail!("Pod contains more than 1 container, option 'container' should be set"),
        };
        ensure!(found.all_containers().contains(&name), "Pod has no container {name}");
        ensure!(found.is_container_running(name), "Pod container {name} is not started");
        Ok(Self { cluster, pod: address, name: Some(name.into()) })
    }

    /// Runs a command on all of `input`, and keeps its output. An error means that it did not start.
    pub async fn run(&self, argv: &[&str], input: Vec<u8>) -> Result<Ran> {
        if input.is_empty() {
            return self.keep_output(argv, input).await;
        }
        // Asked beforehand, since a command must never be started twice.
        let shell = self.find_shell().await?;
        self.keep_output(&fed_by(shell, argv), input).await
    }

    /// The same in a container that must have `/bin/sh` anyway, which spares the search for a shell.
    pub async fn run_with_usual_shell(&self, argv: &[&str], input: Vec<u8>) -> Result<Ran> {
        if input.is_empty() {
            return self.keep_output(argv, input).await;
        }
        self.keep_output(&fed_by(USUAL_SHELL, argv), input).await
    }

    /// Without a shell even a few bytes of input may be lost, and nothing shows it afterwards.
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

    async fn keep_output(&self, argv: &[&str], input: Vec<u8>) -> Result<Ran> {
        let stdin = (!input.is_empty()).then(|| Input { chunks: all_at_once(input.into()), needs_end: true });
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let keep = async |printed: Printed| {
            let held = stdout.len() + stderr.len();
            let (stream, chunk) = match printed {
                Printed::Stdout(chunk) => (&mut stdout, chunk),
                Printed::Stderr(chunk) => (&mut stderr, chunk),
            };
            if held + chunk.len() > LARGEST_OUTPUT {
                stdout.truncate(EXCERPT);
                stderr.truncate(EXCERPT);
                return Err(too_large("output").with_suffix("; write it to a file, and fetch that with k8s_cp"));
            }
            stream.extend_from_slice(&chunk);
            Ok(())
        };
        let code = match self.start(argv, stdin).await?.finish(keep).await {
            Ok(Err(why)) if stdout.is_empty() && stderr.is_empty() => bail!(why),
            Ok(code) => code.map_err(|why| anyhow!(why)),
            Err(error) => Err(error.into()),
        };
        Ok(Ran { code, stdout, stderr })
    }

    /// Runs a command, and hands over its standard output as it comes.
    pub(crate) async fn stream(
        &self,
        argv: &[&str],
        stdin: Option<Input>,
        mut stdout: impl AsyncFnMut(Bytes),
    ) -> Result<Exit> {
        let (mut stderr, mut size) = (Vec::new(), 0);
        let take = async |printed: Printed| {
            match printed {
                Printed::Stdout(chunk) => stdout(chunk).await,
                Printed::Stderr(chunk) => {
                    size += chunk.len();
                    stderr.extend(chunk.iter().take(COMPLAINT - stderr.len()));
                }
            }
            if size > LARGEST_OUTPUT { Err(too_large("standard error")) } else { Ok(()) }
        };
        let code = self.start(argv, stdin).await?.finish(take).await?;
        Ok(Exit { code, stderr })
    }

    async fn start(&self, argv: &[&str], stdin: Option<Input>) -> cluster::Result<Running> {
        self.cluster.exec(Exec { pod: &self.pod, container: self.name.as_deref(), argv, stdin }).await
    }
}

/// `argv` as a child of `shell`, which sees to it that the input is neither cut nor left pending.
pub(crate) fn fed_by<'w>(shell: &[&'w str], argv: &[&'w str]) -> Vec<&'w str> {
    [shell, &["-c", FEED, "sh"], argv].concat()
}

fn all_at_once(input: Bytes) -> Receiver<Bytes> {
    let (sender, chunks) = channel(input.len().div_ceil(CHUNK));
    for start in (0..input.len()).step_by(CHUNK) {
        // The channel has room for them all.
        let _ = sender.try_send(input.slice(start..input.len().min(start + CHUNK)));
    }
    chunks
}

fn too_large(what: &str) -> cluster::Error {
    let megabytes = LARGEST_OUTPUT >> 20;
    cluster::Error::other(format!("the command's {what} is larger than {megabytes} MB, and it may still be running"))
}
