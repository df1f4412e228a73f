//! Evaluates declarations on demand, each once. A resource is therefore finished after all that it refers to.

mod calls;
mod expressions;
mod modules;
mod providers;
mod references;
mod resources;
mod variables;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use manifest::ObjectId;

use self::modules::{Instances, Module};
use self::references::Supplied;
use self::variables::Given;
use crate::config::Config;
use crate::error::{Class, Place, Result};
use crate::files::Files;
use crate::mapping::FieldCache;
use crate::value::{DEEPEST_VALUE, HEAVIEST_VALUE, Value};
use crate::{Conversion, Inputs, Skipped};

/// The steps that a conversion may take. One is an expression, or this many bytes that are read or made.
const MOST_STEPS: usize = 20_000_000;
const BYTES_PER_STEP: usize = 32;
const DEEPEST_EVALUATION: usize = 20_000;

pub(crate) struct Evaluator<'a> {
    files: &'a Files<'a>,
    inputs: &'a Inputs,
    given: HashMap<String, Given>,
    supplied: BTreeMap<String, Supplied>,
    configs: HashMap<String, Rc<Config>>,
    modules: Vec<Rc<Module>>,
    /// Both by module and address.
    calls: HashMap<(usize, String), Rc<Instances<usize>>>,
    settled: HashMap<(usize, String), Slot>,
    in_progress: Vec<String>,
    finished_modules: HashSet<usize>,
    providers: BTreeSet<String>,
    owners: HashMap<ObjectId, String>,
    warned: HashSet<String>,
    conversion: Conversion,
    steps: usize,
    depth: usize,
    template_depth: usize,
    /// Whether what is being evaluated has read a sensitive value.
    pub is_sensitive: bool,
    pub fields: FieldCache,
}

enum Slot {
    InProgress,
    Done(Result<(Value, bool)>),
}

/// Where an expression is evaluated.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// None in a template file or a file of variables, which see no declarations.
    module: Option<usize>,
    bindings: Option<Rc<Binding>>,
}

struct Binding {
    name: String,
    value: Value,
    is_sensitive: bool,
    outer: Option<Rc<Binding>>,
}

impl Scope {
    fn of(module: usize) -> Self {
        Self { module: Some(module), bindings: None }
    }

    pub fn with(&self, name: &str, value: Value, is_sensitive: bool) -> Self {
        let binding = Binding { name: name.into(), value, is_sensitive, outer: self.bindings.clone() };
        Self { module: self.module, bindings: Some(binding.into()) }
    }

    fn find(&self, name: &str) -> Option<&Binding> {
        std::iter::successors(self.bindings.as_deref(), |it| it.outer.as_deref()).find(|it| it.name == name)
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(files: &'a Files<'a>, inputs: &'a Inputs, config: Config) -> Result<Self> {
        Ok(Self {
            files,
            inputs,
            given: HashMap::new(),
            supplied: references::supplied(&inputs.values)?,
            configs: HashMap::new(),
            modules: vec![Module::root(config).into()],
            calls: HashMap::new(),
            settled: HashMap::new(),
            in_progress: Vec::new(),
            finished_modules: HashSet::new(),
            providers: BTreeSet::new(),
            owners: HashMap::new(),
            warned: HashSet::new(),
            conversion: Conversion::default(),
            steps: 0,
            depth: 0,
            template_depth: 0,
            is_sensitive: false,
            fields: FieldCache::default(),
        })
    }

    pub fn convert(mut self) -> Result<Conversion> {
        self.gather_variables()?;
        self.finish_module(0)?;
        self.check_provider_choice()?;
        for module in 0..self.modules.len() {
            self.check_unused(module)?;
        }
        let unused = self.supplied.values().filter(|it| !it.is_used);
        self.conversion.warnings.extend(unused.map(|it| format!("values: nothing needed {}", it.written)));
        Ok(self.conversion)
    }

    /// What no object needs may be missing or beyond this crate, but not wrong.
    fn check_unused(&mut self, module: usize) -> Result<()> {
        let config = self.modules[module].config.clone();
        for (kind, counts_from) in [("variable", Class::Invalid), ("local", Class::Endless)] {
            for (address, block) in config.all(kind) {
                match self.declared(module, address, &block.at) {
                    Err(error) if error.class >= counts_from => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The value of what `module` declares at `address`.
    fn declared(&mut self, module: usize, address: &str, at: &Place) -> Result<Value> {
        let config = self.modules[module].config.clone();
        let block = config.get(address).ok_or_else(|| config.undeclared(address, at))?;
        self.once(module, address, at, |this| match block.name.as_str() {
            "variable" => this.variable(module, address, block),
            "resource" => this.resource(module, address, block),
            "module" => this.all_outputs(module, address, block),
            "local" | "output" => {
                this.wait_for_dependencies(module, block)?;
                this.is_sensitive = this.flag(block, "sensitive")?.unwrap_or(false);
                let value = block.body.attribute("value").ok_or_else(|| block.at.error("value is required"))?;
                this.evaluate(value, &Scope::of(module))
            }
            _ => {
                let address = format!("{}{address}", this.modules[module].prefix);
                Ok(this.unknown(address, "comes from a data source", at))
            }
        })
    }

    /// Runs `work` the first time that `name` is asked for, and fails if it asks for itself.
    fn once(
        &mut self,
        module: usize,
        name: &str,
        at: &Place,
        work: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let key = (module, name.to_owned());
        let address = |this: &Self| format!("{}{name}", this.modules[module].prefix);
        let outcome = match self.settled.get(&key) {
            Some(Slot::Done(outcome)) => outcome.clone(),
            Some(Slot::InProgress) => {
                let address = address(self);
                let start = self.in_progress.iter().rposition(|it| *it == address).unwrap_or(0);
                let path = self.in_progress[start..].join(" -> ");
                return Err(at.fault(Class::Endless, format!("there is a cycle: {path} -> {address}")));
            }
            None => {
                self.settled.insert(key.clone(), Slot::InProgress);
                self.in_progress.push(address(self));
                // `try` does not hide the failure of something that it refers to.
                let outcome = self.apart(|this| this.deeper(at, work)).map_err(|error| match error.class {
                    Class::Value => error.at_least(Class::Invalid),
                    _ => error,
                });
                self.in_progress.pop();
                self.settled.insert(key, Slot::Done(outcome.clone()));
                outcome
            }
        };
        let (value, is_sensitive) = outcome?;
        self.is_sensitive |= is_sensitive;
        Ok(value)
    }

    /// Runs `work` and says whether it read a sensitive value, without marking the caller as having done so.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, bool)> {
        let outer = std::mem::take(&mut self.is_sensitive);
        let outcome = work(self);
        let inner = std::mem::replace(&mut self.is_sensitive, outer);
        Ok((outcome?, inner))
    }

    fn deeper<T>(&mut self, at: &Place, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1, at)?;
        if self.depth >= DEEPEST_EVALUATION {
            return Err(at.fault(Class::Endless, "references are nested too deeply"));
        }
        self.depth += 1;
        let outcome = crate::with_stack(|| work(self));
        self.depth -= 1;
        outcome
    }

    pub fn spend(&mut self, steps: usize, at: &Place) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        match self.steps > MOST_STEPS {
            true => Err(at.fault(Class::Endless, format!("the configuration takes more than {MOST_STEPS} steps"))),
            false => Ok(()),
        }
    }

    /// Pays for walking the whole of `value`.
    pub fn spend_on(&mut self, value: &Value, at: &Place) -> Result<()> {
        self.spend(value.summary().weight / BYTES_PER_STEP, at)
    }

    pub fn warn(&mut self, at: &Place, warning: impl std::fmt::Display) {
        let warning = format!("{at}: {warning}");
        if self.warned.insert(warning.clone()) {
            self.conversion.warnings.push(warning);
        }
    }

    fn skip(&mut self, address: &str, reason: &str, at: &Place) {
        self.warn(at, format!("{address} is skipped: {reason}"));
        self.conversion.skipped.push(Skipped { address: address.into(), reason: reason.into() });
    }
}

fn bounded(value: Value, at: &Place) -> Result<Value> {
    let summary = value.summary();
    match summary.weight > HEAVIEST_VALUE || summary.depth > DEEPEST_VALUE {
        true => Err(at.fault(Class::Endless, "the value is too large or too deeply nested")),
        false => Ok(value),
    }
}
