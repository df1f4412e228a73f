//! What an option means when it is given, and is empty. That is usually a variable that was not set.

use anyhow::{Result, ensure};
use manifest::selector::Selector;
use reconcile::Access;
use task::Task;

/// An option that is given as an empty text counts as omitted.
pub fn non_empty(option: Option<String>) -> Option<String> {
    option.filter(|text| !text.is_empty())
}

/// Parses `label_selectors` for a task that writes, where a blank selector must not come to mean every object.
pub fn selector_for_writing(parts: &[String]) -> Result<Option<Selector>> {
    let selector = Selector::parse(parts)?;
    ensure!(
        parts.is_empty() || selector.is_some(),
        "label_selectors holds only blank entries, which would select everything"
    );
    Ok(selector)
}

/// A blank entry in a list of selectors is dropped, and the list then selects more than its author meant.
pub fn check_entries(option: &str, parts: &[String], access: Access, task: &Task) -> Result<()> {
    if parts.iter().any(|part| part.trim().is_empty()) {
        access.found_empty(&format!("An entry of {option}"), task)?;
    }
    Ok(())
}
