//! Combines the results of the sizing rules and split conditions into verdicts and findings.

use std::convert::identity;

use serde::Serialize;

use super::{Frame, Needs, Nest, Rule, SplitCondition};
use crate::chip::{Chip, Isa, Traits};
use crate::finding::{Code, Finding, Severity};
use crate::isa::CfOp;
use crate::program::{ChipKnown, Program};

/// The combined result of the applicable rules. Each rule has been used in a released product, so
/// only a unanimous result is conclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// Every rule accepts the program.
    Safe,
    /// Some rules accept the program and others reject it.
    Disputed,
    /// Every rule rejects the program.
    Violation,
}

impl Verdict {
    /// Combines `rejections`, which has one element per rule: whether that rule rejects.
    fn from_rejections(mut rejections: impl Iterator<Item = bool> + Clone) -> Self {
        match (rejections.clone().any(identity), rejections.all(identity)) {
            (false, _) => Self::Safe,
            (true, false) => Self::Disputed,
            (true, true) => Self::Violation,
        }
    }

    fn to_severity(self) -> Option<Severity> {
        match self {
            Self::Safe => None,
            Self::Disputed => Some(Severity::Warning),
            Self::Violation => Some(Severity::Error),
        }
    }
}

/// Validates the stack usage of one program against its `STACK_SIZE` and the chip's errata.
#[derive(Clone, Copy, Debug)]
pub struct StackValidator {
    /// The target chip.
    pub chip: &'static Chip,
    /// Whether `chip` was specified. If not, a violation must hold on every chip of its ISA.
    pub chip_known: ChipKnown,
    /// The declared `STACK_SIZE`. If it is `None`, the size is not validated.
    pub declared_size: Option<u32>,
    /// The only rule to apply, or `None` to combine all applicable rules.
    pub rule: Option<Rule>,
    /// Whether the program has an ordinary push at any address. See [`Rule::size`].
    pub program_has_push: bool,
}

impl StackValidator {
    /// Creates a validator for `program` that applies only `rule`, or all applicable rules if
    /// `rule` is `None`.
    pub fn new(program: &Program, rule: Option<Rule>) -> Self {
        use CfOp::{ALU_PUSH_BEFORE, POP_PUSH, POP_PUSH_ELSE, PUSH, PUSH_ELSE};
        let has_push = program.control_flow().any(|(_, inst)| {
            matches!(inst.op(), Some(ALU_PUSH_BEFORE | PUSH | PUSH_ELSE | POP_PUSH | POP_PUSH_ELSE))
        });
        let Program { chip, chip_known, stack_size, .. } = *program;
        Self { chip, chip_known, declared_size: stack_size, rule, program_has_push: has_push }
    }

    /// Returns the `STACK_SIZE` that `depth` requires under each rule.
    pub fn get_required_sizes(&self, depth: Nest) -> Needs {
        Needs::of(self.chip, depth, self.program_has_push)
    }

    /// Returns the rule to use where only one size is reported: the selected rule, or Mesa's by
    /// default.
    pub fn get_primary_rule(&self) -> Rule {
        self.rule.unwrap_or(Rule::Mesa)
    }

    /// Returns the minimum `STACK_SIZE` for which the verdict on `depth` is [`Verdict::Safe`].
    pub fn get_safe_size(&self, depth: Nest) -> u32 {
        let get_required_size = |rule| match (rule, self.rule, self.chip.isa) {
            // Neither compiler reserves the manual's second sub-entry, so omitting it is not
            // reported as disputed.
            (Rule::Manual, None, Isa::Evergreen) => depth.compute_manual_size(self.chip, 1),
            _ => rule.size(self.chip, depth, self.program_has_push),
        };
        self.iter_size_rules(self.chip).map(get_required_size).max().unwrap_or(0)
    }

    /// Returns the verdict on whether the declared `STACK_SIZE` is sufficient for `depth`.
    pub fn validate_size(&self, depth: Nest) -> Verdict {
        let Some(declared) = self.declared_size.filter(|&size| size < self.get_safe_size(depth))
        else {
            return Verdict::Safe;
        };
        self.validate_on_possible_chips(|chip| {
            let rejects =
                move |rule: Rule| rule.size(chip, depth, self.program_has_push) > declared;
            Verdict::from_rejections(self.iter_size_rules(chip).map(rejects))
        })
        .max(Verdict::Disputed)
    }

    /// Returns the verdict on an `ALU_PUSH_BEFORE` at stack depth `outer_depth`.
    pub fn validate_push(&self, outer_depth: Nest) -> Verdict {
        let conditions: &[SplitCondition] = match self.rule {
            Some(Rule::Llvm) => &[SplitCondition::Llvm],
            Some(Rule::Mesa) => &[SplitCondition::Mesa],
            _ => &[SplitCondition::Llvm, SplitCondition::Mesa],
        };
        self.validate_on_possible_chips(|chip| {
            Verdict::from_rejections(
                conditions.iter().map(|condition| condition.requires_split(chip, outer_depth)),
            )
        })
    }

    /// Returns the findings for the stack size and for the errata if `op` executes at `depth` and pushes
    /// `pushed_frame`.
    pub(crate) fn iter_findings(
        &self,
        op: CfOp,
        depth: Nest,
        pushed_frame: Option<Frame>,
    ) -> impl Iterator<Item = Finding> + use<> {
        let overflow = pushed_frame.and_then(|frame| self.check_size(depth, frame));
        overflow.into_iter().chain(self.check_errata(op, depth))
    }

    /// Returns the finding for pushing `frame` at `outer_depth`, if that push makes the size
    /// verdict more severe.
    pub fn check_size(&self, outer_depth: Nest, frame: Frame) -> Option<Finding> {
        let depth = outer_depth.open(frame);
        let verdict = Some(self.validate_size(depth))
            .filter(|&verdict| verdict > self.validate_size(outer_depth))?;
        let (declared, required_sizes) = (self.declared_size?, self.get_required_sizes(depth));
        let code =
            if verdict == Verdict::Violation { Code::StackOverflow } else { Code::StackDisputed };
        let size_list = match self.rule {
            Some(rule) => format!("{rule} {}", required_sizes[rule]),
            None => required_sizes.to_string(),
        };
        let message = format!(
            "STACK_SIZE is {declared}, but this {frame} increases the stack to {} on {}, for which the rules require: {size_list}",
            depth, self.chip
        );
        let help = format!(
            "declare STACK_SIZE {} or more; `r600emu check` reports the size that the whole program requires{}",
            self.get_safe_size(depth),
            self.get_chip_caveat()
        );
        Some(Finding::new(verdict.to_severity()?, code, message).help(help))
    }

    /// Returns the finding for executing the ALU clause instruction `op` at `outer_depth`, if an
    /// erratum can affect it.
    pub fn check_errata(&self, op: CfOp, outer_depth: Nest) -> Option<Finding> {
        let frame_counts = outer_depth.to_string();
        let help = "use a plain ALU clause, then a separate ELSE, LOOP_BREAK or LOOP_CONTINUE";
        if op == CfOp::ALU_BREAK && self.chip.has(Traits::BOUNDARY_ERRATUM) {
            let message = format!(
                "on {}, Mesa found that ALU_BREAK does not save the active mask correctly",
                self.chip
            );
            return Some(Finding::warning(Code::Erratum, message).help(help));
        }
        if matches!(op, CfOp::ALU_ELSE_AFTER | CfOp::ALU_CONTINUE) {
            // LLVM lists these opcodes together with `ALU_PUSH_BEFORE`. Neither compiler emits
            // them.
            let is_affected = self.chip.has(Traits::BOUNDARY_ERRATUM)
                && (SplitCondition::LlvmDocumented.requires_split(self.chip, outer_depth)
                    || SplitCondition::Mesa.requires_split(self.chip, outer_depth));
            let message = format!(
                "{op} with {frame_counts} on the stack is near an entry boundary, where {} may corrupt the stack",
                self.chip
            );
            return is_affected.then(|| Finding::warning(Code::Erratum, message).help(help));
        }
        let severity = self
            .validate_push(outer_depth)
            .to_severity()
            .filter(|_| op == CfOp::ALU_PUSH_BEFORE)?;
        let requires_split =
            |condition: SplitCondition| condition.requires_split(self.chip, outer_depth);
        let compiler_behaviour =
            match (requires_split(SplitCondition::Llvm), requires_split(SplitCondition::Mesa)) {
                (true, true) => "LLVM and Mesa both split it",
                (false, _) => "Mesa splits it and LLVM does not",
                _ if requires_split(SplitCondition::LlvmDocumented) => {
                    "LLVM splits it and Mesa does not"
                }
                _ => "LLVM splits it, though only as a precaution, and Mesa does not",
            };
        let risk = match self.chip.isa {
            Isa::Cayman => "can misbehave inside nested loops",
            _ => "can corrupt the stack at an entry boundary",
        };
        let message = format!(
            "on {}, ALU_PUSH_BEFORE {risk}; this instruction executes with {frame_counts} on the stack, where {compiler_behaviour}",
            self.chip
        );
        let help = format!(
            "use PUSH followed by a plain ALU; `r600emu finalize --policy safe` applies this split{}",
            self.get_chip_caveat()
        );
        Some(Finding::new(severity, Code::Erratum, message).help(help))
    }

    /// Returns the sizing rules that apply to `chip`.
    fn iter_size_rules(&self, chip: &'static Chip) -> impl Iterator<Item = Rule> + Clone {
        let selected_rule = self.rule;
        Rule::ALL.into_iter().filter(move |&rule| match selected_rule {
            Some(selected_rule) => rule == selected_rule,
            None => rule != Rule::Amd || chip.has(Traits::VENDOR_SIZES),
        })
    }

    /// Returns `get_verdict` of the target chip. If that chip was assumed, a violation is
    /// downgraded to disputed unless it holds on every chip of the ISA.
    fn validate_on_possible_chips(
        &self,
        get_verdict: impl Fn(&'static Chip) -> Verdict,
    ) -> Verdict {
        let verdict = get_verdict(self.chip);

        let is_chip_specific = verdict == Verdict::Violation
            && self.chip_known != ChipKnown::Exactly
            && self.chip.isa.chips().any(|chip| get_verdict(chip) != Verdict::Violation);
        if is_chip_specific { Verdict::Disputed } else { verdict }
    }

    fn get_chip_caveat(&self) -> &'static str {
        match self.chip_known {
            ChipKnown::Exactly => "",
            _ => " (the chip was assumed: specify it with --chip)",
        }
    }
}
