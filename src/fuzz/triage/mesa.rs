//! The symptoms of failures of Mesa.

use super::Cause;
use crate::difftest::Verdict;
use crate::finding::{Finding, find_root_error};
use crate::program::Program;
use crate::triage::mesa::code::{
    has_clause_after_predicate, has_dropped_loop, has_moved_barrier, has_stale_index_reload,
};

impl Cause {
    /// Derives the cause of a failure from its `findings`. `read_log` returns the output of a run that
    /// prints its NIR.
    pub(in crate::fuzz) fn from_mesa_findings(
        verdict: Verdict,
        findings: &[Finding],
        program: Option<&Program>,
        read_log: impl FnOnce() -> Option<String>,
    ) -> Self {
        let code = find_root_error(findings)
            .map_or(verdict.to_string(), |finding| finding.code.to_string());
        let cause = Self::new(verdict, &code);
        let Some(program) = program.filter(|_| cause.is_generic()) else { return cause };
        if has_stale_index_reload(program) {
            let suffix = if verdict == Verdict::Mismatch { "" } else { &code };
            return Self::new(verdict, &format!("stale index reload {suffix}"));
        }
        let log = read_log().unwrap_or_default();
        match () {
            () if has_dropped_loop(program, &log) => Self::new(verdict, "loop dropped"),
            () if has_moved_barrier(program, &log) => Self::new(verdict, "barrier reordered"),
            () if has_clause_after_predicate(program) => {
                Self::new(verdict, "clause after predicate")
            }
            () => cause,
        }
    }
}
