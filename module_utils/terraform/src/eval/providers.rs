//! Which provider configuration, and so which cluster, each resource belongs to.

use super::evaluator::Evaluator;
use super::scope::ModuleId;
use crate::conversion::Inputs;
use crate::error::{Class, Location, Result};
use crate::syntax::{Block, Expression, Node};

const KUBERNETES: &str = "kubernetes";
const HELM: &str = "helm";
const KUBECTL: &str = "kubectl";

/// The provider of a resource, if it is one that is converted.
pub(super) fn of_resource(resource: &Block, inputs: &Inputs) -> Option<&'static str> {
    match resource.labels[0].as_str() {
        "helm_release" if !inputs.skips_releases => Some(HELM),
        // Other providers have a resource of this name, with other arguments.
        "kubectl_manifest" if resource.body.attribute("yaml_body").is_some() => Some(KUBECTL),
        name if name.starts_with("kubernetes_") => Some(KUBERNETES),
        _ => None,
    }
}

impl Evaluator<'_> {
    /// Notes the `provider` blocks of `module`, and warns that their connection settings are not carried over.
    pub(super) fn note_declared_providers(&mut self, module: ModuleId) -> Result<()> {
        let config = self.modules.config(module);
        for (address, block) in config.all("provider") {
            let (provider, ansible_module) = match block.labels[0].as_str() {
                KUBERNETES => (KUBERNETES, "k8s"),
                KUBECTL => (KUBECTL, "k8s"),
                HELM if !self.inputs.skips_releases => (HELM, "helm"),
                _ => continue,
            };
            let name = self.resolve_provider(module, address.trim_start_matches("provider.").into())?;
            if provider == KUBERNETES {
                self.note_provider(provider, &name, &block.at)?;
            }
            if has_settings(block) && self.is_chosen(provider, &name) {
                let advice = format!("give the {ansible_module} module the same cluster");
                self.warnings
                    .add(&block.at, &format!("the connection settings of {address} are not carried over; {advice}"));
            }
        }
        Ok(())
    }

    /// The configuration of `provider` that a resource uses, if it is not the chosen one.
    pub(super) fn other_provider(
        &mut self,
        module: ModuleId,
        provider: &'static str,
        resource: &Block,
    ) -> Result<Option<String>> {
        let local = match resource.body.attribute("provider") {
            Some(reference) => provider_name(reference)?,
            None => provider.into(),
        };
        let name = self.resolve_provider(module, local)?;
        self.note_provider(provider, &name, &resource.at)?;
        Ok(if self.is_chosen(provider, &name) { None } else { Some(name) })
    }

    /// Fails if the option `provider` names none of the configurations that were met.
    pub(super) fn check_provider_choice(&self) -> Result<()> {
        let met = || self.providers.iter().flat_map(|(provider, names)| names.iter().map(move |name| (provider, name)));
        if let Some(chosen) = &self.inputs.provider
            && !met().any(|(provider, name)| self.is_chosen(provider, name))
        {
            let names: Vec<_> = met().map(|(_, name)| name.as_str()).collect();
            return Err(Location::without_line("provider").error(format!("{chosen} is none of: {}", names.join(", "))));
        }
        Ok(())
    }

    /// Whether the task wants the configuration `name` of `provider`. `kubernetes.east` chooses `helm.east` and
    /// `kubectl.east` too.
    fn is_chosen(&self, provider: &str, name: &str) -> bool {
        let Some(chosen) = &self.inputs.provider else { return true };
        let sibling =
            |other: &str| chosen.rsplit_once(other).map(|(before, after)| format!("{before}{provider}{after}"));
        name == chosen
            || name == format!("{provider}.{chosen}")
            || [KUBERNETES, HELM, KUBECTL].into_iter().filter_map(sibling).any(|sibling| sibling == name)
    }

    /// Fails at a provider's second configuration unless one was chosen, since they are for different clusters.
    fn note_provider(&mut self, provider: &'static str, name: &str, at: &Location) -> Result<()> {
        let root = self.modules.config(ModuleId::ROOT);
        let names = self.providers.entry(provider).or_default();
        names.insert(name.into());
        if names.len() == 1 || self.inputs.provider.is_some() {
            return Ok(());
        }
        // The message should also offer the configurations that were not met yet.
        let declared = root.all("provider").filter(|(_, block)| block.labels[0] == provider);
        names.extend(declared.map(|(address, _)| address.trim_start_matches("provider.").to_owned()));
        let names = names.iter().cloned().collect::<Vec<_>>().join(", ");
        let cause = format!("there are several Kubernetes providers ({names}); pick one with the option provider");
        Err(at.error_of_class(Class::Fatal, cause))
    }

    /// Follows a module's name for a provider up to the module that configures it.
    fn resolve_provider(&self, module: ModuleId, name: String) -> Result<String> {
        let module = &self.modules[module];
        let is_configured_here = module.folder.config.get(&format!("provider.{name}")).is_some_and(has_settings);
        let caller = match &module.caller {
            Some(caller) if !is_configured_here => caller,
            _ => return Ok(format!("{}{name}", module.prefix)),
        };
        if let Some(Node::Object(passed)) = caller.block.body.attribute("providers").map(|argument| &*argument.node) {
            for (inner, outer) in passed {
                if provider_name(inner)? == name {
                    return self.resolve_provider(caller.module, provider_name(outer)?);
                }
            }
        }
        // A module inherits a configuration that its call does not pass.
        self.resolve_provider(caller.module, name)
    }
}

/// Whether a `provider` block configures anything. An empty one in a child module only stands for what its caller
/// passes.
fn has_settings(provider: &Block) -> bool {
    let is_setting = |(name, _): &(String, Expression)| name != "alias" && name != "version";
    !provider.body.blocks.is_empty() || provider.body.attributes.iter().any(is_setting)
}

fn provider_name(reference: &Expression) -> Result<String> {
    reference.unquoted()?.address().ok_or_else(|| reference.at.error("a provider must be named as NAME or NAME.ALIAS"))
}
