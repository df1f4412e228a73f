//! The ConfigMap that the tests of this folder read and write.
#![allow(dead_code, reason = "each test file uses a part")]

use cluster::{Address, Resource};
use fake_cluster::Answer;
use serde_json::json;

pub const GET_WEB: &str = "GET /api/v1/namespaces/shop/configmaps/web";
pub const PATCH_WEB: &str = "PATCH /api/v1/namespaces/shop/configmaps/web";

pub fn web() -> Address {
    Address::new(&Resource::config_maps(), "shop", "web").expect("a valid name")
}

/// A response with the ConfigMap at this resourceVersion.
pub fn web_at(version: &str) -> Answer {
    Answer::ok(json!({"kind": "ConfigMap", "metadata": {"name": "web", "resourceVersion": version}}))
}
