//! What a user can call. Each module is a file with its `Args`, its `Output`, its `EXAMPLES` and `run`.

mod batch;
pub mod documentation;
pub mod host_cache;
mod options;
mod outcome;
mod reconcile;
mod schemas;
mod targets;
mod wait;

use raw_module::{Failure, Module, Task};

/// Declares the modules: each gets a constant, for its own binary, and a place in [`ALL`].
macro_rules! modules {
    ($($name:ident => $constant:ident,)+) => {
        $(
            #[doc = concat!("The module `", stringify!($name), "`.")]
            pub const $constant: Module = Module {
                name: stringify!($name),
                examples: $name::EXAMPLES,
                options: raw_module::schema::of_options::<$name::Args>,
                result: raw_module::schema::of_result::<$name::Output>,
                run: |options, task| raw_module::call(options, task, |args| block_on(task, $name::run(args, task))),
            };
        )+
        /// Every module of the collection.
        pub const ALL: &[Module] = &[$($constant),+];
    };
}

mod k8s;
mod k8s_cluster_info;
mod k8s_info;
mod k8s_scale;
mod k8s_service;
mod k8s_terraform;

modules! {
    k8s => K8S,
    k8s_cluster_info => K8S_CLUSTER_INFO,
    k8s_info => K8S_INFO,
    k8s_scale => K8S_SCALE,
    k8s_service => K8S_SERVICE,
    k8s_terraform => K8S_TERRAFORM,
}

fn block_on<T>(task: &Task, run: impl Future<Output = anyhow::Result<T>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Failure::new(task, error))?;
    let outcome = runtime.block_on(run);
    // A name lookup that hangs must not hold up the reply.
    runtime.shutdown_background();
    outcome.map_err(|error| outcome::failure(task, &error))
}
