//! Leads rustfmt to the file of each module. Generated from the Rust source by `make docs`.

#[path = "helm"]
mod helm {
    mod info;
    mod plugin;
    mod plugin_info;
    mod pull;
    mod registry_auth;
    mod release;
    mod repository;
    mod rollback;
    mod template;
}

#[path = "k8s"]
mod k8s {
    mod cluster_info;
    mod config_map;
    mod cp;
    mod drain;
    mod exec;
    mod info;
    mod job;
    mod json_patch;
    mod kubeconfig;
    mod log;
    mod objects;
    mod rollback;
    mod scale;
    mod secret;
    mod secret_info;
    mod service;
    mod taint;
    mod terraform;
    mod token;
    mod uri;
}
