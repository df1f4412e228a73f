//! Tells from a dry run whether an upgrade would change a release. What a chart renders at random is no change.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use manifest::{Object, items, text};
use serde_json::{Value, json};

use super::documents::Document;
use super::render::Renderer;
use super::stamp;
use super::stored::Release;
use crate::chart::Reach;
use crate::flags::Verb;
use crate::values::is_same;

/// Whether `next`, a dry run of the upgrade, differs from `current`, which is deployed.
pub async fn differs(renderer: &Renderer<'_>, reach: Reach, current: &Release, next: &Release) -> Result<bool> {
    let Renderer { site, wanted, contents, .. } = renderer;
    let old_values = wanted.rollout.old_values;
    // With reused values, helm drops a null that it stored the time before.
    let has_same_values =
        current.values() == next.values() || wanted.values.leave_unchanged(current.values(), old_values);
    let has_other_subcharts = current.stamp.as_ref().is_some_and(|stamp| stamp.subcharts != stamp::subcharts(contents));
    let has_whole_chart = site.store().is_some();
    let has_same_chart = current.chart() == next.chart() && (!has_whole_chart || chart_of(current) == chart_of(next));
    if !has_same_values || !has_same_chart || has_other_subcharts {
        return Ok(true);
    }
    if reach == Reach::Open && !site.helm.version().await?.has_labels_and_server_dry_run() {
        site.task().warn(format!(
            "{}: helm before 3.13 cannot foresee what this chart renders, so it is upgraded.",
            site.id()
        ));
        return Ok(true);
    }

    // Of such a chart the release holds all the inputs. With a stamp, we are here because one of the others has changed.
    let is_self_contained = reach == Reach::Fixed
        && contents.of_subcharts().next().is_none()
        && wanted.values.places_of_whole_numbers().is_empty();
    let (stored, first) = (by_template(current.documents()), by_template(next.documents()));
    if (is_self_contained && has_whole_chart && current.stamp.is_none()) || stored == first {
        return Ok(false);
    }
    let second = by_template(render_again(renderer, next).await?.documents());
    Ok(!agrees(&stored, &first, &second))
}

/// Renders as a first install and at another second, so that all that depends on the moment or the revision differs.
async fn render_again(renderer: &Renderer<'_>, first: &Release) -> Result<Release> {
    let values = &renderer.wanted.values;
    if Reach::includes_clock(renderer.contents, first.values()) {
        let into_second = jiff::Timestamp::now().subsec_millisecond().unsigned_abs();
        tokio::time::sleep(Duration::from_millis(u64::from(1000 - into_second))).await;
    }
    match renderer.dry_run(Verb::Install, &values.with_merged(first.values().clone())).await {
        Ok(second) => Ok(second),
        // A chart may refuse to be installed with values that are meant for an upgrade.
        Err(_) => renderer.dry_run(Verb::Upgrade, values).await,
    }
}

/// What a release keeps of its chart, without file times and without what differs between versions of helm.
fn chart_of(release: &Release) -> Value {
    let chart = &release.record["chart"];
    let files = ["templates", "files"].into_iter().flat_map(|list| items(&chart[list]));
    let mut files: BTreeMap<_, _> = files.map(|file| (text(&file["name"]), text(&file["data"]))).collect();
    files.remove("requirements.lock");
    // Not the defaults alone: to reuse values, helm writes the old ones among those.
    json!([chart["metadata"], without_nulls(release.all_values()), chart["schema"], files])
}

fn without_nulls(values: Value) -> Value {
    let Value::Object(members) = values else { return values };
    members
        .into_iter()
        .filter(|(_, member)| !member.is_null())
        .map(|(key, member)| (key, without_nulls(member)))
        .collect()
}

/// Not by name, since a name may be random too.
fn by_template(documents: Vec<Document>) -> Value {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for Document { source, content } in documents {
        groups.entry(format!("{source} {}", content.kind())).or_default().push(content);
    }
    json!(groups)
}

/// Whether `stored` equals `first` wherever the two renders `first` and `second` agree.
fn agrees(stored: &Value, first: &Value, second: &Value) -> bool {
    if is_same(first, second) {
        return is_same(stored, first);
    }
    match (stored, first, second) {
        (Value::Object(old), Value::Object(new), Value::Object(again)) => {
            let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            // If keys are random, the stored ones are in neither render.
            let has_random_keys = !new.keys().all(|key| again.contains_key(key)) && new.len() == again.len();
            let mut keys = keys.into_iter().filter(|key| !has_random_keys || new.contains_key(*key));
            keys.all(|key| agrees(&stored[key], &first[key], &second[key]))
        }
        (Value::Array(old), Value::Array(new), Value::Array(again)) if new.len() == again.len() => {
            old.len() == new.len() && (0..new.len()).all(|index| agrees(&old[index], &new[index], &again[index]))
        }
        // A file within a ConfigMap may have one random line.
        (Value::String(old), Value::String(new), Value::String(again)) if new.trim_end().contains('\n') => {
            let lines = |text: &str| text.lines().collect::<Value>();
            // The lines of a generated certificate are random in number too.
            new.contains("-----BEGIN") || agrees(&lines(old), &lines(new), &lines(again))
        }
        // What is gone from both renders was compared above, so this is what one of them lacks, or a random scalar.
        (stored, first, second) => !stored.is_null() || first.is_null() || second.is_null(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_two_renders_disagree_on_is_passed_over() {
        let render = |token: &str, colour: &str| json!({"data": {"token": token, "file": format!("id={token}\ncolour={colour}\n"), token: 1}});
        let (first, second) = (render("b", "red"), render("c", "red"));
        assert!(agrees(&render("a", "red"), &first, &second));
        assert!(!agrees(&render("a", "blue"), &first, &second));
        assert!(!agrees(&json!({}), &first, &second));
        assert!(!agrees(&json!({"a": 1, "gone": 1}), &json!({"a": 2}), &json!({"a": 3})));
        assert!(!agrees(&json!([1]), &json!([2, 7]), &json!([3, 7])));
    }

    #[test]
    fn a_document_that_only_an_upgrade_renders_is_no_change() {
        assert!(agrees(&json!({"a": [1]}), &json!({"a": [1], "hook": [2]}), &json!({"a": [1]})));
    }
}
