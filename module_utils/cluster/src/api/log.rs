//! Reads the log of a container.

use bytes::Bytes;
use kube::core::subresource::LogParams;

use super::address::Address;
use super::client::Cluster;
use crate::http::error::Result;
use crate::http::request::Request;

impl Cluster {
    /// A container's log. It stays bytes, since kube's own call fails on a log that is not UTF-8.
    pub async fn log(&self, pod: &Address, params: &LogParams) -> Result<Bytes> {
        let request = Request::from_kube(pod.collection().requests().logs(pod.name(), params))?;
        Ok(self.send_and_parse(request.accept("*/*"), Some).await?.body)
    }
}
