//! The streams of a command or a port as the channels of a WebSocket.

use std::io;

use bytes::Bytes;
use futures::{SinkExt, StreamExt, TryStreamExt, stream};
use http::header::{
    CONNECTION, HeaderMap, HeaderValue, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::wire::{Connection, Incoming, Outgoing, OutputChunk, Purpose, Wire};
use crate::http::error::{Error, Result};
use crate::http::request::Request;

// The first byte of each message names its channel.
const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const STATUS: u8 = 3;
const CLOSE: u8 = 255;
// A forwarded port has two channels of its own. The first carries both directions.
const PORT_DATA: u8 = STDIN;
const PORT_ERROR: u8 = 1;
/// The API server relays this protocol untouched, so the status comes after all the output or not at all. It
/// translates [`V5`], and then may drop the end of the output for a slow reader and still report success.
pub const V4: &str = "v4.channel.k8s.io";
/// The only protocol that can close the input.
pub const V5: &str = "v5.channel.k8s.io";
pub const V5_OR_V4: &str = "v5.channel.k8s.io, v4.channel.k8s.io";

/// The request for an upgrade to one of `protocols`.
pub fn request(target: &str, protocols: &'static str) -> Result<Request> {
    Ok(Request::get(target)
        .accept("*/*")
        .header(CONNECTION, HeaderValue::from_static("Upgrade"))
        .header(UPGRADE, HeaderValue::from_static("websocket"))
        .header(SEC_WEBSOCKET_VERSION, HeaderValue::from_static("13"))
        .header(SEC_WEBSOCKET_KEY, HeaderValue::from_str(&generate_key()).map_err(Error::other)?)
        .header(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(protocols)))
}

/// Speaks WebSocket on an upgraded connection. `headers` are those of the response to [`request`].
pub async fn open(connection: Connection, headers: &HeaderMap, purpose: Purpose) -> Wire {
    let can_close = headers.get(SEC_WEBSOCKET_PROTOCOL).is_some_and(|protocol| protocol != V4);
    let (sink, messages) = WebSocketStream::from_raw_socket(connection, Role::Client, None).await.split();
    let sender = sink.with_flat_map(move |outgoing| stream::iter(encode(outgoing, can_close).map(Ok)));
    let mut has_begun = [false; 2];
    let decode = move |message| match (message, purpose) {
        (Message::Binary(frame), Purpose::Command { .. }) => from_command(frame),
        (Message::Binary(frame), Purpose::PortForward(_)) => from_port(frame, &mut has_begun),
        (Message::Close(_), _) => Incoming::EndOfOutput,
        _ => Incoming::Other,
    };
    Wire {
        sender: Box::pin(sender.sink_map_err(io::Error::other)),
        receiver: messages.map_ok(decode).map_err(io::Error::other).boxed_local(),
    }
}

fn encode(outgoing: Outgoing, can_close: bool) -> Option<Message> {
    match outgoing {
        Outgoing::Input(chunk) => Some(Message::binary([&[STDIN], &*chunk].concat())),
        Outgoing::EndOfInput if can_close => Some(Message::binary(vec![CLOSE, STDIN])),
        Outgoing::EndOfInput => None,
        Outgoing::Ping => Some(Message::Ping(Bytes::new())),
    }
}

fn from_command(frame: Bytes) -> Incoming {
    match *frame {
        [STDOUT, _, ..] => Incoming::Output(OutputChunk::Stdout(frame.slice(1..))),
        [STDERR, _, ..] => Incoming::Output(OutputChunk::Stderr(frame.slice(1..))),
        [STATUS, _, ..] => Incoming::Status(frame.slice(1..)),
        _ => Incoming::Other,
    }
}

/// `has_begun` says of each channel whether its first message has come, which only names the port.
fn from_port(frame: Bytes, has_begun: &mut [bool; 2]) -> Incoming {
    match *frame {
        [channel @ (PORT_DATA | PORT_ERROR), ..] if !has_begun[usize::from(channel)] => {
            has_begun[usize::from(channel)] = true;
            Incoming::Other
        }
        [PORT_DATA, _, ..] => Incoming::Output(OutputChunk::Stdout(frame.slice(1..))),
        [PORT_ERROR, _, ..] => Incoming::Status(frame.slice(1..)),
        _ => Incoming::Other,
    }
}
