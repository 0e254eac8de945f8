//! The symptoms of failures of LLVM.

use super::Cause;
use crate::difftest::Verdict;
use crate::finding::{Code, Finding, find_root_error};
use crate::program::Program;
use crate::triage::llvm::code::{exports_constant_zero, has_fetch_before_jump, is_misplaced_shift};

impl Cause {
    /// Derives the cause from the `findings` of a run of `program`. Returns `None` if `verdict` is
    /// [`Verdict::Match`].
    pub(in crate::fuzz) fn from_findings(
        verdict: Verdict,
        findings: &[Finding],
        program: &Program,
    ) -> Option<Self> {
        let root_finding = match verdict {
            Verdict::Match => return None,
            Verdict::Mismatch => {
                findings.iter().find(|finding| finding.code == Code::RelativeWriteInGroup)
            }
            _ => find_root_error(findings),
        };
        let symptom = match root_finding {
            Some(finding) if is_misplaced_shift(finding, program) => {
                "shift-outside-trans-slot".into()
            }
            Some(finding) => finding.code.to_string(),
            None if exports_constant_zero(program) => "export-folded-to-zero".into(),
            None if verdict == Verdict::Mismatch && has_fetch_before_jump(program) => {
                "fetch-after-push".into()
            }
            None => verdict.to_string(),
        };
        Some(Self::new(verdict, &symptom))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm;
    use crate::chip::Chip;

    #[test]
    fn mismatch_with_fetch_between_push_and_jump_has_own_symptom() {
        let push = "ALU_PUSH_BEFORE:\n0 x: PRED_SETNE_INT ____, R0.x, 0 UPDATE_EXEC_MASK";
        let fetch = "TEX:\n1 VFETCH R1.xyzw, R1.x, b0";
        for (first, second, expected) in
            [(push, fetch, "fetch-after-push"), (fetch, push, "mismatch")]
        {
            let text = format!("{first}\n{second}\nJUMP ADDR(3) POP_CNT(1)\nEND");
            let programs = asm::assemble(&text, Chip::named("cayman").unwrap()).unwrap();
            let cause = Cause::from_findings(Verdict::Mismatch, &[], &programs[0]).unwrap();
            assert_eq!(cause.symptom, expected);
        }
    }
}
