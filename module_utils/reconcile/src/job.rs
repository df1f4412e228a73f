//! Runs a Job: creates it in the place of one that has ended, and follows it to its own end.

use anyhow::{Context, Result, anyhow, bail, ensure};
use cluster::Address;
use manifest::definition::{Defaults, Definition, Definitions};
use manifest::{Object, items};
use plan::Update;
use pods::log::{JobLog, JobOutput};
use tokio::time::Instant;

use crate::converge::{self, NAME_TAKEN};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::outcome::{Change, Outcome, Report};
use crate::preview;
use crate::select::{self, Kind, KindRef, Selection, Target, unknown_kind};
use crate::wait::{Wait, Waiter};

/// Where a Job comes from.
pub enum JobSource {
    /// Definitions, which must come to one Job.
    Defined(Definitions),
    /// The template of a CronJob.
    CronJob {
        /// The CronJob's kind and namespace.
        kind: KindRef,
        /// The CronJob's name.
        name: String,
        /// The name for the Job.
        job_name: String,
    },
}

/// What became of a Job.
pub struct JobRun {
    /// How the Job was created, and how the wait for it ended.
    pub report: Report,
    /// What its container has printed, and how that ended; `None` if none was seen to start.
    pub output: Option<JobOutput>,
}

/// Starts the Job, and with `wait` follows it and the log of `container`. An error means that nothing was written.
pub async fn run(engine: &Engine, source: JobSource, container: Option<&str>, wait: Option<&Wait>) -> Result<JobRun> {
    let target = only_job(engine, source).await?;
    let Kind::Served(resource) = &target.kind else { return Err(unknown_kind(&engine.cluster, &target.desired).await) };
    if let Some(name) = container {
        let containers = items(&target.desired["spec"]["template"]["spec"]["containers"]);
        ensure!(containers.iter().any(|own| own["name"] == name), "{} has no container {name}", target.desired.id());
    }
    let mut report = start(engine, &target).await?;
    let (Some(wait), Outcome::Created(job) | Outcome::Recreated(Change { after: job, .. })) = (wait, &report.outcome)
    else {
        return Ok(JobRun { report, output: None });
    };
    if engine.task.check_mode {
        return Ok(JobRun { report, output: None });
    }
    let log = JobLog::new(&engine.cluster, job, container, &engine.task);
    let waiter = Waiter { engine, wait, began: Instant::now(), timed_out: "Timed out waiting, and the Job runs on" };
    let waited = tokio::select! {
        waited = waiter.until_job_ends(resource, job) => waited,
        never = log.record() => match never {},
    };
    let output = log.output(waited.error.is_none()).await;
    report.waited = Some(waited);
    Ok(JobRun { report, output })
}

async fn only_job(engine: &Engine, source: JobSource) -> Result<Target> {
    let definitions = match source {
        JobSource::Defined(definitions) => definitions,
        JobSource::CronJob { kind, name, job_name } => {
            let address = kind.object(&engine.cluster, &name).await?;
            let cron_job = preview::read_source(engine, &address).await?;
            let cron_job = cron_job.with_context(|| format!("{} does not exist", address.id()))?;
            let object = plan::job::from_cron_job(&cron_job, &job_name)?;
            Definitions {
                each: vec![Definition { place: "from_cronjob".into(), object }],
                defaults: Defaults::default(),
            }
        }
    };
    let mut targets = Selection::Definitions(definitions).targets(engine).await?;
    select::normalize(engine, &mut targets).await;
    let count = targets.len();
    let Some(target) = targets.pop().filter(|_| count == 1) else {
        bail!("The definition holds {count} objects, and k8s_job runs one Job; give the others to k8s");
    };
    let id = target.desired.id();
    ensure!(target.desired.is("batch", "Job"), "{id} is no Job; use k8s, or for a CronJob's Job from_cronjob");
    Ok(target)
}

/// Creates the Job of `target`, and first deletes one of its name that has ended.
async fn start(engine: &Engine, target: &Target) -> Result<Report> {
    let Target { kind, desired, .. } = target;
    let id = desired.id();
    let instructions = Instructions::from(Intent::Created(Update::default()));
    let old = match kind.resource() {
        Some(resource) if !desired.name().is_empty() => {
            preview::read_source(engine, &Address::of(resource, desired).with_context(|| id.clone())?).await?
        }
        Some(_) | None => None,
    };
    // A creation waits by itself for a Job that is being deleted.
    let Some(old) = old.filter(|old| !old.is_terminating()) else {
        let created = converge::run(engine, &instructions, std::slice::from_ref(target)).await?.each.pop();
        return match created.with_context(|| format!("{id}: Failed to create object"))? {
            Report { outcome: Outcome::Unchanged(_), .. } => Err(anyhow!("{id}: {NAME_TAKEN}")),
            report => Ok(report),
        };
    };
    // In check mode, an earlier task would have run it.
    if engine.cluster.foreseen(&id).is_some_and(|foreseen| foreseen.object.as_ref() == Some(&old)) {
        return Ok(engine.report(&id, Ok(Outcome::Recreated(Change { before: old, after: desired.clone() }))));
    }
    ensure!(
        plan::job::has_ended(&old),
        "{id} is still running, so it is not replaced; wait for its end with k8s_info, or delete it with k8s"
    );
    Ok(engine.report(&id, converge::supersede(engine, &instructions, target, old).await))
}
