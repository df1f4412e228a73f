//! Asks for a token of a service account.

use std::time::Duration;

use serde_json::{Value, json};

use super::address::Address;
use super::client::Cluster;
use crate::http::error::{Error, Result};
use crate::http::request::Request;

impl Cluster {
    /// A new token of `account`, and the time at which it expires. The server may shorten the `lifetime`, and without
    /// `audiences` names itself. It stores nothing, so the request may be sent again.
    pub async fn request_token(
        &self,
        account: &Address,
        lifetime: Duration,
        audiences: &[String],
    ) -> Result<(String, String)> {
        let spec = json!({"audiences": audiences, "expirationSeconds": lifetime.as_secs()});
        let body = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": spec});
        let request = Request::post(format!("{}/token", account.path())).body("application/json", body.to_string());
        let reply = self.send::<Value>(request).await?;
        for warning in reply.warnings {
            self.task.warn(format!("{}: {warning}", account.id()));
        }
        let status = &reply.body["status"];
        match (status["token"].as_str(), status["expirationTimestamp"].as_str()) {
            (Some(token), Some(expires)) => Ok((token.into(), expires.into())),
            _ => Err(Error::garbled(&self.host)),
        }
    }
}
