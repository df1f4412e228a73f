//! Signing in again, retries and `may_have_applied`, as a caller of [`Cluster`] sees them.

use cluster::{Address, Resource};
use fake_cluster::{Answer, FakeServer};
use serde_json::json;
use task::Task;

#[tokio::test]
async fn a_request_is_retried() {
    let server = FakeServer::default();
    server.on("GET /api/v1/namespaces/shop/configmaps/web", [Answer::NeverSent, Answer::Lost, Answer::ok(json!({}))]);
    let cluster = server.connect(&Task::default(), 2).await;
    let address = Address::new(&Resource::config_maps(), "shop", "web").unwrap();
    assert_eq!(cluster.get(&address).await.unwrap(), Some(json!({})));
    assert_eq!(server.received()[2].header("authorization"), "Bearer fake-token");
}
