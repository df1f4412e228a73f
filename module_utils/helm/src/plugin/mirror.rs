//! Serves helm a plugin's archive on loopback, after it was downloaded with a login.
//!
//! A file would not do: Helm 3 installs no local archive, and Helm 4 wants another layout in one than in a download.

use anyhow::{Context, Result};
use cluster::Policy;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::command::DEFAULT_TIMEOUT;

const DOWNLOAD_POLICY: Policy = Policy { timeout: DEFAULT_TIMEOUT, retries: 2 };
/// The most bytes that are read of a request's head.
const LONGEST_REQUEST: u64 = 16 << 10;

/// An HTTP server on loopback for one archive and its signature.
pub struct Mirror {
    listener: TcpListener,
    base_url: String,
    /// The archive's path. It has a random part, since other users can reach loopback too, and ends in the archive's
    /// name, after which helm names the plugin.
    path: String,
    archive: Vec<u8>,
    signature: Option<Vec<u8>>,
}

impl Mirror {
    /// Downloads the archive at `url`, and begins to listen.
    pub async fn of(url: &str) -> Result<Self> {
        let archive = cluster::download(url, true, DOWNLOAD_POLICY).await?.into();
        // As in helm, a signature that cannot be fetched counts as missing. helm reports that if it is to verify the
        // plugin.
        let signature = cluster::download(&format!("{url}.prov"), true, DOWNLOAD_POLICY).await.ok().map(Vec::from);
        let listener = TcpListener::bind("127.0.0.1:0").await.context("Cannot hand the plugin's archive to helm")?;
        let base_url = format!("http://{}", listener.local_addr()?);
        let path = format!("/{}/{}", host::random::alphanumeric()?, url.rsplit('/').next().unwrap_or_default());
        Ok(Self { listener, base_url, path, archive, signature })
    }

    pub fn url(&self) -> String {
        format!("{}{}", self.base_url, self.path)
    }

    /// Awaits `work`, and answers requests until that is done.
    pub async fn serve_during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let mut answers = FuturesUnordered::new();
        loop {
            tokio::select! {
                result = &mut work => return result,
                Ok((stream, _peer)) = self.listener.accept() => answers.push(self.answer(stream)),
                // helm reports a connection that has failed.
                Some(_answered) = answers.next() => {}
            }
        }
    }

    async fn answer(&self, mut stream: TcpStream) -> std::io::Result<()> {
        let mut lines = BufReader::new((&mut stream).take(LONGEST_REQUEST)).lines();
        let request = lines.next_line().await?.unwrap_or_default();
        // The headers say nothing that is needed, but closing a socket with unread input would reset the connection.
        while lines.next_line().await?.is_some_and(|header| !header.is_empty()) {}
        let body = match request.split(' ').nth(1).and_then(|target| target.strip_prefix(&self.path)) {
            Some("") => Some(&self.archive),
            Some(".prov") => self.signature.as_ref(),
            Some(_) | None => None,
        };
        let (status, body) = match body {
            Some(body) => ("200 OK", body.as_slice()),
            None => ("404 Not Found", &[][..]),
        };
        let head = format!("Content-Type: application/gzip\r\nContent-Length: {}\r\nConnection: close", body.len());
        stream.write_all(format!("HTTP/1.1 {status}\r\n{head}\r\n\r\n").as_bytes()).await?;
        if request.starts_with("GET ") {
            stream.write_all(body).await?;
        }
        stream.shutdown().await
    }
}
