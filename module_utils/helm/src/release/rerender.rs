//! Compares a release with a new render, where it cannot show its inputs: its subcharts, or a post-renderer's work.
//!
//! The render is that of a first install with no access to the cluster. So it does not see the release's own objects,
//! and neither a chart's guard against upgrades nor a kind that has gone can fail it.

use std::time::Duration;

use anyhow::Result;
use manifest::to_text;
use serde_json::Value;
use tokio::time::Instant;

use super::render::Renderer;
use super::rendered::{Field, RenderedObjects};
use super::stored::Release;
use crate::chart::{Volatile, Volatility};
use crate::error::HelmError;
use crate::flags::OldValues;
use crate::values::is_same;

const MOST_FIELDS_NAMED: usize = 3;
/// The keys that make up an object's id. If one of them is volatile, the object may be there under another id.
const ID_KEYS: [&str; 5] = ["apiVersion", "kind", "metadata", "name", "namespace"];

/// How a release's manifest compares with a new render.
pub enum RenderComparison {
    /// The two differ in nothing, or only in what each render generates anew, such as a random password.
    Same,
    /// The two differ in a field that is not volatile, so an input has changed.
    Differs,
    /// The two differ only in volatile fields, of which the text names the first few.
    InDoubt(String),
    /// helm could not render the chart. The text is its error message.
    RenderFailed(String),
}

/// Compares the manifest and the hooks of `deployed` with a new render. Only a failure that is not helm's is an `Err`.
pub async fn compare(renderer: &Renderer<'_>, deployed: &Release) -> Result<RenderComparison> {
    match compare_renders(renderer, deployed).await {
        Err(error) => Ok(RenderComparison::RenderFailed(error.downcast::<HelmError>()?.cause())),
        found => found,
    }
}

async fn compare_renders(renderer: &Renderer<'_>, deployed: &Release) -> Result<RenderComparison> {
    let Renderer { spec, chart, .. } = renderer;
    // The values are known to be the same by now. `--reuse-values` also keeps the defaults of the old chart.
    let keeps_old_defaults = spec.options.old_values == OldValues::Reuse;
    let given = if keeps_old_defaults { deployed.all_values() } else { deployed.values().clone() };
    let values = spec.values.with_merged(given.clone());

    let render = async |post_renderer| {
        anyhow::Ok(RenderedObjects::of(renderer.without_cluster(&values, post_renderer, &[]).await?))
    };
    let post_renderer = spec.options.post_renderer.as_deref();

    let stored = RenderedObjects::of(deployed.documents());
    let first = render(post_renderer).await?;
    let mut fields = stored.differences(&first);
    if fields.is_empty() {
        return Ok(RenderComparison::Same);
    }
    // What differs between two new renders is random, and shows no change.
    let began = Instant::now();
    let second = render(post_renderer).await?;
    drop_regenerated(&mut fields, &stored, &first, &second);
    if fields.is_empty() {
        return Ok(RenderComparison::Same);
    }

    // A render without the post-renderer has the comments that name each object's template, and shows what is the
    // chart's own work.
    let plain = if post_renderer.is_some() { Some(render(None).await?) } else { None };
    let volatility = Volatility::of(chart.contents().await?, &given)?;
    let evidence = Evidence { stored: &stored, new: &first, plain: plain.as_ref().unwrap_or(&first), volatility };
    let (mut certain, volatile): (Vec<_>, Vec<_>) =
        fields.into_iter().partition(|field| evidence.shows_other_inputs(field));
    if !certain.is_empty() && post_renderer.is_some() {
        // The post-renderer may stamp the time on an object, and the first two renders may have met in one second.
        tokio::time::sleep_until(began + Duration::from_secs(1)).await;
        let later = render(post_renderer).await?;
        drop_regenerated(&mut certain, &stored, &first, &later);
    }
    if !certain.is_empty() {
        return Ok(RenderComparison::Differs);
    }
    if volatile.is_empty() {
        return Ok(RenderComparison::Same);
    }
    let names: Vec<_> = volatile.iter().map(Field::to_string).collect();
    Ok(RenderComparison::InDoubt(text::list::first_few(&names, MOST_FIELDS_NAMED, ", ")))
}

/// What is known to tell a changed input from a volatile field.
struct Evidence<'a> {
    stored: &'a RenderedObjects,
    new: &'a RenderedObjects,
    /// The new render without the post-renderer.
    plain: &'a RenderedObjects,
    volatility: Volatility<'a>,
}

impl Evidence<'_> {
    /// Whether neither the cluster, the clock nor chance can have made the difference in `field`.
    fn shows_other_inputs(&self, field: &Field) -> bool {
        let is_added_by_post_renderer = self.stored.document(field).is_none() && self.plain.source_of(field).is_none();
        if is_added_by_post_renderer {
            return true;
        }
        let Volatile { is_whole, keys } = self.volatile_part(field);
        if keys.iter().any(|key| self.is_beneath(field, key)) {
            return false;
        }
        !is_whole || self.is_work_of_post_renderer(field)
    }

    /// The volatile part of the template that renders the object of `field`.
    fn volatile_part(&self, field: &Field) -> Volatile {
        let documents = [self.stored, self.new].into_iter().filter_map(|render| render.document(field));
        let mut sources = documents.map(|document| document.source.as_str());
        let source = sources.find(|source| !source.is_empty()).or_else(|| self.plain.source_of(field));
        self.volatility.of_object(source.unwrap_or_default(), &field.object.id.kind)
    }

    /// Whether the volatile `key` can account for the difference in `field`.
    fn is_beneath(&self, field: &Field, key: &str) -> bool {
        if field.path.is_empty() {
            return ID_KEYS.contains(&key);
        }
        // The key may lie within the value that differs, also as a key of a file that a ConfigMap holds.
        let is_within = |render: &RenderedObjects| has_key(&to_text(render.at(field)), key);
        field.path.iter().any(|step| step == key) || is_within(self.stored) || is_within(self.new)
    }

    /// Whether the post-renderer puts something in `field` that the chart does not render, and the stored object lacks.
    fn is_work_of_post_renderer(&self, field: &Field) -> bool {
        if self.stored.document(field).is_none() {
            return false;
        }
        let whole_object = Field::whole(&field.object);
        let new_lines = &self.new.lines_at(field) - &self.stored.lines_at(&whole_object);
        !new_lines.is_subset(&self.plain.lines_of_kind(&field.object.id.kind))
    }
}

/// Whether `text`, as YAML or JSON, has `key` before a colon.
fn has_key(text: &str, key: &str) -> bool {
    text.match_indices(key).any(|(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'']).starts_with(':'))
}

/// Drops each of `fields` in which the two new renders differ too, with nothing in common that the stored one lacks.
fn drop_regenerated(
    fields: &mut Vec<Field>,
    stored: &RenderedObjects,
    first: &RenderedObjects,
    second: &RenderedObjects,
) {
    // An object or a key that the first new render has and the second lacks must have a random name.
    let mut named_at_random = first.differences(second);
    named_at_random.retain(|field| second.at(field).is_null());
    let source_in =
        |render: &RenderedObjects, field: &Field| render.document(field).map(|document| document.source.clone());
    // Siblings are objects of one kind from one template, or keys of one mapping.
    let is_sibling = |field: &Field, other: &Field| match (field.path.split_last(), other.path.split_last()) {
        (None, None) => {
            other.object.id.kind == field.object.id.kind && source_in(first, other) == source_in(stored, field)
        }
        (Some((_, parent)), Some((_, others_parent))) => other.object == field.object && others_parent == parent,
        _ => false,
    };
    let is_regenerated = |field: &Field| match (stored.at(field), first.at(field), second.at(field)) {
        // A file within a ConfigMap may have one random line.
        (Value::String(old), Value::String(new), Value::String(again)) => {
            let is_in = |text: &str, line: &str| text.lines().any(|own| own == line);
            new != again && new.lines().all(|line| !is_in(again, line) || is_in(old, line))
        }
        // What only the stored render has may have had a random name.
        (_, Value::Null, _) => named_at_random.iter().any(|other| is_sibling(field, other)),
        (_, new, again) => !is_same(new, again),
    };
    fields.retain(|field| !is_regenerated(field));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::documents::Document;

    fn render(token: &str, colour: &str) -> RenderedObjects {
        let data = json!({"token": token, "file": format!("id={token}\ncolour={colour}\n"), token: "1"});
        let objects = [json!({"kind": "A", "data": data}), json!({"kind": "B", "metadata": {"name": token}})];
        RenderedObjects::of(objects.map(|content| Document { source: String::new(), content }).into())
    }

    #[test]
    fn only_what_two_renders_disagree_on_is_regenerated() {
        let first = render("b", "red");
        let second = render("c", "red");
        let persisting = |stored: RenderedObjects| -> Vec<_> {
            let mut fields = stored.differences(&first);
            drop_regenerated(&mut fields, &stored, &first, &second);
            fields.iter().map(|field| field.path.join(".")).collect()
        };
        assert_eq!(persisting(render("a", "red")), [""; 0]);
        assert_eq!(persisting(render("a", "blue")), ["data.file"]);
    }
}
