//! Users, groups and home folders.
//!
//! A static binary crashes when it asks the system's name service for a user that `/etc/passwd` lacks, and
//! `std::env::home_dir` asks it. So the tables are read here.

use std::fs;
use std::path::PathBuf;

const USERS: &str = "/etc/passwd";
const GROUPS: &str = "/etc/group";
// The columns of those tables. Only that of the users has a home.
const NAME: usize = 0;
const ID: usize = 2;
const HOME: usize = 5;

/// The name of the user `id`, or else the number.
pub fn user_name(id: u32) -> String {
    look_up(USERS, ID, &id.to_string(), NAME).unwrap_or_else(|| id.to_string())
}

/// The name of the group `id`, or else the number.
pub fn group_name(id: u32) -> String {
    look_up(GROUPS, ID, &id.to_string(), NAME).unwrap_or_else(|| id.to_string())
}

/// `HOME`, or else the home of the user who runs this.
pub fn home() -> Option<PathBuf> {
    let variable = std::env::var_os("HOME").filter(|home| !home.is_empty());
    variable.map(PathBuf::from).or_else(|| look_up(USERS, ID, &own_id().to_string(), HOME).map(PathBuf::from))
}

/// `path` with the home in the place of a leading `~` or `~user`. As in a shell, one that has no known home stays.
pub fn expand_home(path: &str) -> String {
    let Some(rest) = path.strip_prefix('~') else { return path.into() };
    let (user, beneath) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let home = match user {
        "" => home().map(|home| home.to_string_lossy().into_owned()),
        user => look_up(USERS, NAME, user, HOME),
    };
    match home {
        Some(home) if beneath.is_empty() => home,
        Some(home) => format!("{}{beneath}", home.trim_end_matches('/')),
        None => path.into(),
    }
}

/// The effective id of the user who runs this.
pub fn own_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The field in `wanted_column` of the row that has `key` in `key_column`.
fn look_up(table: &str, key_column: usize, key: &str, wanted_column: usize) -> Option<String> {
    let bytes = fs::read(table).ok()?;
    // A person's full name in another row may be in any encoding.
    let rows = String::from_utf8_lossy(&bytes);
    let row = rows.lines().find(|row| row.split(':').nth(key_column) == Some(key))?;
    row.split(':').nth(wanted_column).filter(|found| !found.is_empty()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_user_has_a_name_and_a_home() {
        assert_eq!((user_name(0), user_name(4_000_000_000)), ("root".into(), "4000000000".into()));
        let by_shell = std::process::Command::new("sh").args(["-c", "printf %s ~root/.kube"]).output().unwrap();
        assert!(by_shell.stdout.starts_with(b"/"));
        assert_eq!(expand_home("~root/.kube").as_bytes(), by_shell.stdout);
        for unchanged in ["~no-such-user/.kube", "folder/~", ""] {
            assert_eq!(expand_home(unchanged), unchanged);
        }
    }
}
