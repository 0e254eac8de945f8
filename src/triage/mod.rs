//! Attributes findings to source lines and to known bugs of LLVM and Mesa.
//!
//! Each bug has a signature: a predicate on a finding, the machine code and, if they are available,
//! the compiler's input and its log.

pub(crate) mod llvm;
pub(crate) mod mesa;

use llvm::KernelSource;

use crate::finding::{Code, Finding, KnownFault};
use crate::program::{Convention, Program};

/// The number of errors of one program that are compared with the signatures, each of which reads the
/// whole program.
const MAX_ATTRIBUTED_ERRORS: usize = 64;

/// What is known of a compilation, other than its machine code.
#[derive(Clone, Copy, Default)]
pub struct Compilation<'a> {
    /// The IR that `llc` compiled.
    pub ir: Option<&'a str>,
    /// The additional flags of `llc`.
    pub llc_args: &'a [String],
    /// The NIR that Mesa printed.
    pub nir: Option<&'a str>,
    /// Whether a reference has shown that the source is defined on the inputs of the findings.
    pub is_source_defined: bool,
}

/// The input of a signature.
struct Evidence<'a> {
    finding: &'a Finding,
    /// Every finding of the program.
    findings: &'a [Finding],
    /// The program, which has no words if the compiler failed.
    program: &'a Program,
    compilation: Compilation<'a>,
    /// The program's part of [`Compilation::ir`].
    source: Option<&'a KernelSource<'a>>,
}

/// A bug, and the predicate that recognises it.
type Signature = (KnownFault, fn(&Evidence) -> bool);

impl Evidence<'_> {
    /// Returns whether the finding shows that some value was computed wrongly.
    fn is_wrong_value(&self) -> bool {
        match self.finding.code {
            Code::Mismatch => true,
            Code::Uninitialized | Code::OutOfBounds | Code::Runaway => {
                self.compilation.is_source_defined
            }
            _ => false,
        }
    }

    fn has_code(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }

    /// Returns whether the compiler failed with a symptom that starts with one of `prefixes`.
    fn has_symptom(&self, prefixes: &[&str]) -> bool {
        let symptom = self.finding.symptom.as_deref().unwrap_or_default();
        prefixes.iter().any(|prefix| symptom.starts_with(prefix))
    }
}

/// Sets the source location of each of the `findings` of `program`, and the known bug of each error.
pub fn annotate_findings(program: &Program, findings: &mut [Finding], compilation: Compilation) {
    // Only a program from an object has constant data, so assembly is never blamed on LLVM.
    let is_from_llc = !program.constant_data.is_empty() || compilation.ir.is_some();
    let signatures = match program.convention {
        Convention::Llvm if is_from_llc => llvm::SIGNATURES,
        Convention::Mesa => mesa::SIGNATURES,
        _ => &[],
    };
    let ir = compilation.ir.filter(|_| findings.iter().any(Finding::is_error));
    let source = ir.map(|ir| KernelSource::new(ir, program.name.as_deref()));
    let (source, mut error_count) = (source.as_ref(), 0);
    for index in 0..findings.len() {
        findings[index].source = findings[index].find_source(program);
        error_count += usize::from(findings[index].is_error());
        if !findings[index].is_error() || error_count > MAX_ATTRIBUTED_ERRORS {
            continue;
        }
        let evidence =
            Evidence { finding: &findings[index], findings, program, compilation, source };
        if let Some((fault, _)) = signatures.iter().find(|(_, matches)| matches(&evidence)) {
            let finding = &mut findings[index];
            finding.known_fault = Some(fault);
            // This advice assumes an error in the source.
            finding.help.take_if(|_| finding.code == Code::OutOfBounds);
        }
    }
}

/// Returns every bug that has a signature.
pub fn iter_known_faults() -> impl Iterator<Item = &'static KnownFault> {
    llvm::SIGNATURES.iter().chain(mesa::SIGNATURES).map(|(fault, _)| fault)
}
