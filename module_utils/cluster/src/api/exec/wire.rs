//! What travels to and from a command, whichever protocol carries it.

use std::io;
use std::pin::Pin;

use bytes::Bytes;
use futures::Sink;
use futures::stream::LocalBoxStream;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;

use super::Printed;

pub type Connection = TokioIo<Upgraded>;
pub type Sender = Pin<Box<dyn Sink<Outgoing, Error = io::Error>>>;

pub struct Wire {
    pub sender: Sender,
    pub receiver: LocalBoxStream<'static, io::Result<Incoming>>,
}

pub enum Outgoing {
    Input(Bytes),
    EndOfInput,
    Ping,
}

pub enum Incoming {
    Printed(Printed),
    /// How the command ended, as JSON.
    Status(Bytes),
    /// It shows only that the connection is alive.
    Other,
}
