//! What a user can call. Each module is a file with its `Args`, its `Output`, its `EXAMPLES` and a short `run`.

mod compat;
pub mod documentation;
mod helm;
mod k8s;
mod kubeconfig;
mod options;
mod plugins;
mod runtime;

use raw_module::Module;

/// What completes the failures of the modules in this folder.
macro_rules! complete_failure_in {
    (helm) => {
        compat::helm_result::complete_failure
    };
    ($other:ident) => {
        std::convert::identity
    };
}

/// The [`Module`] of this name in the file at this path.
macro_rules! module {
    ($name:literal, $room:ident $(:: $path:ident)*, $examples:expr) => {
        Module {
            name: $name,
            examples: $examples,
            options: raw_module::schema::of_options::<$room $(:: $path)*::Args>,
            result: raw_module::schema::of_result::<$room $(:: $path)*::Output>,
            run: |options, task| raw_module::call(options, task, |args| runtime::block_on(task, $room $(:: $path)*::run(args, task))),
            complete_failure: complete_failure_in!($room),
        }
    };
}

/// Declares the modules: each gets a constant, for its own binary, and a place in [`ALL`].
macro_rules! modules {
    ($($constant:ident: $name:literal in $($path:ident)::+,)+) => {
        $(
            #[doc = concat!("The module `", $name, "`.")]
            pub const $constant: Module = module!($name, $($path)::+, $($path)::+::EXAMPLES);
        )+
        /// Every module of the collection.
        pub const ALL: &[Module] = &[$($constant),+];
    };
}

modules! {
    K8S: "k8s" in k8s::objects,
    K8S_CLUSTER_INFO: "k8s_cluster_info" in k8s::cluster_info,
    K8S_CONFIG_MAP: "k8s_config_map" in k8s::keyed::config_map,
    K8S_CP: "k8s_cp" in k8s::cp,
    K8S_DRAIN: "k8s_drain" in k8s::drain,
    K8S_EXEC: "k8s_exec" in k8s::exec,
    K8S_INFO: "k8s_info" in k8s::info,
    K8S_LOG: "k8s_log" in k8s::log,
    K8S_JSON_PATCH: "k8s_json_patch" in k8s::json_patch,
    K8S_ROLLBACK: "k8s_rollback" in k8s::rollback,
    K8S_SCALE: "k8s_scale" in k8s::scale,
    K8S_SECRET: "k8s_secret" in k8s::keyed::secret,
    K8S_SERVICE: "k8s_service" in k8s::service,
    K8S_TAINT: "k8s_taint" in k8s::taint,
    KUBECONFIG: "kubeconfig" in kubeconfig,
    K8S_TERRAFORM: "k8s_terraform" in k8s::terraform,
    HELM: "helm" in helm::release,
    HELM_INFO: "helm_info" in helm::info,
    HELM_PLUGIN: "helm_plugin" in helm::plugin,
    HELM_PLUGIN_INFO: "helm_plugin_info" in helm::plugin_info,
    HELM_PULL: "helm_pull" in helm::pull,
    HELM_REGISTRY_AUTH: "helm_registry_auth" in helm::registry_auth,
    HELM_REPOSITORY: "helm_repository" in helm::repository,
    HELM_TEMPLATE: "helm_template" in helm::template,
}

/// What the lookups, the filter and the connection call. No task can name these, so they have no documentation.
pub const FOR_PLUGINS: &[Module] = &[
    module!("hashed_name", plugins::hashed_name, ""),
    module!("k8s_lookup", plugins::k8s_lookup, ""),
    module!("kubectl", plugins::kubectl, ""),
    module!("kustomize", plugins::kustomize, ""),
];
