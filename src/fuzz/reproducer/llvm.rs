//! The reproducer of a failure of LLVM, and its bug report.

use std::io::{self, Write};

use super::Reproducer;
use crate::difftest::directives::MARKER;
use crate::fuzz::case::Case;
use crate::fuzz::runner::MAX_STEPS;
use crate::toolchain::Toolchain;

/// Returns the IR module of `case`, preceded by the directives with which `diff` replays it.
pub fn format_source(case: &Case, base: &Toolchain, llvm_version: Option<u32>) -> String {
    let toolchain = case.configure_toolchain(base);
    let mut options = vec![format!("--chip {}", case.chip)];
    options.extend(llvm_version.map(|version| format!("--llvm {version}")));
    options.extend(toolchain.opt_args.iter().map(|flag| format!("--opt-arg={flag}")));
    options.extend(toolchain.llc_args.iter().map(|flag| format!("--llc-arg={flag}")));
    format!(
        "; {MARKER} {} --max-steps {MAX_STEPS}\n; {MARKER} {}\n{}",
        options.join(" "),
        case.build_launch().1,
        case.emit_source()
    )
}

impl Reproducer<'_> {
    pub(super) fn write_llvm_report(
        &self,
        out: &mut dyn Write,
        base: &Toolchain,
        source: &str,
    ) -> io::Result<()> {
        let (case, cause) = (&self.bucket.smallest_case, self.cause);
        let llvm = self.versions.llvm.map_or("`llc`".into(), |version| format!("LLVM {version}"));
        writeln!(out, "# [R600] {cause} on {}\n", case.chip.llvm_name)?;
        writeln!(out, "With {llvm}, the function below gets the verdict `{}`:\n", cause.verdict)?;
        self.write_findings(out)?;
        writeln!(
            out,
            "\n## To repeat it\n\n```llvm\n{source}```\n\n```sh\n{}```",
            self.format_commands(base)
        )?;
        self.write_compiler_output(out, "##")
    }

    /// Returns the shell commands that compile and replay the reproducer.
    fn format_commands(&self, base: &Toolchain) -> String {
        let case = &self.bucket.smallest_case;
        let toolchain = case.configure_toolchain(base);
        let format_command = |tool: &str, flags: &[String]| {
            let flags: String = flags.iter().map(|flag| format!(" {}", quote_flag(flag))).collect();
            format!("{tool} -mtriple=r600-- -mcpu={}{flags}", case.chip.llvm_name)
        };
        let llc = format_command("llc", &toolchain.llc_args) + " -filetype=obj -o k.o";
        let build = match toolchain.opt_args.as_slice() {
            [] => format!("{llc} k.ll"),
            flags => format!("{} k.ll | {llc}", format_command("opt", flags)),
        };
        let llc_option = if toolchain.llc.is_some() { " --llc path/to/llc" } else { "" };
        format!("{build}\nr600emu diff k.ll{llc_option}\n")
    }
}

/// Quotes `flag` for a POSIX shell. The parts around `=` are quoted separately, so that an ordinary
/// `-name=value` flag stays unquoted.
fn quote_flag(flag: &str) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let parts = flag.split('=').map(|part| quoter.quote(part).expect("NUL bytes are allowed"));
    parts.collect::<Vec<_>>().join("=")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_shell_metacharacters() {
        assert_eq!(quote_flag("-passes=loop-idiom"), "-passes=loop-idiom");
        assert_eq!(quote_flag("-passes=loop(licm)"), "-passes='loop(licm)'");
    }
}
