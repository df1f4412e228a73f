//! Compares a release with a new render, where it cannot show its inputs: its subcharts, or a post-renderer's work.
//!
//! The render is that of a first install with no access to the cluster. So it does not see the release's own objects,
//! and neither a chart's guard against upgrades nor a kind that has gone can fail it.

use std::time::Duration;

use anyhow::Result;
use manifest::{Object, text};
use serde_json::Value;

use super::difference::{Place, Render};
use super::render::Renderer;
use super::stored::Release;
use crate::chart::{Volatile, Volatility};
use crate::error::HelmError;
use crate::flags::OldValues;
use crate::values::is_same;

const MOST_PLACES_NAMED: usize = 3;
/// If one of these is volatile, an object may be there under another id.
const KEYS_OF_AN_ID: [&str; 5] = ["apiVersion", "kind", "metadata", "name", "namespace"];

pub enum Finding {
    /// They differ in nothing, or only in what each render makes anew.
    Same,
    /// They differ where the cluster, the clock and chance have no part.
    Differs,
    /// They differ in these places, where those may have.
    InDoubt(String),
    /// helm's words for why there is no render.
    NoRender(String),
}

pub async fn compare(renderer: &Renderer<'_>, deployed: &Release) -> Result<Finding> {
    match compare_renders(renderer, deployed).await {
        Err(error) => Ok(Finding::NoRender(error.downcast::<HelmError>()?.cause())),
        found => found,
    }
}

async fn compare_renders(renderer: &Renderer<'_>, deployed: &Release) -> Result<Finding> {
    let Renderer { wanted, offer, .. } = renderer;
    let keeps_old_defaults = wanted.rollout.old_values == OldValues::Reuse;
    let given = if keeps_old_defaults { deployed.all_values() } else { deployed.values().clone() };
    let values = wanted.values.with_merged(given.clone());

    let stored = Render::of(deployed.documents());
    let first = Render::of(renderer.without_cluster(&values).await?);
    let places = stored.differences(&first);
    if places.is_empty() {
        return Ok(Finding::Same);
    }
    let volatility = Volatility::of(offer.contents().await?, &given)?;
    let (volatile, fixed): (Vec<_>, Vec<_>) =
        places.iter().partition(|place| is_volatile(place, [&stored, &first], &volatility));
    if !fixed.is_empty() && wanted.rollout.post_renderer.is_some() {
        // The post-renderer may stamp the time on an object.
        let into_second = jiff::Timestamp::now().subsec_millisecond().unsigned_abs();
        tokio::time::sleep(Duration::from_millis(u64::from(1000 - into_second))).await;
    }

    let second = Render::of(renderer.without_cluster(&values).await?);
    let persists = |place: &&Place| !is_made_anew(place, &stored, &first, &second);
    if fixed.into_iter().any(|place| persists(&place)) {
        return Ok(Finding::Differs);
    }
    let mut doubts: Vec<_> = volatile.into_iter().filter(persists).map(Place::to_string).collect();
    if doubts.len() > MOST_PLACES_NAMED {
        let others = doubts.split_off(MOST_PLACES_NAMED).len();
        doubts.push(format!("and {others} more"));
    }
    Ok(if doubts.is_empty() { Finding::Same } else { Finding::InDoubt(doubts.join(", ")) })
}

/// Whether the templates let the cluster, the clock or chance reach this place.
fn is_volatile(place: &Place, renders: [&Render; 2], volatility: &Volatility) -> bool {
    let is_reached = |Volatile { is_whole, keys }: Volatile| {
        let is_in_id = place.path.is_empty() && KEYS_OF_AN_ID.iter().any(|key| keys.contains(*key));
        // The key may be one of a file that a ConfigMap holds.
        let is_in_text = |key: &String| renders.iter().any(|render| has_key(text(render.at(place)), key));
        is_whole || is_in_id || keys.iter().any(|key| place.path.contains(key) || is_in_text(key))
    };
    let mut documents = renders.iter().filter_map(|render| render.document(place));
    documents.any(|document| is_reached(volatility.of_object(&document.source, document.content.kind())))
}

fn has_key(text: &str, key: &str) -> bool {
    text.match_indices(key).any(|(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'']).starts_with(':'))
}

/// Whether the two new renders differ there as well, with nothing in common that the stored one lacks.
fn is_made_anew(place: &Place, stored: &Render, first: &Render, second: &Render) -> bool {
    if let (Value::String(old), Value::String(new), Value::String(again)) =
        (stored.at(place), first.at(place), second.at(place))
    {
        // A file within a ConfigMap may have one random line.
        let is_in = |text: &str, line: &str| text.lines().any(|own| own == line);
        return new != again && new.lines().all(|line| !is_in(again, line) || is_in(old, line));
    }
    if !first.at(place).is_null() {
        return !is_same(first.at(place), second.at(place));
    }
    // What only the stored render has may have had a random name, if a sibling has one in the new renders.
    let is_sibling = |other: &Place| match (place.path.split_last(), other.path.split_last()) {
        (None, None) => other.object.0.kind == place.object.0.kind,
        (Some((_, parent)), Some((_, others_parent))) => other.object == place.object && others_parent == parent,
        _ => false,
    };
    first.differences(second).iter().any(|other| is_sibling(other) && second.at(other).is_null())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::release::documents::Document;

    fn render(token: &str, colour: &str) -> Render {
        let data = json!({"token": token, "file": format!("id={token}\ncolour={colour}\n"), token: "1"});
        let objects = [json!({"kind": "A", "data": data}), json!({"kind": "B", "metadata": {"name": token}})];
        Render::of(objects.map(|content| Document { source: String::new(), content }).into())
    }

    #[test]
    fn only_what_two_renders_disagree_on_is_made_anew() {
        let (first, second) = (render("b", "red"), render("c", "red"));
        let persisting = |stored: Render| -> Vec<_> {
            let places = stored.differences(&first).into_iter();
            places
                .filter(|place| !is_made_anew(place, &stored, &first, &second))
                .map(|place| place.path.join("."))
                .collect()
        };
        assert_eq!(persisting(render("a", "red")), [""; 0]);
        assert_eq!(persisting(render("a", "blue")), ["data.file"]);
    }
}
