//! What a user can call. Each module is a file with its `Args`, its `Output`, its `EXAMPLES` and `run`.

mod batch;
mod container;
mod diagnose;
pub mod documentation;
mod options;
mod outcome;
mod prune;
mod reconcile;
mod revisions;
mod schemas;
mod snake_case;
mod targets;
mod wait;

use raw_module::{Failure, Module, Task};

/// The [`Module`] in the file `$name`.
macro_rules! module {
    ($name:ident, $examples:expr) => {
        Module {
            name: stringify!($name),
            examples: $examples,
            options: raw_module::schema::of_options::<$name::Args>,
            result: raw_module::schema::of_result::<$name::Output>,
            run: |options, task| raw_module::call(options, task, |args| block_on(task, $name::run(args, task))),
        }
    };
}

/// Declares the modules: each gets a constant, for its own binary, and a place in [`ALL`].
macro_rules! modules {
    ($($name:ident => $constant:ident,)+) => {
        $(
            #[doc = concat!("The module `", stringify!($name), "`.")]
            pub const $constant: Module = module!($name, $name::EXAMPLES);
        )+
        /// Every module of the collection.
        pub const ALL: &[Module] = &[$($constant),+];
    };
}

mod hashed_name;
mod k8s;
mod k8s_cluster_info;
mod k8s_cp;
mod k8s_drain;
mod k8s_exec;
mod k8s_info;
mod k8s_json_patch;
mod k8s_log;
mod k8s_lookup;
mod k8s_rollback;
mod k8s_scale;
mod k8s_service;
mod k8s_taint;
mod k8s_terraform;
mod kubeconfig;
mod kustomize;

modules! {
    k8s => K8S,
    k8s_cluster_info => K8S_CLUSTER_INFO,
    k8s_cp => K8S_CP,
    k8s_drain => K8S_DRAIN,
    k8s_exec => K8S_EXEC,
    k8s_info => K8S_INFO,
    k8s_log => K8S_LOG,
    k8s_json_patch => K8S_JSON_PATCH,
    k8s_rollback => K8S_ROLLBACK,
    k8s_scale => K8S_SCALE,
    k8s_service => K8S_SERVICE,
    k8s_taint => K8S_TAINT,
    kubeconfig => KUBECONFIG,
    k8s_terraform => K8S_TERRAFORM,
}

/// What the lookups and filters call. No task can name these, so they have no documentation.
pub const FOR_PLUGINS: &[Module] = &[module!(hashed_name, ""), module!(k8s_lookup, ""), module!(kustomize, "")];

fn block_on<T>(task: &Task, run: impl Future<Output = anyhow::Result<T>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Failure::new(task, error))?;
    let outcome = runtime.block_on(async {
        let mut run = std::pin::pin!(run);
        loop {
            match tokio::time::timeout(std::time::Duration::from_millis(250), &mut run).await {
                Ok(outcome) => return outcome,
                Err(_) => task.show_progress(),
            }
        }
    });
    // A name lookup that hangs must not hold up the reply.
    runtime.shutdown_background();
    outcome.map_err(|error| outcome::failure(task, &error))
}
