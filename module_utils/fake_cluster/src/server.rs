//! Answers requests from a script, and keeps a record of them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use bytes::Bytes;
use cluster::{Body, Cluster, Policy, Settings, Transport, TransportError};
use futures::future::LocalBoxFuture;
use http::{HeaderMap, Request, Response};
use serde_json::Value;
use task::Task;

use crate::answer::Answer;

type Handler = Box<dyn FnMut(&Received) -> Answer>;

/// An API server that answers from a script. Its clones share the script and the record.
#[derive(Clone, Default)]
pub struct FakeServer {
    state: Rc<RefCell<State>>,
}

#[derive(Default)]
struct State {
    /// The answers that are left for each route, in the order in which the routes were scripted.
    script: Vec<(String, VecDeque<Answer>)>,
    fallback: Option<Handler>,
    received: Vec<Received>,
}

/// One attempt at a request, whether or not it was answered.
#[derive(Clone, Debug)]
pub struct Received {
    /// Such as `PATCH`.
    pub method: String,
    /// The path, without the query.
    pub path: String,
    /// The query as it was sent, without the question mark.
    pub query: String,
    /// All headers, `Authorization` included.
    pub headers: HeaderMap,
    /// The body; null if there is none, or it is not JSON.
    pub body: Value,
}

impl Received {
    /// The method and the path, such as `GET /api/v1/nodes`.
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// The value of a header; empty if it was not sent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    fn matches(&self, route: &str) -> bool {
        let (route, in_query) = route.split_once('?').unwrap_or((route, ""));
        route == self.route() && self.query.contains(in_query)
    }
}

impl FakeServer {
    /// The URL by which messages name the server. Nothing connects to it.
    pub const URL: &str = "https://cluster.test";

    /// Scripts the next requests to `route`, such as `GET /api/v1/nodes`, with one answer for each.
    ///
    /// With a `?text` at its end, the route matches only a request whose query contains that text. Of the routes that
    /// match and have an answer left, the first that was scripted is used.
    pub fn on(&self, route: &str, answers: impl IntoIterator<Item = Answer>) -> &Self {
        self.state.borrow_mut().script.push((route.into(), answers.into_iter().collect()));
        self
    }

    /// Answers each request for which the script has nothing left. `handler` must not call this server.
    pub fn otherwise(&self, handler: impl FnMut(&Received) -> Answer + 'static) -> &Self {
        self.state.borrow_mut().fallback = Some(Box::new(handler));
        self
    }

    /// Every attempt so far, in order.
    pub fn received(&self) -> Vec<Received> {
        self.state.borrow().received.clone()
    }

    /// The method and the path of every attempt so far, in order.
    pub fn routes(&self) -> Vec<String> {
        self.received().iter().map(Received::route).collect()
    }

    /// The settings of a task that writes and has a fixed token. No kubeconfig and no proxy variable counts.
    pub fn settings() -> Settings {
        Settings {
            host: Some(Self::URL.into()),
            token: Some("fake-token".into()),
            no_proxy: Some("*".into()),
            writes: true,
            ..Settings::default()
        }
    }

    /// A cluster on this server that retries each request up to `retries` times.
    pub async fn connect(&self, task: &Task, retries: u32) -> Cluster {
        self.connect_with(&Self::settings(), Policy { retries, ..Policy::default() }, task).await
    }

    /// A cluster on this server with settings and a policy of the test's own.
    pub async fn connect_with(&self, settings: &Settings, policy: Policy, task: &Task) -> Cluster {
        Cluster::connect_over(Rc::new(self.clone()), settings, policy, task).await.expect("usable settings")
    }
}

impl State {
    fn answer(&mut self, request: &Received) -> Answer {
        for (route, answers) in &mut self.script {
            if request.matches(route)
                && let Some(answer) = answers.pop_front()
            {
                return answer;
            }
        }
        match &mut self.fallback {
            Some(handler) => handler(request),
            None => panic!("no answer is scripted for {}?{}", request.route(), request.query),
        }
    }
}

impl Transport for FakeServer {
    fn send(&self, request: Request<Bytes>) -> LocalBoxFuture<'_, Result<Response<Body>, TransportError>> {
        let received = Received {
            method: request.method().to_string(),
            path: request.uri().path().into(),
            query: request.uri().query().unwrap_or_default().into(),
            headers: request.headers().clone(),
            body: serde_json::from_slice(request.body()).unwrap_or_default(),
        };
        let mut state = self.state.borrow_mut();
        let answer = state.answer(&received);
        state.received.push(received);
        Box::pin(async move {
            // As on a network, requests that are sent together are all under way before the first is answered.
            tokio::task::yield_now().await;
            answer.deliver().await
        })
    }
}
