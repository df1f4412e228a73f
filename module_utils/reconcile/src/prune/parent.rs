//! Reads and writes the Secret that records a set.

use anyhow::{Context, Error, Result};
use cluster::{Address, DeleteParams, Detail, Query, Resource, Selectors, Write};
use manifest::{Object, ObjectId};
use plan::apply_set::{ActiveRun, ApplySet, ParentRecord};
use plan::{Step, Update};
use serde_json::Value;

use crate::engine::Engine;
use crate::write::deletion::{self, Removal};
use crate::write::{Attempt, Guard, Idempotency, Planned, Seen, Written, write_guarded};

/// A run that has not been heard from for this many seconds counts as cut off. It allows for clocks that differ.
const RUN_EXPIRY_SECONDS: i64 = 180;

/// A set, and its parent as it was read.
pub struct Parent {
    pub set: ApplySet,
    /// What the parent records, without the runs that were cut off; `None` for a set that is new.
    pub record: Option<ParentRecord>,
    live: Option<Value>,
    address: Address,
}

/// What is to become of a record.
pub enum Rewrite {
    Keep,
    Put(ParentRecord),
    Delete,
}

impl Parent {
    /// Reads the parent of the set `name`, which need not exist.
    pub async fn read(engine: &Engine, name: &str, namespace: &str) -> Result<Self> {
        let address = Address::new(&Resource::secrets(), namespace, name).context("prune")?;
        let live =
            engine.cluster.get(&address).await.with_context(|| format!("prune: Failed to read {}", address.id()))?;
        let set = ApplySet::new(name, namespace);
        Ok(Self { record: record_in(&set, live.as_ref())?, set, live, address })
    }

    pub fn id(&self) -> ObjectId {
        self.address.id()
    }

    /// The names of the parents beside this one that begin with `prefix`; none if the account may not list them.
    pub async fn neighbours(&self, engine: &Engine, prefix: &str) -> Vec<String> {
        let collection = self.address.collection().clone();
        let query = Query::Matching(collection, Selectors { labels: Some(plan::apply_set::ID.into()), fields: None });
        let listed = engine.cluster.read_raw(&query, Detail::Metadata).await.unwrap_or_default();
        let parents = listed.iter().filter_map(|raw| serde_json::from_str::<Value>(raw.get()).ok());
        parents.map(|parent| parent.name().to_owned()).filter(|name| name.starts_with(prefix)).collect()
    }

    /// Writes what `decide` makes of the record as it is now. `decide` is also told whether anyone has written the
    /// record since it was read.
    pub async fn rewrite(
        &mut self,
        engine: &Engine,
        mut decide: impl FnMut(Option<ParentRecord>, bool) -> Result<Rewrite>,
    ) -> Result<()> {
        let plan = async |attempt: Attempt<'_>| {
            let was_written = attempt.live != self.live.as_ref();
            Ok(match decide(record_in(&self.set, attempt.live)?, was_written)? {
                Rewrite::Keep => None,
                Rewrite::Put(record) => put(&self.set.parent(&record), attempt.live),
                Rewrite::Delete => {
                    deletion::plan(attempt, Removal::Delete, &DeleteParams::default()).map(Planned::at_read_version)
                }
            })
        };
        let seen = Seen::fresh(self.live.clone());
        self.live = match write_guarded(engine, &self.address, seen, Idempotency::Idempotent, plan).await? {
            Written::Done { after: live, .. } | Written::NotNeeded(live) => live,
            Written::Refused { error, .. } | Written::Unsure(error) => {
                return Err(Error::new(error).context(format!("prune: Failed to write {}", self.id())));
            }
        };
        Ok(())
    }
}

/// The time in seconds since 1970, as an [`ActiveRun`] has it.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// The record in a `live` parent, without the runs that were cut off.
fn record_in(set: &ApplySet, live: Option<&Value>) -> Result<Option<ParentRecord>> {
    let Some(live) = live else { return Ok(None) };
    let mut record = set.recorded(live)?;
    let is_cut_off = |run: &ActiveRun| {
        run.last_heartbeat < now() - RUN_EXPIRY_SECONDS || run.process.as_deref().is_some_and(host::identity::has_ended)
    };
    record.runs.retain(|run| !is_cut_off(run));
    Ok(Some(record))
}

/// The write of `parent`. It always names the version that was read, since the new record was made from that one.
fn put(parent: &Value, live: Option<&Value>) -> Option<Planned> {
    let write = match plan::step(parent, live, &Update::default()) {
        Step::Create(new) => Write::Create(new),
        Step::Keep => return None,
        Step::Patch(_) | Step::Replace(_) | Step::ServerSideApply(..) => Write::MergePatch(parent.clone()),
    };
    Some(Planned::new(write, Guard::Version))
}
