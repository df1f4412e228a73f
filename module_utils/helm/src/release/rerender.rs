//! Compares a release with a new render, where it cannot show its inputs: its subcharts, or a post-renderer's work.
//!
//! The render is that of a first install with no access to the cluster. So it does not see the release's own objects,
//! and neither a chart's guard against upgrades nor a kind that has gone can fail it.

use std::time::Duration;

use anyhow::Result;
use manifest::to_text;
use serde_json::Value;
use tokio::time::Instant;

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

    let render = async |post_renderer| anyhow::Ok(Render::of(renderer.without_cluster(&values, post_renderer).await?));
    let post_renderer = wanted.rollout.post_renderer.as_deref();

    let stored = Render::of(deployed.documents());
    let first = render(post_renderer).await?;
    let mut places = stored.differences(&first);
    if places.is_empty() {
        return Ok(Finding::Same);
    }
    let began = Instant::now();
    let second = render(post_renderer).await?;
    drop_what_is_made_anew(&mut places, &stored, &first, &second);
    if places.is_empty() {
        return Ok(Finding::Same);
    }

    // This one has the comments that name each object's template, and shows what is the chart's own work.
    let plain = if post_renderer.is_some() { Some(render(None).await?) } else { None };
    let volatility = Volatility::of(offer.contents().await?, &given)?;
    let evidence = Evidence { stored: &stored, new: &first, plain: plain.as_ref().unwrap_or(&first), volatility };
    let (mut certain, volatile): (Vec<_>, Vec<_>) =
        places.into_iter().partition(|place| evidence.shows_other_inputs(place));
    if !certain.is_empty() && post_renderer.is_some() {
        // The post-renderer may stamp the time on an object, and the first two renders may have met in one second.
        tokio::time::sleep_until(began + Duration::from_secs(1)).await;
        let later = render(post_renderer).await?;
        drop_what_is_made_anew(&mut certain, &stored, &first, &later);
    }
    if !certain.is_empty() {
        return Ok(Finding::Differs);
    }
    let mut doubts: Vec<_> = volatile.iter().map(Place::to_string).collect();
    if doubts.len() > MOST_PLACES_NAMED {
        let others = doubts.split_off(MOST_PLACES_NAMED).len();
        doubts.push(format!("and {others} more"));
    }
    Ok(if doubts.is_empty() { Finding::Same } else { Finding::InDoubt(doubts.join(", ")) })
}

/// What there is to judge a difference by.
struct Evidence<'a> {
    stored: &'a Render,
    new: &'a Render,
    /// The new render without the post-renderer.
    plain: &'a Render,
    volatility: Volatility<'a>,
}

impl Evidence<'_> {
    /// Whether neither the cluster, the clock nor chance can have made the difference at `place`.
    fn shows_other_inputs(&self, place: &Place) -> bool {
        let is_added_by_post_renderer = self.stored.document(place).is_none() && self.plain.source_of(place).is_none();
        if is_added_by_post_renderer {
            return true;
        }
        let Volatile { is_whole, keys } = self.volatile_part(place);
        if keys.iter().any(|key| self.is_beneath(place, key)) {
            return false;
        }
        !is_whole || self.is_work_of_post_renderer(place)
    }

    fn volatile_part(&self, place: &Place) -> Volatile {
        let documents = [self.stored, self.new].into_iter().filter_map(|render| render.document(place));
        let mut sources = documents.map(|document| document.source.as_str());
        let source = sources.find(|source| !source.is_empty()).or_else(|| self.plain.source_of(place));
        self.volatility.of_object(source.unwrap_or_default(), &place.object.0.kind)
    }

    fn is_beneath(&self, place: &Place, key: &str) -> bool {
        if place.path.is_empty() {
            return KEYS_OF_AN_ID.contains(&key);
        }
        // The key may be within what differs, also as one of a file that a ConfigMap holds.
        let is_within = |render: &Render| has_key(&to_text(render.at(place)), key);
        place.path.iter().any(|step| step == key) || is_within(self.stored) || is_within(self.new)
    }

    /// Whether the post-renderer puts something there that the chart does not render, and the stored object lacks.
    fn is_work_of_post_renderer(&self, place: &Place) -> bool {
        if self.stored.document(place).is_none() {
            return false;
        }
        let whole_object = Place { object: place.object.clone(), path: Vec::new() };
        let new_lines = &self.new.lines_at(place) - &self.stored.lines_at(&whole_object);
        !new_lines.is_subset(&self.plain.lines_of_kind(&place.object.0.kind))
    }
}

fn has_key(text: &str, key: &str) -> bool {
    text.match_indices(key).any(|(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'']).starts_with(':'))
}

/// Drops each of `places` at which the two new renders differ too, with nothing in common that the stored one lacks.
fn drop_what_is_made_anew(places: &mut Vec<Place>, stored: &Render, first: &Render, second: &Render) {
    let mut named_at_random = first.differences(second);
    named_at_random.retain(|place| second.at(place).is_null());
    let source_in = |render: &Render, place: &Place| render.document(place).map(|document| document.source.clone());
    let is_sibling = |place: &Place, other: &Place| match (place.path.split_last(), other.path.split_last()) {
        (None, None) => {
            other.object.0.kind == place.object.0.kind && source_in(first, other) == source_in(stored, place)
        }
        (Some((_, parent)), Some((_, others_parent))) => other.object == place.object && others_parent == parent,
        _ => false,
    };
    let is_made_anew = |place: &Place| match (stored.at(place), first.at(place), second.at(place)) {
        // A file within a ConfigMap may have one random line.
        (Value::String(old), Value::String(new), Value::String(again)) => {
            let is_in = |text: &str, line: &str| text.lines().any(|own| own == line);
            new != again && new.lines().all(|line| !is_in(again, line) || is_in(old, line))
        }
        // What only the stored render has may have had a random name.
        (_, Value::Null, _) => named_at_random.iter().any(|other| is_sibling(place, other)),
        (_, new, again) => !is_same(new, again),
    };
    places.retain(|place| !is_made_anew(place));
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
            let mut places = stored.differences(&first);
            drop_what_is_made_anew(&mut places, &stored, &first, &second);
            places.iter().map(|place| place.path.join(".")).collect()
        };
        assert_eq!(persisting(render("a", "red")), [""; 0]);
        assert_eq!(persisting(render("a", "blue")), ["data.file"]);
    }
}
