//! Which provider configuration, and so which cluster, each resource belongs to.

use super::evaluator::Evaluator;
use crate::error::{Place, Result};
use crate::syntax::{Block, Expression, Node};

const DEFAULT: &str = "kubernetes";

impl Evaluator<'_> {
    pub(super) fn note_declared_providers(&mut self, module: usize) -> Result<()> {
        let config = self.modules[module].config.clone();
        for (address, block) in config.all("provider").filter(|(_, block)| block.labels[0] == DEFAULT) {
            let name = self.resolve_provider(module, address.trim_start_matches("provider.").into())?;
            self.note_provider(&name, &block.at)?;
            if has_settings(block) && self.is_chosen(&name) {
                let advice = "give the k8s module the same cluster";
                self.warn(&block.at, format!("the connection settings of {address} are not carried over; {advice}"));
            }
        }
        Ok(())
    }

    /// The provider of a Kubernetes resource, if it is not the chosen one.
    pub(super) fn other_provider(&mut self, module: usize, resource: &Block) -> Result<Option<String>> {
        let local = resource.body.attribute("provider").map_or(Ok(DEFAULT.into()), provider_name)?;
        let name = self.resolve_provider(module, local)?;
        self.note_provider(&name, &resource.at)?;
        Ok(if self.is_chosen(&name) { None } else { Some(name) })
    }

    pub(super) fn check_provider_choice(&self) -> Result<()> {
        if let Some(chosen) = &self.inputs.provider
            && !self.providers.iter().any(|name| self.is_chosen(name))
        {
            return Err(
                Place::without_line("provider").error(format!("{chosen} is none of: {}", self.provider_names()))
            );
        }
        Ok(())
    }

    fn is_chosen(&self, name: &str) -> bool {
        self.inputs.provider.as_ref().is_none_or(|chosen| name == chosen || name == format!("{DEFAULT}.{chosen}"))
    }

    fn provider_names(&self) -> String {
        self.providers.iter().cloned().collect::<Vec<_>>().join(", ")
    }

    /// Fails at the second provider unless one was chosen, since the objects would be for different clusters.
    fn note_provider(&mut self, name: &str, at: &Place) -> Result<()> {
        self.providers.insert(name.into());
        if self.providers.len() == 1 || self.inputs.provider.is_some() {
            return Ok(());
        }
        // The message should also offer the providers that were not met yet.
        let root = self.modules[0].config.clone();
        let declared = root.all("provider").filter(|(_, block)| block.labels[0] == DEFAULT);
        self.providers.extend(declared.map(|(address, _)| address.trim_start_matches("provider.").to_owned()));
        let names = self.provider_names();
        Err(at.error(format!("there are several Kubernetes providers ({names}); pick one with the option provider")))
    }

    /// Follows a module's name for a provider up to the module that configures it.
    fn resolve_provider(&self, module: usize, name: String) -> Result<String> {
        let module = &self.modules[module];
        let is_configured_here = module.config.get(&format!("provider.{name}")).is_some_and(has_settings);
        let caller = match &module.caller {
            Some(caller) if !is_configured_here => caller,
            _ => return Ok(format!("{}{name}", module.prefix)),
        };
        if let Some(Node::Object(passed)) = caller.block.body.attribute("providers").map(|it| &*it.node) {
            for (inner, outer) in passed {
                if provider_name(inner)? == name {
                    return self.resolve_provider(caller.module, provider_name(outer)?);
                }
            }
        }
        self.resolve_provider(caller.module, name)
    }
}

fn has_settings(provider: &Block) -> bool {
    let is_setting = |(name, _): &(String, Expression)| name != "alias" && name != "version";
    !provider.body.blocks.is_empty() || provider.body.attributes.iter().any(is_setting)
}

fn provider_name(reference: &Expression) -> Result<String> {
    reference.unquoted()?.address().ok_or_else(|| reference.at.error("a provider must be named as NAME or NAME.ALIAS"))
}
