//! A process that serves the tasks of one playbook run, over a socket in the run's folder.
//!
//! The first task that finds no socket makes one, and starts this same binary with it as standard input. So the socket
//! takes connections before the resident has begun, and nobody has to wait for its start.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use data_encoding::HEXLOWER;
use rustix::fs::Mode;
use tokio::net::UnixStream;

use crate::memo::Place;
use crate::{account, file, liveness};

/// The argument that makes the binary a resident. The run's folder and Ansible's process id follow it.
pub const ARGUMENT: &str = "--keep-connections";
/// The longest path of a socket on macOS. Linux allows four bytes more.
const LONGEST_ADDRESS: usize = 103;

/// What a resident lives by.
pub struct Run {
    /// Ansible's private folder, which it removes at the end of the run.
    pub folder: PathBuf,
    /// Ansible's main process, which leaves that folder behind if it is killed.
    pub process: u32,
}

impl Run {
    /// The run that a resident was started for, from the arguments after [`ARGUMENT`].
    pub fn from_arguments(folder: &OsStr, process: &OsStr) -> Option<Self> {
        Some(Self { folder: folder.into(), process: process.to_str()?.parse().ok()? })
    }

    /// Whether Ansible has ended, or cannot be seen from this process.
    pub fn has_ended(&self) -> bool {
        liveness::has_exited(self.process)
    }

    /// Whether the run's folder is gone, so that no further task can reach the resident.
    pub fn is_closing(&self) -> bool {
        !self.folder.is_dir()
    }
}

/// A task's way to one resident.
pub struct Socket {
    run: Run,
    name: String,
    variables: Vec<(&'static str, OsString)>,
}

impl Socket {
    /// The socket of the resident that has just these environment `variables`. Tasks share a resident only if their
    /// user, their binary, the variables and the `key` are the same.
    pub fn new(run: Run, variables: Vec<(&'static str, OsString)>, key: &str) -> io::Result<Self> {
        // The length tells builds of one version apart, and is the same for the copy that an `async` task runs.
        let binary = (env!("CARGO_PKG_VERSION"), std::env::current_exe()?.metadata()?.len());
        let digest = file::sha256(format!("{:?}", (account::own_id(), binary, &variables, key)).as_bytes())?;
        let name = format!("ferrokube-{}.sock", HEXLOWER.encode(&digest[..8]));
        Ok(Self { run, name, variables })
    }

    /// Connects to the resident, and starts one if there is none. Waits up to `timeout` for a task that is starting it.
    pub async fn connect(&self, timeout: Duration) -> io::Result<UnixStream> {
        let address = Address::new(&self.run.folder, &self.name)?;
        if let Some(stream) = connect_if_served(&address.path).await? {
            return Ok(stream);
        }
        // A resident would end at once, and take this task's connections with it.
        if self.run.has_ended() {
            return Err(io::Error::other("the playbook run has ended"));
        }
        let lock = Place::new(&self.run.folder, &self.name);
        let _held = lock.open(timeout).await.ok_or_else(|| io::Error::other("its start cannot be locked"))?;
        if let Some(stream) = connect_if_served(&address.path).await? {
            return Ok(stream);
        }
        self.start(bind(&address.path)?)?;
        connect_if_served(&address.path).await?.ok_or_else(|| io::Error::other("it has not started"))
    }

    /// Has the next task start another resident, since this one has not answered for `waited`. A socket that is younger
    /// than that is its successor's.
    pub fn replace_resident(&self, waited: Duration) {
        let path = self.run.folder.join(&self.name);
        let made = path.symlink_metadata().and_then(|socket| socket.modified());
        if made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age >= waited)) {
            let _ = fs::remove_file(path);
        }
    }

    /// The resident gets none of the task's pipes, which Ansible reads to their end, and none of its secrets.
    fn start(&self, listener: UnixListener) -> io::Result<()> {
        Command::new(std::env::current_exe()?)
            .arg(ARGUMENT)
            .arg(std::path::absolute(&self.run.folder)?)
            .arg(self.run.process.to_string())
            .env_clear()
            .envs(self.variables.iter().cloned())
            .current_dir("/")
            .stdin(OwnedFd::from(listener))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(())
    }
}

/// A path by which a socket can be bound and reached.
struct Address {
    path: PathBuf,
    /// The socket's folder, which must stay open while `path` leads through it.
    _folder: Option<File>,
}

impl Address {
    fn new(folder: &Path, name: &str) -> io::Result<Self> {
        let path = folder.join(name);
        if path.as_os_str().len() <= LONGEST_ADDRESS || !cfg!(target_os = "linux") {
            return Ok(Self { path, _folder: None });
        }
        let folder = File::open(folder)?;
        Ok(Self { path: format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()).into(), _folder: Some(folder) })
    }
}

/// `None` if there is no socket, or only that of a resident which has ended.
async fn connect_if_served(path: &Path) -> io::Result<Option<UnixStream>> {
    match UnixStream::connect(path).await {
        // Under `become` the folder is another user's, who may have put a socket of their own there.
        Ok(stream) if !is_same_user(&stream) => Err(io::Error::other("its socket is another user's")),
        Ok(stream) => Ok(Some(stream)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Makes a socket that only its owner may use, in the place of any old one.
fn bind(path: &Path) -> io::Result<UnixListener> {
    let _ = fs::remove_file(path);
    // Setting the mode afterwards would follow a link that the folder's owner has put there meanwhile.
    let usual = rustix::process::umask(Mode::XUSR | Mode::RWXG | Mode::RWXO);
    let bound = UnixListener::bind(path);
    rustix::process::umask(usual);
    bound
}

/// Whether the process at the other end of `stream` runs as this one's user.
pub fn is_same_user(stream: &UnixStream) -> bool {
    stream.peer_cred().is_ok_and(|peer| peer.uid() == account::own_id())
}

/// The first step of a resident: it leaves the session of the task that has started it, and takes its socket.
pub fn detach() -> io::Result<tokio::net::UnixListener> {
    // A session of its own is out of reach of the signals that end that one task.
    rustix::process::setsid()?;
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    listener.set_nonblocking(true)?;
    tokio::net::UnixListener::from_std(listener)
}
