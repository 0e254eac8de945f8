//! Builds the body of an LLVM function in SSA form from basic blocks that assign to variables.
//!
//! Phi nodes are inserted on demand and trivial ones are removed, following Braun et al., "Simple
//! and Efficient Construction of Static Single Assignment Form". Dead values are not printed.

use std::collections::HashMap;
use std::fmt::{self, Write};

/// An SSA value. It is formatted as the placeholder `$N`, which [`Builder::into_text`] replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(usize);

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}", self.0)
    }
}

/// The label of a basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    prefix: &'static str,
    index: usize,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.prefix, self.index)
    }
}

/// A mutable variable, which the builder converts to SSA values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(usize);

enum Node {
    /// A constant or a function argument, in IR syntax.
    Literal(String),
    /// An instruction that produces a value.
    Instruction(String),
    /// An instruction that produces no value.
    VoidInstruction(String),
    /// A phi node, with one operand for each predecessor of its block.
    Phi(Variable, Vec<Value>),
    /// A trivial phi node that was replaced by another value.
    Alias(Value),
}

#[derive(Default)]
struct Block {
    predecessors: Vec<Label>,
    phis: Vec<Value>,
    instructions: Vec<Value>,
    /// The latest definition of each variable in this block.
    definitions: HashMap<Variable, Value>,
}

/// Builds one function body. Instructions are appended to the most recently started block.
#[derive(Default)]
pub struct Builder {
    nodes: Vec<Node>,
    blocks: Vec<Block>,
    /// The blocks in the order in which they were started.
    block_order: Vec<Label>,
    /// The type and initial value of each variable.
    variables: Vec<(String, Value)>,
    /// The phi nodes that have no operands yet.
    incomplete_phis: Vec<(Label, Variable, Value)>,
    /// The roots of the liveness analysis: instructions that are printed even if they have no uses.
    live_roots: Vec<Value>,
}

const ENTRY: Label = Label { prefix: "entry", index: 0 };

impl Builder {
    pub fn new() -> Self {
        let (blocks, block_order) = (vec![Block::default()], vec![ENTRY]);
        Self { blocks, block_order, ..Self::default() }
    }

    fn add_node(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() - 1)
    }

    fn get_current_block(&self) -> Label {
        self.block_order[self.block_order.len() - 1]
    }

    fn append_node(&mut self, node: Node) -> Value {
        let (value, current_block) = (self.add_node(node), self.get_current_block());
        self.blocks[current_block.index].instructions.push(value);
        value
    }

    /// Returns a value for the constant or function argument `text`.
    pub fn add_literal(&mut self, text: impl ToString) -> Value {
        self.add_node(Node::Literal(text.to_string()))
    }

    /// Appends an instruction that produces a value. It is printed only if the value is live.
    pub fn emit_value(&mut self, text: String) -> Value {
        self.append_node(Node::Instruction(text))
    }

    /// Appends an instruction that produces no value. It is always printed.
    pub fn emit_void(&mut self, text: String) {
        let instruction = self.append_node(Node::VoidInstruction(text));
        self.mark_live(instruction);
    }

    /// Ensures that the instruction that defines `value` is printed even if it has no uses.
    pub fn mark_live(&mut self, value: Value) {
        self.live_roots.push(value);
    }

    /// Creates an empty block whose label starts with `prefix`.
    pub fn create_block(&mut self, prefix: &'static str) -> Label {
        self.blocks.push(Block::default());
        Label { prefix, index: self.blocks.len() - 1 }
    }

    /// Terminates the current block with the instruction `text`, whose successors are `targets`,
    /// and starts the block `next`.
    pub fn emit_terminator(&mut self, text: String, targets: &[Label], next: Label) {
        self.emit_void(text);
        let current_block = self.get_current_block();
        for target in targets {
            self.blocks[target.index].predecessors.push(current_block);
        }
        self.block_order.push(next);
    }

    /// Emits an unconditional branch to `target`, and starts the block `next`.
    pub fn emit_jump(&mut self, target: Label, next: Label) {
        self.emit_terminator(format!("br label %{target}"), &[target], next);
    }

    /// Emits a conditional branch, and starts the block `next`.
    pub fn emit_branch(&mut self, condition: Value, [if_true, if_false]: [Label; 2], next: Label) {
        self.emit_terminator(
            format!("br i1 {condition}, label %{if_true}, label %{if_false}"),
            &[if_true, if_false],
            next,
        );
    }

    /// Declares a variable of type `ty`. `initial_value` must be a constant or be defined in the
    /// entry block.
    pub fn declare_variable(&mut self, ty: &str, initial_value: Value) -> Variable {
        self.variables.push((ty.into(), initial_value));
        Variable(self.variables.len() - 1)
    }

    pub fn write_variable(&mut self, variable: Variable, value: Value) {
        let current_block = self.get_current_block();
        self.blocks[current_block.index].definitions.insert(variable, value);
    }

    pub fn read_variable(&mut self, variable: Variable) -> Value {
        self.read_variable_in_block(self.get_current_block(), variable)
    }

    /// Returns the value of `variable` in the block `label`. Inserts an incomplete phi node if a
    /// block other than the entry block does not define the variable.
    fn read_variable_in_block(&mut self, label: Label, variable: Variable) -> Value {
        if let Some(&value) = self.blocks[label.index].definitions.get(&variable) {
            return value;
        }
        if label == ENTRY {
            return self.variables[variable.0].1;
        }
        let phi = self.add_node(Node::Phi(variable, Vec::new()));
        self.blocks[label.index].phis.push(phi);
        self.blocks[label.index].definitions.insert(variable, phi);
        self.incomplete_phis.push((label, variable, phi));
        phi
    }

    fn resolve_alias(&self, mut value: Value) -> Value {
        while let Node::Alias(other) = self.nodes[value.0] {
            value = other;
        }
        value
    }

    /// Computes the operands of all phi nodes, then removes trivial phi nodes until none remains.
    fn complete_phis(&mut self) {
        while let Some((label, variable, phi)) = self.incomplete_phis.pop() {
            let predecessors = self.blocks[label.index].predecessors.clone();
            let operands = predecessors
                .iter()
                .map(|&predecessor| self.read_variable_in_block(predecessor, variable))
                .collect();
            self.nodes[phi.0] = Node::Phi(variable, operands);
        }
        let phis: Vec<_> = self
            .block_order
            .iter()
            .flat_map(|label| self.blocks[label.index].phis.clone())
            .collect();
        while phis.iter().filter(|&&phi| self.remove_trivial_phi(phi)).count() > 0 {}
    }

    /// Replaces `phi` with an alias if it has only one distinct operand other than itself. Returns
    /// whether it was replaced.
    fn remove_trivial_phi(&mut self, phi: Value) -> bool {
        let Node::Phi(_, operands) = &self.nodes[phi.0] else { return false };
        let mut other_operands = operands
            .iter()
            .map(|&operand| self.resolve_alias(operand))
            .filter(|&operand| operand != phi);
        let Some(unique_operand) =
            other_operands.next().filter(|&first| other_operands.all(|operand| operand == first))
        else {
            return false;
        };
        self.nodes[phi.0] = Node::Alias(unique_operand);
        true
    }

    /// Returns, for each node, whether it is reachable from `live_roots`.
    fn compute_liveness(&self) -> Vec<bool> {
        let mut live = vec![false; self.nodes.len()];
        let mut worklist = self.live_roots.clone();
        while let Some(value) = worklist.pop() {
            let value = self.resolve_alias(value);
            if std::mem::replace(&mut live[value.0], true) {
                continue;
            }
            match &self.nodes[value.0] {
                Node::Instruction(text) | Node::VoidInstruction(text) => {
                    worklist.extend(parse_placeholders(text).map(|(operand, _)| operand));
                }
                Node::Phi(_, operands) => worklist.extend(operands),
                Node::Literal(_) | Node::Alias(_) => {}
            }
        }
        live
    }

    /// Formats the instruction that defines `value` in `block`, with placeholders for all values.
    fn format_node(&self, value: Value, block: &Block) -> String {
        match &self.nodes[value.0] {
            Node::Instruction(text) => format!("{value} = {text}"),
            Node::VoidInstruction(text) | Node::Literal(text) => text.clone(),
            Node::Phi(variable, operands) => {
                let edges = operands.iter().zip(&block.predecessors);
                let edges: Vec<_> = edges
                    .map(|(operand, predecessor)| format!("[ {operand}, %{predecessor} ]"))
                    .collect();
                format!("{value} = phi {} {}", self.variables[variable.0].0, edges.join(", "))
            }
            Node::Alias(other) => other.to_string(),
        }
    }

    /// Returns the function body as IR text, without the enclosing braces.
    pub fn into_text(mut self) -> String {
        self.complete_phis();
        let live = self.compute_liveness();
        let mut value_numbers = HashMap::new();
        let mut body = String::new();
        for label in &self.block_order {
            let block = &self.blocks[label.index];
            let _ = writeln!(body, "{label}:");
            for &value in block.phis.iter().chain(&block.instructions).filter(|value| live[value.0])
            {
                let text = self.format_node(value, block);
                let _ = write!(body, "  {}", text.split('$').next().unwrap_or_default());
                for (operand, suffix) in parse_placeholders(&text) {
                    let (operand, next_number) = (self.resolve_alias(operand), value_numbers.len());
                    let _ = match &self.nodes[operand.0] {
                        Node::Literal(literal) => write!(body, "{literal}{suffix}"),
                        _ => write!(
                            body,
                            "%v{}{suffix}",
                            value_numbers.entry(operand.0).or_insert(next_number)
                        ),
                    };
                }
                body.push('\n');
            }
        }
        body
    }
}

/// Returns each `$N` placeholder in `text` as a value, with the text up to the next placeholder.
fn parse_placeholders(text: &str) -> impl Iterator<Item = (Value, &str)> {
    text.split('$').skip(1).filter_map(|segment| {
        let suffix = segment.trim_start_matches(|character: char| character.is_ascii_digit());
        Some((Value(segment[..segment.len() - suffix.len()].parse().ok()?), suffix))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_live_modified_variable_gets_phi() {
        let mut builder = Builder::new();
        let (one, condition) = (builder.add_literal(1), builder.add_literal("%more"));
        let [modified, invariant, unused] = [(); 3].map(|()| builder.declare_variable("i32", one));
        let (header, exit) = (builder.create_block("loop"), builder.create_block("exit"));
        builder.emit_jump(header, header);
        for variable in [modified, unused] {
            let (old_value, step) =
                (builder.read_variable(variable), builder.read_variable(invariant));
            let new_value = builder.emit_value(format!("add i32 {old_value}, {step}"));
            builder.write_variable(variable, new_value);
        }
        builder.emit_branch(condition, [header, exit], exit);
        let result = builder.read_variable(modified);
        builder.emit_void(format!("ret i32 {result}"));
        let expected = [
            "entry0:",
            "  br label %loop1",
            "loop1:",
            "  %v0 = phi i32 [ 1, %entry0 ], [ %v1, %loop1 ]",
            "  %v1 = add i32 %v0, 1",
            "  br i1 %more, label %loop1, label %exit2",
            "exit2:",
            "  ret i32 %v1",
        ];
        assert_eq!(builder.into_text().lines().collect::<Vec<_>>(), expected);
    }
}
