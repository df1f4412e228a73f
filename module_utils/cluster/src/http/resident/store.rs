//! The connections that the resident holds and no task has borrowed.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures::FutureExt;
use tokio::io::AsyncReadExt;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::description;
use crate::http::route::Route;
use crate::http::stream::Stream;

/// The age after which a connection is not lent again. So a change in DNS soon takes effect, and no connection is kept
/// idle for as long as a load balancer allows.
pub const LONGEST_LIFE: Duration = Duration::from_secs(55);
/// Beyond this many, the connection that has been idle longest is closed.
const MOST_IDLE: usize = 128;
/// A wait for many objects starts its watches together, and the task after it needs no spare for each.
const MOST_SPARES_OPENING: usize = 2;
/// A task may have to wait for a spare, so one that takes longer than this to open is given up.
const SPARE_TIMEOUT: Duration = Duration::from_secs(2);
/// The most bytes of descriptions, which bounds the memory of the routes that are made from them.
const MOST_DESCRIBED: usize = 1 << 20;

/// A route, with the description by which tasks ask for it.
pub struct KnownRoute {
    description: Bytes,
    route: Route,
}

/// An open connection.
pub struct Kept {
    pub route: Arc<KnownRoute>,
    pub stream: Stream,
    opened: Instant,
    /// When the server was last heard on it.
    pub heard: Instant,
}

/// A connection that is being opened ahead of need.
pub struct Spare {
    route: Arc<KnownRoute>,
    opening: JoinHandle<Option<Kept>>,
}

#[derive(Default)]
pub struct Store {
    /// A route is forgotten, and its key with it, when its last connection closes.
    routes: Vec<Weak<KnownRoute>>,
    /// The connection that was put here last is at the end.
    idle: Vec<Kept>,
    spares: Vec<Spare>,
}

impl Kept {
    pub async fn open(route: Arc<KnownRoute>) -> io::Result<Self> {
        let stream = route.route.open().await?;
        let now = Instant::now();
        Ok(Self { route, stream, opened: now, heard: now })
    }

    /// A server that says anything on an idle connection has closed it, or is about to.
    fn is_usable(&mut self) -> bool {
        self.opened.elapsed() < LONGEST_LIFE && self.stream.read(&mut [0]).now_or_never().is_none()
    }
}

impl Spare {
    /// The connection once it is open; `None` if that fails.
    pub async fn opened(self) -> Option<Kept> {
        self.opening.await.ok()?
    }
}

impl Store {
    /// The route of this description, which is made at the first call.
    pub fn route(&mut self, description: Bytes) -> Result<Arc<KnownRoute>> {
        self.routes.retain(|route| route.strong_count() > 0);
        let mut described = description.len();
        for known in self.routes.iter().filter_map(Weak::upgrade) {
            if known.description == description {
                return Ok(known);
            }
            described += known.description.len();
        }
        ensure!(described <= MOST_DESCRIBED, "it holds as many certificates as it may");
        let route = Arc::new(KnownRoute { route: Route::new(&description::read(&description)?)?, description });
        self.routes.push(Arc::downgrade(&route));
        Ok(route)
    }

    /// Of the idle connections on `route`, the one on which the server was heard last.
    pub fn take_idle(&mut self, route: &Arc<KnownRoute>) -> Option<Kept> {
        self.tidy();
        let on_route = self.idle.iter().enumerate().filter(|(_, kept)| Arc::ptr_eq(&kept.route, route));
        let (place, _) = on_route.max_by_key(|(_, kept)| kept.heard)?;
        Some(self.idle.remove(place))
    }

    pub fn take_spare(&mut self, route: &Arc<KnownRoute>) -> Option<Spare> {
        let place = self.spares.iter().position(|spare| Arc::ptr_eq(&spare.route, route))?;
        Some(self.spares.remove(place))
    }

    pub fn put(&mut self, kept: Kept) {
        self.idle.push(kept);
        if self.idle.len() > MOST_IDLE {
            self.idle.remove(0);
        }
    }

    pub fn open_spare(&mut self, route: &Arc<KnownRoute>) {
        self.tidy();
        let opening = self.spares.iter().filter(|spare| Arc::ptr_eq(&spare.route, route)).count();
        if opening < MOST_SPARES_OPENING {
            let open = timeout(SPARE_TIMEOUT, Kept::open(route.clone()));
            let opening = tokio::spawn(async { open.await.ok()?.ok() });
            self.spares.push(Spare { route: route.clone(), opening });
        }
    }

    /// Closes the idle connections on `route` on which the server has not been heard since `moment`.
    pub fn close_silent_since(&mut self, route: &Arc<KnownRoute>, moment: Instant) {
        self.tidy();
        self.idle.retain(|kept| !Arc::ptr_eq(&kept.route, route) || kept.heard >= moment);
    }

    /// Counts the spares that have opened as idle, and closes the connections that can no longer be lent.
    pub fn tidy(&mut self) {
        while let Some(place) = self.spares.iter().position(|spare| spare.opening.is_finished()) {
            if let Some(Some(kept)) = self.spares.remove(place).opened().now_or_never() {
                self.put(kept);
            }
        }
        self.idle.retain_mut(Kept::is_usable);
    }
}
