//! The module `helm_repository` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::HELM_REPOSITORY])
}
