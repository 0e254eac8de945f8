//! Runs piglit's tests: its OpenCL program tests with LLVM, and its `.shader_test` files with Mesa.

mod case;
mod error;
mod expected;
mod file;
mod runner;
mod shader_runner;
mod shader_test;
mod suite;
mod value;

pub use error::TestError;
pub use expected::resolve_expected_path;
pub use file::TestFile;
pub use runner::{Runner, check_chip_support};
pub use shader_runner::ShaderTestRunner;
pub use shader_test::ShaderTest;
pub use suite::TestSuite;
