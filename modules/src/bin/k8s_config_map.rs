//! The module `k8s_config_map` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::K8S_CONFIG_MAP])
}
