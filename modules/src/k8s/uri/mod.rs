//! The module `k8s_uri`.

mod args;
mod body;
mod reply;

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use cluster::{Address, PodPort, PodTrust, Resource};
use http::Method;
use http::response::Parts;
use manifest::Object;
use manifest::selector::Selector;
use pods::web::{Call, Destination};
use reconcile::preview::{self, WantedPods};
use reconcile::{Access, Engine};
use serde_json::Value;
use task::Task;
use tokio::time::{Instant, timeout};

pub use self::args::Args;
use self::args::Prepared;
use self::reply::Expectation;
pub use self::reply::Output;
use crate::options::empty::check_option;
use crate::options::pods::PodOption;

/// What the task calls.
enum Callee {
    Service(String),
    Pods(PodOption),
}

pub async fn run(mut args: Args, task: &Task) -> Result<Output> {
    let request = args.request.prepare(task)?;
    let trust = args.tls.trust(task)?;
    let callee = match (args.service.take(), args.pods.option(task)?) {
        (Some(name), _) => Callee::Service(name),
        (None, Some(PodOption::Object(name))) if args.pods.names_service() => Callee::Service(name),
        (None, Some(option)) => Callee::Pods(option),
        (None, None) => bail!("one of the following is required: service, pod, name, label_selectors"),
    };
    // Even a GET carries the task's credentials, which must not go to another target than was meant.
    let namespace = check_option("namespace", args.namespace.take(), Access::Write, task)?;
    let engine = std::mem::take(&mut args.connection).open(task, Access::Write).await?;
    let namespace = namespace.as_deref().unwrap_or(engine.cluster.default_namespace());

    let began = Instant::now();
    let expected = Expectation { statuses: &args.status_code, returns_content: args.return_content };
    let caller = Caller { engine: &engine, args: &args, namespace, trust: &trust, expected, task };
    let is_foreseen = task.is_previewing() && caller.is_foreseen(&callee).await;
    let mut output =
        caller.call(callee, request).await.unwrap_or_else(|error| Output::unanswered(&error, expected, task));
    // The Pods that a real run would call may well answer otherwise.
    if is_foreseen && output.is_failure() {
        return Ok(Output::skipped(expected));
    }
    output.elapsed = began.elapsed().as_secs();
    Ok(output)
}

struct Caller<'a> {
    engine: &'a Engine,
    args: &'a Args,
    namespace: &'a str,
    trust: &'a PodTrust,
    expected: Expectation<'a>,
    task: &'a Task,
}

impl Caller<'_> {
    async fn call(&self, callee: Callee, request: Prepared) -> Result<Output> {
        let Self { engine, args, namespace, expected, task, .. } = *self;
        let cluster = &engine.cluster;
        let wanted_port = args.port.as_deref().map(str::trim);
        let destination = match callee {
            Callee::Service(name) => Destination::of_service(cluster, &self.service(&name).await?, wanted_port).await?,
            Callee::Pods(option) => {
                let choice = args.pods.choice(cluster, namespace, option).await?;
                Destination::of_pod(cluster, namespace, &choice, wanted_port).await?
            }
        };
        let (origin, tls) = args.tls.origin(&destination, self.trust)?;
        let Prepared { method, target, headers, body, redirects } = request;
        if task.check_mode && !matches!(method, Method::GET | Method::HEAD) {
            return Ok(Output::skipped(expected));
        }
        let call = Call { method, url: format!("{origin}{target}").parse()?, headers, body: body.into(), redirects };
        let port = PodPort { pod: destination.pod, number: destination.pod_port, tls };
        let wants_body = |head: &Parts| expected.returns_content || reply::is_json(&head.headers);
        let limit = Duration::from_secs(args.timeout.into());
        let answer = timeout(limit, call.send(cluster, &port, &wants_body)).await.map_err(|_| {
            anyhow!("port {} of {} timed out after {} s; raise timeout", port.number, port.pod.id(), args.timeout)
        })??;
        Ok(Output::answered(answer, port.pod.name(), expected, task))
    }

    async fn service(&self, name: &str) -> Result<Value> {
        let address = Address::new(&Resource::services(), self.namespace, name).context("service")?;
        preview::read_source(self.engine, &address).await?.with_context(|| format!("{} not found.", address.id()))
    }

    /// Whether an earlier task in check mode would have brought the Pods, or for a Service that itself.
    async fn is_foreseen(&self, callee: &Callee) -> bool {
        let cluster = &self.engine.cluster;
        let name = match callee {
            Callee::Pods(option) => return preview::brings_pods(cluster, self.namespace, &option.wanted()).await,
            Callee::Service(name) => name,
        };
        let Ok(service) = self.service(name).await else { return false };
        let Ok(Some(selector)) = Selector::of_pods_of(&service) else { return false };
        // An operator may make the Pods of a new Service.
        cluster.foresees_creation_of(&service.id())
            || preview::brings_pods(cluster, self.namespace, &WantedPods::Matching(Some(&selector))).await
    }
}
