//! Evaluates the body of a resource that no schema of the API describes.

use std::collections::{BTreeMap, BTreeSet};

use super::blocks::{META_ARGUMENTS, refuse_blocks};
use super::evaluator::Evaluator;
use super::expressions::Typing;
use super::scope::Scope;
use crate::error::{Place, Result};
use crate::syntax::{Body, json};
use crate::value::{Entries, Value};

#[derive(Default)]
pub(super) struct Arguments {
    /// Those that are not null. The blocks of one name are a list of objects.
    pub values: Entries,
    pub sensitive: BTreeSet<String>,
    /// The names that were written as blocks.
    pub blocks: BTreeSet<String>,
}

impl Evaluator<'_> {
    pub(super) fn arguments(&mut self, body: &Body, scope: &Scope) -> Result<Arguments> {
        let (mut arguments, mut blocks) = (Arguments::default(), body.blocks.clone());
        for (name, expression) in body.attributes.iter().filter(|(name, _)| !META_ARGUMENTS.contains(&name.as_str())) {
            if body.is_json && name == "dynamic" {
                json::collect_blocks(name, &[], 1, expression, &mut blocks)?;
                continue;
            }
            let (value, is_sensitive) =
                self.track_sensitivity(|this| this.evaluate_as(Typing::Converted, expression, scope))?;
            arguments.values.extend((!value.is_null()).then(|| (name.clone(), value)));
            arguments.sensitive.extend(is_sensitive.then(|| name.clone()));
        }
        let mut groups = BTreeMap::<String, Vec<Value>>::new();
        for block in &blocks {
            let name = block.type_name();
            if META_ARGUMENTS.contains(&name) {
                continue;
            }
            let (occurrences, mut is_sensitive) =
                self.track_sensitivity(|this| this.occurrences(block, name, scope))?;
            for occurrence in occurrences {
                let inner = self.nested(&occurrence.at, |this| this.arguments(&occurrence.body, &occurrence.scope))?;
                is_sensitive |= !inner.sensitive.is_empty();
                groups.entry(name.into()).or_default().push(Value::object(inner.values));
            }
            arguments.sensitive.extend(is_sensitive.then(|| name.into()));
        }
        arguments.blocks.extend(groups.keys().cloned());
        arguments.values.extend(groups.into_iter().map(|(name, objects)| (name, Value::tuple(objects))));
        Ok(arguments)
    }

    /// Notes what the arguments with these `names` are waiting for. Returns an unknown value if that is anything.
    pub(super) fn demand_arguments(
        &mut self,
        arguments: &Arguments,
        names: &[&str],
        at: &Place,
    ) -> Result<Option<Value>> {
        let needed: Vec<_> = names.iter().filter_map(|name| Some((name, arguments.values.get(*name)?))).collect();
        let unknown = self.demand(&Value::tuple(needed.iter().map(|(_, value)| (*value).clone())), at)?;
        for (name, value) in needed {
            refuse_blocks(value, name, "use one of its attributes", at)?;
            self.is_sensitive |= arguments.sensitive.contains(*name);
        }
        Ok(unknown)
    }
}
