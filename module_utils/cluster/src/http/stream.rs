//! One connection, whatever it is layered on.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};

pub trait Io: AsyncRead + AsyncWrite + Send {}
impl<T: AsyncRead + AsyncWrite + Send> Io for T {}

/// TCP, a proxy's tunnel, TLS over either, or one of these that the resident relays.
pub struct Stream {
    io: Pin<Box<dyn Io>>,
    /// How many words of the request line that hyper writes have been sent already, in their true form.
    words_to_drop: u8,
}

impl Stream {
    pub fn new(io: impl Io + 'static) -> Self {
        Self { io: Box::pin(io), words_to_drop: 0 }
    }

    /// Writes the method and the target of the first request, each with its space, in the place of hyper's.
    pub async fn begin_request(&mut self, line_start: &str) -> io::Result<()> {
        self.write_all(line_start.as_bytes()).await?;
        self.words_to_drop = 2;
        Ok(())
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if self.words_to_drop == 0 {
            return self.io.as_mut().poll_write(context, bytes);
        }
        let Some(space) = bytes.iter().position(|byte| *byte == b' ') else { return Poll::Ready(Ok(bytes.len())) };
        self.words_to_drop -= 1;
        Poll::Ready(Ok(space + 1))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_shutdown(context)
    }
}
