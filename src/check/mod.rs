//! Verifies every path of a program without running it.
//!
//! [`check`] builds the control-flow graph. Each submodule then checks one property of the
//! reachable instructions, in time that depends only on the length of the program.

mod alu;
mod clause;
mod clause_layout;
mod constants;
mod control;
mod decoded;
mod errata;
mod exports;
mod fetch;
mod group;
mod indexing;
mod lane_dependence;
mod mesa;
mod stack;
mod stages;
mod sync;
mod unlinked;
mod unsupported;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use clause::Clause;
pub(crate) use unlinked::detect_unlinked_program;

use crate::cfg::ControlFlowGraph;
use crate::finding::{self, Code, Finding, Severity};
use crate::program::{Program, Stage};
use crate::stack::{Frame, Needs, Rule, Verdict};
use crate::triage::{Compilation, annotate_findings};

/// The maximum number of findings that are retained for one code and severity.
const MAX_FINDINGS_PER_CODE: u32 = 10_000;

/// The result of [`check`].
#[derive(Clone, Debug)]
pub struct Checked {
    /// The stack size that the deepest path requires under each rule.
    pub needed: Needs,
    /// The minimum stack size that every applicable rule accepts.
    pub safe_size: u32,
    /// The frames at the maximum stack depth, outermost first, each with the CF address that pushes
    /// it.
    pub deepest: Vec<(u32, Frame)>,
    /// The verdict on the declared stack size.
    pub size_verdict: Verdict,
    /// The most severe of the verdicts on the stack size and the stack errata.
    pub verdict: Verdict,
    /// The findings, in address order.
    pub findings: Vec<Finding>,
    /// The valid features that the emulator cannot execute, each with the CF addresses that use it.
    pub unsupported: BTreeMap<String, BTreeSet<u32>>,
}

impl Checked {
    /// Returns whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }
}

/// Checks `program`. Its stack is validated against only `rule`, or against all applicable rules if
/// `rule` is `None`.
pub fn check(program: &Program, rule: Option<Rule>) -> Checked {
    let mut checked = check_properties(program, rule);
    annotate_findings(program, &mut checked.findings, Compilation::default());
    checked
}

fn check_properties(program: &Program, rule: Option<Rule>) -> Checked {
    if let Some(finding) = detect_unlinked_program(program) {
        // Any other finding would result from decoding clause words as CF instructions.
        let empty_program = Program::new(program.chip, Vec::new());
        let checked = stack::check_stack(
            &empty_program,
            &ControlFlowGraph::build(&empty_program),
            rule,
            &mut FindingCollector::default(),
        );
        return Checked { findings: vec![finding], ..checked };
    }
    let mut graph = ControlFlowGraph::build(program);
    let mut collector = FindingCollector::default();
    collector.add_findings(std::mem::take(&mut graph.findings));
    control::check_cf_instructions(program, &graph, &mut collector);
    let clauses = clause_layout::check_clause_layout(program, &graph, &mut collector);
    check_clause_contents(program, &clauses, &mut collector);
    lane_dependence::check_lane_dependence(program, &graph, &mut collector);
    collector.add_findings(constants::check_uniform_mode(program, &clauses));
    constants::check_cf_indices(program, &graph, &clauses, &mut collector);
    exports::check_exports(program, &graph, &mut collector);
    stages::check_stage_rules(program, &graph, &clauses, &mut collector);
    sync::check_barriers(program, &graph, &mut collector);
    sync::check_acknowledgements(program, &graph, &mut collector);
    mesa::check_mesa_diagnostics(program, &mut collector);
    let mut checked = stack::check_stack(program, &graph, rule, &mut collector);
    checked.unsupported = unsupported::list_features(program, &graph, &clauses);
    checked.findings = collector.findings;
    finding::consolidate(&mut checked.findings);
    checked
}

/// Checks the instructions of `clauses`, which must be in CF order.
fn check_clause_contents(program: &Program, clauses: &[Clause], collector: &mut FindingCollector) {
    let (stage, mut last_predicate_cf) = (program.likely_stage(), None);
    for clause in clauses {
        if clause.is_alu() {
            alu::check_alu_clause(program, stage, clause, &mut last_predicate_cf, collector);
        } else {
            fetch::check_fetch_clause(program, clause, collector);
        }
    }
}

/// Collects findings, up to [`MAX_FINDINGS_PER_CODE`] for each code and severity.
#[derive(Default)]
struct FindingCollector {
    findings: Vec<Finding>,
    counts: HashMap<(Code, Severity), u32>,
}

impl FindingCollector {
    fn add_finding(&mut self, finding: Finding) {
        let count = self.counts.entry((finding.code, finding.severity)).or_default();
        if *count < MAX_FINDINGS_PER_CODE {
            *count += 1;
            self.findings.push(finding);
        } else if *count == MAX_FINDINGS_PER_CODE {
            *count += 1;
            let is_same_kind = |other: &&mut Finding| {
                (other.code, other.severity) == (finding.code, finding.severity)
            };
            if let Some(last) = self.findings.iter_mut().rfind(is_same_kind) {
                last.truncated_at = Some(MAX_FINDINGS_PER_CODE);
            }
        }
    }

    fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.add_finding(finding));
    }

    fn has_error(&self, code: Code) -> bool {
        self.counts.contains_key(&(code, Severity::Error))
    }
}

/// Returns the finding for a read of `gpr` if the program does not declare that GPR.
fn check_gpr_declared(program: &Program, gpr: u32) -> Option<Finding> {
    // A fetch shader uses its caller's GPRs.
    let gpr_count =
        program.gprs.filter(|&count| gpr >= count && program.stage != Some(Stage::Fetch))?;
    let message = format!("R{gpr} is read, but NUM_GPRS is {gpr_count}");
    Some(Finding::error(Code::UndeclaredGpr, message))
}
