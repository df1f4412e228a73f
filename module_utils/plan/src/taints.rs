//! A node's taints after a change. The list is written back whole, so its entries stay JSON and keep every field.

use anyhow::{Result, ensure};
use manifest::{items, text};
use serde_json::Value;

/// A taint as a task gives it. It is known by its key and its effect.
pub struct Taint {
    /// Its key.
    pub key: String,
    /// Its value.
    pub value: Option<String>,
    /// Its effect. A removal without one covers every effect.
    pub effect: Option<String>,
    /// The time to record with it.
    pub time_added: Option<String>,
}

/// What is to happen to a node's taints.
pub enum TaintChange {
    /// The node is to have these too.
    Add(Vec<Taint>),
    /// The same, but if the node lacks one of these, all its others go.
    Replace(Vec<Taint>),
    /// The node is not to have these.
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
            let contradicts = |other: &Taint| taint.is(&other.to_json()) && other.to_json() != taint.to_json();
            ensure!(!taints[..index].iter().any(contradicts), "the taint {} is given with two values", taint.key);
        }
        Ok(())
    }

    /// What becomes of the taints `present`.
    pub fn applied_to(&self, present: &[Value]) -> Vec<Value> {
        let (Self::Add(given) | Self::Replace(given) | Self::Remove(given)) = self;
        let is_given = |live: &Value| given.iter().any(|taint| taint.is(live));
        let lacks_one = given.iter().any(|taint| !present.iter().any(|live| taint.is(live)));
        let mut taints = present.to_vec();
        match self {
            Self::Remove(_) => {
                taints.retain(|live| !is_given(live));
                return taints;
            }
            Self::Replace(_) if lacks_one => taints.retain(is_given),
            Self::Replace(_) | Self::Add(_) => {}
        }
        for taint in given {
            match taints.iter_mut().find(|live| taint.is(live)) {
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
    fn is(&self, live: &Value) -> bool {
        live["key"] == self.key && self.effect.as_ref().is_none_or(|effect| live["effect"] == *effect)
    }

    fn to_json(&self) -> Value {
        let optional = [("value", &self.value), ("effect", &self.effect), ("timeAdded", &self.time_added)];
        let given = optional.into_iter().filter_map(|(field, value)| Some((field, value.as_deref()?)));
        given.chain([("key", self.key.as_str())]).filter(|(_, value)| !value.is_empty()).collect()
    }
}
