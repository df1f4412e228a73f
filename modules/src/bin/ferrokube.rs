//! Every module in one binary, which is how the package ships them.

/// musl's own allocator is slow on the many small values of a large manifest.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    host::binary_cache::install_if_asked();
    modules::main(&[&modules::all(), modules::FOR_PLUGINS].concat())
}
