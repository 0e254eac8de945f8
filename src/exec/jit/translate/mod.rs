//! Translates the clauses and memory instructions of a block to its [`Body`].

mod clause;
mod memory;
mod translator;

use translator::Translator;

use super::facts::{Facts, Form};
use super::options::CompileOptions;
use super::specialize::ClauseOutputs;
use super::steps::Body;
use super::vector_builder::VectorIrBuilder;
use crate::exec::ir::{CfNode, LoweredProgram};
use crate::exec::registers::{GprSet, VReg};
use crate::semantics::Function;

/// The inputs of a translation that are the same for all blocks.
#[derive(Clone, Copy)]
pub struct TranslationContext<'a> {
    pub program: &'a LoweredProgram,
    pub options: &'a CompileOptions,
    /// Returns whether the back end has instructions for all primitives of a function.
    pub supports_function: fn(Function) -> bool,
}

pub struct Translation {
    pub body: Body,
    /// The masks that the last instruction computes.
    pub clause_outputs: ClauseOutputs,
    /// The forms of the GPRs after the body.
    pub gpr_forms: Vec<(VReg, Form)>,
    /// The number of leading instructions whose progress the body commits.
    pub committed_count: usize,
}

impl TranslationContext<'_> {
    /// Translates `nodes`, which execute on the same lanes. `live_gprs` are those that are live afterwards.
    pub fn translate_block(
        self,
        nodes: &[CfNode],
        facts: &Facts,
        is_convergent: bool,
        live_gprs: &GprSet,
    ) -> Translation {
        self.translate_with_forms(nodes, facts, is_convergent, live_gprs, |_, form| Some(form))
    }

    /// Returns the body that gives the `live_gprs` the forms of `target`, which `source` must imply.
    /// Returns `None` if they have them already.
    pub fn translate_edge(
        self,
        source: &Facts,
        target: &Facts,
        live_gprs: &GprSet,
    ) -> Option<Body> {
        let needs_store = |&(gpr, form): &(VReg, Form)| match (form, target.find_form(gpr)) {
            (_, Some(Form::Constant(_))) | (Form::Affine(_), Some(_)) => false,
            _ => live_gprs.contains(gpr),
        };
        let choose_form = |gpr, _| target.find_form(gpr);
        source
            .gpr_forms
            .iter()
            .any(needs_store)
            .then(|| self.translate_with_forms(&[], source, true, live_gprs, choose_form).body)
    }

    fn translate_with_forms(
        self,
        nodes: &[CfNode],
        facts: &Facts,
        is_convergent: bool,
        live_gprs: &GprSet,
        choose_form: impl Fn(VReg, Form) -> Option<Form>,
    ) -> Translation {
        let builder = VectorIrBuilder::new(self.options.lane_count);
        let Self { program, options, supports_function } = self;
        let mut translator = Translator::new(program, options, &builder, facts, is_convergent);
        let mut clause_outputs = ClauseOutputs::default();
        for node in nodes {
            translator.begin_instruction(node.control.address);
            match node.get_alu_clause() {
                Some(alu_clause) => {
                    clause_outputs =
                        clause::translate_clause(&mut translator, alu_clause, supports_function)
                }
                None => memory::translate_memory_instruction(&mut translator, node),
            }
        }
        let committed_count = translator.committed_count;
        let (steps, slots, gpr_forms) = translator.finish_block(live_gprs, choose_form);
        let body = Body { graph: builder.into_entries(), steps, slots, is_convergent };
        Translation { body, clause_outputs, gpr_forms, committed_count }
    }
}
