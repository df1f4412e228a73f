//! Stays signed in: gets new credentials when the old ones expire, and when the server rejects them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use http::{Response, StatusCode};
use kube::client::Body;
use tokio::sync::Mutex;

use super::error::{Error, Result};
use super::request::Request;
use super::response::Client;
use super::retry::Policy;
use super::sign_in::{Method, SignedIn};
use crate::config::endpoint::Endpoint;
use crate::observer::Observer;

/// A client that carries a user's current credentials. It has no deadlines.
pub struct Session {
    pub endpoint: Endpoint,
    policy: Policy,
    observer: Rc<dyn Observer>,
    /// Locked while signing in, so that requests which are refused together sign in once.
    method: Mutex<Method>,
    current: RefCell<Rc<SignedIn>>,
    /// Whether a 401 has led to signing in, and no request has been accepted since. Then the next 401 is final.
    is_last_try: Cell<bool>,
}

impl Session {
    pub async fn open(endpoint: Endpoint, policy: Policy, observer: Rc<dyn Observer>) -> anyhow::Result<Self> {
        let mut method = Method::of(&endpoint.user)?;
        let current = RefCell::new(Rc::new(method.sign_in(&endpoint, None, policy, &*observer).await?));
        Ok(Self { endpoint, policy, observer, method: Mutex::new(method), current, is_last_try: Cell::new(false) })
    }

    pub async fn renew_if_expired(&self) -> Result<()> {
        let mut method = self.method.lock().await;
        if self.current().has_expired() {
            self.renew(&mut method, None).await.map_err(Error::other)?;
        }
        Ok(())
    }

    fn current(&self) -> Rc<SignedIn> {
        self.current.borrow().clone()
    }

    fn is_current(&self, signed_in: &Rc<SignedIn>) -> bool {
        Rc::ptr_eq(signed_in, &self.current())
    }

    async fn renew(&self, method: &mut Method, rejected: Option<&str>) -> anyhow::Result<()> {
        let signed_in = method.sign_in(&self.endpoint, rejected, self.policy, &*self.observer).await?;
        self.current.replace(Rc::new(signed_in));
        Ok(())
    }

    /// Newer credentials than the `rejected` ones, if any are to be had.
    async fn replace(&self, rejected: &Rc<SignedIn>) -> Option<Rc<SignedIn>> {
        let mut method = self.method.lock().await;
        if self.is_current(rejected) && !matches!(*method, Method::Fixed) && !self.is_last_try.get() {
            if let Err(error) = self.renew(&mut method, Some(&rejected.token)).await {
                self.observer.warn(format!("The credentials were rejected, and no new ones could be had: {error:#}"));
            }
            self.is_last_try.set(true);
        }
        (!self.is_current(rejected)).then(|| self.current())
    }
}

impl Client for &Session {
    /// A request that is answered with 401 was not carried out, so even a write is sent once more.
    async fn ask(&self, host: &str, request: &Request) -> Result<Response<Body>> {
        let mut used = self.current();
        let mut answer = used.client.ask(host, request).await?;
        if answer.status() == StatusCode::UNAUTHORIZED
            && let Some(newer) = self.replace(&used).await
        {
            answer = newer.client.ask(host, request).await?;
            used = newer;
        }
        if answer.status() != StatusCode::UNAUTHORIZED && self.is_current(&used) {
            self.is_last_try.set(false);
        }
        Ok(answer)
    }
}
