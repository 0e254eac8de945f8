//! Appends calls, exits and progress updates to the code, and keeps the tables to which they refer.

use std::sync::Arc;

use super::backend::Backend;
use super::frame::Label;
use super::program::Exit;
use super::progress::{CountUpdate, CounterTable, SafepointCall};
use super::runtime::RuntimeCall;
use crate::exec::ir::CfNode;

type ColdCode<'a, B> = Box<dyn FnOnce(&mut Emitter<'a, B>) + 'a>;

pub struct Emitter<'a, B> {
    pub backend: B,
    pub exits: Vec<Exit>,
    pub calls: Vec<Arc<dyn Send + Sync>>,
    pub counters: CounterTable,
    /// The code that returns [`Exit::Halted`].
    pub halt_label: Label,
    nodes: &'a [CfNode],
    cold_code: Vec<(Label, ColdCode<'a, B>)>,
}

impl<'a, B: Backend> Emitter<'a, B> {
    pub fn new(mut backend: B, nodes: &'a [CfNode]) -> Self {
        let halt_label = backend.create_label();
        let emit_halt: ColdCode<B> = Box::new(|emitter| emitter.emit_exit(Exit::Halted));
        Self {
            backend,
            exits: Vec::new(),
            calls: Vec::new(),
            counters: CounterTable::default(),
            halt_label,
            nodes,
            cold_code: vec![(halt_label, emit_halt)],
        }
    }

    /// Returns the label of code that rarely runs, which `emit` appends after all blocks.
    pub fn defer_cold_code(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.backend.create_label();
        self.cold_code.push((label, Box::new(emit)));
        label
    }

    pub fn emit_cold_code(&mut self) {
        while let Some((label, emit)) = self.cold_code.pop() {
            self.backend.bind_label(label);
            emit(self);
        }
    }

    pub fn emit_exit(&mut self, exit: Exit) {
        self.backend.emit_exit(self.exits.len() as u32);
        self.exits.push(exit);
    }

    /// Emits `call` for the instruction at `address`, and keeps it at a fixed host address for the lifetime
    /// of the code.
    pub fn emit_call(&mut self, address: u32, call: impl RuntimeCall, on_halt: Option<Label>) {
        let call = Arc::new(call);
        self.backend.emit_call(address, &*call, on_halt);
        self.calls.push(call);
    }

    /// Adds `counts` to the counters and to the progress of the wavefront. Returns the call for
    /// [`Self::emit_safepoint_poll`], which must follow before the lanes argument changes.
    pub fn emit_counts<'s>(
        &mut self,
        cache: &mut B::ScalarCache<'s>,
        counts: &[CountUpdate<'s>],
    ) -> SafepointCall {
        for (counter_index, update) in self.counters.allocate_counters(counts) {
            self.backend.emit_count_update(cache, counter_index, update);
        }
        let call = SafepointCall::new(self.nodes, counts);
        let [step_count, conditional_count, group_count] = call.count_totals();
        self.backend.emit_progress(step_count, group_count);
        if let Some(conditional) = counts.iter().find(|count| count.execution_count != 1.into()) {
            self.backend.emit_lanes_argument(cache, conditional.execution_count, None);
            self.backend.emit_conditional_steps(conditional_count);
        }
        call
    }

    /// Executes `call` if a safepoint is due. Near the step limit it then leaves through `at_limit`, if given.
    pub fn emit_safepoint_poll(
        &mut self,
        address: u32,
        call: SafepointCall,
        at_limit: Option<Exit>,
    ) {
        let continuation = self.backend.create_label();
        let safepoint = self.defer_cold_code(move |emitter| {
            let on_halt =
                at_limit.map(|exit| emitter.defer_cold_code(|emitter| emitter.emit_exit(exit)));
            emitter.emit_call(address, call, on_halt);
            emitter.backend.emit_jump(continuation);
        });
        self.backend.emit_safepoint_poll(safepoint);
        self.backend.bind_label(continuation);
    }
}
