//! The options that select the LLVM toolchain and its flags.

use std::path::PathBuf;
use std::time::Duration;

use r600emu::launch_spec::parse_major_version;
use r600emu::toolchain::Toolchain;

/// Declares a struct of compiler options whose names start with `$prefix`. `diff` has one set for
/// each build.
macro_rules! toolchain_options {
    ($name:ident, $prefix:literal, $heading:literal) => {
        #[derive(Clone, Debug, Default, PartialEq, clap::Args)]
        #[command(next_help_heading = $heading)]
        pub struct $name {
            /// The major version of LLVM [default: the newest installed; for OpenCL C, libclc's]
            #[arg(id = concat!($prefix, "llvm"), long = concat!($prefix, "llvm"))]
            #[arg(value_name = "VERSION", value_parser = parse_major_version)]
            llvm: Option<u32>,
            /// The path of an llc executable, such as your own build
            #[arg(id = concat!($prefix, "llc"), long = concat!($prefix, "llc"), value_name = "PATH")]
            pub llc: Option<PathBuf>,
            /// An additional flag for clang
            #[arg(id = concat!($prefix, "clang-arg"), long = concat!($prefix, "clang-arg"))]
            #[arg(value_name = "FLAG", allow_hyphen_values = true)]
            clang_args: Vec<String>,
            /// An additional flag for opt, which runs before llc only if it has a flag
            #[arg(id = concat!($prefix, "opt-arg"), long = concat!($prefix, "opt-arg"))]
            #[arg(value_name = "FLAG", allow_hyphen_values = true)]
            opt_args: Vec<String>,
            /// An additional flag for llc
            #[arg(id = concat!($prefix, "llc-arg"), long = concat!($prefix, "llc-arg"))]
            #[arg(value_name = "FLAG", allow_hyphen_values = true)]
            llc_args: Vec<String>,
        }

        impl $name {
            /// Returns a toolchain with these options. It inherits the limits of `base`, and also
            /// its version unless these options select a version or an `llc`.
            pub fn apply_to(&self, base: &Toolchain) -> Toolchain {
                Toolchain {
                    version: self.llvm.or(base.version.filter(|_| self.llc.is_none())),
                    llc: self.llc.clone(),
                    clang_args: self.clang_args.clone(),
                    opt_args: self.opt_args.clone(),
                    llc_args: self.llc_args.clone(),
                    ..base.clone()
                }
            }
        }
    };
}

toolchain_options!(CompilerOptions, "", "Compiling source");
toolchain_options!(BaselineCompilerOptions, "against-", "Compiling the other build");

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Compiling source")]
pub struct ToolchainOptions {
    #[command(flatten)]
    compiler: CompilerOptions,
    /// A directory in which OpenCL C finds the files that it includes
    #[arg(short = 'I', value_name = "DIR")]
    include_directories: Vec<String>,
    /// A macro for OpenCL C
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,
    /// Compile OpenCL C with a line table, so that findings and listings show source lines
    #[arg(short = 'g')]
    has_line_table: bool,
    /// The timeout of each LLVM tool [default: 60; 20 for a lit test in `diff`; 10 in `fuzz`]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    llvm_timeout: Option<u32>,
    /// The memory limit of each LLVM tool; use 0, for no limit, with sanitizer builds [default:
    /// 3072]
    #[arg(long, value_name = "MIB")]
    llvm_memory: Option<usize>,
}

impl ToolchainOptions {
    pub fn to_toolchain(&self) -> Toolchain {
        self.apply_to(Toolchain::default())
    }

    /// Returns a toolchain with these options, using the version and limits of `base` as defaults.
    pub fn apply_to(&self, base: Toolchain) -> Toolchain {
        let mut toolchain = self.compiler.apply_to(&Toolchain {
            time_limit: self.get_timeout().unwrap_or(base.time_limit),
            memory_limit: self.llvm_memory.unwrap_or(base.memory_limit),
            ..base
        });
        toolchain.clang_args.extend(self.list_source_flags());
        toolchain
    }

    pub fn get_timeout(&self) -> Option<Duration> {
        self.llvm_timeout.map(|seconds| Duration::from_secs(seconds.into()))
    }

    /// Returns the flags for clang that belong to the source rather than to one build of it.
    pub fn list_source_flags(&self) -> impl Iterator<Item = String> {
        let includes = self.include_directories.iter().map(|directory| format!("-I{directory}"));
        let macros = self.macros.iter().map(|definition| format!("-D{definition}"));
        includes.chain(macros).chain(self.has_line_table.then(|| "-gline-tables-only".into()))
    }
}
