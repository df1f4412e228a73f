//! The module `helm_registry_auth` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::HELM_REGISTRY_AUTH])
}
