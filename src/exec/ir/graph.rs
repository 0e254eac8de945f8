//! An ALU clause as a graph of values in SSA form.
//!
//! Slots, `PV`, `PS`, literals and the registers that the clause itself writes are all edges of the
//! graph. A comparison produces a lane mask rather than a value.

use super::effect::{Action, BarrierKind, Effect};
use crate::exec::registers::VReg;
use crate::semantics::{Comparison, Function};

/// An index into [`ClauseGraph::nodes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeId(u16);

impl NodeId {
    pub fn to_index(self) -> usize {
        self.0.into()
    }
}

/// A 32-bit value for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Constant(u32),
    Node(NodeId),
}

impl Value {
    pub const ZERO: Value = Value::Constant(0);

    pub fn as_node(self) -> Option<NodeId> {
        match self {
            Value::Constant(_) => None,
            Value::Node(id) => Some(id),
        }
    }
}

/// A lane mask or its complement. `M` identifies the mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Condition<M> {
    pub mask: M,
    pub is_negated: bool,
}

impl<M> Condition<M> {
    pub fn new(mask: M) -> Self {
        Self { mask, is_negated: false }
    }

    pub fn map_mask<N>(self, convert: impl FnOnce(M) -> N) -> Condition<N> {
        Condition { mask: convert(self.mask), is_negated: self.is_negated }
    }
}

impl<M> std::ops::Not for Condition<M> {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

/// A condition on a mask node of the graph.
pub type Predicate = Condition<NodeId>;

pub const ALWAYS: Predicate = Condition { mask: NodeId(0), is_negated: false };
pub const NEVER: Predicate = Condition { mask: NodeId(0), is_negated: true };

#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// The mask of all lanes.
    AllLanes,
    /// The mask of the lanes in which the comparison holds.
    Compare(Comparison, [Value; 2]),
    MaskAnd([Predicate; 2]),
    MaskXor([Predicate; 2]),
    /// The content of a register at the start of the clause, or after the last relative write.
    Register(VReg),
    Apply(Function, [Value; 3]),
    /// The first value in the lanes of the mask, and the second value in the other lanes.
    Select(NodeId, [Value; 2]),
    /// An output of an effect.
    EffectOutput,
}

impl Node {
    /// Returns the operands that are values, as opposed to masks.
    pub fn get_value_operands(&self) -> &[Value] {
        match self {
            Node::Compare(_, values) | Node::Select(_, values) => values,
            Node::Apply(function, values) => &values[..function.get_source_count()],
            _ => &[],
        }
    }

    /// Iterates over the value and mask nodes that the node reads.
    pub fn iter_inputs(self) -> impl Iterator<Item = NodeId> {
        let inputs = match self {
            Node::AllLanes | Node::Register(_) | Node::EffectOutput => [None; 3],
            Node::Compare(_, [a, b]) => [a.as_node(), b.as_node(), None],
            Node::MaskAnd([a, b]) | Node::MaskXor([a, b]) => [Some(a.mask), Some(b.mask), None],
            Node::Apply(_, values) => values.map(Value::as_node),
            Node::Select(mask, [a, b]) => [Some(mask), a.as_node(), b.as_node()],
        };
        inputs.into_iter().flatten()
    }
}

/// A write of `value` to `register` in the active lanes that satisfy `predicate`.
#[derive(Clone, Copy, Debug)]
pub struct Store {
    pub register: VReg,
    pub value: Value,
    pub predicate: Predicate,
    /// `false` if no inactive lane reads the old content, so that the store may overwrite it.
    pub preserves_inactive_lanes: bool,
}

/// An effect on the active lanes that satisfy `predicate`.
#[derive(Debug)]
pub struct GraphEffect {
    pub predicate: Predicate,
    pub effect: Effect<Value>,
}

/// A part of a clause during which no effect accesses the register file.
#[derive(Debug, Default)]
pub struct Segment {
    /// The [`Node::Register`] nodes that the segment introduces.
    pub register_reads: Vec<NodeId>,
    pub effects: Vec<GraphEffect>,
    /// The stores, which take effect simultaneously at the end of the segment.
    pub stores: Vec<Store>,
    /// The effect that accesses the register file after the stores. The last segment has none.
    pub terminator: Option<GraphEffect>,
}

#[derive(Debug)]
pub struct ClauseGraph {
    /// The nodes in topological order.
    pub nodes: Vec<Node>,
    pub segments: Vec<Segment>,
    /// The lanes that stay active when the clause ends.
    pub exec_mask_update: Predicate,
}

/// One step in the order in which an engine evaluates a [`ClauseGraph`].
#[derive(Clone, Copy)]
pub enum Root<'a> {
    /// Starts a segment. From here on, each of its stores may execute as soon as the old content of
    /// its register is dead.
    BeginSegment(&'a Segment),
    Effect(&'a GraphEffect),
    /// A barrier. If `yields`, the wavefront's time slice ends with the clause.
    ///
    /// A SIMD alternates between wavefronts, so all of them finish a clause before any gets far into
    /// the next. Mesa has emitted LDS writes after their barrier, which are correct only because of
    /// this.
    Barrier {
        kind: BarrierKind,
        yields: bool,
    },
    ExecMaskUpdate(Predicate),
    /// Executes the remaining stores of the segment.
    FlushStores,
}

impl ClauseGraph {
    pub fn new() -> Self {
        Self {
            nodes: vec![Node::AllLanes],
            segments: vec![Segment::default()],
            exec_mask_update: ALWAYS,
        }
    }

    pub fn add_node(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u16 - 1)
    }

    pub fn get_node(&self, id: NodeId) -> Node {
        self.nodes[id.to_index()]
    }

    pub fn get_last_segment(&mut self) -> &mut Segment {
        self.segments.last_mut().expect("a graph has at least one segment")
    }

    /// Iterates over all effects in program order.
    pub fn iter_effects(&self) -> impl Iterator<Item = &GraphEffect> {
        self.segments.iter().flat_map(|segment| segment.effects.iter().chain(&segment.terminator))
    }

    pub fn has_action(&self, predicate: impl Fn(Action) -> bool) -> bool {
        self.iter_effects().any(|guarded| predicate(guarded.effect.action))
    }

    pub fn iter_stores(&self) -> impl Iterator<Item = &Store> {
        self.segments.iter().flat_map(|segment| &segment.stores)
    }

    /// Returns the number of uses of each node. A node that no root depends on has none.
    pub fn count_uses(&self) -> Vec<u16> {
        self.count_uses_with_stores(self.iter_stores())
    }

    /// Returns the number of uses of each node if only `stores` execute.
    pub fn count_uses_with_stores<'a>(&self, stores: impl Iterator<Item = &'a Store>) -> Vec<u16> {
        let mut use_counts = vec![0; self.nodes.len()];
        let mut add_use = |id: NodeId| use_counts[id.to_index()] += 1;
        add_use(self.exec_mask_update.mask);
        for GraphEffect { predicate, effect } in self.iter_effects() {
            add_use(predicate.mask);
            effect.inputs.iter().filter_map(|input| input.as_node()).for_each(&mut add_use);
        }
        for store in stores {
            add_use(store.predicate.mask);
            store.value.as_node().into_iter().for_each(&mut add_use);
        }
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if use_counts[index] > 0 {
                node.iter_inputs().for_each(|input| use_counts[input.to_index()] += 1);
            }
        }
        use_counts
    }

    /// Calls `visit` for each root in evaluation order.
    pub fn for_each_root<'a>(&'a self, mut visit: impl FnMut(Root<'a>)) {
        let is_lds = |guarded: &GraphEffect| matches!(guarded.effect.action, Action::Lds { .. });
        let is_barrier =
            |guarded: &GraphEffect| matches!(guarded.effect.action, Action::Barrier(_));
        let mut remaining_lds_count = self.iter_effects().filter(|guarded| is_lds(guarded)).count();
        let mut to_root = |guarded: &'a GraphEffect| {
            remaining_lds_count -= usize::from(is_lds(guarded));
            match guarded.effect.action {
                Action::Barrier(kind) => Root::Barrier { kind, yields: remaining_lds_count > 0 },
                _ => Root::Effect(guarded),
            }
        };
        for segment in &self.segments {
            visit(Root::BeginSegment(segment));
            // Trailing barriers follow the stores, so that no value is live across them.
            let barrier_count =
                segment.effects.iter().rev().take_while(|guarded| is_barrier(guarded)).count();
            let (effects, barriers) =
                segment.effects.split_at(segment.effects.len() - barrier_count);
            effects.iter().map(&mut to_root).for_each(&mut visit);
            // The next CF instruction depends on the mask update, so that precedes the stores.
            if segment.terminator.is_none() {
                visit(Root::ExecMaskUpdate(self.exec_mask_update));
            }
            visit(Root::FlushStores);
            barriers.iter().chain(&segment.terminator).map(&mut to_root).for_each(&mut visit);
        }
    }
}
