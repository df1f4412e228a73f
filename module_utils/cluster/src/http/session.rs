//! Stays signed in: gets new credentials when the old ones expire, and when the server rejects them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use http::{Response, StatusCode};
use jiff::Timestamp;
use task::Task;
use tokio::sync::Mutex;

use super::error::{Error, Result};
use super::request::Request;
use super::retry::Policy;
use super::sign_in::{Method, Refusal, SignedIn};
use super::transport::{Body, SharedTransport};
use crate::config::endpoint::Endpoint;

/// A client that carries a user's current credentials. It has no deadlines.
pub struct Session {
    pub endpoint: Endpoint,
    /// Stands in for the network, if it is given.
    transport: Option<SharedTransport>,
    policy: Policy,
    task: Task,
    /// Locked while signing in, so that requests which are refused together sign in once.
    method: Mutex<Method>,
    current: RefCell<Rc<SignedIn>>,
    /// Whether a refusal has led to signing in, and no request has been accepted since. Then the next 401 is final.
    is_last_try: Cell<bool>,
    /// Whether the credentials are from an earlier task, and this one has not asked for new ones yet.
    may_be_outdated: Cell<bool>,
}

/// How the server has turned a request down. It was not carried out, so even a write may be sent once more.
#[derive(Clone, Copy, PartialEq)]
enum Refused {
    /// With a 401.
    AsUnknown,
    /// With a 403, or in the TLS handshake. New credentials help only if they say something new.
    AsUnfit,
}

impl Refused {
    fn of(answer: &Result<Response<Body>>) -> Option<Self> {
        match answer.as_ref().map(Response::status) {
            Ok(StatusCode::UNAUTHORIZED) => Some(Self::AsUnknown),
            Ok(StatusCode::FORBIDDEN) => Some(Self::AsUnfit),
            Err(error) if !error.is_transient() => Some(Self::AsUnfit),
            Ok(_) | Err(_) => None,
        }
    }
}

impl Session {
    pub async fn open(
        endpoint: Endpoint,
        transport: Option<SharedTransport>,
        policy: Policy,
        task: Task,
    ) -> anyhow::Result<Self> {
        let mut method = Method::of(&endpoint.user)?;
        let signed_in = method.sign_in(&endpoint, transport.clone(), None, policy, &task).await?;
        Ok(Self {
            endpoint,
            transport,
            policy,
            task,
            method: Mutex::new(method),
            is_last_try: Cell::new(false),
            may_be_outdated: Cell::new(signed_in.is_from_earlier_task),
            current: RefCell::new(Rc::new(signed_in)),
        })
    }

    pub async fn renew_if_expired(&self) -> Result<()> {
        let mut method = self.method.lock().await;
        if self.current().has_expired() {
            self.renew(&mut method, None).await.map_err(Error::other)?;
        }
        Ok(())
    }

    /// The bearer token that is in use; empty for a user who has none.
    pub fn token(&self) -> String {
        self.current().token.clone()
    }

    fn current(&self) -> Rc<SignedIn> {
        self.current.borrow().clone()
    }

    fn is_current(&self, signed_in: &Rc<SignedIn>) -> bool {
        Rc::ptr_eq(signed_in, &self.current())
    }

    async fn renew(&self, method: &mut Method, refusal: Option<Refusal<'_>>) -> anyhow::Result<()> {
        self.may_be_outdated.set(false);
        let signed_in =
            method.sign_in(&self.endpoint, self.transport.clone(), refusal, self.policy, &self.task).await?;
        self.may_be_outdated.set(signed_in.is_from_earlier_task);
        self.current.replace(Rc::new(signed_in));
        Ok(())
    }

    /// Newer credentials than those that were `used`, if any are to be had.
    async fn replace(&self, used: &Rc<SignedIn>, how: Refused, sent_at: Timestamp) -> Option<Rc<SignedIn>> {
        let mut method = self.method.lock().await;
        let may_help = match how {
            Refused::AsUnknown => !matches!(*method, Method::Fixed) && !self.is_last_try.get(),
            Refused::AsUnfit => self.may_be_outdated.get(),
        };
        if self.is_current(used) && may_help {
            if let Err(error) = self.renew(&mut method, Some(Refusal { token: &used.token, sent_at })).await {
                self.task.warn(format!("The credentials were rejected, and no new ones could be had: {error:#}"));
            }
            self.is_last_try.set(true);
        }
        (!self.is_current(used)).then(|| self.current())
    }

    /// Keeps credentials that were refused from later tasks.
    async fn forget(&self, used: &Rc<SignedIn>) {
        let mut method = self.method.lock().await;
        if self.is_current(used) {
            method.forget().await;
        }
    }

    /// Sends `request`, and once more if its credentials are refused and newer ones are to be had.
    pub async fn send(&self, host: &str, request: &Request) -> Result<Response<Body>> {
        let (mut used, sent_at) = (self.current(), Timestamp::now());
        let mut answer = used.client.send(host, request).await;
        if request.is_tentative {
            return answer;
        }
        if let Some(how) = Refused::of(&answer)
            && let Some(newer) = self.replace(&used, how, sent_at).await
        {
            answer = newer.client.send(host, request).await;
            used = newer;
        }
        let refused = Refused::of(&answer);
        if refused.is_some() {
            self.forget(&used).await;
        }
        if answer.is_ok() && refused != Some(Refused::AsUnknown) && self.is_current(&used) {
            self.is_last_try.set(false);
        }
        answer
    }
}
