//! The state of one conversion.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use manifest::ObjectId;

use super::ignored::Ignored;
use super::instances::Instances;
use super::missing::Missing;
use super::module_instance::ModuleInstance;
use super::occurrences::Occurrence;
use super::supplied::Supplied;
use crate::config::Config;
use crate::conversion::{Conversion, Inputs, Skipped};
use crate::error::{Class, Place, Result};
use crate::files::Files;
use crate::installed::Installed;
use crate::mapping::fields::Destination;
use crate::state::State;
use crate::value::Value;

/// By resource type, API type and the provider's name.
type FieldCache = HashMap<(&'static str, &'static str, String), Option<Destination>>;

pub(crate) struct Evaluator<'a> {
    pub(super) files: &'a Files<'a>,
    pub(super) inputs: &'a Inputs,
    /// By name.
    pub(super) given: HashMap<String, GivenVariable>,
    pub(super) supplied: Supplied,
    pub(super) state: State,
    pub(super) missing: Missing,
    pub(super) ignored: Ignored,
    /// By address, the instances of other providers' resources that both the configuration and the state describe.
    pub(super) foreign: HashMap<String, Occurrence>,
    /// It is read when the first module needs it.
    pub(super) installed: Option<Installed>,
    /// By folder, whether a module, or one that it calls, has a resource that is converted.
    pub(super) holds_objects: HashMap<String, bool>,
    /// By folder, so that a module that is called twice is parsed once.
    pub(super) configs: HashMap<String, Rc<Config>>,
    /// A module is known by its index here. The root module is the first.
    pub(super) modules: Vec<Rc<ModuleInstance>>,
    /// The instances of each module call, by the calling module and the call's address.
    pub(super) calls: HashMap<(usize, String), Rc<Instances<usize>>>,
    /// By module and address.
    pub(super) progress: HashMap<(usize, String), Progress>,
    /// The addresses being evaluated, outermost first, to name a cycle.
    pub(super) in_progress: Vec<String>,
    pub(super) converted_modules: HashSet<usize>,
    /// By provider, its configurations that were met so far.
    pub(super) providers: BTreeMap<&'static str, BTreeSet<String>>,
    /// The position of each object among the converted ones, to refuse a second one.
    pub(super) positions: HashMap<ObjectId, usize>,
    pub(super) warned: HashSet<String>,
    pub(super) conversion: Conversion,
    pub(super) steps: usize,
    pub(super) depth: usize,
    pub(super) template_depth: usize,
    /// Whether what is being evaluated has read a sensitive value.
    pub(super) is_sensitive: bool,
    pub(super) is_quiet: bool,
    pub(super) field_cache: FieldCache,
}

/// A value for a variable of the root module.
#[derive(Clone)]
pub(super) struct GivenVariable {
    pub value: Value,
    pub at: Place,
    /// Whether a text is an expression if the variable wants a collection, as with `-var`.
    pub may_be_expression: bool,
}

pub(super) enum Progress {
    InProgress,
    /// The value, and whether it is sensitive.
    Done(Result<(Value, bool)>),
}

impl<'a> Evaluator<'a> {
    pub fn new(files: &'a Files<'a>, inputs: &'a Inputs, config: Config) -> Result<Self> {
        let supplied = Supplied::parse(&inputs.values)?;
        let state = match &inputs.state_file {
            Some(path) => State::read(path, &inputs.carried_files)?,
            None => State::default(),
        };
        Ok(Self {
            files,
            inputs,
            given: HashMap::new(),
            supplied,
            state,
            missing: Missing::default(),
            ignored: Ignored::default(),
            foreign: HashMap::new(),
            installed: None,
            holds_objects: HashMap::new(),
            configs: HashMap::new(),
            modules: vec![ModuleInstance::root(config).into()],
            calls: HashMap::new(),
            progress: HashMap::new(),
            in_progress: Vec::new(),
            converted_modules: HashSet::new(),
            providers: BTreeMap::new(),
            positions: HashMap::new(),
            warned: HashSet::new(),
            conversion: Conversion::default(),
            steps: 0,
            depth: 0,
            template_depth: 0,
            is_sensitive: false,
            is_quiet: false,
            field_cache: FieldCache::default(),
        })
    }

    pub(super) fn config(&self, module: usize) -> Rc<Config> {
        self.modules[module].folder.config.clone()
    }

    /// Runs `work` and says whether it read a sensitive value, without marking the caller as having done so.
    pub(super) fn track_sensitivity<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, bool)> {
        let outer = std::mem::take(&mut self.is_sensitive);
        let result = work(self);
        let inner = std::mem::replace(&mut self.is_sensitive, outer);
        Ok((result?, inner))
    }

    /// Runs `work` for what it can tell, where a failure need not be the conversion's.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match self.track_sensitivity(work) {
            Ok((result, _)) => Ok(Some(result)),
            Err(error) if error.class == Class::Fatal => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Runs `work`, which no object needs, without the warnings of its own expressions.
    pub(super) fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_quiet, true);
        let result = work(self);
        self.is_quiet = outer;
        result
    }

    pub(super) fn warn(&mut self, at: &Place, warning: impl std::fmt::Display) {
        let warning = format!("{at}: {warning}");
        if !self.is_quiet && self.warned.insert(warning.clone()) {
            self.conversion.warnings.push(warning);
        }
    }

    pub(super) fn skip(&mut self, address: &str, reason: &str, at: &Place) {
        let warning = format!("{at}: {address} is skipped: {reason}");
        if self.warned.insert(warning.clone()) {
            self.conversion.warnings.push(warning);
            self.conversion.skipped.push(Skipped { address: address.into(), reason: reason.into() });
        }
    }
}
