//! Reads the log of a container.

use bytes::Bytes;
use kube::core::subresource::LogParams;

use super::address::Address;
use super::client::Cluster;
use super::exec::LARGEST_OUTPUT;
use crate::http::body;
use crate::http::error::{Error, Result};
use crate::http::request::Request;
use crate::http::transport::Body;

/// A log that the server is sending.
pub struct LogStream {
    body: Body,
    host: String,
}

impl Cluster {
    /// A container's log. It stays bytes, since kube's own call fails on a log that is not UTF-8.
    pub async fn log(&self, pod: &Address, params: &LogParams) -> Result<Vec<u8>> {
        self.log_within_limit(pod, params, 0).await
    }

    /// A container's log, for a task that holds `held` bytes of other logs, which count towards the limit.
    pub async fn log_within_limit(&self, pod: &Address, params: &LogParams, held: usize) -> Result<Vec<u8>> {
        let request = self.log_request(pod, params).await?;
        let attempt = async || {
            let mut stream = self.log_stream(&request).await?;
            let mut log = Vec::new();
            while let Some(piece) = stream.next(held + log.len()).await? {
                log.extend_from_slice(&piece);
            }
            Ok(log)
        };
        self.policy.run(&self.host, request.resend, attempt).await
    }

    /// Begins to read a log that may go on without end. Only its beginning has a deadline, and the caller tries again.
    pub async fn open_log(&self, pod: &Address, params: &LogParams) -> Result<LogStream> {
        self.log_stream(&self.log_request(pod, params).await?.endless()).await
    }

    async fn log_request(&self, pod: &Address, params: &LogParams) -> Result<Request> {
        // A credential plugin has a deadline of its own, so it is run before that of the request begins.
        self.session().await?;
        Ok(Request::from_kube(pod.collection().requests().logs(pod.name(), params))?.accept("*/*"))
    }

    async fn log_stream(&self, request: &Request) -> Result<LogStream> {
        Ok(LogStream { body: self.stream(request).await?, host: self.host.clone() })
    }
}

impl LogStream {
    /// The next piece, for a task that holds `held` bytes of logs; `None` at the end.
    pub async fn next(&mut self, held: usize) -> Result<Option<Bytes>> {
        let Some(piece) = body::next_chunk(&self.host, &mut self.body).await? else { return Ok(None) };
        if held + piece.len() > LARGEST_OUTPUT {
            let megabytes = LARGEST_OUTPUT >> 20;
            return Err(Error::other(format!(
                "the log is larger than {megabytes} MB; set tail_lines or since_seconds"
            )));
        }
        Ok(Some(piece))
    }
}
