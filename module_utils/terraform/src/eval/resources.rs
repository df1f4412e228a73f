//! Resource blocks: which give objects or releases, and what their `lifecycle` asks.

use serde_json::Value as Json;
use text::suggest::{is_near, nearest};

use super::evaluator::Evaluator;
use super::scope::{ModuleId, Scope};
use super::{objects, providers};
use crate::conversion::Resource;
use crate::error::{Location, Result};
use crate::mapping::kinds::{self, ResourceKind};
use crate::syntax::Block;
use crate::value::{Origin, Value};

/// Making an object costs about as much as this many expressions.
const STEPS_PER_OBJECT: usize = 200;

/// How the instances of a resource are converted.
#[derive(Clone, Copy)]
enum ResourceForm {
    Typed(ResourceKind),
    Manifest,
    Kubectl,
    Release,
}

/// Whether a resource is converted.
enum Disposition {
    Converted(ResourceForm),
    /// The resource is skipped for this reason, and references to it are missing values of this origin.
    Skipped(String, Origin),
}

impl Evaluator<'_> {
    pub(super) fn convert_resource(&mut self, module: ModuleId, address: &str, block: &Block) -> Result<()> {
        match self.disposition(module, block)? {
            Disposition::Converted(_) => {
                self.declared_value(module, address, &block.at)?;
            }
            Disposition::Skipped(reason, _) => {
                self.warnings.add_skipped(&self.modules.absolute_address(module, address), &reason, &block.at);
            }
        }
        Ok(())
    }

    fn disposition(&mut self, module: ModuleId, block: &Block) -> Result<Disposition> {
        let Some(provider) = providers::of_resource(block, self.inputs) else {
            if block.labels[0] == "helm_release" {
                return Ok(Disposition::Skipped("only the objects are converted".into(), Origin::SkippedResource));
            }
            return Ok(Disposition::Skipped("it belongs to another provider".into(), Origin::OtherProvider));
        };
        if let Some(other) = self.other_provider(module, provider, block)? {
            return Ok(Disposition::Skipped(format!("it belongs to the provider {other}"), Origin::SkippedResource));
        }
        let type_name = block.labels[0].as_str();
        let short_name = type_name.strip_prefix("kubernetes_").unwrap_or_default();
        if let Some(reason) = kinds::reason_to_skip(short_name) {
            return Ok(Disposition::Skipped(reason.into(), Origin::SkippedResource));
        }
        Ok(Disposition::Converted(match (type_name, kinds::find(short_name)) {
            ("helm_release", _) => ResourceForm::Release,
            ("kubectl_manifest", _) => ResourceForm::Kubectl,
            ("kubernetes_manifest", _) => ResourceForm::Manifest,
            (_, Some(kind)) => ResourceForm::Typed(kind),
            (_, None) => {
                // Names are compared without the prefix that all share, which would make any two look alike.
                let hint = match nearest(short_name, kinds::names()) {
                    Some(name) if is_near(short_name, name) => format!("; did you mean kubernetes_{name}?"),
                    _ => String::new(),
                };
                return Err(block.at.error(format!("the provider has no resource type {type_name}{hint}")));
            }
        }))
    }

    /// Converts each instance, and returns what a reference to the resource gives.
    pub(super) fn resource(&mut self, module: ModuleId, address: &str, block: &Block) -> Result<Value> {
        let address = self.modules.absolute_address(module, address);
        let form = match self.disposition(module, block)? {
            Disposition::Converted(form) => form,
            Disposition::Skipped(_, origin) => return self.unconverted(module, address, block, origin),
        };
        self.convert_dependencies(module, block)?;
        let instances = self.instances(module, block)?;
        if let Some(unknown) = &instances.unknown {
            self.require_known(unknown, &block.at)?;
        }
        let instances = instances.map(|key, scope| {
            self.budget.spend(STEPS_PER_OBJECT + address.len() + key.len(), &block.at)?;
            self.check_preconditions(&address, block, scope)?;
            let address = format!("{address}{key}");
            self.ignored.note(&address, block)?;
            // The attributes that are sensitive say so when they are read.
            let converted = self.track_sensitivity(|this| match form {
                ResourceForm::Typed(kind) => objects::typed(this, kind, &address, block, scope),
                ResourceForm::Manifest => objects::manifest(this, &address, block, scope),
                ResourceForm::Kubectl => this.kubectl_manifest(&address, block, scope),
                ResourceForm::Release => this.release(&address, block, scope),
            });
            let (attributes, _) = converted?;
            self.supplied.note_configured(&address, &attributes);
            Ok(attributes)
        })?;
        Ok(instances.into_value())
    }

    /// Adds `object` to the result. It counts as sensitive if it is a Secret, or if anything that was read for it is.
    pub(super) fn add_object(&mut self, address: &str, object: Json, at: &Location) -> Result<()> {
        let is_sensitive = self.is_sensitive || manifest::secret::is_secret(&object);
        self.converted.add_resource(Resource { address: address.into(), object, is_sensitive }, at)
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
