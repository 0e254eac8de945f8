//! Describes the instructions of a kernel as operations with explicit inputs and outputs.
//!
//! An operation's behaviour depends only on its template and on the values of its inputs, not on its
//! registers, slot or clause. The optimiser moves operations, and the prover compares their values.
//!
//! Only instructions that read the registers of their own lane, at fixed addresses, are described.

mod alu_clause;
mod location;
mod memory;

pub use location::{Location, LocationSet};
pub use memory::get_index_channels;

use crate::isa::alu::Special;
use crate::isa::{AluInst, CfFlags, CfInst, CfOp, FetchInst, Instruction, cf};

/// An instruction whose register, constant and scheduling fields are cleared.
#[derive(Clone, Debug)]
pub enum Template {
    /// One ALU instruction, or the instructions of an operation that occupies several slots.
    Alu(Vec<AluInst>),
    /// A vertex fetch, and the CF instruction of its clause without the address and count.
    Fetch(CfInst, FetchInst),
    /// A RAT write or a `WAIT_ACK`.
    Cf(CfInst),
}

/// A value that an operation reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Location(Location),
    /// A channel of the constant at `index` in the constant buffer `bank`.
    Constant {
        bank: u32,
        index: u32,
        chan: u32,
    },
    /// A literal, which is at offset `dword` in its clause.
    Literal {
        value: u32,
        dword: usize,
    },
    /// An inline constant, or the LDS queue.
    Special(Special),
}

/// A value that an operation produces.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// The index of the ALU instruction in the template, or the destination select of a fetch.
    pub select: u32,
    /// The GPR channel or the state that receives the value.
    pub destination: Option<Location>,
    /// The channel of `PV`, or `PS`, that also receives it.
    pub forwarded: Option<Location>,
}

/// The behaviour of an operation that is visible outside the registers of its lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Reads or writes local memory, or pops its queue.
    LocalMemory,
    /// Writes global memory, or may synchronise with a wavefront that does.
    GlobalMemory,
    /// A `GROUP_BARRIER`.
    Barrier,
    /// Updates the execute mask at the end of its clause.
    Condition,
}

/// An instruction with its inputs and outputs.
#[derive(Clone, Debug)]
pub struct Operation {
    pub template: Template,
    /// The sources in the order of their fields, followed by the implicit inputs.
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub effect: Option<Effect>,
}

impl Operation {
    /// Creates an operation. An effect on memory also accesses the locations that stand for it.
    fn new(
        template: Template,
        inputs: Vec<Input>,
        outputs: Vec<Output>,
        effect: Option<Effect>,
    ) -> Self {
        let mut operation = Self { template, inputs, outputs, effect };
        if effect.is_some_and(|effect| effect != Effect::Condition) {
            operation.inputs.push(Input::Location(Location::EFFECT_ORDER));
            operation.add_state_output(Location::EFFECT_ORDER);
        }
        if matches!(effect, Some(Effect::GlobalMemory | Effect::Barrier)) {
            operation.add_state_output(Location::MEMORY);
        }
        operation
    }

    fn add_state_output(&mut self, state: Location) {
        let select = state.get_index() as u32;
        self.outputs.push(Output { select, destination: Some(state), forwarded: None });
    }

    /// Iterates over the locations among the inputs.
    pub fn iter_reads(&self) -> impl Iterator<Item = Location> {
        self.inputs.iter().filter_map(|&input| match input {
            Input::Location(location) => Some(location),
            _ => None,
        })
    }

    /// Returns the ALU instructions of the template. Other operations have none.
    pub fn get_alu_insts(&self) -> &[AluInst] {
        match &self.template {
            Template::Alu(insts) => insts,
            _ => &[],
        }
    }
}

impl Output {
    /// Iterates over the locations that receive the value.
    pub fn iter_locations(self) -> impl Iterator<Item = Location> {
        self.destination.into_iter().chain(self.forwarded)
    }
}

/// The operations that read their inputs before any of them writes. At most one has an effect.
pub type OperationGroup = Vec<Operation>;

/// Returns the operations of `inst`, whose clause consists of `words`, or `None` if they cannot be
/// described. A branch has none.
pub fn decode_operations(inst: CfInst, words: &[u64]) -> Option<Vec<OperationGroup>> {
    match inst.op()? {
        CfOp::NOP | CfOp::END => Some(Vec::new()),
        op if op.is(CfFlags::BRANCH) => Some(Vec::new()),
        _ if !inst.has(cf::BARRIER) || inst.whole_quad_mode() => None,
        op if op.is(CfFlags::ALU_CLAUSE) => alu_clause::decode_alu_clause(inst, words),
        CfOp::TEX | CfOp::VTX => memory::decode_fetch_clause(inst, words),
        CfOp::MEM_RAT | CfOp::MEM_RAT_CACHELESS | CfOp::WAIT_ACK => {
            Some(vec![vec![memory::decode_memory_instruction(inst)?]])
        }
        _ => None,
    }
}
