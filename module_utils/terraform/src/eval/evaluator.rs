//! The state of one conversion.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use manifest::ObjectId;

use super::instances::Instances;
use super::module_instance::ModuleInstance;
use super::supplied::{self, SuppliedValue};
use crate::config::Config;
use crate::conversion::{Conversion, Inputs, Skipped};
use crate::error::{Place, Result};
use crate::files::Files;
use crate::mapping::fields::Destination;
use crate::value::Value;

/// By resource type, API type and the provider's name.
type FieldCache = HashMap<(&'static str, &'static str, String), Option<Destination>>;

pub(crate) struct Evaluator<'a> {
    pub(super) files: &'a Files<'a>,
    pub(super) inputs: &'a Inputs,
    /// By name.
    pub(super) given: HashMap<String, GivenVariable>,
    pub(super) supplied: BTreeMap<String, SuppliedValue>,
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
    /// The configurations of the Kubernetes provider that were met so far.
    pub(super) providers: BTreeSet<String>,
    /// The address that made each object, to refuse a second one.
    pub(super) owners: HashMap<ObjectId, String>,
    pub(super) warned: HashSet<String>,
    pub(super) conversion: Conversion,
    pub(super) steps: usize,
    pub(super) depth: usize,
    pub(super) template_depth: usize,
    /// Whether what is being evaluated has read a sensitive value.
    pub(super) is_sensitive: bool,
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
        Ok(Self {
            files,
            inputs,
            given: HashMap::new(),
            supplied: supplied::parse(&inputs.values)?,
            configs: HashMap::new(),
            modules: vec![ModuleInstance::root(config).into()],
            calls: HashMap::new(),
            progress: HashMap::new(),
            in_progress: Vec::new(),
            converted_modules: HashSet::new(),
            providers: BTreeSet::new(),
            owners: HashMap::new(),
            warned: HashSet::new(),
            conversion: Conversion::default(),
            steps: 0,
            depth: 0,
            template_depth: 0,
            is_sensitive: false,
            field_cache: FieldCache::default(),
        })
    }

    /// Runs `work` and says whether it read a sensitive value, without marking the caller as having done so.
    pub(super) fn track_sensitivity<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, bool)> {
        let outer = std::mem::take(&mut self.is_sensitive);
        let result = work(self);
        let inner = std::mem::replace(&mut self.is_sensitive, outer);
        Ok((result?, inner))
    }

    pub(super) fn warn(&mut self, at: &Place, warning: impl std::fmt::Display) {
        let warning = format!("{at}: {warning}");
        if self.warned.insert(warning.clone()) {
            self.conversion.warnings.push(warning);
        }
    }

    pub(super) fn skip(&mut self, address: &str, reason: &str, at: &Place) {
        self.warn(at, format!("{address} is skipped: {reason}"));
        self.conversion.skipped.push(Skipped { address: address.into(), reason: reason.into() });
    }
}
