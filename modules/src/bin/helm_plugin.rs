//! The module `helm_plugin` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::HELM_PLUGIN])
}
