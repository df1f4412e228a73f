//! The empty options that the schema's `x-empty` cannot judge, since it matters whether the task reads, writes or
//! deletes. [`text::is_blank`] says what is empty.

use anyhow::{Context, Result, ensure};
use manifest::selector::Selector;
use reconcile::Access;
use task::Task;
use text::is_blank;

/// `text`, unless it is blank. An option that always counts as omitted then has `x-empty: omit` in its schema.
pub fn non_empty(text: Option<String>) -> Option<String> {
    text.filter(|text| !is_blank(text))
}

/// The value of an option that chooses the target or the user. A blank one fails a write, and is `None` for a read,
/// with a warning.
pub fn check_option(option: &str, given: Option<String>, access: Access, task: &Task) -> Result<Option<String>> {
    if given.as_deref().is_some_and(is_blank) {
        access.found_empty(option, task)?;
        return Ok(None);
    }
    Ok(given)
}

/// Fails a write, or warns a read, if a list of selectors has a blank entry. Such an entry is dropped, and the list
/// then selects more than its author meant.
pub fn check_entries(option: &str, entries: &[String], access: Access, task: &Task) -> Result<()> {
    if entries.iter().any(|entry| is_blank(entry)) {
        access.found_empty(&format!("An entry of {option}"), task)?;
    }
    Ok(())
}

/// Parses `label_selectors` for a task that writes, where a blank selector must not come to mean every object.
pub fn selector_for_writing(entries: &[String]) -> Result<Option<Selector>> {
    let selector = Selector::parse(entries).context("label_selectors")?;
    ensure!(
        entries.is_empty() || selector.is_some(),
        "label_selectors holds only blank entries, which would select everything"
    );
    Ok(selector)
}
