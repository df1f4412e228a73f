//! Sends an HTTP request to a port of a Pod, by way of the API server and the kubelet. Nothing listens on this machine.
//!
//! The API server's own proxy would need a route to the Pod, and takes the request's `Authorization` for itself.

use std::cell::RefCell;
use std::pin::pin;

use bytes::{Bytes, BytesMut};
use futures::{SinkExt, StreamExt};
use http::response::Parts;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, ReadHalf, WriteHalf};
use tokio::time::timeout;

use super::address::Address;
use super::client::Cluster;
use super::upgrade::wire::{Incoming, Outgoing, OutputChunk, Purpose, Receiver, Sender, Wire};
use super::upgrade::{PING_PERIOD, websocket};
use crate::http::error::{Error, Result};
use crate::http::excerpt;
use crate::http::tunnelled::{self, PodResponse, PodTls};

const CHUNK: usize = 32 << 10;

/// A port of a Pod, on which a server speaks HTTP.
pub struct PodPort {
    /// The Pod.
    pub pod: Address,
    /// The port's number in the Pod.
    pub number: u16,
    /// How TLS is spoken, if it is.
    pub tls: Option<PodTls>,
}

impl Cluster {
    /// Sends `request` once, on a connection of its own. The body of the response is read only if `wants_body` says so:
    /// a runtime takes a second to pass on the end of one that has no stated length. The caller sets the deadline.
    pub async fn call_pod(
        &self,
        port: &PodPort,
        request: &http::Request<Bytes>,
        wants_body: &dyn Fn(&Parts) -> bool,
    ) -> Result<PodResponse> {
        let PodPort { pod, number, tls } = port;
        let target = format!("{}/portforward?ports={number}", pod.path());
        // containerd closes a WebSocket before it says why a port cannot be reached.
        let Wire { sender, receiver } = self.spdy_first(&target, Purpose::PortForward(*number), websocket::V4).await?;

        let (near_end, far_end) = tokio::io::duplex(CHUNK);
        let (from_client, to_client) = tokio::io::split(far_end);
        let fault = RefCell::new(None);
        let relay = async { tokio::join!(send(from_client, sender), receive(receiver, to_client, &fault)) };
        let server = format!("port {number} of {}", pod.id());
        let mut exchange = pin!(tunnelled::exchange(near_end, &server, tls.as_ref(), request, wants_body));
        let response = tokio::select! {
            response = &mut exchange => response,
            _ = relay => exchange.await,
        };
        match (response, fault.take()) {
            // The runtime knows why the connection has ended.
            (Err(_), Some(fault)) => Err(explain(&server, &fault)),
            // Such a body ends with its connection, so only the runtime can tell that it was cut short.
            (Ok(response), Some(fault)) if response.ends_with_connection() => Err(explain(&server, &fault)),
            (response, _) => response,
        }
    }
}

/// Passes on what the client writes, and pings while it is quiet. The input is never ended, since the runtime would
/// then give the server only a second to answer.
async fn send(mut from_client: ReadHalf<DuplexStream>, mut sender: Sender) {
    loop {
        let mut chunk = BytesMut::with_capacity(CHUNK);
        let outgoing = match timeout(PING_PERIOD, from_client.read_buf(&mut chunk)).await {
            Ok(Ok(1..)) => Outgoing::Input(chunk.freeze()),
            Ok(Ok(0) | Err(_)) => return,
            Err(_quiet) => Outgoing::Ping,
        };
        if sender.send(outgoing).await.is_err() {
            return;
        }
    }
}

/// Passes on what the port answers, up to its end. `fault` gets the reason for an end that is none of the port's.
async fn receive(mut receiver: Receiver, mut to_client: WriteHalf<DuplexStream>, fault: &RefCell<Option<String>>) {
    let cause = loop {
        match receiver.next().await {
            Some(Ok(Incoming::Output(OutputChunk::Stdout(bytes) | OutputChunk::Stderr(bytes)))) => {
                if to_client.write_all(&bytes).await.is_err() {
                    break None;
                }
            }
            Some(Ok(Incoming::Other)) => {}
            Some(Ok(Incoming::EndOfOutput)) | None => break None,
            Some(Ok(Incoming::Status(words))) => break Some(String::from_utf8_lossy(&words).into_owned()),
            Some(Err(error)) => break Some(error.to_string()),
        }
    };
    fault.replace(cause);
    let _ = to_client.shutdown().await;
}

fn explain(server: &str, fault: &str) -> Error {
    // The runtime's own words are long, and name the sandbox by its id.
    if fault.to_lowercase().contains("connection refused") {
        return Error::other(format!("Connection refused: nothing listens on {server}, at its loopback address"));
    }
    Error::other(format!("the connection to {server} was lost: {}", excerpt(fault)))
}
