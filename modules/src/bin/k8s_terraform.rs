//! The module `k8s_terraform` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::K8S_TERRAFORM])
}
