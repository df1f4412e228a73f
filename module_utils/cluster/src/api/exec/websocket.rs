//! A command's streams as the channels of a WebSocket.

use std::io;

use bytes::Bytes;
use futures::{SinkExt, StreamExt, stream};
use http::header::{
    CONNECTION, HeaderMap, HeaderValue, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::OutputChunk;
use super::wire::{Connection, Incoming, Outgoing, Wire};
use crate::http::error::{Error, Result};
use crate::http::request::Request;

// The first byte of each message names its channel.
const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const STATUS: u8 = 3;
const CLOSE: u8 = 255;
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
pub async fn open(connection: Connection, headers: &HeaderMap) -> Wire {
    let can_close = headers.get(SEC_WEBSOCKET_PROTOCOL).is_some_and(|protocol| protocol != V4);
    let (sink, messages) = WebSocketStream::from_raw_socket(connection, Role::Client, None).await.split();
    let sender = sink.with_flat_map(move |outgoing| stream::iter(encode(outgoing, can_close).map(Ok)));
    Wire {
        sender: Box::pin(sender.sink_map_err(io::Error::other)),
        receiver: messages.map(|message| message.map(decode).map_err(io::Error::other)).boxed_local(),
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

fn decode(message: Message) -> Incoming {
    let Message::Binary(frame) = message else { return Incoming::Other };
    match *frame {
        [STDOUT, _, ..] => Incoming::Output(OutputChunk::Stdout(frame.slice(1..))),
        [STDERR, _, ..] => Incoming::Output(OutputChunk::Stderr(frame.slice(1..))),
        [STATUS, _, ..] => Incoming::Status(frame.slice(1..)),
        _ => Incoming::Other,
    }
}
