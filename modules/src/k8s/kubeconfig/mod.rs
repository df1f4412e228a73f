//! The module `kubeconfig`.

mod attributes;
mod document;
mod entries;
mod masking;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use host::file::{self, Mode, Owner};
use host::folder::{self, Lock};
use raw_module::Diff;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use self::attributes::Attributes;
use self::document::Document;
use self::entries::{ClusterEntry, ContextEntry, Edit, UserEntry};

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// Create or edit a kubeconfig file.
///
/// Entries and fields that the task does not mention stay; comments do not. The file is written only if its content
/// changes, and then in one step, with mode 0600. No cluster is contacted.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The kubeconfig to start from. It need not exist.
    #[schemars(extend("x-empty" = "refuse", "format" = "path"))]
    path: String,
    /// Where to write the outcome, in place of what is there. The default is `path`.
    #[schemars(extend("x-empty" = "omit", "format" = "path"))]
    dest: Option<String>,
    /// Clusters to add, update or remove.
    #[serde(default)]
    clusters: Vec<ClusterEntry>,
    /// Users to add, update or remove.
    #[serde(default)]
    users: Vec<UserEntry>,
    /// Contexts to add, update or remove.
    #[serde(default)]
    contexts: Vec<ContextEntry>,
    /// The context to make the current one.
    #[schemars(extend("x-empty" = "omit"))]
    current_context: Option<String>,
    /// Settings to merge into the file's `preferences`.
    #[serde(default)]
    preferences: Map<String, Value>,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The whole configuration, with credentials and embedded certificates masked.
    #[schemars(with = "Map<String, Value>")]
    kubeconfig: Value,
    /// The file that holds it.
    dest: String,
    /// Whether the file had to be written.
    msg: &'static str,
    /// In diff mode, the file before and after, with credentials masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Map<String, Value>>")]
    diff: Option<Diff>,
    #[serde(flatten)]
    attributes: Option<Attributes>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let dest = args.dest.unwrap_or_else(|| args.path.clone());
    cluster::check_name("current_context", "a name", args.current_context.as_deref().unwrap_or_default())?;
    for (option, path) in [("path", &args.path), ("dest", &dest)] {
        cluster::check_name(option, "the path of a file", path)?;
        // A `~` is left unexpanded only for a user without a home, and would become a folder of that name.
        ensure!(!path.starts_with("~/"), "{path}: this user has no home; set HOME, or give the whole path");
    }
    let target = file::follow_links(Path::new(&dest))?;
    let cannot_write = || format!("Failed to write kubeconfig {}", target.display());
    // Taking the lock may create the folder, which a task that fails on these files must not do.
    Document::read(Path::new(&args.path))?;
    Document::read(Path::new(&dest))?;
    let _lock = if task.check_mode {
        None
    } else {
        Some(make_and_lock(file::folder_of(&target)).await.with_context(cannot_write)?)
    };
    // Another task may have written the files before this one had the lock.
    let source = Document::read(Path::new(&args.path))?;
    let before = Document::read(Path::new(&dest))?;

    let mut after = source.unwrap_or_default();
    for entry in args.clusters {
        after.edit("clusters", entry.into());
    }
    for edit in args.users.into_iter().map(Edit::from) {
        task.display.keep_out_of_item(|| edit.content.get("user").cloned().into());
        after.edit("users", edit);
    }
    for entry in args.contexts {
        after.edit("contexts", entry.into());
    }
    after.set_preferences(args.preferences);
    if let Some(name) = args.current_context {
        after.set_current_context(name);
    }
    if let Some(name) = after.missing_current_context() {
        task.warn(format!("{dest}: the current context, {name}, is not in this file."));
    }

    let changed = before.as_ref() != Some(&after);
    if changed && !task.check_mode {
        file::replace(&target, after.to_yaml().as_bytes(), Mode::Exactly(file::PRIVATE), Owner::Kept)
            .with_context(cannot_write)?;
    }
    let diff = if task.diff && changed { Some(diff(&dest, before.as_ref(), &after)) } else { None };
    let msg = if changed { "Kubeconfig file has been updated." } else { "Kubeconfig file is already up to date." };
    Ok(Output { changed, kubeconfig: after.for_result(), dest, msg, diff, attributes: Attributes::of(&target) })
}

fn diff(dest: &str, before: Option<&Document>, after: &Document) -> Diff {
    let shown_before = match before {
        Some(before) => before.for_diff(Some(after), "before"),
        None => String::new(),
    };
    Diff::new(dest, shown_before, after.for_diff(before, "after"))
}

async fn make_and_lock(folder: &Path) -> Result<Lock> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    folder::lock(folder, LOCK_TIMEOUT).await
}
