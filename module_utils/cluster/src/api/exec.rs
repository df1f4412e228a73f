//! Runs a command in a container.
//!
//! kube's own stream hangs when its input is dropped, and on an older protocol loses the output when it is closed.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{SinkExt, StreamExt};
use kube::core::Status;
use tokio::sync::Notify;
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use super::address::Address;
use super::client::Cluster;
use super::upgrade::wire::{Incoming, Outgoing, OutputChunk, Purpose, Sender, Wire};
use super::upgrade::{PING_PERIOD, websocket};
use crate::http::error::{Error, Result};
use crate::http::excerpt;
use crate::http::request::encode;

/// The most that a task keeps of a command's output, or of logs.
pub const LARGEST_OUTPUT: usize = 256 << 20;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// A command to run.
pub struct Exec<'a> {
    /// The Pod.
    pub pod: &'a Address,
    /// The name of the container; `None` for the Pod's only one.
    pub container: Option<&'a str>,
    /// The program and its arguments.
    pub argv: &'a [&'a str],
    /// The command's standard input. With one, the caller sets the deadline: a server that is busy with input answers
    /// no ping.
    pub stdin: Option<Input>,
}

/// A command's standard input.
pub struct Input {
    /// The input's bytes. The input ends when the channel's sender is dropped.
    pub chunks: Receiver<Bytes>,
    /// Whether the command reads until the end, which not every protocol can tell it of.
    pub needs_end: bool,
}

/// A command that the server has taken on.
pub struct RunningExec {
    wire: Wire,
    stdin: Option<Receiver<Bytes>>,
    host: String,
}

impl Cluster {
    /// Starts a command. A command has no dry run.
    pub async fn exec(&self, exec: Exec<'_>) -> Result<RunningExec> {
        let pod = exec.pod.path();
        let container = exec.container.map(|name| format!("container={}&", encode(name))).unwrap_or_default();
        let command: String = exec.argv.iter().map(|word| format!("&command={}", encode(word))).collect();
        let has_input = exec.stdin.is_some();
        let target = format!("{pod}/exec?{container}stdin={has_input}&stdout=true&stderr=true{command}");
        let purpose = Purpose::Command { has_input };
        let wire = if exec.stdin.as_ref().is_some_and(|input| input.needs_end) {
            // Over SPDY every version of Kubernetes can end the input, and loses no output.
            self.spdy_first(&target, purpose, websocket::V5).await
        } else {
            self.websocket_first(&target, purpose, if has_input { websocket::V5_OR_V4 } else { websocket::V4 }).await
        };
        let wire = wire.map_err(with_advice)?;
        Ok(RunningExec { wire, stdin: exec.stdin.map(|input| input.chunks), host: self.host.clone() })
    }
}

/// The `error` for a command that has not started, or may have.
fn with_advice(error: Error) -> Error {
    // The command travels in the URL, of which a gateway may take far less than the API server.
    if error.is(414) || error.is(431) {
        return error.with_suffix("; the command is too long, so give its script to a shell as stdin");
    }
    let is_unanswered = error.may_have_applied && error.status.is_none();
    if is_unanswered { error.with_suffix("; the command may have run all the same") } else { error }
}

impl RunningExec {
    /// Hands the output to `on_output` as it comes, until the command ends or `on_output` fails. Returns the exit code,
    /// or the runtime's reason for having none, such as a program that does not exist.
    pub async fn finish(
        self,
        mut on_output: impl AsyncFnMut(OutputChunk) -> Result<()>,
    ) -> Result<Result<i32, String>> {
        let Self { wire: Wire { sender, mut receiver }, stdin, host } = self;
        let longest_silence = if stdin.is_some() { Duration::MAX } else { LONGEST_SILENCE };
        let lost = |why: &dyn std::fmt::Display| {
            Error::other(format!("the connection to {host} was lost before the command ended: {why}"))
        };
        // A ping that reaches a server which has finished resets the connection, and what is unread is lost.
        // So one is sent only when there is nothing to read.
        let idle = Notify::new();
        let mut receive = pin!(async {
            let mut silence = Duration::ZERO;
            while silence < longest_silence {
                let Ok(message) = timeout(PING_PERIOD, receiver.next()).await else {
                    silence += PING_PERIOD;
                    idle.notify_one();
                    continue;
                };
                silence = Duration::ZERO;
                match message.ok_or_else(|| lost(&"it was closed"))?.map_err(|error| lost(&error))? {
                    Incoming::Output(printed) => on_output(printed).await?,
                    Incoming::Status(status) => {
                        return serde_json::from_slice(&status).map(exit_code).map_err(|_| Error::garbled(&host));
                    }
                    Incoming::EndOfOutput | Incoming::Other => {}
                }
            }
            Err(lost(&"it answers no ping"))
        });
        tokio::select! {
            code = &mut receive => code,
            // Sending fails once the command has ended, and its status may still be on the way.
            _ = send(sender, stdin, &idle) => receive.await,
        }
    }
}

/// Sends the input, and then a ping whenever the connection is `idle`. It ends only with an error.
async fn send(mut sender: Sender, stdin: Option<Receiver<Bytes>>, idle: &Notify) -> std::io::Result<()> {
    if let Some(mut stdin) = stdin {
        while let Some(chunk) = stdin.recv().await {
            sender.send(Outgoing::Input(chunk)).await?;
        }
        sender.send(Outgoing::EndOfInput).await?;
    }
    loop {
        idle.notified().await;
        sender.send(Outgoing::Ping).await?;
    }
}

/// The exit code in a command's final Status, or else that Status's message.
fn exit_code(status: Status) -> Result<i32, String> {
    if status.is_success() {
        return Ok(0);
    }
    let mut causes = status.details.iter().flat_map(|details| &details.causes);
    let code = causes.find(|cause| cause.reason == "ExitCode").and_then(|cause| cause.message.parse().ok());
    code.ok_or_else(|| excerpt(&status.message))
}
