//! The compilation pipeline: `clang`, then optionally `opt`, then `llc`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;

use super::find::{self, ToolSet};
use super::session::Session;
use super::{
    CPU_ATTRIBUTE, Compiled, KERNEL_COPY_PREFIX, Language, Source, Tool, ToolError, Toolchain, ir,
    signature,
};
use crate::chip::Chip;

impl Toolchain {
    /// Compiles `source` for `chip`, overriding any chip in its attributes.
    pub fn compile(&self, source: &Source, chip: &'static Chip) -> Result<Compiled, ToolError> {
        let mut session = Session::new(self, source, chip, "build")?;
        let (text, input) = self.run_front_end(&mut session, source, chip)?;
        let object = self.run_back_end(&mut session, input, chip)?;
        Ok(Compiled { object, entries: signature::parse_entries(&text) })
    }

    /// Returns the IR input of the back end, and the path of a file that contains it.
    pub(super) fn run_front_end<'a>(
        &self,
        session: &mut Session,
        source: &'a Source,
        chip: &'static Chip,
    ) -> Result<(Cow<'a, str>, PathBuf), ToolError> {
        Ok(match source.language {
            Language::OpenCl => {
                let text =
                    remove_unused_kernel_copies(self.run_clang(session, source, chip, &[])?);
                let input = session.write_file("clang.ll", &text)?;
                (Cow::Owned(text), input)
            }
            Language::Ir => {
                let text = set_target_cpu(&source.text, chip);
                let input = session.prepare_input_file(source, &text)?;
                (text, input)
            }
        })
    }

    /// Compiles the IR in the file `input`, and returns the object.
    pub(super) fn run_back_end(
        &self,
        session: &mut Session,
        input: PathBuf,
        chip: &Chip,
    ) -> Result<Vec<u8>, ToolError> {
        let input = self.run_opt(session, input, chip)?;
        let args = build_target_args(chip, "-filetype=obj", &self.llc_args);
        let output = session.run_tool(Tool::Llc, &args, &input, "out.o")?;
        session.read_file(&output)
    }

    /// Runs `opt` on the file `input` if it has flags. Returns the path of the input of `llc`.
    fn run_opt(
        &self,
        session: &mut Session,
        input: PathBuf,
        chip: &Chip,
    ) -> Result<PathBuf, ToolError> {
        if self.opt_args.is_empty() {
            return Ok(input);
        }
        session.run_tool(
            Tool::Opt,
            &build_target_args(chip, "-S", &self.opt_args),
            &input,
            "opt.ll",
        )
    }

    /// Returns the IR that `llc` would receive for `source`.
    pub(crate) fn emit_back_end_input(
        &self,
        source: &Source,
        chip: &'static Chip,
    ) -> Result<String, ToolError> {
        let mut session = Session::new(self, source, chip, "ir")?;
        let (_, input) = self.run_front_end(&mut session, source, chip)?;
        let input = self.run_opt(&mut session, input, chip)?;
        session.read_text(&input)
    }

    /// Returns the IR of `source` as LLVM prints it, without debug information and before any pass.
    pub(crate) fn emit_canonical_ir(
        &self,
        source: &Source,
        chip: &'static Chip,
    ) -> Result<String, ToolError> {
        let mut session = Session::new(self, source, chip, "reference")?;
        let text = match source.language {
            Language::Ir => Cow::Borrowed(&source.text),
            Language::OpenCl => {
                let args = ["-Xclang", "-disable-llvm-passes"];
                Cow::Owned(self.run_clang(&mut session, source, chip, &args)?)
            }
        };
        let input = session.write_file("reference.ll", &*text)?;
        let args = ["-mtriple=r600--", "-S", "-strip-debug"];
        let output = session.run_tool(Tool::Opt, &args, &input, "printed.ll")?;
        session.read_text(&output)
    }

    /// Returns the OpenCL C `source` with its includes and its own macros expanded.
    pub(crate) fn preprocess_source(
        &self,
        source: &Source,
        chip: &'static Chip,
    ) -> Result<String, ToolError> {
        let mut session = Session::new(self, source, chip, "preprocessed")?;
        self.run_clang(&mut session, source, chip, &["-E", "-P", "-cl-no-stdinc"])
    }

    /// Returns whether `llc` has the option `flag`.
    pub(crate) fn accepts_llc_flag(
        &self,
        flag: &str,
        chip: &'static Chip,
    ) -> Result<bool, ToolError> {
        let toolchain = Self { llc_args: vec![flag.into()], temps_directory: None, ..self.clone() };
        match toolchain.compile(&Source::new(Language::Ir, ""), chip) {
            Ok(_) | Err(ToolError::Compiler(_)) => Ok(true),
            Err(ToolError::Rejected(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Returns the major version of the `llc` that would compile `language` for `chip`. Fails if a
    /// required tool is missing.
    pub fn version_for(
        &self,
        language: Language,
        chip: &'static Chip,
    ) -> Result<Option<u32>, ToolError> {
        let tools = ToolSet::new(self, language, chip)?;
        if language == Language::OpenCl {
            tools.find_tool(Tool::Clang)?;
        }
        Ok(tools.find_tool(Tool::Llc)?.version)
    }

    /// Compiles OpenCL C to IR. `final_args` follow all other options.
    fn run_clang(
        &self,
        session: &mut Session,
        source: &Source,
        chip: &'static Chip,
        final_args: &[&str],
    ) -> Result<String, ToolError> {
        let libclc = find::find_libclc(chip)?;
        let (cpu, library) = (format!("-mcpu={}", chip.llvm_name), libclc.path.to_string_lossy());
        let mut args = vec!["-target", "r600--", &cpu, "-x", "cl", "-cl-std=CL1.2", "-O2"];
        args.extend(["-cl-kernel-arg-info", "-fno-crash-diagnostics", "-S", "-emit-llvm"]);
        args.extend(["-Xclang", "-mlink-builtin-bitcode", "-Xclang", &library]);
        // With this option the module flags agree, so a newer clang can link an older libclc.
        if libclc.version.is_some() && session.get_version(Tool::Clang) > libclc.version {
            args.extend(["-Xclang", "-mcode-object-version=none"]);
        }
        args.extend(self.clang_args.iter().map(String::as_str));
        args.extend(final_args);
        let input = session.prepare_input_file(source, &source.text)?;
        let output = session.run_tool(Tool::Clang, &args, &input, "clang.ll")?;
        session.read_text(&output)
    }
}

/// Returns the arguments for `opt` or `llc` that select `chip`, followed by `format_arg` and
/// `extra_args`.
fn build_target_args(chip: &Chip, format_arg: &str, extra_args: &[String]) -> Vec<String> {
    let cpu = format!("-mcpu={}", chip.llvm_name);
    let common_args = ["-mtriple=r600--", &cpu, format_arg].map(str::to_owned);
    [&common_args, extra_args].concat()
}

/// Sets every `target-cpu` attribute in `text` to `chip`, because the attribute overrides `-mcpu`.
fn set_target_cpu<'a>(text: &'a str, chip: &Chip) -> Cow<'a, str> {
    let mut segments = text.split(CPU_ATTRIBUTE);
    let mut updated = segments.next().unwrap_or_default().to_owned();
    for segment in segments {
        let remainder = segment.find('"').map_or(segment, |end| &segment[end..]);
        updated.extend([CPU_ATTRIBUTE, chip.llvm_name, remainder]);
    }
    if updated == text { Cow::Borrowed(text) } else { Cow::Owned(updated) }
}

/// Removes each unused function whose name starts with [`KERNEL_COPY_PREFIX`]. Such a function has
/// no callers once it is inlined, and `llc` fails on it if the kernel has `__local` variables.
fn remove_unused_kernel_copies(text: String) -> String {
    if !text.contains(KERNEL_COPY_PREFIX) {
        return text;
    }
    let module = ir::Module::from_text(&text);
    let used_names: HashSet<_> =
        module.functions.iter().flat_map(|function| ir::find_names(function.body, '@')).collect();
    let (mut output, mut start) = (String::new(), 0);
    for function in &module.functions {
        if function.name.starts_with(KERNEL_COPY_PREFIX) && !used_names.contains(function.name) {
            output += &text[start..function.span.start];
            start = function.span.end;
        }
    }
    output + &text[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replace_cpu_attribute_with_chip() {
        let text = r#"attributes #0 = { "target-cpu"="cypress" nounwind }"#;
        let set_chip = |name| set_target_cpu(text, Chip::named(name).unwrap());
        assert_eq!(set_chip("aruba"), text.replace("cypress", "cayman"));
        assert!(matches!(set_chip("hemlock"), Cow::Borrowed(_)));
    }

    #[test]
    fn remove_only_unused_kernel_copies() {
        let unused = "define void @__clang_ocl_kern_imp_a() {\n  ret void\n}";
        let used = "\ndefine void @__clang_ocl_kern_imp_b() {\n  ret void\n}\n\
                    define amdgpu_kernel void @b() {\n  call void @__clang_ocl_kern_imp_b()\n  ret void\n}\n";
        assert_eq!(remove_unused_kernel_copies(format!("{unused}{used}")), used);
    }
}
