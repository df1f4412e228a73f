//! A node's taints after a change. The list is written back whole, so its entries stay JSON and keep every field.

use anyhow::{Result, ensure};
use manifest::{items, text};
use serde_json::Value;

/// A taint as a task gives it. Its key and its effect identify it.
pub struct Taint {
    /// The taint's key.
    pub key: String,
    /// The taint's value.
    pub value: Option<String>,
    /// The taint's effect. A removal without one covers every effect.
    pub effect: Option<String>,
    /// The taint's `timeAdded`.
    pub time_added: Option<String>,
}

/// What is to happen to a node's taints.
pub enum TaintChange {
    /// Add these taints, and keep the others.
    Add(Vec<Taint>),
    /// Add these taints. If the node lacks one of them, remove all its others.
    Replace(Vec<Taint>),
    /// Remove these taints.
    Remove(Vec<Taint>),
}

/// The taints of `node`.
pub fn of(node: &Value) -> &[Value] {
    items(&node["spec"]["taints"])
}

impl TaintChange {
    /// Refuses taints that cannot be added.
    pub fn check(&self) -> Result<()> {
        let (Self::Add(taints) | Self::Replace(taints)) = self else { return Ok(()) };
        for (index, taint) in taints.iter().enumerate() {
            ensure!(taint.effect.is_some(), "the taint {} needs an effect", taint.key);
            let contradicts = |other: &Taint| taint.matches(&other.to_json()) && other.to_json() != taint.to_json();
            ensure!(!taints[..index].iter().any(contradicts), "the taint {} is given with two values", taint.key);
        }
        Ok(())
    }

    /// The taints that a node with `live_taints` has after the change.
    pub fn applied_to(&self, live_taints: &[Value]) -> Vec<Value> {
        let (Self::Add(given) | Self::Replace(given) | Self::Remove(given)) = self;
        let is_given = |live: &Value| given.iter().any(|taint| taint.matches(live));
        let lacks_one = given.iter().any(|taint| !live_taints.iter().any(|live| taint.matches(live)));
        let mut taints = live_taints.to_vec();
        match self {
            Self::Remove(_) => {
                taints.retain(|live| !is_given(live));
                return taints;
            }
            Self::Replace(_) if lacks_one => taints.retain(is_given),
            Self::Replace(_) | Self::Add(_) => {}
        }
        for taint in given {
            match taints.iter_mut().find(|live| taint.matches(live)) {
                // A new time alone is no change.
                Some(live) if text(&live["value"]) == taint.value.as_deref().unwrap_or_default() => {}
                Some(live) => *live = taint.to_json(),
                None => taints.push(taint.to_json()),
            }
        }
        taints
    }
}

impl Taint {
    fn matches(&self, live: &Value) -> bool {
        live["key"] == self.key && self.effect.as_ref().is_none_or(|effect| live["effect"] == *effect)
    }

    fn to_json(&self) -> Value {
        let fields = [
            ("key", self.key.as_str()),
            ("value", self.value.as_deref().unwrap_or_default()),
            ("effect", self.effect.as_deref().unwrap_or_default()),
            ("timeAdded", self.time_added.as_deref().unwrap_or_default()),
        ];
        fields.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }
}
