//! The workaround policies, each of which selects a split condition and a stack sizing rule.

use serde::Serialize;

use super::ir::Inst;
use crate::stack::{Nest, Rule, SplitCondition, StackValidator, Verdict};

/// A policy for working around the stack errata.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(ascii_case_insensitive, serialize_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Policy {
    /// Split no push; declare a safe stack size.
    None,
    /// Split and size as LLVM does.
    Llvm,
    /// Split only where LLVM's source comment requires it; size as LLVM does.
    LlvmExact,
    /// Split and size as Mesa's NIR back end does.
    Mesa,
    /// Split every push; declare a safe stack size.
    Always,
    /// Use the fewest splits and the smallest stack that every rule accepts.
    #[default]
    Safe,
}

impl Policy {
    /// Every policy.
    pub const ALL: [Self; 6] =
        [Self::None, Self::Llvm, Self::LlvmExact, Self::Mesa, Self::Always, Self::Safe];

    /// Returns whether to split `push`, an `ALU_PUSH_BEFORE` that executes at `outer_depth`.
    pub(super) fn should_split(
        self,
        validator: &StackValidator,
        push: &Inst,
        outer_depth: Nest,
    ) -> bool {
        match self {
            Self::None => false,
            Self::Llvm => SplitCondition::Llvm.requires_split(validator.chip, outer_depth),
            Self::LlvmExact => {
                SplitCondition::LlvmDocumented.requires_split(validator.chip, outer_depth)
            }
            Self::Mesa => {
                push.prefix.is_some()
                    || SplitCondition::Mesa.requires_split(validator.chip, outer_depth)
            }
            Self::Always => true,
            Self::Safe => validator.validate_push(outer_depth) != Verdict::Safe,
        }
    }

    /// Returns the `POP_COUNT` of a split push. It has an effect only if no lane is active and the
    /// hardware then pops, as the manuals state, so 0 is the safer value.
    pub(super) fn get_split_pop_count(self) -> u32 {
        matches!(self, Self::Llvm | Self::LlvmExact).into()
    }

    /// Returns the `STACK_SIZE` to declare for `depth` under `rule`, or under the policy's rule if
    /// `rule` is `None`.
    pub(super) fn get_stack_size(
        self,
        validator: &StackValidator,
        rule: Option<Rule>,
        depth: Nest,
    ) -> u32 {
        let policy_rule = match self {
            Self::Llvm | Self::LlvmExact => Some(Rule::Llvm),
            Self::Mesa => Some(Rule::Mesa),
            Self::None | Self::Always | Self::Safe => None,
        };
        StackValidator { rule: rule.or(policy_rule), ..*validator }.get_safe_size(depth)
    }
}
