//! Emits the planned steps of a block.

use rustc_hash::FxHashMap;

use super::access_calls::{AccessCall, RecordAccessCall};
use super::backend::Backend;
use super::block_graph::Block;
use super::emitter::Emitter;
use super::frame::{DATA_SCRATCH_REGISTER, INDEX_SCRATCH_REGISTER, Label, REGION_CACHE_COUNT};
use super::memory_access::{AccessOperation, IndexPattern, InlineAccess, MemoryAccess};
use super::plan::PlannedStep;
use super::program::Exit;
use super::runtime::{
    EndFetchClauseCall, FunctionCall, MemoryInstructionCall, RuntimeCall, WithControlState,
};
use super::steps::StepAction;
use super::symbolic_scalar::{ALL_LANES, ExprArena, SymbolicScalar};
use crate::exec::ir::{Action, BarrierKind, Effect, Fetch, VertexFetch};

/// The region cache of each instruction that accesses memory, which all its blocks share.
#[derive(Default)]
pub struct RegionCacheTable(FxHashMap<(u32, usize), usize>);

impl RegionCacheTable {
    /// Returns `None` if no cache is left.
    fn find_cache(&mut self, address: u32, operation: &AccessOperation) -> Option<usize> {
        let slot = match *operation {
            AccessOperation::Fetch { slot, .. } | AccessOperation::Lds { slot, .. } => slot,
            AccessOperation::RatWrite(_) => 0,
        };
        let next_index = self.0.len();
        Some(*self.0.entry((address, slot)).or_insert(next_index))
            .filter(|&index| index < REGION_CACHE_COUNT)
    }
}

pub struct PlanEmitter<'a, 'emitter, B> {
    pub emitter: &'emitter mut Emitter<'a, B>,
    pub caches: &'emitter mut RegionCacheTable,
    pub arena: &'a ExprArena,
    pub block: &'emitter Block<'a>,
    pub is_timed: bool,
}

impl<'a, B: Backend> PlanEmitter<'a, '_, B> {
    pub fn emit_step(&mut self, planned: PlannedStep<B::VectorBlock>) {
        let PlannedStep { step, stages, inputs, outputs } = planned;
        stages.iter().for_each(|stage| self.emitter.backend.emit_vector_block(stage));
        let (address, shape) = (step.address, &self.block.facts.shape);
        let lanes = self.block.lanes & self.arena.intern_condition(step.predicate);
        match step.action {
            StepAction::None => {}
            StepAction::Function(function) => {
                let sources = std::array::from_fn(|index| inputs[index.min(inputs.len() - 1)]);
                self.emit_call_on_lanes(
                    address,
                    FunctionCall { function, sources, destination: outputs[0] },
                    lanes,
                )
            }
            StepAction::Effect { action, slot } => {
                let call = Effect { action, slot, inputs: inputs.into(), outputs: outputs.into() };
                match action {
                    Action::ReadState(_) | Action::ReadConstant { .. } => self.emit_call_on_lanes(
                        address,
                        WithControlState { shape: shape.clone(), call },
                        lanes,
                    ),
                    _ => self.emit_call_on_lanes(address, call, lanes),
                }
            }
            StepAction::Access(ref access) => {
                let data = if access.format.is_write { inputs.first() } else { outputs.first() };
                let indices =
                    inputs.last().filter(|_| matches!(access.pattern, IndexPattern::Unknown));
                let access = InlineAccess {
                    access: **access,
                    index_register: *indices.unwrap_or(&INDEX_SCRATCH_REGISTER),
                    data_register: *data.unwrap_or(&DATA_SCRATCH_REGISTER),
                    cache_index: self.caches.find_cache(address, &access.operation),
                };
                self.emit_access(address, access, lanes)
            }
            StepAction::Fetch(ref fetch) => {
                let static_fetch = fetch
                    .static_fetch
                    .map(|fetch| VertexFetch { index_register: inputs[0], ..fetch });
                self.emit_call_on_lanes(address, Fetch { static_fetch, ..**fetch }, lanes)
            }
            StepAction::RatWrite(ref write) => self.emit_call_on_lanes(address, **write, lanes),
            StepAction::Instruction => {
                let call = WithControlState { shape: shape.clone(), call: MemoryInstructionCall };
                emit_lanes(self.emitter, lanes, None);
                self.emitter.emit_call(address, call, Some(self.emitter.halt_label));
            }
            StepAction::EndFetchClause(fetch_count) => {
                self.emitter.emit_call(address, EndFetchClauseCall { fetch_count }, None)
            }
            StepAction::CommitProgress(ref instructions) => {
                let counts = &self.block.work_counts[instructions.clone()];
                let call = self.emitter.emit_counts(&mut B::ScalarCache::default(), counts);
                self.emitter.emit_safepoint_poll(address, call, None);
            }
            StepAction::Barrier(kind) => self.emit_suspension(address, Some(kind)),
            StepAction::Yield => self.emit_suspension(address, None),
        }
    }

    fn emit_suspension(&mut self, pc: u32, barrier: Option<BarrierKind>) {
        let resume_label = self.emitter.backend.create_label();
        self.emitter.emit_exit(Exit::Suspend { pc, barrier, resume_label });
        self.emitter.backend.bind_label(resume_label);
    }

    /// Emits `call` for `lanes` if they are not empty.
    fn emit_call_on_lanes(
        &mut self,
        address: u32,
        call: impl RuntimeCall,
        lanes: SymbolicScalar<'a>,
    ) {
        let done = self.emitter.backend.create_label();
        emit_lanes(self.emitter, lanes, Some(done));
        self.emitter.emit_call(address, call, Some(self.emitter.halt_label));
        self.emitter.backend.bind_label(done);
    }

    fn emit_access(&mut self, address: u32, inline: InlineAccess, lanes: SymbolicScalar<'a>) {
        let emit_unit_call = move |emitter: &mut Emitter<B>| {
            emit_lanes(emitter, lanes, None);
            emitter.emit_call(address, AccessCall::new(inline), Some(emitter.halt_label));
        };
        let Some(cache_index) = inline.cache_index else { return emit_unit_call(self.emitter) };
        let done = self.emitter.backend.create_label();
        let on_decline = self.emitter.defer_cold_code(move |emitter| {
            emit_unit_call(emitter);
            emitter.backend.emit_jump(done);
        });
        let MemoryAccess { operation, format, pattern } = inline.access;
        let has_known_pattern = !matches!(pattern, IndexPattern::Unknown);
        if format.is_write || !has_known_pattern {
            emit_lanes(self.emitter, lanes, Some(done));
        }
        self.emitter.backend.emit_inline_access(&inline, cache_index, on_decline);
        // Adjacent words of local memory, or a single one, have no bank conflicts.
        if self.is_timed && !(has_known_pattern && matches!(operation, AccessOperation::Lds { .. }))
        {
            emit_lanes(self.emitter, lanes, Some(done));
            self.emitter.emit_call(address, RecordAccessCall(inline), None);
        }
        self.emitter.backend.bind_label(done);
    }
}

fn emit_lanes<B: Backend>(
    emitter: &mut Emitter<B>,
    lanes: SymbolicScalar,
    if_empty: Option<Label>,
) {
    let if_empty = if_empty.filter(|_| lanes != ALL_LANES.into());
    emitter.backend.emit_lanes_argument(&mut B::ScalarCache::default(), lanes, if_empty);
}
