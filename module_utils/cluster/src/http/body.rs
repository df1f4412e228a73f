//! Reads the body of a response, up to a limit.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use http::Response;
use http::header::CONTENT_ENCODING;
use http::response::Parts;
use http_body_util::BodyExt;

use super::error::{Error, Result};
use super::transport::Body;

/// A successful response.
pub struct Reply<T> {
    /// The parsed body.
    pub body: T,
    /// The server's warnings, such as for an unknown field.
    pub warnings: Vec<String>,
}

/// The whole response, whose body may have up to `limit` bytes once it is inflated.
pub async fn read(host: &str, response: Response<Body>, limit: usize) -> Result<(Parts, Bytes)> {
    let (head, body) = response.into_parts();
    let mut buffer = CappedBuffer { limit, ..CappedBuffer::default() };
    if head.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding == "gzip") {
        let mut inflater = MultiGzDecoder::new(&mut buffer);
        copy(host, body, &mut inflater).await?;
        inflater.try_finish().map_err(|error| unreadable(host, &error))?;
    } else {
        copy(host, body, &mut buffer).await?;
    }
    Ok((head, buffer.into_bytes().into()))
}

/// The next bytes of a body; `None` at its end.
pub async fn next_chunk(host: &str, body: &mut Body) -> Result<Option<Bytes>> {
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Error::connection_lost(host, &*error))?;
        // Any other frame holds trailers.
        if let Ok(chunk) = frame.into_data() {
            return Ok(Some(chunk));
        }
    }
    Ok(None)
}

async fn copy(host: &str, mut body: Body, sink: &mut impl Write) -> Result<()> {
    while let Some(chunk) = next_chunk(host, &mut body).await? {
        sink.write_all(&chunk).map_err(|error| unreadable(host, &error))?;
    }
    Ok(())
}

fn unreadable(host: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::FileTooLarge => Error::other(format!("the reply from {host} is {error}")),
        _ => Error::garbled(host),
    }
}

/// A buffer that never takes much more memory than its limit. It grows in blocks, since an allocator may need the old
/// place and the new one at once to grow a single one.
#[derive(Default)]
struct CappedBuffer {
    full_blocks: Vec<Vec<u8>>,
    block: Vec<u8>,
    length: usize,
    limit: usize,
}

impl CappedBuffer {
    const BLOCK: usize = 32 << 20;

    fn into_bytes(mut self) -> Vec<u8> {
        if self.full_blocks.is_empty() {
            return self.block;
        }
        self.full_blocks.push(self.block);
        self.full_blocks.concat()
    }
}

impl Write for CappedBuffer {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.length += chunk.len();
        if self.length > self.limit {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("larger than {} MB", self.limit >> 20)));
        }
        if self.block.len() + chunk.len() > Self::BLOCK {
            self.full_blocks.push(std::mem::replace(&mut self.block, Vec::with_capacity(Self::BLOCK)));
        }
        // Vec's own doubling starts from any length, and could overshoot the block.
        self.block.reserve_exact((self.block.len() + chunk.len()).next_power_of_two() - self.block.len());
        self.block.extend_from_slice(chunk);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The error in a response whose status is not the expected one.
pub async fn read_error(host: &str, response: Response<Body>) -> Error {
    const LARGEST_ERROR: usize = 1 << 20;
    match read(host, response, LARGEST_ERROR).await {
        Ok((head, body)) => Error::from_response(host, &head, &body),
        Err(error) => error,
    }
}

#[cfg(test)]
mod tests {
    use flate2::write::GzEncoder;
    use http_body_util::Full;

    use super::*;

    const LIMIT: usize = 1 << 20;

    fn gzip(length: usize) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&vec![b'x'; length]).unwrap();
        encoder.finish().unwrap()
    }

    async fn length(encoding: &str, body: Vec<u8>) -> Result<usize, String> {
        let body = Body::new(Full::from(body).map_err(Into::into));
        let response = Response::builder().header(CONTENT_ENCODING, encoding).body(body).unwrap();
        read("host", response, LIMIT).await.map(|(_, body)| body.len()).map_err(|error| error.message)
    }

    #[test]
    fn a_large_reply_grows_by_blocks_and_keeps_its_order() {
        let mut buffer = CappedBuffer { limit: 3 * CappedBuffer::BLOCK, ..CappedBuffer::default() };
        let chunks: Vec<_> = (0..70).map(|number| vec![number; 1_000_003]).collect();
        for chunk in &chunks {
            buffer.write_all(chunk).unwrap();
        }
        let sizes: Vec<_> = buffer.full_blocks.iter().chain([&buffer.block]).map(Vec::capacity).collect();
        assert_eq!(sizes, [CappedBuffer::BLOCK; 3]);
        assert!(buffer.into_bytes() == chunks.concat());
    }

    #[tokio::test]
    async fn a_reply_is_read_whole_up_to_the_limit_whether_or_not_it_is_compressed() {
        let too_large = Err("the reply from host is larger than 1 MB".to_owned());
        assert_eq!(length("identity", vec![0; LIMIT]).await, Ok(LIMIT));
        assert_eq!(length("identity", vec![0; LIMIT + 1]).await, too_large);
        assert_eq!(length("gzip", [gzip(1), gzip(LIMIT - 1)].concat()).await, Ok(LIMIT));
        assert_eq!(length("gzip", gzip(LIMIT + 1)).await, too_large);
        let whole = gzip(LIMIT);
        for kept in [5, whole.len() / 2, whole.len() - 1] {
            assert_eq!(length("gzip", whole[..kept].to_vec()).await, Err(Error::garbled("host").message));
        }
    }
}
