//! Every module in one binary, which is how the package ships them.

fn main() -> std::process::ExitCode {
    host::binary_cache::install_if_asked();
    raw_module::main(&[modules::ALL, modules::FOR_PLUGINS].concat())
}
