//! The module `k8s_cp` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::K8S_CP])
}
