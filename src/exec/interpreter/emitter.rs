//! Translates a clause graph to bytecode, and allocates a register to each value that needs one.
//!
//! Values are computed on demand and depth first, so that each result is still in the accumulator when
//! its consumer executes. A value with a single use is never stored. A value that is assigned to a GPR
//! is stored there directly once the old content is dead.

use std::collections::BTreeMap;

use super::alu::pack_op;
use super::bytecode::{Block, ClauseBytecode, MaskId, Op, OpKind, Terminator};
use crate::exec::ir::{
    ALWAYS, Action, AluClause, ClauseGraph, Condition, ConstantPool, Effect, GprArray, GraphEffect,
    Node, NodeId, Predicate, Root, Segment, Store, Value,
};
use crate::exec::registers::VReg;
use crate::semantics::Function;

const MOVE: OpKind = OpKind::Apply(Function::Mov);

pub fn emit_clause(clause: &AluClause, constant_pool: &ConstantPool) -> ClauseBytecode {
    let graph = &clause.graph;
    let mut emitter = Emitter {
        graph,
        constant_pool,
        remaining_uses: graph.count_uses(),
        locations: vec![None; graph.nodes.len()],
        mask_ids: vec![None; graph.nodes.len()],
        gpr_contents: BTreeMap::new(),
        pending_stores: Vec::new(),
        store_masks: Vec::new(),
        accumulator: None,
        free_temporaries: Vec::new(),
        unpooled_constants: Vec::new(),
        next_temporary: VReg::TEMPORARIES.start,
        next_mask: MaskId::FIRST_TEMPORARY,
        ops: Vec::new(),
        blocks: Vec::new(),
    };
    let mut exec_mask_update = Condition::default();
    graph.for_each_root(|root| match root {
        Root::BeginSegment(segment) => emitter.begin_segment(segment),
        Root::Effect(effect) => emitter.emit_effect(effect),
        Root::Barrier { kind, yields } => {
            emitter.end_block(Some(Terminator::Barrier { kind, yields }))
        }
        Root::ExecMaskUpdate(predicate) => exec_mask_update = emitter.emit_condition(predicate),
        Root::FlushStores => emitter.flush_stores(),
    });
    if !emitter.ops.is_empty() {
        emitter.end_block(None);
    }
    ClauseBytecode {
        blocks: emitter.blocks.into(),
        exec_mask_update,
        group_count: clause.group_count,
    }
}

struct Emitter<'a> {
    graph: &'a ClauseGraph,
    constant_pool: &'a ConstantPool,
    /// For each node, the number of its uses that have not been emitted.
    remaining_uses: Vec<u16>,
    /// For each value node, the register that holds it in at least the active lanes.
    locations: Vec<Option<VReg>>,
    /// For each mask node, the mask that holds it.
    mask_ids: Vec<Option<MaskId>>,
    /// The node that is located in each GPR channel.
    gpr_contents: BTreeMap<VReg, NodeId>,
    /// The stores of the current segment that have not been emitted.
    pending_stores: Vec<Store>,
    /// The write masks computed so far, by predicate and by [`Store::preserves_inactive_lanes`].
    store_masks: Vec<((Predicate, bool), MaskId)>,
    /// The node that the accumulator holds.
    accumulator: Option<NodeId>,
    free_temporaries: Vec<VReg>,
    /// The temporaries that hold constants for which the pool had no register left.
    unpooled_constants: Vec<(u32, VReg)>,
    next_temporary: u16,
    next_mask: u16,
    /// The operations of the current block.
    ops: Vec<Op>,
    blocks: Vec<Block>,
}

/// Register allocation.
impl Emitter<'_> {
    fn get_location(&self, id: NodeId) -> Option<VReg> {
        self.locations[id.to_index()]
    }

    fn set_location(&mut self, id: NodeId, register: VReg) {
        self.locations[id.to_index()] = Some(register);
        if register.is_gpr() {
            self.gpr_contents.insert(register, id);
        }
    }

    /// Returns the node of `value` if no register holds it.
    fn find_unstored_node(&self, value: Value) -> Option<NodeId> {
        value.as_node().filter(|&id| self.get_location(id).is_none())
    }

    fn allocate_temporary(&mut self) -> VReg {
        self.free_temporaries.pop().unwrap_or_else(|| {
            self.next_temporary += 1;
            VReg(self.next_temporary - 1)
        })
    }

    fn allocate_mask(&mut self) -> MaskId {
        self.next_mask += 1;
        MaskId(self.next_mask - 1)
    }

    /// Records that one use of `value` has been emitted, and frees its temporary after the last.
    fn release_use(&mut self, value: Value) {
        let Some(id) = value.as_node() else { return };
        self.remaining_uses[id.to_index()] -= 1;
        if self.remaining_uses[id.to_index()] == 0 {
            let temporary = self.get_location(id).filter(|register| register.is_temporary());
            self.free_temporaries.extend(temporary);
        }
    }

    /// Returns the node that `register` holds, if it has uses left.
    fn find_live_content(&self, register: VReg) -> Option<NodeId> {
        self.gpr_contents.get(&register).copied().filter(|&id| {
            self.remaining_uses[id.to_index()] > 0 && self.get_location(id) == Some(register)
        })
    }

    /// Stores the accumulator, which holds `id`, in a new temporary.
    fn spill_accumulator(&mut self, id: NodeId) -> VReg {
        let register = self.allocate_temporary();
        self.store_accumulator(register, MaskId::ALL_LANES);
        self.set_location(id, register);
        register
    }

    /// Moves the content of `register` to a temporary, if it is still live.
    fn evict_register(&mut self, register: VReg) {
        if let Some(id) = self.find_live_content(register) {
            self.push_op(MOVE, register, [0; 3]);
            self.accumulator = Some(id);
            self.spill_accumulator(id);
        }
    }
}

/// Values and masks.
impl Emitter<'_> {
    fn push_op(&mut self, kind: OpKind, load: VReg, sources: [u16; 3]) {
        self.ops.push(Op {
            kind,
            packed: 0,
            is_negated: [false; 2],
            load,
            sources,
            store: Op::NO_REGISTER,
            store_mask: MaskId::ALL_LANES,
        });
    }

    fn get_last_op(&mut self) -> &mut Op {
        self.ops.last_mut().expect("the caller has pushed an operation")
    }

    /// Stores the accumulator, as part of the last operation unless that already has a store.
    fn store_accumulator(&mut self, register: VReg, mask: MaskId) {
        if self.ops.last().is_none_or(|op| op.store != Op::NO_REGISTER) {
            self.push_op(MOVE, Op::NO_REGISTER, [0; 3]);
        }
        let op = self.get_last_op();
        (op.store, op.store_mask) = (register, mask);
    }

    /// Returns a register that holds `value`, and computes it first if necessary.
    fn emit_to_register(&mut self, value: Value) -> VReg {
        match value {
            Value::Constant(bits) => {
                self.constant_pool.find_register(bits).unwrap_or_else(|| self.emit_constant(bits))
            }
            Value::Node(id) => {
                if self.get_location(id).is_none() {
                    self.emit_to_accumulator(id);
                }
                self.get_location(id).unwrap_or_else(|| self.spill_accumulator(id))
            }
        }
    }

    fn emit_constant(&mut self, bits: u32) -> VReg {
        if let Some(&(_, register)) = self.unpooled_constants.iter().find(|entry| entry.0 == bits) {
            return register;
        }
        let register = self.allocate_temporary();
        self.push_op(OpKind::Splat, Op::NO_REGISTER, [bits as u16, (bits >> 16) as u16, 0]);
        self.store_accumulator(register, MaskId::ALL_LANES);
        self.accumulator = None;
        self.unpooled_constants.push((bits, register));
        register
    }

    /// Prepares `value` as the first operand of the next operation, and returns its [`Op::load`].
    fn emit_first_operand(&mut self, value: Value) -> VReg {
        if let Some(id) = self.find_unstored_node(value) {
            self.emit_to_accumulator(id);
            if self.get_location(id).is_none() && self.remaining_uses[id.to_index()] > 1 {
                self.spill_accumulator(id);
            }
        }
        let is_in_accumulator = value.as_node().is_some_and(|id| self.accumulator == Some(id));
        let load = if is_in_accumulator { Op::NO_REGISTER } else { self.emit_to_register(value) };
        self.accumulator = value.as_node();
        load
    }

    /// Returns whether using `value` as the first operand saves a store or a load.
    fn prefers_accumulator(&self, value: Value) -> bool {
        value
            .as_node()
            .is_some_and(|id| self.get_location(id).is_none() || self.accumulator == Some(id))
    }

    /// Computes `id` into the accumulator, and emits those of its pending stores that are ready.
    fn emit_to_accumulator(&mut self, id: NodeId) {
        match self.graph.get_node(id) {
            Node::Apply(function, [mut a, mut b, c]) => {
                let prefers_second = self.prefers_accumulator(b) || a.as_node().is_none();
                if function.is_commutative() && !self.prefers_accumulator(a) && prefers_second {
                    (a, b) = (b, a);
                }
                let other_operands = &[b, c][..function.get_source_count().saturating_sub(1)];
                self.emit_operation(OpKind::Apply(function), a, other_operands, [0; 3]);
            }
            Node::Select(mask, [if_true, if_false]) => self.emit_select(mask, if_true, if_false),
            node => unreachable!("{node:?} is a mask or is defined in a register"),
        }
        self.accumulator = Some(id);
        while let Some(index) = self
            .pending_stores
            .iter()
            .position(|&store| store.value == Value::Node(id) && self.is_store_ready(store))
        {
            let store = self.pending_stores.remove(index);
            self.emit_store(store);
        }
    }

    fn emit_select(&mut self, mask: NodeId, if_true: Value, if_false: Value) {
        if let Node::Compare(comparison, [a, b]) = self.graph.get_node(mask)
            && self.remaining_uses[mask.to_index()] == 1
            && self.mask_ids[mask.to_index()].is_none()
        {
            let kind = OpKind::CompareSelect(comparison);
            return self.emit_operation(kind, a, &[b, if_true, if_false], [0; 3]);
        }
        let mask_id = self.emit_mask(mask);
        let is_swapped = !self.prefers_accumulator(if_true) && self.prefers_accumulator(if_false);
        let (first, second) = if is_swapped { (if_false, if_true) } else { (if_true, if_false) };
        self.emit_operation(OpKind::Select, first, &[second], [0, mask_id.0, 0]);
        self.get_last_op().is_negated = [false, is_swapped];
    }

    /// Emits an operation on `first` and `other_operands`, whose registers replace the leading `sources`.
    fn emit_operation(
        &mut self,
        kind: OpKind,
        first: Value,
        other_operands: &[Value],
        mut sources: [u16; 3],
    ) {
        for (source, &operand) in sources.iter_mut().zip(other_operands) {
            *source = self.emit_to_register(operand).0;
        }
        let load = self.emit_first_operand(first);
        self.push_op(kind, load, sources);
        other_operands.iter().chain([&first]).for_each(|&operand| self.release_use(operand));
    }

    fn emit_mask(&mut self, id: NodeId) -> MaskId {
        if let Some(mask_id) = self.mask_ids[id.to_index()] {
            return mask_id;
        }
        let mask_id = match self.graph.get_node(id) {
            Node::Compare(comparison, [a, b]) => {
                let mask_id = self.allocate_mask();
                self.emit_operation(OpKind::Compare(comparison), a, &[b], [0, mask_id.0, 0]);
                mask_id
            }
            Node::MaskAnd(operands) => {
                let operands = operands.map(|operand| self.emit_condition(operand));
                self.emit_mask_logic(OpKind::MaskAnd, operands)
            }
            Node::MaskXor(operands) => {
                let operands = operands.map(|operand| self.emit_condition(operand));
                self.emit_mask_logic(OpKind::MaskXor, operands)
            }
            _ => MaskId::ALL_LANES,
        };
        *self.mask_ids[id.to_index()].insert(mask_id)
    }

    fn emit_mask_logic(&mut self, kind: OpKind, [a, b]: [Condition<MaskId>; 2]) -> MaskId {
        let mask_id = self.allocate_mask();
        self.push_op(kind, Op::NO_REGISTER, [a.mask.0, b.mask.0, mask_id.0]);
        self.get_last_op().is_negated = [a.is_negated, b.is_negated];
        mask_id
    }

    fn emit_condition(&mut self, predicate: Predicate) -> Condition<MaskId> {
        predicate.map_mask(|id| self.emit_mask(id))
    }
}

/// Stores, effects and blocks.
impl Emitter<'_> {
    fn begin_segment(&mut self, segment: &Segment) {
        for &id in &segment.register_reads {
            if let Node::Register(register) = self.graph.get_node(id) {
                self.set_location(id, register);
            }
        }
        self.pending_stores.clone_from(&segment.stores);
    }

    /// Returns the mask of the lanes that `store` writes. Its predicate must have been computed.
    fn emit_store_mask(&mut self, store: Store) -> MaskId {
        let scope = if store.preserves_inactive_lanes { MaskId::ACTIVE } else { MaskId::ALL_LANES };
        if store.predicate == ALWAYS {
            return scope;
        }
        let key = (store.predicate, store.preserves_inactive_lanes);
        if let Some(&(_, mask_id)) = self.store_masks.iter().find(|entry| entry.0 == key) {
            return mask_id;
        }
        let predicate = self.emit_condition(store.predicate);
        let mask_id = self.emit_mask_logic(OpKind::MaskAnd, [predicate, Condition::new(scope)]);
        self.store_masks.push((key, mask_id));
        mask_id
    }

    /// Returns whether the predicate of `store` has been computed and its register is dead.
    fn is_store_ready(&self, store: Store) -> bool {
        (store.predicate == ALWAYS || self.mask_ids[store.predicate.mask.to_index()].is_some())
            && self.find_live_content(store.register).is_none()
    }

    /// Emits `store`, whose value is in the accumulator.
    fn emit_store(&mut self, store: Store) {
        let mask_id = self.emit_store_mask(store);
        self.store_accumulator(store.register, mask_id);
        self.gpr_contents.remove(&store.register);
        if let Some(id) = self.find_unstored_node(store.value).filter(|_| store.predicate == ALWAYS)
        {
            self.set_location(id, store.register);
        }
        self.release_use(store.value);
    }

    /// Emits `store`, whose value is already in a register.
    fn emit_copy(&mut self, store: Store) {
        self.pending_stores.retain(|pending| pending.register != store.register);
        self.evict_register(store.register);
        let load = self.emit_first_operand(store.value);
        if load != Op::NO_REGISTER {
            self.push_op(MOVE, load, [0; 3]);
        }
        self.emit_store(store);
    }

    /// Emits the pending stores as a parallel copy.
    fn flush_stores(&mut self) {
        for store in self.pending_stores.clone() {
            self.emit_mask(store.predicate.mask);
        }
        // Use program order, because a later value is more likely to replace an earlier one's operand.
        self.pending_stores.sort_by_key(|store| store.value.as_node().map(NodeId::to_index));
        while let Some(&first_store) = self.pending_stores.first() {
            let mut stores = self.pending_stores.iter().copied();
            let ready_store = stores.clone().find(|&store| self.is_store_ready(store));
            let uncomputed = match ready_store {
                Some(store) => self.find_unstored_node(store.value),
                None => stores.find_map(|store| self.find_unstored_node(store.value)),
            };
            let Some(id) = uncomputed else {
                self.emit_copy(ready_store.unwrap_or(first_store));
                continue;
            };
            self.emit_to_accumulator(id);
            if self.remaining_uses[id.to_index()] > 0 && self.get_location(id).is_none() {
                self.spill_accumulator(id);
            }
        }
    }

    fn emit_effect(&mut self, GraphEffect { predicate, effect }: &GraphEffect) {
        let condition = self.emit_condition(*predicate);
        for &input in &effect.inputs {
            self.emit_to_register(input);
        }
        if let Action::WriteGpr(GprArray { channel, .. }) = effect.action {
            let gprs = self.gpr_contents.keys().copied();
            let clobbered: Vec<VReg> =
                gprs.filter(|register| register.get_channel() == channel).collect();
            clobbered.into_iter().for_each(|register| self.evict_register(register));
        }
        // An eviction may have moved an input, so its register is looked up only now.
        let inputs = effect.inputs.iter().map(|&input| self.emit_to_register(input)).collect();
        let outputs: Box<[VReg]> =
            effect.outputs.iter().map(|_| self.allocate_temporary()).collect();
        for (id, &register) in
            effect.outputs.iter().filter_map(|output| output.as_node()).zip(&outputs)
        {
            self.set_location(id, register);
        }
        effect.inputs.iter().for_each(|&input| self.release_use(input));
        let effect = Effect { action: effect.action, slot: effect.slot, inputs, outputs };
        self.end_block(Some(Terminator::Effect(condition, effect)));
    }

    fn end_block(&mut self, terminator: Option<Terminator>) {
        self.ops.iter_mut().for_each(pack_op);
        self.blocks.push(Block { ops: std::mem::take(&mut self.ops).into(), terminator });
        self.accumulator = None;
    }
}
