//! The module `helm_plugin_info` as a binary of its own.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::HELM_PLUGIN_INFO])
}
