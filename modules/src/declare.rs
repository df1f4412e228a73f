//! The macros that make a [`raw_module::Module`] of a file with `Args`, `Output` and `run`.

/// The module of this name in the Rust module `$file`.
macro_rules! module {
    ($name:literal in $($file:ident)::+) => {
        raw_module::Module {
            name: $name,
            action_group: None,
            source: stringify!($($file)::+),
            examples: "",
            options: raw_module::schema::of_options::<$($file)::+::Args>,
            result: raw_module::schema::of_result::<$($file)::+::Output>,
            run: |options, task| {
                raw_module::call(options, task, |args| $crate::runtime::block_on(task, $($file)::+::run(args, task)))
            },
            complete_failure: std::convert::identity,
        }
    };
}

/// Declares the modules of one folder, each by a line `CONSTANT: "name" in file, group;`.
///
/// The constant is for the module's own binary, which so links no other module. The group is the action group for
/// `module_defaults`. The examples are read from `examples/NAME.yml`. `make docs` generates all else from these lines.
macro_rules! modules {
    (failures: $complete_failure:expr; $($constant:ident: $name:literal in $file:ident, $group:expr;)+) => {
        $(
            pub(crate) mod $file;

            #[doc = concat!("The module `", $name, "`.")]
            pub const $constant: raw_module::Module = raw_module::Module {
                action_group: $group,
                source: concat!(module_path!(), "::", stringify!($file)),
                examples: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/examples/", $name, ".yml")),
                complete_failure: $complete_failure,
                ..$crate::declare::module!($name in $file)
            };
        )+
        pub(crate) const MODULES: &[raw_module::Module] = &[$($constant),+];
    };
}

pub(crate) use {module, modules};
