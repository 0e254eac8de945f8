//! Tracks the value of each register within a clause, and defers its store until it is observable.

use std::collections::BTreeMap;

use super::simplify::GraphBuilder;
use crate::exec::ir::{
    ALWAYS, Action, Condition, GprArray, GraphEffect, Node, Predicate, Segment, Store, Value,
};
use crate::exec::registers::VReg;

#[derive(Clone, Copy)]
struct RegisterState {
    /// The value that the program has most recently assigned.
    current: Value,
    /// The value in the register file, if the clause has read or stored it.
    stored: Option<Value>,
}

#[derive(Default)]
pub struct RegisterTracker(BTreeMap<VReg, RegisterState>);

impl RegisterTracker {
    pub fn read_register(&mut self, builder: &mut GraphBuilder, register: VReg) -> Value {
        let add_first_read = || {
            let id = builder.graph.add_node(Node::Register(register));
            builder.graph.get_last_segment().register_reads.push(id);
            RegisterState { current: Value::Node(id), stored: Some(Value::Node(id)) }
        };
        self.0.entry(register).or_insert_with(add_first_read).current
    }

    pub fn write_register(
        &mut self,
        builder: &mut GraphBuilder,
        register: VReg,
        predicate: Predicate,
        value: Value,
    ) {
        let old = if predicate == ALWAYS { value } else { self.read_register(builder, register) };
        let current = builder.build_select(predicate, value, old);
        self.0.entry(register).or_insert(RegisterState { current, stored: None }).current = current;
    }

    /// Stores the registers that `terminator` can access, and ends the current segment with it.
    pub fn end_segment(&mut self, builder: &mut GraphBuilder, terminator: GraphEffect) {
        match terminator.effect.action {
            Action::ReadGpr(GprArray { channel, .. }) => {
                self.add_stores(builder, |register| register.get_channel() == channel)
            }
            Action::WriteGpr(GprArray { channel, .. }) => {
                self.add_stores(builder, |register| register.get_channel() == channel);
                self.0.retain(|register, _| register.get_channel() != channel);
            }
            _ => self.add_stores(builder, |_| true),
        }
        builder.graph.get_last_segment().terminator = Some(terminator);
        builder.graph.segments.push(Segment::default());
    }

    /// Adds the deferred stores of the registers that satisfy `filter` to the current segment.
    pub fn add_stores(&mut self, builder: &mut GraphBuilder, filter: impl Fn(VReg) -> bool) {
        for (&register, RegisterState { current, stored }) in &mut self.0 {
            if !filter(register) || *stored == Some(*current) {
                continue;
            }
            // A select between a new value and the stored value is a predicated store.
            let (predicate, value) = match builder.find_definition(*current) {
                Some(Node::Select(mask, [value, old])) if Some(old) == *stored => {
                    (Condition::new(mask), value)
                }
                Some(Node::Select(mask, [old, value])) if Some(old) == *stored => {
                    (!Condition::new(mask), value)
                }
                _ => (ALWAYS, *current),
            };
            let store = Store { register, value, predicate, preserves_inactive_lanes: true };
            builder.graph.get_last_segment().stores.push(store);
            *stored = Some(*current);
        }
    }
}
