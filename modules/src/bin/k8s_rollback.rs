//! The module `k8s_rollback` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::K8S_ROLLBACK])
}
