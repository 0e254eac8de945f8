//! Writes the files of a bucket: a reproducer that `diff` can replay, and a bug report.

mod llvm;
mod mesa;

use std::fs;
use std::io::{self, Write};

use super::bucket::Bucket;
use super::config::{Campaign, Compiler};
use super::runner::CaseResult;
use super::summary::Versions;
use super::{Cause, FuzzError, GeneratorConfig, Language};
use crate::finding::Code;
use crate::toolchain::Toolchain;
use crate::{asm, files};

/// The maximum number of findings in a report.
const MAX_FINDINGS: usize = 5;
/// The maximum number of lines of the compiler's messages in a report.
const MAX_MESSAGE_LINES: usize = 200;

impl GeneratorConfig {
    /// Returns the source of case `index`, with the header that lets the `diff` command replay it.
    /// `toolchain` applies only to LLVM IR.
    pub fn format_case_source(
        &self,
        index: u64,
        toolchain: &Toolchain,
    ) -> Result<String, FuzzError> {
        let case = self.generate_case(&self.select_chips()?, index);
        Ok(match self.language {
            Language::Ir => llvm::format_source(&case, toolchain, toolchain.version),
            Language::Glsl => mesa::format_source(&case, None),
        })
    }
}

/// The data from which the files of one bucket are written.
pub struct Reproducer<'a> {
    pub campaign: &'a Campaign,
    pub versions: &'a Versions,
    pub cause: &'a Cause,
    pub bucket: &'a Bucket,
    /// The result of the bucket's smallest case.
    pub result: &'a CaseResult,
    /// A sentence on the result of a second implementation.
    pub confirmation: Option<String>,
}

impl Reproducer<'_> {
    /// Writes the reproducer and the report, creating the output directory if necessary.
    pub fn write_files(&self) -> Result<(), FuzzError> {
        let Self { campaign, cause, bucket, result, .. } = self;
        let to_error = |error| FuzzError::CreateDirectory(campaign.output_directory.clone(), error);
        fs::create_dir_all(&campaign.output_directory).map_err(to_error)?;
        let (comment, source) = match &campaign.compiler {
            Compiler::Llvm(toolchain) => {
                (';', llvm::format_source(&bucket.smallest_case, toolchain, self.versions.llvm))
            }
            Compiler::Mesa(_) => {
                ('#', mesa::format_source(&bucket.smallest_case, result.active_uniforms.as_deref()))
            }
        };
        files::write_atomically(&bucket.reproducer_path, |out| {
            write!(out, "{comment} {}: {cause}\n{source}", cause.verdict)
        })?;
        Ok(files::write_atomically(&bucket.report_path, |out| match &campaign.compiler {
            Compiler::Llvm(toolchain) => self.write_llvm_report(out, toolchain, &source),
            Compiler::Mesa(_) => self.write_mesa_report(out),
        })?)
    }

    fn write_findings(&self, out: &mut dyn Write) -> io::Result<()> {
        let findings = self
            .result
            .findings
            .iter()
            .filter(|finding| finding.is_error() || finding.code == Code::RelativeWriteInGroup);
        for finding in findings.take(MAX_FINDINGS) {
            let path = finding
                .help
                .as_ref()
                .filter(|_| finding.code == Code::Mismatch)
                .map(|help| format!("; {help}"));
            writeln!(out, "- {finding}{}", path.unwrap_or_default())?;
        }
        self.cause.trigger.iter().try_for_each(|trigger| {
            writeln!(
                out,
                "\nThe failure disappears if ordinary code replaces the feature `{trigger}`."
            )
        })
    }

    /// Writes the compiler's messages and its code under titles that start with `heading`, and then the
    /// origin of the case.
    fn write_compiler_output(&self, out: &mut dyn Write, heading: &str) -> io::Result<()> {
        if let Some(messages) = &self.result.messages {
            let lines: Vec<_> = messages.trim_end().lines().take(MAX_MESSAGE_LINES).collect();
            writeln!(
                out,
                "\n{heading} What the compiler printed\n\n```text\n{}\n```",
                lines.join("\n")
            )?;
        }
        if let Some(program) = &self.result.program {
            writeln!(
                out,
                "\n{heading} What the compiler emitted\n\n```text\n{}```",
                asm::disassemble(program)
            )?;
        }
        let (version, seed, case) =
            (env!("CARGO_PKG_VERSION"), self.campaign.generator.seed, &self.bucket.smallest_case);
        let kind = if case.is_derived { "derived case" } else { "case" };
        write!(
            out,
            "\nFound by r600emu {version}, an emulator, as {kind} {} of seed {seed}.",
            case.index
        )?;
        if !self.bucket.is_reduced {
            write!(out, " It has not been fully reduced.")?;
        }
        writeln!(out, " Nothing was run on a GPU.")
    }
}
