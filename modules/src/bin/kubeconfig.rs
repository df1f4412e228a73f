//! The module `kubeconfig` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::KUBECONFIG])
}
