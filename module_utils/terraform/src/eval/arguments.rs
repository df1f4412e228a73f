//! Evaluates the body of a resource that no schema of the API describes.

use std::collections::{BTreeMap, BTreeSet};

use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::scope::Scope;
use crate::error::{Location, Result};
use crate::syntax::{Body, json};
use crate::value::{Entries, Value};

/// The arguments that every resource may have, and that say nothing about its object.
pub(super) const META_ARGUMENTS: &[&str] =
    &["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection", "timeouts"];

/// The evaluated arguments of a resource or of a nested block.
#[derive(Default)]
pub(super) struct ResourceArguments {
    /// The arguments that are not null. The blocks of one name are a list of objects.
    pub values: Entries,
    /// The names of the arguments that are sensitive.
    pub sensitive: BTreeSet<String>,
    /// The names that were written as blocks.
    pub blocks: BTreeSet<String>,
}

impl Evaluator<'_> {
    pub(super) fn arguments(&mut self, body: &Body, scope: &Scope) -> Result<ResourceArguments> {
        let mut arguments = ResourceArguments::default();
        let mut blocks = body.blocks.clone();
        for (name, expression) in body.attributes.iter().filter(|(name, _)| !META_ARGUMENTS.contains(&name.as_str())) {
            if body.is_json && name == "dynamic" {
                json::collect_blocks(name, &[], 1, expression, &mut blocks)?;
                continue;
            }
            let (value, is_sensitive) =
                self.track_sensitivity(|this| this.evaluate_as(Typing::Converted, expression, scope))?;
            if !value.is_null() {
                arguments.values.insert(name.clone(), value);
            }
            if is_sensitive {
                arguments.sensitive.insert(name.clone());
            }
        }
        let mut groups = BTreeMap::<String, Vec<Value>>::new();
        for block in &blocks {
            let name = block.type_name();
            if META_ARGUMENTS.contains(&name) {
                continue;
            }
            let (expanded_blocks, mut is_sensitive) =
                self.track_sensitivity(|this| this.expand_block(block, name, scope))?;
            for expanded in expanded_blocks {
                let inner = self.nested(&expanded.at, |this| this.arguments(&expanded.body, &expanded.scope))?;
                is_sensitive |= !inner.sensitive.is_empty();
                groups.entry(name.into()).or_default().push(Value::object(inner.values));
            }
            if is_sensitive {
                arguments.sensitive.insert(name.into());
            }
        }
        arguments.blocks.extend(groups.keys().cloned());
        arguments.values.extend(groups.into_iter().map(|(name, objects)| (name, Value::tuple(objects))));
        Ok(arguments)
    }

    /// Notes as missing what the arguments with these `names` wait for. Returns an unknown value if that is anything.
    pub(super) fn require_known_arguments(
        &mut self,
        arguments: &ResourceArguments,
        names: &[&str],
        at: &Location,
    ) -> Result<Option<Value>> {
        let needed: Vec<_> = names.iter().filter_map(|name| Some((name, arguments.values.get(*name)?))).collect();
        let unknown = self.require_known(&Value::tuple(needed.iter().map(|(_, value)| (*value).clone())), at)?;
        for (name, value) in needed {
            refuse_blocks(value, name, "use one of its attributes", at)?;
            self.is_sensitive |= arguments.sensitive.contains(*name);
        }
        Ok(unknown)
    }
}

/// Fails if `value` holds a whole block. That cannot be sent, since an apply adds attributes to it.
pub(super) fn refuse_blocks(value: &Value, name: &str, advice: &str, at: &Location) -> Result<()> {
    if let Some(block) = value.first_block() {
        return Err(at.error(format!("{name}: {} is a whole block; {advice}", block.address)));
    }
    Ok(())
}
