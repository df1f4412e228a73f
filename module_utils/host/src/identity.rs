//! Names this process so that another on the same machine can tell whether it still runs.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The identity of this process; `None` on a system without Linux's `/proc`.
pub fn of_this_process() -> Option<String> {
    Some(format!("{}/{}", process_table()?, std::process::id()))
}

/// Whether the process of this identity is known to have ended. Of one on another machine nothing is known.
pub fn has_ended(identity: &str) -> bool {
    let Some((table, id)) = identity.split_once('/') else { return false };
    process_table().as_deref() == Some(table)
        && id.parse::<u32>().is_ok()
        && matches!(Path::new("/proc").join(id).try_exists(), Ok(false))
}

/// What tells the processes that we see from all others: the boot, the PID namespace, and the user, since other
/// users' processes may be hidden.
fn process_table() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let pid_namespace = fs::metadata("/proc/self/ns/pid").ok()?.ino();
    let user = fs::metadata("/proc/self").ok()?.uid();
    Some(format!("{}-{pid_namespace}-{user}", boot.trim()))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_of_this_machine_is_known_to_have_ended() {
        let mut child = std::process::Command::new("true").spawn().unwrap();
        child.wait().unwrap();
        assert!(has_ended(&format!("{}/{}", process_table().unwrap(), child.id())));
        assert!(!has_ended(&format!("elsewhere/{}", child.id())));
        assert!(!has_ended(&of_this_process().unwrap()));
    }
}
