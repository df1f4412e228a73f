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
use super::sign_in::{Authenticator, RefusedCredentials, SignedIn};
use super::transport::{Body, SharedTransport};
use crate::config::endpoint::Endpoint;

/// A client that carries a user's current credentials. It has no deadlines.
pub struct Session {
    pub endpoint: Endpoint,
    task: Task,
    /// Locked while signing in, so that requests which are rejected together sign in once.
    authenticator: Mutex<Authenticator>,
    current: RefCell<Rc<SignedIn>>,
    /// Whether a rejection has led to signing in, and no request has been accepted since. Then the next 401 is final.
    is_last_try: Cell<bool>,
    /// Whether the credentials are from an earlier task, and this one has not asked for new ones yet.
    may_be_outdated: Cell<bool>,
}

/// How the server has turned a request down. It was not carried out, so even a write may be sent once more.
#[derive(Clone, Copy, PartialEq)]
enum Denial {
    /// With a 401.
    Unauthenticated,
    /// With a 403, or in the TLS handshake. New credentials help only if they are another user's.
    Forbidden,
}

impl Denial {
    fn of(response: &Result<Response<Body>>) -> Option<Self> {
        match response.as_ref().map(Response::status) {
            Ok(StatusCode::UNAUTHORIZED) => Some(Self::Unauthenticated),
            Ok(StatusCode::FORBIDDEN) => Some(Self::Forbidden),
            Err(error) if !error.is_transient() => Some(Self::Forbidden),
            Ok(_) | Err(_) => None,
        }
    }
}

impl Session {
    /// Signs in. A `transport` stands in for the network.
    pub async fn open(
        endpoint: Endpoint,
        transport: Option<SharedTransport>,
        policy: Policy,
        task: Task,
    ) -> anyhow::Result<Self> {
        let mut authenticator = Authenticator::new(&endpoint.user, transport, policy)?;
        let signed_in = authenticator.sign_in(&endpoint, None, &task).await?;
        Ok(Self {
            endpoint,
            task,
            authenticator: Mutex::new(authenticator),
            is_last_try: Cell::new(false),
            may_be_outdated: Cell::new(signed_in.is_from_earlier_task),
            current: RefCell::new(Rc::new(signed_in)),
        })
    }

    pub async fn renew_if_expired(&self) -> Result<()> {
        let mut authenticator = self.authenticator.lock().await;
        if self.current().has_expired() {
            self.renew(&mut authenticator, None).await.map_err(Error::other)?;
        }
        Ok(())
    }

    /// The bearer token that is in use; empty for a user who has none.
    pub fn token(&self) -> String {
        self.current().token.clone()
    }

    /// Sends `request`, and once more if its credentials are rejected and newer ones are to be had.
    pub async fn send(&self, host: &str, request: &Request) -> Result<Response<Body>> {
        let mut used = self.current();
        let sent_at = Timestamp::now();
        let mut response = used.client.send(host, request).await;
        if request.is_speculative {
            return response;
        }
        if let Some(denial) = Denial::of(&response)
            && let Some(newer) = self.newer_than(&used, denial, sent_at).await
        {
            response = newer.client.send(host, request).await;
            used = newer;
        }
        let denial = Denial::of(&response);
        if denial.is_some() {
            self.evict_from_cache(&used).await;
        }
        let is_authenticated = response.is_ok() && denial != Some(Denial::Unauthenticated);
        if is_authenticated && self.is_current(&used) {
            self.is_last_try.set(false);
        }
        response
    }

    fn current(&self) -> Rc<SignedIn> {
        self.current.borrow().clone()
    }

    fn is_current(&self, signed_in: &Rc<SignedIn>) -> bool {
        Rc::ptr_eq(signed_in, &self.current())
    }

    async fn renew(
        &self,
        authenticator: &mut Authenticator,
        rejection: Option<RefusedCredentials<'_>>,
    ) -> anyhow::Result<()> {
        // Cleared first, so that a sign-in which fails is not tried again for each 403.
        self.may_be_outdated.set(false);
        let signed_in = authenticator.sign_in(&self.endpoint, rejection, &self.task).await?;
        self.may_be_outdated.set(signed_in.is_from_earlier_task);
        self.current.replace(Rc::new(signed_in));
        Ok(())
    }

    /// Newer credentials than those that were `used`, if any are to be had.
    async fn newer_than(&self, used: &Rc<SignedIn>, denial: Denial, sent_at: Timestamp) -> Option<Rc<SignedIn>> {
        let mut authenticator = self.authenticator.lock().await;
        let may_help = match denial {
            Denial::Unauthenticated => authenticator.can_renew() && !self.is_last_try.get(),
            Denial::Forbidden => self.may_be_outdated.get(),
        };
        // Another request may have renewed them while this one waited for the lock.
        if self.is_current(used) && may_help {
            let rejection = RefusedCredentials { token: &used.token, sent_at };
            if let Err(error) = self.renew(&mut authenticator, Some(rejection)).await {
                self.task.warn(format!("The credentials were rejected, and no new ones could be had: {error:#}"));
            }
            self.is_last_try.set(true);
        }
        if self.is_current(used) { None } else { Some(self.current()) }
    }

    /// Keeps credentials that were rejected from later tasks.
    async fn evict_from_cache(&self, used: &Rc<SignedIn>) {
        let mut authenticator = self.authenticator.lock().await;
        if self.is_current(used) {
            authenticator.evict_from_cache().await;
        }
    }
}
