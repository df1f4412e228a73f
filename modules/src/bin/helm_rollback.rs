//! The module `helm_rollback` as a binary of its own. Generated from the Rust source by `make docs`.

fn main() -> std::process::ExitCode {
    modules::main(&[modules::helm::HELM_ROLLBACK])
}
