//! A task's side: borrows connections from the resident, and stops asking once that has failed it.

use std::fs;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::{sink, stream};
use host::liveness::has_hung_up;
use host::resident::{Run, Socket};
use task::PlaybookRun;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::time::{Instant, timeout};
use tokio_util::io::{CopyToBytes, SinkWriter, StreamReader};

use super::description;
use super::frame::{Frame, HEARTBEAT, LARGEST_DATA, LARGEST_PAYLOAD};
use crate::http::route::RouteSettings;
use crate::http::stream::Stream;
use crate::http::system_roots;

/// The silence after which a resident that has answered counts as stalled.
const STALL: Duration = HEARTBEAT.saturating_mul(5);
/// The files that decide where a host's name leads.
const RESOLVER_FILES: [&str; 2] = ["/etc/hosts", "/etc/resolv.conf"];
/// The variables of the C library that do.
const RESOLVER_VARIABLES: [&str; 3] = ["HOSTALIASES", "LOCALDOMAIN", "RES_OPTIONS"];

/// The resident of the playbook run, as a source of connections on one route.
pub struct Resident {
    socket: Socket,
    description: Bytes,
    /// How long the resident may take to answer at all.
    patience: Duration,
    /// Set by any loan too. From then on the task opens its own connections.
    has_failed: Arc<AtomicBool>,
}

/// The task's hold on a borrowed connection, beside the stream that hyper has.
pub struct Loan {
    /// A second handle on the stream's socket. A frame of a few bytes is written at once, so it needs no runtime.
    socket: std::os::unix::net::UnixStream,
    state: Arc<LoanState>,
    /// When the server was last heard on the connection, before it was lent.
    pub heard: Instant,
}

/// What a loan and its stream know of each other.
#[derive(Default)]
struct LoanState {
    /// Whether bytes of a request are still on their way, as they may be after an early response.
    is_writing: AtomicBool,
    waits_out_stalls: AtomicBool,
    has_lost_resident: AtomicBool,
    resident_has_failed: Arc<AtomicBool>,
}

impl Resident {
    /// Contacts nobody yet.
    pub fn new(run: &PlaybookRun, settings: &RouteSettings, patience: Duration) -> Option<Self> {
        let description = description::write(settings);
        if description.len() > LARGEST_PAYLOAD {
            return None;
        }
        let mut variables = system_roots::variables();
        for name in RESOLVER_VARIABLES {
            variables.extend(std::env::var_os(name).map(|value| (name, value)));
        }
        let run = Run { folder: run.folder.clone(), process: run.process };
        let socket = Socket::new(run, variables, &surroundings()).ok()?;
        Some(Self { socket, description, patience, has_failed: Arc::default() })
    }

    /// A connection, kept or new. `None` where the task must open its own, and so meets any fault at first hand.
    pub async fn borrow(&self) -> Option<(Stream, Loan)> {
        if self.has_failed.load(Ordering::Relaxed) {
            return None;
        }
        match self.ask().await {
            Ok(borrowed) => Some(borrowed),
            Err(cause) => {
                task::trace!("Connection: direct, since the resident process gives none: {cause}");
                self.has_failed.store(true, Ordering::Relaxed);
                None
            }
        }
    }

    async fn ask(&self) -> io::Result<(Stream, Loan)> {
        let greeting = async {
            let socket = self.socket.connect(self.patience).await?;
            let second_handle = socket.as_fd().try_clone_to_owned()?;
            let (reader, mut writer) = socket.into_split();
            let mut reader = BufReader::new(reader);
            Frame::Borrow(self.description.clone()).write_to(&mut writer).await?;
            let answer = Frame::read_from(&mut reader).await?;
            io::Result::Ok((reader, writer, second_handle, answer))
        };
        let Ok(greeted) = timeout(self.patience, greeting).await else {
            self.socket.replace_resident(self.patience);
            return Err(io::Error::other("it does not answer"));
        };
        let (mut reader, writer, second_handle, mut answer) = greeted?;
        let state = Arc::new(LoanState { resident_has_failed: self.has_failed.clone(), ..LoanState::default() });
        while answer == Frame::Heartbeat {
            answer = state.next_frame(&mut reader).await?;
        }
        let silence = match answer {
            Frame::Lent(silence) => silence,
            Frame::Failed(cause) => return Err(io::Error::other(cause)),
            _ => return Err(io::ErrorKind::InvalidData.into()),
        };
        let heard = Instant::now().checked_sub(silence).ok_or(io::ErrorKind::InvalidData)?;
        let stream = tokio::io::join(from_server(reader, state.clone()), to_server(writer, state.clone()));
        Ok((Stream::new(stream), Loan { socket: second_handle.into(), state, heard }))
    }
}

/// What decides, beside a route, where a connection leads and whom it trusts. The resident goes by its own, so a task
/// for which these differ, as after a playbook has edited `/etc/hosts`, gets another resident.
fn surroundings() -> String {
    let network_namespace = fs::read_link("/proc/self/ns/net").ok();
    let version = |path: PathBuf| {
        let file = fs::metadata(path).ok()?;
        Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    };
    let files = system_roots::sources().into_iter().chain(RESOLVER_FILES.map(PathBuf::from));
    format!("{network_namespace:?} {:?}", files.map(version).collect::<Vec<_>>())
}

impl Loan {
    /// Has the resident open another connection. This one must be between two exchanges.
    pub fn ask_for_spare(&self) {
        self.send(&Frame::OpenSpare);
    }

    /// Keeps the connection through any stall of the resident: a command cannot go on over another.
    pub fn wait_out_stalls(&self) {
        self.state.waits_out_stalls.store(true, Ordering::Relaxed);
    }

    pub fn has_lost_resident(&self) -> bool {
        // The stream learns of the resident's end only when the runtime gets to it.
        self.state.has_lost_resident.load(Ordering::Relaxed) || has_hung_up(&self.socket)
    }

    /// Lets the resident lend the connection again. The last response on it must have been read to its end.
    pub fn give_back(self) {
        self.send(&Frame::GiveBack);
    }

    /// A frame that cannot be sent costs a later task a new connection, and no more.
    fn send(&self, frame: &Frame) {
        if !self.state.is_writing.load(Ordering::Relaxed) {
            let _ = (&self.socket).write_all(&frame.encode());
        }
    }
}

impl LoanState {
    async fn next_frame(&self, reader: &mut BufReader<OwnedReadHalf>) -> io::Result<Frame> {
        let mut frame = std::pin::pin!(Frame::read_from(reader));
        let fault = loop {
            match timeout(STALL, &mut frame).await {
                Ok(Ok(frame)) => return Ok(frame),
                Ok(Err(_)) => break "ended",
                Err(_) if self.waits_out_stalls.load(Ordering::Relaxed) => {}
                Err(_) => break "stalled",
            }
        };
        self.has_lost_resident.store(true, Ordering::Relaxed);
        self.resident_has_failed.store(true, Ordering::Relaxed);
        Err(io::Error::other(format!("the process that keeps the run's connections has {fault}")))
    }
}

/// The server's bytes. They end, or fail, as they would on a connection of the task's own.
fn from_server(reader: BufReader<OwnedReadHalf>, state: Arc<LoanState>) -> impl AsyncRead + Send {
    let chunks = stream::try_unfold((reader, state), |(mut reader, state)| async {
        loop {
            match state.next_frame(&mut reader).await? {
                Frame::Data(bytes) => return Ok(Some((bytes, (reader, state)))),
                Frame::Heartbeat => {}
                Frame::Closed => return Ok(None),
                Frame::Alert(number) => return Err(io::Error::other(rustls::Error::AlertReceived(number.into()))),
                Frame::Failed(cause) => return Err(io::Error::other(cause)),
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
    });
    StreamReader::new(chunks)
}

fn to_server(writer: OwnedWriteHalf, state: Arc<LoanState>) -> impl AsyncWrite + Send {
    let chunks = sink::unfold((writer, state), |(mut writer, state), mut bytes: Bytes| async move {
        state.is_writing.store(true, Ordering::Relaxed);
        while !bytes.is_empty() {
            let piece = bytes.split_to(bytes.len().min(LARGEST_DATA));
            Frame::Data(piece).write_to(&mut writer).await?;
        }
        state.is_writing.store(false, Ordering::Relaxed);
        io::Result::Ok((writer, state))
    });
    SinkWriter::new(CopyToBytes::new(chunks))
}
