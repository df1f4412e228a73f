//! Runs a command in a container, over a WebSocket.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{Sink, SinkExt, StreamExt};
use manifest::{items, text};
use serde_json::{Value, json};
use tokio::sync::mpsc::Receiver;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

use crate::client::Cluster;
use crate::error::{Error, Result, excerpt};
use crate::request::{Repeat, encode};

const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const STATUS: u8 = 3;
const CLOSE: u8 = 255;
/// A command may be quiet for hours, so pings tell it from a dead connection. Both figures are kubectl's.
const PING_PERIOD: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(61);

/// A command to run.
pub struct Exec<'a> {
    /// The URL path of the Pod.
    pub pod: &'a str,
    /// The name of the container.
    pub container: &'a str,
    /// The program and its arguments.
    pub argv: &'a [&'a str],
    /// Its standard input. With one, the caller sets the deadline: a server that is busy with input answers no ping.
    pub stdin: Option<Receiver<Bytes>>,
}

/// How a command ended.
pub struct Exit {
    /// Its exit code, or the runtime's reason for having none, such as a program that does not exist.
    pub code: Result<i32, String>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

impl Cluster {
    /// Runs a command to its end, and hands its standard output to `stdout` as it comes. A dry run runs it too.
    pub async fn exec(&self, exec: Exec<'_>, mut stdout: impl AsyncFnMut(Bytes)) -> Result<Exit> {
        let connection = self.upgrade(&exec).await?;
        let can_close = connection.supports_stream_close();
        let patience = if exec.stdin.is_some() { Duration::MAX } else { LONGEST_SILENCE };
        let (sink, mut messages) = connection.into_stream().split();
        let lost = |why: &dyn std::fmt::Display| {
            Error::other(format!("the connection to {} was lost before the command ended: {why}", self.host))
        };
        let mut receive = pin!(async {
            let mut stderr = Vec::new();
            loop {
                let message = timeout(patience, messages.next()).await.map_err(|_| lost(&"it answers no ping"))?;
                let message = message.ok_or_else(|| lost(&"it was closed"))?.map_err(|error| lost(&error))?;
                let Message::Binary(frame) = message else { continue };
                match *frame {
                    [STDOUT, _, ..] => stdout(frame.slice(1..)).await,
                    [STDERR, ref data @ ..] => stderr.extend_from_slice(data),
                    [STATUS, _, ..] => {
                        let status = serde_json::from_slice(&frame[1..]).map_err(|_| Error::garbled(&self.host))?;
                        return Ok(Exit { code: exit_code(&status), stderr });
                    }
                    _ => {}
                }
            }
        });
        tokio::select! {
            exit = &mut receive => exit,
            // Sending fails once the command has ended, and its status may still be on the way.
            _ = send(sink, exec.stdin, can_close) => {
                timeout(LONGEST_SILENCE, receive).await.map_err(|_| lost(&"it takes no more input"))?
            }
        }
    }

    async fn upgrade(&self, exec: &Exec<'_>) -> Result<kube::client::Connection> {
        // Not through Request::query, which would drop an empty argument.
        let command: String = exec.argv.iter().map(|word| format!("&command={}", encode(word))).collect();
        let (container, stdin) = (encode(exec.container), exec.stdin.is_some());
        let target = format!("{}/exec?container={container}&stdin={stdin}&stdout=true&stderr=true{command}", exec.pod);
        let client = self.kube_client().await?;
        let attempt = async || {
            let request = http::Request::get(&target).body(Vec::new()).map_err(Error::other)?;
            client.connect(request).await.map_err(|error| self.refusal(&error))
        };
        Ok(self.policy.run(&self.host, Repeat::IfNotApplied, attempt).await?.0)
    }

    fn refusal(&self, error: &kube::Error) -> Error {
        match error {
            kube::Error::Api(status) => Error::from_status(
                status.code.try_into().unwrap_or(http::StatusCode::BAD_GATEWAY),
                &json!({"kind": "Status", "reason": status.reason, "message": excerpt(&status.message)}),
            ),
            kube::Error::UpgradeConnection(why) => Error::other(format!("{} opens no WebSocket: {why}", self.host)),
            other => Error::from_transport(&self.host, other),
        }
    }
}

/// Sends the input, and pings whenever there is none. It ends only with an error.
async fn send<S: Sink<Message> + Unpin>(
    mut sink: S,
    stdin: Option<Receiver<Bytes>>,
    can_close: bool,
) -> Result<(), S::Error> {
    if let Some(mut stdin) = stdin {
        loop {
            match timeout(PING_PERIOD, stdin.recv()).await {
                Ok(Some(chunk)) => sink.send(Message::binary([&[STDIN], &*chunk].concat())).await?,
                Ok(None) => break,
                Err(_) => sink.send(Message::Ping(Bytes::new())).await?,
            }
        }
        // Before Kubernetes 1.30 the input cannot be closed without losing the status.
        if can_close {
            sink.send(Message::binary(vec![CLOSE, STDIN])).await?;
        }
    }
    loop {
        sleep(PING_PERIOD).await;
        sink.send(Message::Ping(Bytes::new())).await?;
    }
}

fn exit_code(status: &Value) -> Result<i32, String> {
    if status["status"] == "Success" {
        return Ok(0);
    }
    let cause = items(&status["details"]["causes"]).iter().find(|cause| cause["reason"] == "ExitCode");
    cause.and_then(|cause| text(&cause["message"]).parse().ok()).ok_or_else(|| excerpt(text(&status["message"])))
}
