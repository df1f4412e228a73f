//! The module `k8s_json_patch` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::K8S_JSON_PATCH])
}
