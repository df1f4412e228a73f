//! Resource blocks: which give objects or releases, and what their `lifecycle` asks.

use manifest::Object;
use serde_json::Value as Json;
use text::suggest::did_you_mean;

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::{objects, providers};
use crate::conversion::Resource;
use crate::error::{Place, Result};
use crate::mapping::kinds::{self, ResourceKind};
use crate::syntax::Block;
use crate::value::{Origin, Value};

/// Making an object costs about as much as this many expressions.
const STEPS_PER_OBJECT: usize = 200;

/// How the instances of a resource are converted.
#[derive(Clone, Copy)]
enum Form {
    Typed(ResourceKind),
    Manifest,
    Kubectl,
    Release,
}

enum Fate {
    Converted(Form),
    /// With the reason.
    Skipped(String, Origin),
}

impl Evaluator<'_> {
    pub(super) fn convert_resource(&mut self, module: usize, address: &str, block: &Block) -> Result<()> {
        match self.fate(module, block)? {
            Fate::Converted(_) => drop(self.declared_value(module, address, &block.at)?),
            Fate::Skipped(reason, _) => {
                self.skip(&format!("{}{address}", self.modules[module].prefix), &reason, &block.at)
            }
        }
        Ok(())
    }

    fn fate(&mut self, module: usize, block: &Block) -> Result<Fate> {
        let Some(provider) = providers::of_resource(block, self.inputs) else {
            if block.labels[0] == "helm_release" {
                return Ok(Fate::Skipped("only the objects are converted".into(), Origin::SkippedResource));
            }
            return Ok(Fate::Skipped("it belongs to another provider".into(), Origin::OtherProvider));
        };
        if let Some(other) = self.other_provider(module, provider, block)? {
            return Ok(Fate::Skipped(format!("it belongs to the provider {other}"), Origin::SkippedResource));
        }
        let type_name = block.labels[0].as_str();
        let short_name = type_name.strip_prefix("kubernetes_").unwrap_or_default();
        if let Some(reason) = kinds::reason_to_skip(short_name) {
            return Ok(Fate::Skipped(reason.into(), Origin::SkippedResource));
        }
        Ok(Fate::Converted(match (type_name, kinds::find(short_name)) {
            ("helm_release", _) => Form::Release,
            ("kubectl_manifest", _) => Form::Kubectl,
            ("kubernetes_manifest", _) => Form::Manifest,
            (_, Some(kind)) => Form::Typed(kind),
            (_, None) => {
                let hint = did_you_mean(short_name, kinds::names()).replace("mean ", "mean kubernetes_");
                return Err(block.at.error(format!("the provider has no resource type {type_name}{hint}")));
            }
        }))
    }

    /// Converts each instance, and returns what a reference to the resource gives.
    pub(super) fn resource(&mut self, module: usize, address: &str, block: &Block) -> Result<Value> {
        let address = format!("{}{address}", self.modules[module].prefix);
        let form = match self.fate(module, block)? {
            Fate::Converted(form) => form,
            Fate::Skipped(_, origin) => return self.foreign(module, address, block, origin),
        };
        self.convert_dependencies(module, block)?;
        let instances = self.instances(module, block)?;
        if let Some(unknown) = &instances.unknown {
            self.demand(unknown, &block.at)?;
        }
        let instances = instances.map(|key, scope| {
            self.spend_steps(STEPS_PER_OBJECT + address.len() + key.len(), &block.at)?;
            self.check_preconditions(&address, block, scope)?;
            let address = format!("{address}{key}");
            self.ignored.note(&address, block)?;
            // The attributes that are sensitive say so when they are read.
            let converted = self.track_sensitivity(|this| match form {
                Form::Typed(kind) => objects::typed(this, kind, &address, block, scope),
                Form::Manifest => objects::manifest(this, &address, block, scope),
                Form::Kubectl => this.kubectl_manifest(&address, block, scope),
                Form::Release => this.release(&address, block, scope),
            });
            let (attributes, _) = converted?;
            self.supplied.note_configured(&address, &attributes);
            Ok(attributes)
        })?;
        Ok(instances.into_value())
    }

    /// It counts as sensitive if anything that was read for it is.
    pub(super) fn add_object(&mut self, address: &str, object: Json, at: &Place) -> Result<()> {
        self.conversion.addresses.push(address.into());
        if let Some(position) = self.positions.get(&object.id()) {
            let other = &self.conversion.resources[*position];
            // The kubectl provider applies one object twice without complaint.
            if other.object == object && address.split('.').any(|part| part == "kubectl_manifest") {
                return Ok(());
            }
            return Err(at.error(format!("{address} and {} are the same {}", other.address, object.kind())));
        }
        self.positions.insert(object.id(), self.conversion.resources.len());
        let is_sensitive = self.is_sensitive || manifest::secret::is_secret(&object);
        self.conversion.resources.push(Resource { address: address.into(), object, is_sensitive });
        Ok(())
    }

    fn check_preconditions(&mut self, address: &str, block: &Block, scope: &Scope) -> Result<()> {
        for lifecycle in block.body.blocks_named("lifecycle", 0)? {
            for rule in lifecycle.body.blocks_named("precondition", 0)? {
                self.check_rule(address, &rule, scope)?;
            }
        }
        Ok(())
    }
}
