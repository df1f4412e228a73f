//! What travels to and from a command or a port, whichever protocol carries it.

use std::io;
use std::pin::Pin;

use bytes::Bytes;
use futures::Sink;
use futures::stream::LocalBoxStream;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;

pub type Connection = TokioIo<Upgraded>;
pub type Receiver = LocalBoxStream<'static, io::Result<Incoming>>;
pub type Sender = Pin<Box<dyn Sink<Outgoing, Error = io::Error>>>;

/// What a connection carries.
#[derive(Clone, Copy)]
pub enum Purpose {
    Command {
        has_input: bool,
    },
    /// One TCP connection to this port of a Pod. What is sent to it counts as input, and its answer as standard output.
    PortForward(u16),
}

/// The two directions of a connection.
pub struct Wire {
    pub sender: Sender,
    pub receiver: Receiver,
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
    /// The port has closed its connection.
    EndOfOutput,
    /// How the command ended, as JSON, or why the port could not be reached.
    Status(Bytes),
    /// Any other message, which shows only that the connection is alive.
    Other,
}

/// A piece of a command's output.
pub enum OutputChunk {
    /// A piece of standard output.
    Stdout(Bytes),
    /// A piece of standard error.
    Stderr(Bytes),
}
