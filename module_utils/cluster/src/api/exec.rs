//! Runs a command in a container, over a WebSocket.
//!
//! kube's own stream hangs when its input is dropped, and on an older protocol loses the output when it is closed.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{Sink, SinkExt, StreamExt};
use http::StatusCode;
use http::header::{
    CONNECTION, HeaderValue, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use kube::core::Status;
use tokio::sync::Notify;
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::address::Address;
use super::client::Cluster;
use crate::http::error::{Error, Result};
use crate::http::request::{Repeat, Request, encode};
use crate::http::{excerpt, response};

// The first byte of each message names its channel.
const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const STATUS: u8 = 3;
const CLOSE: u8 = 255;
/// The API server relays this protocol untouched, so the status comes after all the output or not at all. It
/// translates the next one, and then may drop the end of the output for a slow reader and still report success.
const RELAYED: &str = "v4.channel.k8s.io";
/// Only the first of these can close the input.
const WITH_INPUT: &str = "v5.channel.k8s.io, v4.channel.k8s.io";
/// A command may be quiet for hours, so pings tell it from a dead connection.
const PING_PERIOD: Duration = Duration::from_secs(15);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// A command to run.
pub struct Exec<'a> {
    /// The Pod.
    pub pod: &'a Address,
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
    /// Runs a command to its end, and hands its standard output to `stdout` as it comes. A command has no dry run.
    pub async fn exec(&self, exec: Exec<'_>, mut stdout: impl AsyncFnMut(Bytes)) -> Result<Exit> {
        let (socket, can_close) = self.upgrade(&exec).await?;
        let longest_silence = if exec.stdin.is_some() { Duration::MAX } else { LONGEST_SILENCE };
        let (sink, mut messages) = socket.split();
        let lost = |why: &dyn std::fmt::Display| {
            Error::other(format!("the connection to {} was lost before the command ended: {why}", self.host))
        };
        // A ping that reaches a server which has finished resets the connection, and what is unread is lost.
        // So one is sent only when there is nothing to read.
        let idle = Notify::new();
        let mut receive = pin!(async {
            let (mut stderr, mut silence) = (Vec::new(), Duration::ZERO);
            while silence < longest_silence {
                let Ok(message) = timeout(PING_PERIOD, messages.next()).await else {
                    silence += PING_PERIOD;
                    idle.notify_one();
                    continue;
                };
                silence = Duration::ZERO;
                let message = message.ok_or_else(|| lost(&"it was closed"))?.map_err(|error| lost(&error))?;
                let Message::Binary(frame) = message else { continue };
                match *frame {
                    [STDOUT, _, ..] => stdout(frame.slice(1..)).await,
                    [STDERR, ref data @ ..] => stderr.extend_from_slice(data),
                    [STATUS, _, ..] => {
                        let status = serde_json::from_slice(&frame[1..]).map_err(|_| Error::garbled(&self.host))?;
                        return Ok(Exit { code: exit_code(status), stderr });
                    }
                    _ => {}
                }
            }
            Err(lost(&"it answers no ping"))
        });
        tokio::select! {
            exit = &mut receive => exit,
            // Sending fails once the command has ended, and its status may still be on the way.
            _ = send(sink, exec.stdin, can_close, &idle) => receive.await,
        }
    }

    /// The socket, and whether its protocol can close the input. kube's own handshake offers no choice of protocol.
    async fn upgrade(&self, exec: &Exec<'_>) -> Result<(WebSocketStream<TokioIo<Upgraded>>, bool)> {
        let pod = format!("{}/{}", exec.pod.collection().requests().url_path, encode(exec.pod.name()));
        let command: String = exec.argv.iter().map(|word| format!("&command={}", encode(word))).collect();
        let (container, stdin) = (encode(exec.container), exec.stdin.is_some());
        let target = format!("{pod}/exec?container={container}&stdin={stdin}&stdout=true&stderr=true{command}");
        let request = Request::get(target)
            .accept("*/*")
            .header(CONNECTION, HeaderValue::from_static("Upgrade"))
            .header(UPGRADE, HeaderValue::from_static("websocket"))
            .header(SEC_WEBSOCKET_VERSION, HeaderValue::from_static("13"))
            .header(SEC_WEBSOCKET_KEY, HeaderValue::from_str(&generate_key()).map_err(Error::other)?)
            .header(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(if stdin { WITH_INPUT } else { RELAYED }));
        let client = self.kube_client().await?;
        let attempt = async || {
            let answer = response::begin(&client, &self.host, &request).await?;
            if answer.status() != StatusCode::SWITCHING_PROTOCOLS {
                return Err(response::refusal(&self.host, answer).await);
            }
            let can_close = answer.headers().get(SEC_WEBSOCKET_PROTOCOL).is_some_and(|protocol| protocol != RELAYED);
            let stream = hyper::upgrade::on(answer).await.map_err(|error| Error::from_transport(&self.host, &error))?;
            Ok((WebSocketStream::from_raw_socket(TokioIo::new(stream), Role::Client, None).await, can_close))
        };
        self.policy.run(&self.host, Repeat::IfNotApplied, attempt).await
    }
}

/// Sends the input, and then a ping whenever the connection is `idle`. It ends only with an error.
async fn send<S: Sink<Message> + Unpin>(
    mut sink: S,
    stdin: Option<Receiver<Bytes>>,
    can_close: bool,
    idle: &Notify,
) -> Result<(), S::Error> {
    if let Some(mut stdin) = stdin {
        while let Some(chunk) = stdin.recv().await {
            sink.send(Message::binary([&[STDIN], &*chunk].concat())).await?;
        }
        if can_close {
            sink.send(Message::binary(vec![CLOSE, STDIN])).await?;
        }
    }
    loop {
        idle.notified().await;
        sink.send(Message::Ping(Bytes::new())).await?;
    }
}

fn exit_code(status: Status) -> Result<i32, String> {
    if status.is_success() {
        return Ok(0);
    }
    let cause = status.details.iter().flat_map(|details| &details.causes).find(|cause| cause.reason == "ExitCode");
    cause.and_then(|cause| cause.message.parse().ok()).ok_or_else(|| excerpt(&status.message))
}
