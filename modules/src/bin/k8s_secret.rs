//! The module `k8s_secret` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::K8S_SECRET])
}
