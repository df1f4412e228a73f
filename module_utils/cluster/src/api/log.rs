//! Reads the log of a container.

use http_body_util::BodyExt;
use kube::core::subresource::LogParams;

use super::address::Address;
use super::client::Cluster;
use super::exec::LARGEST_OUTPUT;
use crate::http::error::{Error, Result};
use crate::http::request::Request;

impl Cluster {
    /// A container's log. It stays bytes, since kube's own call fails on a log that is not UTF-8.
    pub async fn log(&self, pod: &Address, params: &LogParams) -> Result<Vec<u8>> {
        self.further_log(pod, params, 0).await
    }

    /// The same for a task that holds `held` bytes of other logs, which count towards the limit.
    pub async fn further_log(&self, pod: &Address, params: &LogParams, held: usize) -> Result<Vec<u8>> {
        let request = Request::from_kube(pod.collection().requests().logs(pod.name(), params))?.accept("*/*");
        // A credential plugin has a deadline of its own.
        self.kube_client().await?;
        let attempt = async || {
            let (mut body, mut log) = (self.stream(&request).await?, Vec::new());
            while let Some(frame) = body.frame().await {
                if let Some(chunk) = frame.map_err(|error| Error::from_transport(&self.host, &error))?.data_ref() {
                    if held + log.len() + chunk.len() > LARGEST_OUTPUT {
                        let limit = format!("the log is larger than {} MB", LARGEST_OUTPUT >> 20);
                        return Err(Error::other(limit).with_suffix("; set tail_lines or since_seconds"));
                    }
                    log.extend_from_slice(chunk);
                }
            }
            Ok(log)
        };
        self.policy.run(&self.host, request.repeat, attempt).await
    }
}
