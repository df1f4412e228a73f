//! The resident's side: lends connections to tasks, and relays their bytes.

use std::cell::{Cell, RefCell};
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use host::liveness::has_hung_up;
use host::resident::{Run, is_same_user};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Semaphore;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};

use super::frame::{Frame, HEARTBEAT, LARGEST_DATA};
use super::store::{Kept, KnownRoute, LONGEST_LIFE, Store};
use crate::http::error::{root_cause, tls_fault};

/// How often the resident looks whether the run has ended.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Each loan has buffers, so this bounds the resident's memory. A task that is turned away opens its own connection.
const MOST_LOANS: usize = 64;
/// How many descriptions are read at once. Each may be large.
const DESCRIPTIONS_AT_ONCE: usize = 4;

struct Lender {
    store: RefCell<Store>,
    reading_descriptions: Semaphore,
}

/// The resident's end of the socket to a task.
struct Borrower {
    from_task: BufReader<OwnedReadHalf>,
    to_task: OwnedWriteHalf,
}

/// Lends connections until the run has ended, or no task has come for so long that none is left.
pub async fn serve(listener: UnixListener, run: &Run) -> io::Result<()> {
    let lender = Lender { store: RefCell::default(), reading_descriptions: Semaphore::new(DESCRIPTIONS_AT_ONCE) };
    let mut loans = FuturesUnordered::new();
    let mut last_loan = Instant::now();
    let mut polls = interval(POLL_INTERVAL);
    polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            // A connection that one task has given back must be in the store before the next task asks.
            biased;
            _ = polls.tick() => {
                let is_of_no_use = loans.is_empty() && (run.is_closing() || last_loan.elapsed() > LONGEST_LIFE);
                if is_of_no_use || run.has_ended() {
                    return Ok(());
                }
                lender.store.borrow_mut().tidy();
            }
            Some(_) = loans.next() => last_loan = Instant::now(),
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) if is_same_user(&socket) && loans.len() < MOST_LOANS => loans.push(lender.lend(socket)),
                Ok(_turned_away) => {}
                // The process has no descriptor left, and asking again at once would spin.
                Err(_) => sleep(POLL_INTERVAL).await,
            },
        }
    }
}

impl Lender {
    /// One loan, from the task's first frame to its last.
    async fn lend(&self, socket: UnixStream) -> Result<()> {
        let (from_task, to_task) = socket.into_split();
        let mut borrower = Borrower { from_task: BufReader::new(from_task), to_task };
        let mut kept = match self.connection_for(&mut borrower).await {
            Ok(kept) => kept,
            Err(error) => return Ok(Frame::Failed(root_cause(&*error)).write_to(&mut borrower.to_task).await?),
        };
        if Frame::Lent(kept.heard.elapsed()).write_to(&mut borrower.to_task).await.is_err() {
            self.store.borrow_mut().put(kept);
            return Ok(());
        }
        let began = Instant::now();
        let heard = Cell::new(kept.heard);
        let (from_server, to_server) = tokio::io::split(&mut kept.stream);
        let mut has_server_ended = false;
        let to_task = async {
            let relayed = relay_to_task(from_server, &mut borrower.to_task, &heard).await;
            has_server_ended = relayed.is_ok();
            // Only the task's side ends a loan, so that its last frames are read, and its writes do not fail.
            std::future::pending().await
        };
        let is_given_back = tokio::select! {
            biased;
            given_back = self.relay_to_server(&mut borrower.from_task, to_server, &kept.route) => given_back.is_ok(),
            () = to_task => false,
        };
        if is_given_back && !has_server_ended {
            kept.heard = heard.get();
            self.store.borrow_mut().put(kept);
        } else if heard.get() < began {
            // What has dropped this connection, such as a NAT that restarted, has probably dropped the others too.
            self.store.borrow_mut().close_silent_since(&kept.route, began);
        }
        Ok(())
    }

    /// A connection on the route that the task's first frame describes.
    async fn connection_for(&self, borrower: &mut Borrower) -> Result<Kept> {
        let turn = self.reading_descriptions.acquire().await?;
        let Frame::Borrow(description) = timeout(HEARTBEAT, Frame::read_from(&mut borrower.from_task)).await?? else {
            bail!("the task names no route");
        };
        let route = self.store.borrow_mut().route(description)?;
        drop(turn);
        if let Some(idle) = self.store.borrow_mut().take_idle(&route) {
            return Ok(idle);
        }
        // The task has the deadline. Once it has hung up, a heartbeat fails.
        let mut opening = pin!(self.spare_or_new(route));
        loop {
            Frame::Heartbeat.write_to(&mut borrower.to_task).await?;
            if let Ok(opened) = timeout(HEARTBEAT, &mut opening).await {
                return Ok(opened?);
            }
        }
    }

    async fn spare_or_new(&self, route: Arc<KnownRoute>) -> io::Result<Kept> {
        let spare = self.store.borrow_mut().take_spare(&route);
        if let Some(spare) = spare
            && let Some(kept) = spare.opened().await
        {
            return Ok(kept);
        }
        Kept::open(route).await
    }

    /// Passes on what the task sends. It succeeds only if the task gives the connection back whole.
    async fn relay_to_server(
        &self,
        from_task: &mut BufReader<OwnedReadHalf>,
        mut to_server: impl AsyncWrite + Unpin,
        route: &Arc<KnownRoute>,
    ) -> io::Result<()> {
        // A server that has stopped reading may still have answered, so a failed write is the task's to find out.
        let mut written = Ok(());
        loop {
            match Frame::read_from(from_task).await? {
                // After a stall of this process, the task may long have sent its write by another way.
                Frame::Data(_) if has_hung_up(from_task.get_ref().as_ref()) => {
                    return Err(io::ErrorKind::BrokenPipe.into());
                }
                Frame::Data(bytes) if written.is_ok() => written = write(&mut to_server, &bytes, from_task).await,
                Frame::Data(_) => {}
                Frame::OpenSpare => self.store.borrow_mut().open_spare(route),
                Frame::GiveBack => return written,
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
    }
}

/// Writes to the server for as long as the task is there, since a dead connection takes nothing.
async fn write(
    to_server: &mut (impl AsyncWrite + Unpin),
    bytes: &[u8],
    from_task: &BufReader<OwnedReadHalf>,
) -> io::Result<()> {
    let mut writing = pin!(async {
        to_server.write_all(bytes).await?;
        to_server.flush().await
    });
    loop {
        match timeout(HEARTBEAT, &mut writing).await {
            Ok(written) => return written,
            Err(_) if has_hung_up(from_task.get_ref().as_ref()) => {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            Err(_) => {}
        }
    }
}

/// Passes on what the server sends, and notes when. It succeeds once the server has ended, however that was.
async fn relay_to_task(
    mut from_server: impl AsyncRead + Unpin,
    to_task: &mut OwnedWriteHalf,
    heard: &Cell<Instant>,
) -> io::Result<()> {
    let mut buffer = vec![0; LARGEST_DATA];
    let last = loop {
        let frame = match timeout(HEARTBEAT, from_server.read(&mut buffer)).await {
            Ok(Ok(0)) => break Frame::Closed,
            Ok(Ok(length)) => {
                heard.set(Instant::now());
                Frame::Data(Bytes::copy_from_slice(&buffer[..length]))
            }
            Ok(Err(error)) => match tls_fault(&error) {
                Some(rustls::Error::AlertReceived(alert)) => break Frame::Alert((*alert).into()),
                _ => break Frame::Failed(root_cause(&error)),
            },
            Err(_) => Frame::Heartbeat,
        };
        frame.write_to(to_task).await?;
    };
    last.write_to(to_task).await
}
