//! Which Pods a wait counts. A change to one Pod costs the same however many there are.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use plan::typed::Pod;

use super::Reach;
use super::revision::{Current, Wanted};
use crate::choice::{Choice, Rank, rank};

/// The least is the best. A Pod that has failed comes last, or a Job's first try would stand for the one that
/// succeeded after it.
type Standing = (bool, Rank, String);

pub struct Roster<'a> {
    choice: &'a Choice,
    reach: Reach,
    wanted: Wanted,
    /// All of the choice, by name.
    pods: HashMap<String, Rc<Pod>>,
    /// Those in which the line may appear.
    eligible: BTreeSet<Standing>,
    /// Those that would be, if they were of the current revision.
    outdated: HashSet<String>,
}

impl<'a> Roster<'a> {
    pub fn new(choice: &'a Choice, reach: Reach) -> Self {
        let wanted = Wanted::default();
        Self { choice, reach, wanted, pods: HashMap::new(), eligible: BTreeSet::new(), outdated: HashSet::new() }
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.pods.keys().cloned()
    }

    /// Takes note of what the workload wants now. Returns whether that is new.
    pub fn want(&mut self, wanted: Wanted) -> bool {
        if self.wanted == wanted {
            return false;
        }
        self.wanted = wanted;
        for (name, pod) in self.pods.clone() {
            self.put(&name, Some(pod));
        }
        true
    }

    /// Takes note of a Pod as it is now; `None` if it has gone.
    pub fn put(&mut self, name: &str, pod: Option<Rc<Pod>>) {
        if let Some(old) = self.pods.remove(name) {
            self.eligible.remove(&standing(&old));
            self.outdated.remove(name);
        }
        let Some(pod) = pod else { return };
        self.pods.insert(name.into(), pod.clone());
        // One that is ending, or that has failed and so is replaced, may never print the line.
        let is_ending = pod.is_terminating();
        let is_replaced = self.wanted.replicas.is_some() && pod.phase() == "Failed";
        if matches!(self.choice, Choice::Matching(_)) && (is_ending || is_replaced) {
            return;
        }
        if self.wanted.current.includes(&pod) {
            self.eligible.insert(standing(&pod));
        } else {
            self.outdated.insert(name.into());
        }
    }

    /// The name of the one that stands for them all.
    pub fn best(&self) -> Option<&str> {
        self.eligible.first().map(|(_, _, name)| name.as_str())
    }

    /// The Pod of this name, if the line must appear in it.
    pub fn counted(&self, name: &str) -> Option<&Rc<Pod>> {
        let pod = self.pods.get(name)?;
        let counts = match self.reach {
            Reach::OnePod => self.best() == Some(name),
            Reach::AllPods => self.eligible.contains(&standing(pod)),
        };
        counts.then_some(pod)
    }

    /// Which Pods are missing; `None` if all are there.
    pub fn lack(&self, namespace: &str) -> Option<String> {
        let matching = match self.choice {
            Choice::Named(name) if self.pods.is_empty() => {
                return Some(format!("Pod {namespace}/{name} does not exist"));
            }
            Choice::Named(_) => return None,
            Choice::Matching(matching) => matching,
        };
        let held_back = self.wanted.partition.min(self.outdated.len());
        let needed = match (self.reach, self.wanted.replicas) {
            (Reach::AllPods, Some(replicas)) => replicas.saturating_sub(held_back).max(1),
            _ => 1,
        };
        let present = self.eligible.len();
        if present >= needed {
            return None;
        }
        if self.outdated.is_empty() && present == 0 {
            return Some(format!("{:#}", matching.none_in(namespace)));
        }
        if self.outdated.is_empty() {
            return Some(format!("Only {present} of {needed} Pods match selector {}", matching.selector.as_str()));
        }
        let lack = match self.wanted.current {
            Current::Unknown(why) => format!("No Pod is known to be of its current revision: {why}"),
            _ => format!("Only {present} of {needed} Pods are of its current revision"),
        };
        Some(format!("{:#}", matching.about(anyhow::anyhow!(lack))))
    }
}

fn standing(pod: &Pod) -> Standing {
    (pod.phase() == "Failed", rank(pod), pod.name.clone())
}
