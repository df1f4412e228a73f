//! The state of one conversion.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::budget::Budget;
use super::converted::Converted;
use super::evaluations::Evaluations;
use super::ignore_changes::IgnoreChanges;
use super::missing::MissingValues;
use super::module_table::ModuleTable;
use super::scope::ExpandedBlock;
use super::supplied::SuppliedValues;
use super::warnings::Warnings;
use crate::config::Config;
use crate::conversion::Inputs;
use crate::error::{Class, Location, Result};
use crate::files::Files;
use crate::mapping::fields::Destination;
use crate::stack::with_stack;
use crate::state::State;
use crate::value::Value;

/// Where each member of a block goes, by resource type, API type and the provider's name for the member.
type FieldCache = HashMap<(&'static str, &'static str, String), Option<Destination>>;

pub(crate) struct Evaluator<'a> {
    pub(super) files: &'a Files<'a>,
    pub(super) inputs: &'a Inputs,
    /// The values for the root module's variables, by name.
    pub(super) given: HashMap<String, GivenVariable>,
    pub(super) supplied: SuppliedValues,
    pub(super) state: State,

    pub(super) modules: ModuleTable,
    pub(super) evaluations: Evaluations,
    pub(super) ignored: IgnoreChanges,
    /// By address, the instances of other providers' resources that both the configuration and the state describe.
    pub(super) unconverted_resources: HashMap<String, ExpandedBlock>,
    /// By provider, its configurations that were met so far.
    pub(super) providers: BTreeMap<&'static str, BTreeSet<String>>,
    pub(super) field_cache: FieldCache,
    pub(super) budget: Budget,
    /// Whether what is being evaluated has read a sensitive value.
    pub(super) is_sensitive: bool,

    pub(super) converted: Converted,
    pub(super) missing: MissingValues,
    pub(super) warnings: Warnings,
}

/// A value for a variable of the root module.
#[derive(Clone)]
pub(super) struct GivenVariable {
    pub value: Value,
    pub at: Location,
    pub source: VariableSource,
}

/// Where a variable's value came from, which decides whether a string is parsed as an expression.
#[derive(Clone, Copy)]
pub(super) enum VariableSource {
    Environment,
    File,
    /// The option `vars`.
    Task,
}

impl<'a> Evaluator<'a> {
    pub fn new(files: &'a Files<'a>, inputs: &'a Inputs, config: Config) -> Result<Self> {
        let supplied = SuppliedValues::parse(&inputs.values)?;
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
            modules: ModuleTable::new(config),
            evaluations: Evaluations::default(),
            ignored: IgnoreChanges::default(),
            unconverted_resources: HashMap::new(),
            providers: BTreeMap::new(),
            field_cache: FieldCache::default(),
            budget: Budget::default(),
            is_sensitive: false,
            converted: Converted::default(),
            missing: MissingValues::default(),
            warnings: Warnings::default(),
        })
    }

    /// Runs `work` one level deeper in the recursion.
    pub(super) fn nested<T>(&mut self, at: &Location, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.enter(at)?;
        let result = with_stack(|| work(self));
        self.budget.leave();
        result
    }

    /// Runs `work` and says whether it read a sensitive value, without marking the caller as having done so.
    pub(super) fn track_sensitivity<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, bool)> {
        let outer = std::mem::take(&mut self.is_sensitive);
        let result = work(self);
        let inner = std::mem::replace(&mut self.is_sensitive, outer);
        Ok((result?, inner))
    }

    /// Runs `work` for what it can tell. A failure gives none, unless it is fatal.
    pub(super) fn speculate<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match self.track_sensitivity(work) {
            Ok((result, _)) => Ok(Some(result)),
            Err(error) if error.class == Class::Fatal => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Runs `work`, which no object needs, without the warnings of its own expressions.
    pub(super) fn without_warnings<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_muted = self.warnings.set_muted(true);
        let result = work(self);
        self.warnings.set_muted(was_muted);
        result
    }

    /// Notes as missing what `value`, which an object needs, waits for. Returns an unknown value if that is anything.
    pub(super) fn require_known(&mut self, value: &Value, at: &Location) -> Result<Option<Value>> {
        self.budget.spend_on(value, at)?;
        let unknown = Value::unknown_among([value]);
        if let Some(Value::Unknown(unknown)) = &unknown {
            self.missing.add(unknown);
        }
        Ok(unknown)
    }

    /// The unknown result of computing with `values`, one of which is unknown.
    pub(super) fn unknown_from(&mut self, values: &[Value], at: &Location) -> Result<Value> {
        for value in values {
            if value.summary().has_unknown {
                self.budget.spend_on(value, at)?;
            }
        }
        Value::unknown_among(values).ok_or_else(|| at.error_of_class(Class::Fatal, "a value is not known"))
    }
}
