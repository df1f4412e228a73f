//! What the fuzz targets share. `fuzz/run` builds and runs them.

pub mod archive;

#[cfg(feature = "libfuzzer")]
pub use libfuzzer_sys;

/// Makes a program of a function that takes an input's bytes and panics on a fault.
///
/// With the feature `libfuzzer`, libFuzzer supplies the inputs. Without it, they are the files that the arguments name.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        #[cfg(feature = "libfuzzer")]
        $crate::libfuzzer_sys::fuzz_target!(|input: &[u8]| $check(input));

        #[cfg(not(feature = "libfuzzer"))]
        fn main() -> std::io::Result<()> {
            for path in std::env::args_os().skip(1) {
                $check(&std::fs::read(path)?);
            }
            Ok(())
        }
    };
}
