//! The operations of a basic block, with the values that they pass to each other.

use std::ops::Range;

use super::super::liveness::decode_inst;
use crate::chip::Isa;
use crate::dataflow::{Input, Location, LocationSet, Operation, Template, get_index_channels};
use crate::isa::{CfFlags, CfOp, Instruction, alu};
use crate::layout::ir::Inst;

/// The part of its original location that a value must keep.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constraint {
    Free,
    Channel,
    Location,
}

pub struct Value {
    /// The original location. A value that was only in `PV` or `PS` has GPR 0 and its channel.
    pub location: Location,
    pub constraint: Constraint,
    /// The node that produces the value, or `None` if it precedes the block.
    pub producer: Option<usize>,
    pub consumers: Vec<usize>,
    pub is_live_out: bool,
}

/// An edge from a node to an earlier one.
#[derive(Clone, Copy)]
pub struct Dependence {
    pub node_index: usize,
    /// Whether both nodes may be in one group, because the later one only overwrites an input.
    pub allows_same_group: bool,
}

pub struct Node {
    pub operation: Operation,
    /// The value of each location among the operation's inputs.
    pub reads: Vec<usize>,
    /// The value of each of its outputs.
    pub writes: Vec<usize>,
    pub dependences: Vec<Dependence>,
    /// The index of its CF instruction in the block.
    pub inst_index: usize,
}

pub struct Graph {
    pub isa: Isa,
    /// The nodes in their original order.
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
    /// The nodes that must be in one clause, because the predicate or the LDS queue connects them.
    pub units: Vec<Range<usize>>,
    /// The opcode of the block's last ALU clause.
    pub final_op: CfOp,
    /// The value in each location after the nodes so far.
    current_values: Vec<Option<usize>>,
}

impl Graph {
    /// Builds the graph of `insts`, after which the registers `live_out` are read.
    pub fn from_insts<'a>(
        insts: impl Iterator<Item = &'a Inst> + Clone,
        live_out: LocationSet,
    ) -> Option<Self> {
        let mut alu_ops = insts.clone().filter_map(|inst| inst.cf.op());
        let final_op = alu_ops.find(|&op| op.is(CfFlags::ALU_CLAUSE) && op != CfOp::ALU);
        let mut graph = Self {
            isa: insts.clone().next()?.cf.isa(),
            nodes: Vec::new(),
            values: Vec::new(),
            units: Vec::new(),
            final_op: final_op.unwrap_or(CfOp::ALU),
            current_values: vec![None; Location::COUNT],
        };
        let mut groups = Vec::new();
        for (inst_index, inst) in insts.enumerate() {
            for group in decode_inst(inst)? {
                groups.push(graph.add_group(group, inst_index));
            }
        }
        for location in live_out.iter_locations() {
            let value = graph.find_value(location);
            graph.values[value].is_live_out = true;
            graph.values[value].constraint = Constraint::Location;
        }
        (0..graph.nodes.len()).for_each(|index| graph.constrain_values(index));
        graph.add_location_dependences();
        graph.find_units(&groups);
        Some(graph)
    }

    fn add_value(&mut self, location: Location, producer: Option<usize>) -> usize {
        let is_renamable = producer.is_some() && location.to_gpr().is_some();
        let constraint = if is_renamable { Constraint::Free } else { Constraint::Location };
        let consumers = Vec::new();
        self.values.push(Value { location, constraint, producer, consumers, is_live_out: false });
        self.values.len() - 1
    }

    fn find_value(&mut self, location: Location) -> usize {
        let known = self.current_values[location.get_index()];
        let value = known.unwrap_or_else(|| self.add_value(location, None));
        *self.current_values[location.get_index()].insert(value)
    }

    /// Adds a node for each of `operations`, and returns their indices.
    fn add_group(&mut self, operations: Vec<Operation>, inst_index: usize) -> Range<usize> {
        let start = self.nodes.len();
        for operation in operations {
            let reads: Vec<_> = operation.iter_reads().map(|read| self.find_value(read)).collect();
            reads.iter().for_each(|&value| self.values[value].consumers.push(self.nodes.len()));
            let producers = reads.iter().filter_map(|&value| self.values[value].producer);
            let dependences =
                producers.map(|node_index| Dependence { node_index, allows_same_group: false });
            let dependences = dependences.collect();
            self.nodes.push(Node { operation, reads, writes: Vec::new(), dependences, inst_index });
        }
        for index in start..self.nodes.len() {
            for output in self.nodes[index].operation.outputs.clone() {
                let location = output.destination.unwrap_or_else(|| {
                    let inst = self.nodes[index].operation.get_alu_insts()[output.select as usize];
                    Location::from_gpr(0, inst.get(alu::DST_CHAN))
                });
                let value = self.add_value(location, Some(index));
                self.nodes[index].writes.push(value);
                for location in output.iter_locations() {
                    self.current_values[location.get_index()] = Some(value);
                }
            }
        }
        start..self.nodes.len()
    }

    /// Applies the constraints that the encoding of node `index` puts on its values.
    fn constrain_values(&mut self, index: usize) {
        let Node { operation, reads, writes, .. } = &self.nodes[index];
        let mut constrain = |values: &[usize], constraint| {
            for &value in values {
                self.values[value].constraint = self.values[value].constraint.max(constraint);
            }
        };
        match &operation.template {
            Template::Alu(insts) if insts[0].has(alu::PRED_SEL) => {
                let source_count: usize = insts.iter().map(|inst| inst.sources().count()).sum();
                let implicit_inputs = operation.inputs[source_count..].iter();
                let implicit_count =
                    implicit_inputs.filter(|input| matches!(input, Input::Location(_))).count();
                constrain(&reads[reads.len() - implicit_count..], Constraint::Location);
                for (output, &value) in operation.outputs.iter().zip(writes) {
                    let is_written = output.destination.is_some();
                    constrain(
                        &[value],
                        if is_written { Constraint::Location } else { Constraint::Channel },
                    );
                }
            }
            Template::Alu(insts) if insts.len() > 1 => constrain(writes, Constraint::Channel),
            Template::Fetch(..) if writes.len() > 1 => constrain(writes, Constraint::Location),
            Template::Cf(inst) if inst.is(CfFlags::RAT) => {
                let registers = &reads[..reads.len() - 1];
                let vectors = registers.split_at(get_index_channels(*inst).len());
                for vector in [vectors.0, vectors.1] {
                    let is_scalar = vector.len() == 1;
                    constrain(
                        vector,
                        if is_scalar { Constraint::Channel } else { Constraint::Location },
                    );
                }
            }
            _ => {}
        }
    }

    /// Orders the values that keep the same location.
    fn add_location_dependences(&mut self) {
        let mut previous_values = vec![None::<&Value>; Location::COUNT];
        for value in self.values.iter().filter(|value| value.constraint == Constraint::Location) {
            let previous = previous_values[value.location.get_index()].replace(value);
            let Some((previous, writer)) = previous.zip(value.producer) else { continue };
            let is_register = value.location.to_gpr().is_some();
            let readers = previous.consumers.iter().filter(|&&reader| reader != writer);
            let earlier_nodes = (readers.map(|&reader| (reader, is_register)))
                .chain(previous.producer.map(|producer| (producer, false)));
            self.nodes[writer].dependences.extend(earlier_nodes.map(
                |(node_index, allows_same_group)| Dependence { node_index, allows_same_group },
            ));
        }
    }

    /// Makes one unit of the `groups` that the predicate or the LDS queue spans, and of each other node.
    fn find_units(&mut self, groups: &[Range<usize>]) {
        let (mut queue_length, mut predicate_end, mut open_start) = (0, 0, None);
        for group in groups {
            for node in &self.nodes[group.clone()] {
                queue_length += node.operation.get_queue_change();
                let values = node.writes.iter().map(|&value| &self.values[value]);
                let predicates = values.filter(|value| value.location == Location::PREDICATE);
                let readers = predicates.filter_map(|value| value.consumers.last());
                predicate_end = readers.fold(predicate_end, |end, &reader| end.max(reader + 1));
            }
            if queue_length > 0 || predicate_end > group.end {
                open_start.get_or_insert(group.start);
            } else if let Some(start) = open_start.take() {
                self.units.push(start..group.end);
            } else {
                self.units.extend(group.clone().map(|index| index..index + 1));
            }
        }
    }

    /// Returns whether `value` must be written to a GPR.
    pub fn needs_register(&self, value: usize) -> bool {
        let Value { location, constraint, producer, consumers, .. } = &self.values[value];
        let can_discard = producer.is_some_and(|producer| {
            let insts = self.nodes[producer].operation.get_alu_insts();
            insts.first().is_some_and(|inst| inst.format() == alu::AluFormat::Op2)
        });
        location.to_gpr().is_some()
            && (*constraint == Constraint::Location || !consumers.is_empty() || !can_discard)
    }
}
