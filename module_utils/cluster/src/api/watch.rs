//! Follows objects until they satisfy a predicate: by watching, or by polling for an account that may not watch.

use std::time::Duration;

use http::StatusCode;
use http_body_util::BodyExt;
use manifest::{Object, text};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::client::Cluster;
use super::read::Query;
use crate::http::error::{Error, Result};
use crate::http::retry::Policy;

/// A watch is begun anew this often, since a dead connection and a quiet one look alike.
const WATCH_LENGTH: Duration = Duration::from_secs(30);
/// The time allowed for one more read at the deadline.
const LAST_LOOK: Duration = Duration::from_secs(1);
const SHORTEST_POLL: Duration = Duration::from_millis(200);

/// How long to follow.
#[derive(Clone, Copy)]
pub struct Patience {
    /// When to give up.
    pub deadline: Instant,
    /// The pause between polls.
    pub poll: Duration,
}

/// How following ended.
#[derive(Default)]
pub struct Followed {
    /// The objects as last seen; `None` if no read succeeded.
    pub objects: Option<Vec<Value>>,
    /// The fault that was still keeping the objects from view at the deadline.
    pub outage: Option<Error>,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Watch,
    Poll,
}

impl Cluster {
    /// Follows the objects of `query`, as they come and go, until `done` holds for them or the deadline passes.
    /// Faults that may pass, such as a cut connection, do not end it.
    pub async fn follow(
        &self,
        query: Query<'_>,
        patience: Patience,
        done: &dyn Fn(&[Value]) -> bool,
    ) -> Result<Followed> {
        let mut followed = Followed::default();
        match timeout_at(patience.deadline, self.until_done(query, patience.poll, done, &mut followed)).await {
            Ok(outcome) => outcome?,
            Err(_) => match timeout(LAST_LOOK, self.read(query)).await {
                Ok(Ok(objects)) => {
                    return Ok(Followed { objects: Some(objects), outage: None });
                }
                Ok(Err(error)) if !error.is_transient() && !error.is_not_found() => return Err(error),
                _ => {
                    return Ok(Followed {
                        outage: followed.outage.or(Some(Error::other("the server does not answer"))),
                        ..followed
                    });
                }
            },
        }
        Ok(followed)
    }

    async fn until_done(
        &self,
        query: Query<'_>,
        poll: Duration,
        done: &dyn Fn(&[Value]) -> bool,
        followed: &mut Followed,
    ) -> Result<()> {
        let mut access = Access::Watch;
        let mut quick_ends = 0;
        loop {
            let began = Instant::now();
            match self.round(query, access, done, followed).await {
                Ok(true) => return Ok(()),
                Ok(false) if access == Access::Poll => sleep(poll.max(SHORTEST_POLL)).await,
                Ok(false) => {}
                Err(error) if error.is_transient() || error.is(410) => followed.outage = Some(error),
                Err(_) if access == Access::Watch => access = Access::Poll,
                Err(error) => return Err(error),
            }
            quick_ends = if began.elapsed() < Duration::from_secs(1) { quick_ends + 1 } else { 0 };
            if quick_ends > 1 {
                sleep(Policy::pause((quick_ends - 2).min(3))).await;
            }
        }
    }

    /// Reads the objects and, with the right to, watches them for a while. Returns whether `done` came to hold.
    async fn round(
        &self,
        query: Query<'_>,
        access: Access,
        done: &dyn Fn(&[Value]) -> bool,
        followed: &mut Followed,
    ) -> Result<bool> {
        let read = match access {
            Access::Watch => self.list(query).await,
            Access::Poll => self.read_raw(query).await.map(|items| (items, String::new())),
        };
        let (items, version) = match read {
            // The kind itself is gone, and its objects with it.
            Err(error) if error.is_not_found() && access == Access::Poll => Default::default(),
            other => other?,
        };
        followed.outage = None;
        let objects = followed.objects.insert(self.parse_all(items)?);
        if done(objects) {
            return Ok(true);
        }
        if access == Access::Poll {
            return Ok(false);
        }
        timeout(WATCH_LENGTH, self.watch(query, &version, done, objects)).await.unwrap_or(Ok(false))
    }

    async fn watch(
        &self,
        query: Query<'_>,
        version: &str,
        done: &dyn Fn(&[Value]) -> bool,
        objects: &mut Vec<Value>,
    ) -> Result<bool> {
        let mut body = self.stream(&query.collection()?.query("watch", true).query("resourceVersion", version)).await?;
        let mut pending = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(chunk) = frame.map_err(|error| Error::from_transport(&self.host, &error))?.into_data() else {
                continue;
            };
            pending.extend_from_slice(&chunk);
            let Some(last_break) = chunk.iter().rposition(|byte| *byte == b'\n') else { continue };
            let lines: Vec<u8> = pending.drain(..pending.len() - chunk.len() + last_break).collect();
            for event in serde_json::Deserializer::from_slice(&lines).into_iter() {
                apply(event.map_err(|_| Error::garbled(&self.host))?, objects)?;
                if done(objects) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

fn apply(mut event: Value, objects: &mut Vec<Value>) -> Result<()> {
    let object = event.remove_at(&["object"]).unwrap_or_default();
    let place =
        objects.iter().position(|known| (known.namespace(), known.name()) == (object.namespace(), object.name()));
    match (text(&event["type"]), place) {
        ("ADDED" | "MODIFIED", Some(index)) => objects[index] = object,
        ("ADDED" | "MODIFIED", None) => objects.push(object),
        ("DELETED", Some(index)) => drop(objects.remove(index)),
        ("ERROR", _) => {
            let code = object["code"].as_u64().and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok());
            return Err(Error::from_status(
                code.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
                serde_json::from_value(object).unwrap_or_default(),
            ));
        }
        _ => {}
    }
    Ok(())
}
