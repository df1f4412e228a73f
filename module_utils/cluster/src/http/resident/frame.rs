//! What a task and the resident say to each other. Each socket between them serves the loan of one connection.
//!
//! A frame is a tag, the length of its payload in four bytes, and the payload. The server's bytes are framed too, so
//! that a resident which is killed cannot pass for a server that has come to the end of a log.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// The most bytes of a payload. Only a description with a large bundle of CAs comes near it.
pub const LARGEST_PAYLOAD: usize = 512 << 10;
/// The most bytes that are relayed in one frame.
pub const LARGEST_DATA: usize = 32 << 10;
/// The resident sends a frame at least this often.
pub const HEARTBEAT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Frame {
    /// From the task, first: the description of the route on which it wants a connection.
    Borrow(Bytes),
    /// From the task: this connection will not come back, so another is to be opened now.
    OpenSpare,
    /// From the task, last: the connection is between two exchanges, and may be lent again.
    GiveBack,
    /// From either: bytes for the server, or from it.
    Data(Bytes),
    /// From the resident: the connection is the task's. The server was last heard on it this long ago.
    Lent(Duration),
    /// From the resident: it is at work, and has nothing to say.
    Heartbeat,
    /// From the resident, last: the server has closed the connection in good order.
    Closed,
    /// From the resident, last: the server has sent the TLS alert of this number.
    Alert(u8),
    /// From the resident, last: why the connection could not be opened, or is lost.
    Failed(String),
}

impl Frame {
    pub fn encode(&self) -> Vec<u8> {
        let framed = |tag: u8, payload: &[u8]| [&[tag][..], &(payload.len() as u32).to_be_bytes(), payload].concat();
        match self {
            Self::Borrow(description) => framed(b'B', description),
            Self::OpenSpare => framed(b'S', &[]),
            Self::GiveBack => framed(b'G', &[]),
            Self::Data(bytes) => framed(b'D', bytes),
            Self::Lent(silence) => framed(b'L', &(silence.as_micros() as u64).to_be_bytes()),
            Self::Heartbeat => framed(b'H', &[]),
            Self::Closed => framed(b'C', &[]),
            Self::Alert(number) => framed(b'A', &[*number]),
            Self::Failed(cause) => framed(b'F', cause.as_bytes()),
        }
    }

    fn decode(tag: u8, payload: Vec<u8>) -> Option<Self> {
        Some(match tag {
            b'B' => Self::Borrow(payload.into()),
            b'S' => Self::OpenSpare,
            b'G' => Self::GiveBack,
            b'D' => Self::Data(payload.into()),
            b'L' => Self::Lent(Duration::from_micros(u64::from_be_bytes(payload.try_into().ok()?))),
            b'H' => Self::Heartbeat,
            b'C' => Self::Closed,
            b'A' => Self::Alert(*payload.first()?),
            b'F' => Self::Failed(String::from_utf8(payload).ok()?),
            _ => return None,
        })
    }

    pub async fn write_to(&self, socket: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        socket.write_all(&self.encode()).await
    }

    /// The next frame. The end of the socket is an error, since each side's last frame says why it ends.
    pub async fn read_from(socket: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let tag = socket.read_u8().await?;
        let length = socket.read_u32().await? as usize;
        if length > LARGEST_PAYLOAD {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut payload = vec![0; length];
        socket.read_exact(&mut payload).await?;
        Self::decode(tag, payload).ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_frame_is_read_whole_or_not_at_all() {
        for frame in [
            Frame::Borrow("route".into()),
            Frame::OpenSpare,
            Frame::GiveBack,
            Frame::Data("bytes".into()),
            Frame::Lent(Duration::from_micros(1_234_567)),
            Frame::Heartbeat,
            Frame::Closed,
            Frame::Alert(42),
            Frame::Failed("reset".into()),
        ] {
            let bytes = frame.encode();
            assert_eq!(Frame::read_from(&mut &bytes[..]).await.unwrap(), frame);
            for kept in 0..bytes.len() {
                assert!(Frame::read_from(&mut &bytes[..kept]).await.is_err());
            }
        }
    }

    #[tokio::test]
    async fn an_unknown_tag_and_an_oversized_payload_are_refused() {
        for bytes in [&b"X\0\0\0\0"[..], b"D\xff\xff\xff\xff", b"L\0\0\0\x01\0"] {
            assert_eq!(Frame::read_from(&mut &*bytes).await.unwrap_err().kind(), io::ErrorKind::InvalidData);
        }
    }
}
