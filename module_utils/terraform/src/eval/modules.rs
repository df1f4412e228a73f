//! Module calls, and the `count` and `for_each` that they share with resources.

use std::rc::Rc;

use super::{Evaluator, Scope};
use crate::config::Config;
use crate::error::{Class, Place, Result};
use crate::files::clean;
use crate::syntax::{Block, Node, Step, subscript};
use crate::value::{Entries, SequenceKind, Value};

const MOST_INSTANCES: usize = 100_000;
const DEEPEST_MODULE: usize = 32;
const CALL_ARGUMENTS: &[&str] = &["source", "version", "count", "for_each", "providers", "depends_on"];

/// One instance of a module.
pub(super) struct Module {
    pub config: Rc<Config>,
    pub folder: String,
    /// What its addresses begin with, such as `module.app["web"].`.
    pub prefix: String,
    pub caller: Option<Caller>,
    depth: usize,
}

pub(super) struct Caller {
    pub module: usize,
    pub block: Block,
    pub scope: Scope,
}

impl Module {
    pub fn root(config: Config) -> Self {
        Self { config: config.into(), folder: ".".into(), prefix: String::new(), caller: None, depth: 0 }
    }
}

/// The instances of a block, each with its key: none, a number or a text. They are in key order.
pub(super) struct Instances<T> {
    repetition: Repetition,
    pub each: Vec<(Option<Value>, T)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Repetition {
    Single,
    Count,
    ForEach,
}

impl<T> Instances<T> {
    /// Hands `work` each instance and the subscript that ends its address.
    pub fn map<U>(&self, mut work: impl FnMut(&str, &T) -> Result<U>) -> Result<Instances<U>> {
        let one = |(key, it): &(Option<Value>, T)| {
            Ok((key.clone(), work(&key.as_ref().map(subscript).unwrap_or_default(), it)?))
        };
        Ok(Instances { repetition: self.repetition, each: self.each.iter().map(one).collect::<Result<_>>()? })
    }
}

impl Instances<Value> {
    /// What a reference to the block gives.
    pub fn into_value(mut self) -> Value {
        match self.repetition {
            Repetition::Single => self.each.pop().map_or(Value::Null, |(_, value)| value),
            Repetition::Count => Value::tuple(self.each.into_iter().map(|(_, value)| value)),
            Repetition::ForEach => {
                Value::object(self.each.into_iter().filter_map(|(key, it)| Some((key?.text().ok()?.to_string(), it))))
            }
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn instances(&mut self, module: usize, block: &Block) -> Result<Instances<Scope>> {
        let scope = Scope::of(module);
        let too_many = || block.at.fault(Class::Endless, format!("there are more than {MOST_INSTANCES} instances"));
        match (block.body.attribute("count"), block.body.attribute("for_each")) {
            (None, None) => Ok(Instances { repetition: Repetition::Single, each: vec![(None, scope)] }),
            (Some(_), Some(_)) => Err(block.at.error("count and for_each exclude each other")),
            (Some(count), None) => {
                let invalid = |cause| count.at.error(format!("count: {cause}"));
                let number = self.apart(|this| this.evaluate_known(count, &scope))?.0.whole().map_err(invalid)?;
                let number = usize::try_from(number).map_err(|_| invalid("it is negative".into()))?;
                if number > MOST_INSTANCES {
                    return Err(too_many());
                }
                self.spend(number, &count.at)?;
                let bind = |index: usize| scope.with("count", Value::object([("index".into(), index.into())]), false);
                let each = (0..number).map(|index| (Some(index.into()), bind(index))).collect();
                Ok(Instances { repetition: Repetition::Count, each })
            }
            (None, Some(source)) => {
                let (collection, is_sensitive) = self.apart(|this| this.evaluate_known(source, &scope))?;
                let invalid =
                    || source.at.error(format!("for_each: {}", collection.expected("a map or a set of strings")));
                let pairs = collection.pairs().map_err(|_| invalid())?;
                if matches!(collection.sequence_kind(), Some(SequenceKind::List | SequenceKind::Tuple))
                    || pairs.iter().any(|(key, _)| !matches!(key, Value::Text(_)))
                {
                    return Err(invalid());
                } else if pairs.len() > MOST_INSTANCES {
                    return Err(too_many());
                }
                pairs.iter().try_for_each(|(key, _)| self.spend_on(key, &source.at))?;
                let bind = |(key, value): (Value, Value)| {
                    let each = Value::object([("key".into(), key.clone()), ("value".into(), value)]);
                    (Some(key), scope.with("each", each, is_sensitive))
                };
                Ok(Instances { repetition: Repetition::ForEach, each: pairs.into_iter().map(bind).collect() })
            }
        }
    }

    /// Converts every resource of a module and of those that it calls.
    pub(super) fn finish_module(&mut self, module: usize) -> Result<()> {
        if self.finished_modules.contains(&module) {
            return Ok(());
        }
        let config = self.modules[module].config.clone();
        self.note_declared_providers(module)?;
        self.validate_variables(module)?;
        // A namespace is often named without a reference, and must still come first.
        let mut resources: Vec<_> = config.all("resource").collect();
        resources.sort_by_key(|(address, _)| !address.starts_with("kubernetes_namespace"));
        for (address, block) in resources {
            self.declared(module, address, &block.at)?;
        }
        for (address, block) in config.all("module") {
            self.finish_call(module, address, block)?;
        }
        self.finished_modules.insert(module);
        Ok(())
    }

    fn finish_call(&mut self, module: usize, address: &str, block: &Block) -> Result<()> {
        match self.children(module, address, block)? {
            Some(children) => children.each.iter().try_for_each(|(_, child)| self.finish_module(*child)),
            None => Ok(()),
        }
    }

    /// Converts what `depends_on` names.
    pub(super) fn wait_for_dependencies(&mut self, module: usize, block: &Block) -> Result<()> {
        let Some(list) = block.body.attribute("depends_on") else { return Ok(()) };
        let Node::Tuple(items) = &*list.node else { return Err(list.at.error("depends_on must be a list")) };
        let config = self.modules[module].config.clone();
        for item in items {
            let written = item.unquoted()?.address().ok_or_else(|| item.at.error("depends_on takes references"))?;
            let length = if written.starts_with("data.") || written.starts_with("ephemeral.") { 3 } else { 2 };
            let address = written.split(['.', '[']).take(length).collect::<Vec<_>>().join(".");
            self.apart(|this| match config.get(&address) {
                Some(call) if call.name == "module" => {
                    this.deeper(&item.at, |it| it.finish_call(module, &address, call))
                }
                _ => this.declared(module, &address, &item.at).map(drop),
            })?;
        }
        Ok(())
    }

    /// The instances of a module call; none if its source is not a local folder.
    fn children(&mut self, module: usize, address: &str, block: &Block) -> Result<Option<Rc<Instances<usize>>>> {
        self.once(module, &format!("{address} (instances)"), &block.at, |this| {
            this.expand(module, address, block).map(|()| Value::Null)
        })?;
        Ok(self.calls.get(&(module, address.into())).cloned())
    }

    fn expand(&mut self, module: usize, address: &str, block: &Block) -> Result<()> {
        let parent = self.modules[module].clone();
        let source = block.body.attribute("source").ok_or_else(|| block.at.error("source is required"))?;
        let source = self.evaluate_known(source, &Scope::of(module))?.text().map_err(|cause| source.at.error(cause))?;
        if !matches!(source.split('/').next(), Some("." | "..")) {
            let reason = "its source is not a local folder, so any objects in it are left out";
            self.skip(&format!("{}{address}", parent.prefix), reason, &block.at);
            return Ok(());
        } else if parent.depth >= DEEPEST_MODULE {
            return Err(block.at.fault(Class::Endless, "modules are nested too deeply; does one call itself?"));
        }
        let folder = clean(&format!("{}/{source}", parent.folder));
        let config = match self.configs.get(&folder) {
            Some(config) => config.clone(),
            None => Config::of_folder(self.files, &folder).map_err(|error| block.at.error(error))?.into(),
        };
        self.configs.insert(folder.clone(), Rc::clone(&config));
        for (name, argument) in
            block.body.attributes.iter().filter(|(name, _)| !CALL_ARGUMENTS.contains(&name.as_str()))
        {
            let variable = format!("var.{name}");
            config.get(&variable).ok_or_else(|| config.undeclared(&variable, &argument.at))?;
        }
        self.wait_for_dependencies(module, block)?;
        let children = self.instances(module, block)?.map(|key, scope| {
            let prefix = format!("{}{address}{key}.", parent.prefix);
            self.spend(100 + prefix.len() + 10 * config.len(), &block.at)?;
            let caller = Some(Caller { module, block: block.clone(), scope: scope.clone() });
            let (config, folder) = (config.clone(), folder.clone());
            self.modules.push(Module { config, folder, prefix, caller, depth: parent.depth + 1 }.into());
            Ok(self.modules.len() - 1)
        })?;
        self.calls.insert((module, address.into()), children.into());
        Ok(())
    }

    /// Evaluates only the output that is named, so that two modules can feed each other.
    pub(super) fn module_reference(
        &mut self,
        module: usize,
        address: &str,
        steps: &[Step],
        scope: &Scope,
        at: &Place,
    ) -> Result<Value> {
        let config = self.modules[module].config.clone();
        let block = config.get(address).ok_or_else(|| config.undeclared(address, at))?;
        if let Some(children) = self.children(module, address, block)? {
            let (key, rest) = match steps {
                _ if children.repetition == Repetition::Single => (None, steps),
                [Step::Index(key), rest @ ..] => (Some(self.evaluate(key, scope)?), rest),
                [Step::LegacyIndex(index), rest @ ..] => (Some((*index).into()), rest),
                _ => (None, steps),
            };
            let found = children.each.binary_search_by(|(own, _)| match (own, &key) {
                (Some(own), Some(key)) => own.order(key),
                _ => own.is_some().cmp(&key.is_some()),
            });
            if let (Ok(position), [Step::Attribute(name), rest @ ..]) = (found, rest) {
                let (child, output) = (children.each[position].1, format!("output.{name}"));
                if self.modules[child].config.get(&output).is_none() {
                    return Err(at.error(format!("{address} has no output {name}")));
                }
                let value = self.declared(child, &output, at)?;
                return self.traverse(value, rest, scope, at);
            }
        }
        let whole = self.declared(module, address, at)?;
        self.traverse(whole, steps, scope, at)
    }

    pub(super) fn all_outputs(&mut self, module: usize, address: &str, block: &Block) -> Result<Value> {
        let Some(children) = self.children(module, address, block)? else {
            let address = format!("{}{address}", self.modules[module].prefix);
            return Ok(self.unknown(address, "comes from a module that is not local", &block.at));
        };
        let outputs = children.map(|_, child| {
            let config = self.modules[*child].config.clone();
            let output =
                |(address, it): (&str, &Block)| Ok((it.labels[0].clone(), self.declared(*child, address, &it.at)?));
            config.all("output").map(output).collect::<Result<Entries>>().map(Value::object)
        })?;
        Ok(outputs.into_value())
    }
}
