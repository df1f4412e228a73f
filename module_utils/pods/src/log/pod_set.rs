//! The Pods in which a wait looks for its line. A change to one Pod costs the same however many there are.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use plan::typed::Pod;

use super::revision::{CurrentRevision, DesiredPods};
use crate::choice::{PodChoice, Rank, rank};

/// In which of the matching Pods the line must appear.
#[derive(Clone, Copy, PartialEq)]
pub enum PodScope {
    /// In the Pod of the best rank.
    OnePod,
    /// In every Pod.
    AllPods,
}

/// The place of a Pod among the eligible ones. The least is the best.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
struct SortKey {
    /// A failed Pod comes last, or a Job's first try would be taken for the one that succeeded after it.
    has_failed: bool,
    rank: Rank,
    name: String,
}

/// The Pods of a choice, sorted by whether the line may appear in them.
pub struct PodSet<'a> {
    choice: &'a PodChoice,
    scope: PodScope,
    desired: DesiredPods,
    /// All Pods of the choice, by name.
    pods: HashMap<String, Rc<Pod>>,
    /// The Pods in which the line may appear.
    eligible: BTreeSet<SortKey>,
    /// The names of the Pods that would be eligible, if they were of the current revision.
    outdated: HashSet<String>,
}

impl<'a> PodSet<'a> {
    pub fn new(choice: &'a PodChoice, scope: PodScope) -> Self {
        let desired = DesiredPods::default();
        Self { choice, scope, desired, pods: HashMap::new(), eligible: BTreeSet::new(), outdated: HashSet::new() }
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.pods.keys().cloned()
    }

    /// Records which Pods the workload asks for, and returns whether that has changed.
    pub fn set_desired(&mut self, desired: DesiredPods) -> bool {
        if self.desired == desired {
            return false;
        }
        self.desired = desired;
        // Whether a Pod is eligible depends on what is desired, so each is sorted anew.
        for (name, pod) in self.pods.clone() {
            self.put(&name, Some(pod));
        }
        true
    }

    /// Records the present state of the Pod `name`; `None` if it has gone.
    pub fn put(&mut self, name: &str, pod: Option<Rc<Pod>>) {
        if let Some(old) = self.pods.remove(name) {
            self.eligible.remove(&sort_key(&old));
            self.outdated.remove(name);
        }
        let Some(pod) = pod else { return };
        self.pods.insert(name.into(), pod.clone());
        // A Pod that is terminating, or that has failed and so is replaced, may never print the line.
        let is_replaced = self.desired.replicas.is_some() && pod.phase() == "Failed";
        if matches!(self.choice, PodChoice::Matching(_)) && (pod.is_terminating() || is_replaced) {
            return;
        }
        if self.desired.current.includes(&pod) {
            self.eligible.insert(sort_key(&pod));
        } else {
            self.outdated.insert(name.into());
        }
    }

    /// The name of the eligible Pod of the best rank.
    pub fn best(&self) -> Option<&str> {
        self.eligible.first().map(|key| key.name.as_str())
    }

    /// The Pod of this name, if the line must appear in it.
    pub fn counted(&self, name: &str) -> Option<&Rc<Pod>> {
        let pod = self.pods.get(name)?;
        let is_counted = match self.scope {
            PodScope::OnePod => self.best() == Some(name),
            PodScope::AllPods => self.eligible.contains(&sort_key(pod)),
        };
        if is_counted { Some(pod) } else { None }
    }

    /// A message that says which Pods are missing; `None` if all are there.
    pub fn shortfall(&self, namespace: &str) -> Option<String> {
        let matching = match self.choice {
            PodChoice::Named(name) if self.pods.is_empty() => {
                return Some(format!("Pod {namespace}/{name} does not exist"));
            }
            PodChoice::Named(_) => return None,
            PodChoice::Matching(matching) => matching,
        };
        let held_back = self.desired.partition.min(self.outdated.len());
        let needed = match (self.scope, self.desired.replicas) {
            (PodScope::AllPods, Some(replicas)) => replicas.saturating_sub(held_back).max(1),
            _ => 1,
        };
        let present = self.eligible.len();
        if present >= needed {
            return None;
        }
        if self.outdated.is_empty() && present == 0 {
            return Some(format!("{:#}", matching.no_pods_error(namespace)));
        }
        if self.outdated.is_empty() {
            return Some(format!("Only {present} of {needed} Pods match selector {}", matching.selector.as_str()));
        }
        let shortfall = match self.desired.current {
            CurrentRevision::Unknown(reason) => format!("No Pod is known to be of its current revision: {reason}"),
            _ => format!("Only {present} of {needed} Pods are of its current revision"),
        };
        Some(format!("{:#}", matching.with_owner(anyhow::anyhow!(shortfall))))
    }
}

fn sort_key(pod: &Pod) -> SortKey {
    SortKey { has_failed: pod.phase() == "Failed", rank: rank(pod), name: pod.name.clone() }
}
