//! What travels to and from a command, whichever protocol carries it.

use std::io;
use std::pin::Pin;

use bytes::Bytes;
use futures::Sink;
use futures::stream::LocalBoxStream;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;

use super::OutputChunk;

pub type Connection = TokioIo<Upgraded>;
pub type Sender = Pin<Box<dyn Sink<Outgoing, Error = io::Error>>>;

/// The two directions of an exec connection.
pub struct Wire {
    pub sender: Sender,
    pub receiver: LocalBoxStream<'static, io::Result<Incoming>>,
}

/// A message to the command.
pub enum Outgoing {
    Input(Bytes),
    EndOfInput,
    Ping,
}

/// A message from the command.
pub enum Incoming {
    Output(OutputChunk),
    /// How the command ended, as JSON.
    Status(Bytes),
    /// Any other message, which shows only that the connection is alive.
    Other,
}
