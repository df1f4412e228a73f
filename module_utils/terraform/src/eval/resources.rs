//! Resource blocks: which give objects, and what their `lifecycle` asks.

use manifest::Object;
use manifest::suggest::did_you_mean;

use super::evaluator::Evaluator;
use super::objects::{self, MappedResource};
use super::scope::Scope;
use crate::conversion::Resource;
use crate::error::Result;
use crate::mapping::kinds;
use crate::syntax::{Block, Node};
use crate::value::Value;

/// Making an object costs about as much as this many expressions.
const STEPS_PER_OBJECT: usize = 200;

impl Evaluator<'_> {
    pub(super) fn resource(&mut self, module: usize, address: &str, block: &Block) -> Result<Value> {
        let (type_name, address) = (&block.labels[0], format!("{}{address}", self.modules[module].prefix));
        let Some(short_name) = type_name.strip_prefix("kubernetes_") else {
            self.skip(&address, "it belongs to another provider", &block.at);
            return Ok(self.unknown(address, "comes from another provider", &block.at));
        };
        let reason = match self.other_provider(module, block)? {
            Some(other) => Some(format!("it belongs to the provider {other}")),
            None => kinds::reason_to_skip(short_name).map(String::from),
        };
        if let Some(reason) = reason {
            self.skip(&address, &reason, &block.at);
            return Ok(self.unknown(address, "comes from a resource that is skipped", &block.at));
        }
        let kind = kinds::find(short_name);
        if kind.is_none() && short_name != "manifest" {
            let hint = did_you_mean(short_name, kinds::names()).replace("mean ", "mean kubernetes_");
            return Err(block.at.error(format!("the provider has no resource type {type_name}{hint}")));
        }
        self.convert_dependencies(module, block)?;
        let instances = self.instances(module, block)?.map(|key, scope| {
            let address = format!("{address}{key}");
            self.spend_steps(STEPS_PER_OBJECT + address.len(), &block.at)?;
            self.check_lifecycle(&address[..address.len() - key.len()], block, scope)?;
            let (mapped, is_sensitive) = self.track_sensitivity(|this| match kind {
                Some(kind) => objects::typed(this, kind, &address, block, scope),
                None => objects::manifest(this, &address, block, scope),
            })?;
            self.add_object(address, mapped, is_sensitive, block)
        })?;
        Ok(instances.into_value())
    }

    fn add_object(
        &mut self,
        address: String,
        mapped: MappedResource,
        is_sensitive: bool,
        block: &Block,
    ) -> Result<Value> {
        let MappedResource { object, value } = mapped;
        if object.name().is_empty() {
            let advice = format!("to take one over, supply values: {{'{address}.metadata[0].name': ...}}");
            self.warn(&block.at, format!("{address} has a generated name, so each apply makes a new object; {advice}"));
        } else if let Some(other) = self.owners.insert(object.id(), address.clone()) {
            return Err(block.at.error(format!("{address} and {other} are the same {}", object.kind())));
        }
        let is_sensitive = is_sensitive || manifest::secret::is_secret(&object);
        self.conversion.resources.push(Resource { address, object, is_sensitive });
        Ok(value)
    }

    fn check_lifecycle(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<()> {
        for lifecycle in block.body.blocks_named("lifecycle", 0)? {
            for rule in lifecycle.body.blocks_named("precondition", 0)? {
                self.check_rule(address, &rule, scope)?;
            }
            if let Some(enabled) = lifecycle.body.attribute("enabled") {
                return Err(enabled.at.error("lifecycle.enabled is not supported; use count"));
            }
            let Some(ignored) = lifecycle.body.attribute("ignore_changes") else { continue };
            let fields = if let Node::Tuple(fields) = &*ignored.node { fields } else { std::slice::from_ref(ignored) };
            for field in fields {
                let name = field.unquoted()?.address().unwrap_or_else(|| "a field".into());
                let name = if name == "all" { "all fields" } else { &name };
                self.warn(
                    &field.at,
                    format!("{address} has {name} under ignore_changes; applying may reset what others set there"),
                );
            }
        }
        Ok(())
    }
}
