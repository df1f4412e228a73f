//! The module `helm_info` as a binary of its own. Generated from the Rust source by `make docs`.

fn main() -> std::process::ExitCode {
    raw_module::main(&[modules::helm::HELM_INFO])
}
