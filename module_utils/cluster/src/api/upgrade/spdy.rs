//! The streams of a command or a port over SPDY/3.1, as far as Kubernetes uses it: it has no flow control, and the headers of its
//! replies say nothing, so they are not inflated.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use futures::{StreamExt, sink, stream};
use http::header::{CONNECTION, HeaderName, HeaderValue, UPGRADE};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::wire::{Connection, Incoming, Outgoing, OutputChunk, Purpose, Wire};
use crate::http::request::Request;

// A frame begins with the number of its stream, which for a client is odd, or with one of the control words below.
const STATUS: u32 = 1;
const STDOUT: u32 = 3;
const STDERR: u32 = 5;
const STDIN: u32 = 7;
const SYN_STREAM: u32 = 0x8003_0001;
const SYN_REPLY: u32 = 0x8003_0002;
const PING: u32 = 0x8003_0006;
/// The flag of a stream's last frame.
const FIN: u8 = 1;
/// A frame's length has 24 bits.
const LONGEST_FRAME: usize = 0xff_ffff;

/// The request for an upgrade to SPDY.
pub fn request(target: &str, purpose: Purpose) -> Request {
    let protocol = match purpose {
        Purpose::Command { .. } => "v4.channel.k8s.io",
        Purpose::PortForward(_) => "portforward.k8s.io",
    };
    Request::post(target)
        .accept("*/*")
        .header(CONNECTION, HeaderValue::from_static("Upgrade"))
        .header(UPGRADE, HeaderValue::from_static("SPDY/3.1"))
        .header(HeaderName::from_static("x-stream-protocol-version"), HeaderValue::from_static(protocol))
}

/// Opens the streams. The command starts once the server has them all.
pub async fn open(mut connection: Connection, purpose: Purpose) -> io::Result<Wire> {
    let (streams, input): (&[_], _) = match purpose {
        Purpose::Command { has_input: false } => (&[(STATUS, "error"), (STDOUT, "stdout"), (STDERR, "stderr")], STDIN),
        Purpose::Command { has_input: true } => {
            (&[(STATUS, "error"), (STDOUT, "stdout"), (STDERR, "stderr"), (STDIN, "stdin")], STDIN)
        }
        // One stream carries both directions.
        Purpose::PortForward(_) => (&[(STATUS, "error"), (STDOUT, "data")], STDOUT),
    };
    // The headers of all streams are one zlib stream.
    let mut headers = ZlibEncoder::new(Vec::new(), Compression::none());
    for (number, kind) in streams {
        let mut fields = vec![["streamtype".to_owned(), (*kind).to_owned()]];
        if let Purpose::PortForward(port) = purpose {
            fields.extend([["port".into(), port.to_string()], ["requestid".into(), "0".into()]]);
        }
        // The number of headers, and then each name and value after its length.
        headers.write_all(&(fields.len() as u32).to_be_bytes())?;
        for text in fields.as_flattened() {
            headers.write_all(&(text.len() as u32).to_be_bytes())?;
            headers.write_all(text.as_bytes())?;
        }
        headers.flush()?;
        // The stream is associated with no other, and has no priority.
        let payload = [&number.to_be_bytes()[..], &[0; 6], &std::mem::take(headers.get_mut())].concat();
        write_frame(&mut connection, SYN_STREAM, 0, &payload).await?;
        // The server holds what is sent to a port until it has both streams, which spares a call two round trips.
        if let Purpose::Command { .. } = purpose {
            while read_frame(&mut connection).await?.head != SYN_REPLY {}
        }
    }
    let (reader, writer) = tokio::io::split(connection);
    let sender = sink::unfold(writer, move |mut writer, outgoing| async move {
        send(&mut writer, input, outgoing).await.map(|()| writer)
    });
    let receiver = stream::unfold(reader, async |mut reader| Some((read_frame(&mut reader).await.map(decode), reader)));
    Ok(Wire { sender: Box::pin(sender), receiver: receiver.boxed_local() })
}

/// Sends `outgoing`. Input goes to the stream of this `number`.
async fn send(writer: &mut (impl AsyncWrite + Unpin), number: u32, outgoing: Outgoing) -> io::Result<()> {
    match outgoing {
        Outgoing::Input(input) => {
            for chunk in input.chunks(LONGEST_FRAME) {
                write_frame(writer, number, 0, chunk).await?;
            }
            Ok(())
        }
        Outgoing::EndOfInput => write_frame(writer, number, FIN, &[]).await,
        Outgoing::Ping => write_frame(writer, PING, 0, &1_u32.to_be_bytes()).await,
    }
}

struct Frame {
    /// The stream's number, or a control word.
    head: u32,
    flags: u8,
    payload: Bytes,
}

fn decode(Frame { head, flags, payload }: Frame) -> Incoming {
    match head {
        // This stream ends last: containerd closes that of the data before it says why.
        STATUS if payload.is_empty() && flags & FIN != 0 => Incoming::EndOfOutput,
        _ if payload.is_empty() => Incoming::Other,
        STDOUT => Incoming::Output(OutputChunk::Stdout(payload)),
        STDERR => Incoming::Output(OutputChunk::Stderr(payload)),
        STATUS => Incoming::Status(payload),
        _ => Incoming::Other,
    }
}

async fn write_frame(writer: &mut (impl AsyncWrite + Unpin), head: u32, flags: u8, payload: &[u8]) -> io::Result<()> {
    let length = (payload.len() as u32).to_be_bytes();
    writer.write_all(&[&head.to_be_bytes()[..], &[flags], &length[1..], payload].concat()).await?;
    writer.flush().await
}

async fn read_frame(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<Frame> {
    let head = reader.read_u32().await?;
    let flags_and_length = reader.read_u32().await?;
    let mut payload = vec![0; flags_and_length as usize & LONGEST_FRAME];
    reader.read_exact(&mut payload).await?;
    Ok(Frame { head, flags: flags_and_length.to_be_bytes()[0], payload: payload.into() })
}
