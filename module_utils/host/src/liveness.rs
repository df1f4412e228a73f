//! Whether another process is still there. Nothing here waits.

use std::fs;
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

/// Whether the process with this id has ended, although its parent may not have collected it yet.
pub fn has_exited(id: u32) -> bool {
    let Some(process) = i32::try_from(id).ok().and_then(Pid::from_raw) else { return true };
    test_kill_process(process) == Err(Errno::SRCH) || is_zombie(id)
}

/// Only Linux's `/proc` tells.
fn is_zombie(id: u32) -> bool {
    let status = fs::read(format!("/proc/{id}/stat")).unwrap_or_default();
    // The state follows the program's name, which is in parentheses and may hold any byte.
    status.rsplit(|byte| *byte == b')').next().is_some_and(|fields| fields.starts_with(b" Z"))
}

/// Whether the other end of a pipe or a socket has been closed, even if bytes are still to be read.
pub fn has_hung_up(end: impl AsFd) -> bool {
    let mut watched = [PollFd::new(&end, PollFlags::HUP)];
    let is_polled = poll(&mut watched, Some(&Timespec::default())).is_ok();
    is_polled && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::process::{WaitId, WaitIdOptions, waitid};

    use super::*;

    #[test]
    fn a_process_has_exited_before_it_is_collected() {
        let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        assert!(!has_exited(child.id()));
        child.kill().unwrap();
        waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).unwrap();
        assert!(has_exited(child.id()));
        child.wait().unwrap();
        assert!(has_exited(child.id()));
    }
}
