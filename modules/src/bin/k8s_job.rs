//! The module `k8s_job` as a binary of its own. Generated from the Rust source by `make docs`.

fn main() -> std::process::ExitCode {
    modules::main(&[modules::k8s::K8S_JOB])
}
