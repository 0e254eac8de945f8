//! The constructs in LLVM IR that trigger LLVM's bugs.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use crate::toolchain::ir::{self, Function, Instruction, Module};

const PRIVATE_ADDRESS_SPACE: u32 = 5;
const NARROW_TYPES: [&str; 3] = ["i1", "i8", "i16"];

/// The IR of one kernel or shader, with the functions that it calls.
pub struct KernelSource<'a> {
    module: Module<'a>,
    /// The indices in `module` of those functions.
    function_indices: Vec<usize>,
}

impl<'a> KernelSource<'a> {
    /// Selects the function `name` of the module `text`, or all functions if `name` is `None`.
    pub fn new(text: &'a str, name: Option<&'a str>) -> Self {
        let module = Module::from_text(text);
        let root = name.and_then(|name| module.find_function(name));
        let names = root.map(|root| module.list_reachable_names([root.name], |_| false));
        let is_selected = |&index: &usize| {
            names.as_ref().is_none_or(|names| names.contains(module.functions[index].name))
        };
        Self { function_indices: (0..module.functions.len()).filter(is_selected).collect(), module }
    }

    fn iter_functions(&self) -> impl Iterator<Item = &Function<'a>> {
        self.function_indices.iter().map(|&index| &self.module.functions[index])
    }

    fn iter_instructions(&self, opcodes: &[&str]) -> impl Iterator<Item = Instruction<'a>> {
        let lines = self.iter_functions().flat_map(|function| function.body.lines());
        lines.filter_map(Instruction::from_line).filter(|inst| opcodes.contains(&inst.opcode))
    }

    fn iter_narrow_parameters(&self) -> impl Iterator<Item = &'a str> {
        let entries = self.iter_functions().filter(|function| function.get_stage().is_some());
        let parameters = entries.flat_map(|function| function.parameters.iter().copied());
        parameters.filter(|parameter| NARROW_TYPES.contains(&ir::split_type(parameter).0))
    }

    pub fn has_narrow_parameter(&self) -> bool {
        self.iter_narrow_parameters().next().is_some()
    }

    pub fn has_zero_extended_parameter(&self) -> bool {
        self.iter_narrow_parameters().any(|parameter| parameter.contains(" zeroext"))
    }

    pub fn has_branch(&self) -> bool {
        self.iter_instructions(&["br", "switch"]).next().is_some()
    }

    pub fn has_several_returns(&self) -> bool {
        self.iter_functions().any(|function| {
            let insts = function.body.lines().filter_map(Instruction::from_line);
            insts.filter(|inst| inst.opcode == "ret").count() > 1
        })
    }

    pub fn has_negative_zero(&self) -> bool {
        let spellings = ["-0.0", "0x8000000000000000", "-2147483648", "2147483648"];
        self.iter_functions()
            .any(|function| spellings.iter().any(|spelling| function.body.contains(spelling)))
    }

    fn calls_intrinsic(&self, prefix: &str) -> bool {
        self.iter_instructions(&["call"]).any(|inst| inst.operand_text.contains(prefix))
    }

    pub fn has_bit_count(&self) -> bool {
        ["@llvm.ctlz.", "@llvm.cttz.", "@llvm.ctpop."].iter().any(|name| self.calls_intrinsic(name))
    }

    /// Returns whether there is a `select` of -1, and a count of the zeros in an integer of one of `widths`.
    pub fn selects_bit_count(&self, mut widths: RangeInclusive<u32>) -> bool {
        let counts_zeros = |width| {
            ["ctlz", "cttz"]
                .iter()
                .any(|name| self.calls_intrinsic(&format!("@llvm.{name}.i{width}(")))
        };
        self.iter_instructions(&["select"]).any(|inst| inst.operand_text.contains(" -1"))
            && widths.any(counts_zeros)
    }

    pub fn converts_float_to(&self, types: &[&str]) -> bool {
        self.iter_instructions(&["fptoui", "fptosi"]).any(|inst| {
            let result_type = inst.operand_text.rsplit_once(" to ").map_or("", |(_, ty)| ty);
            types.contains(&get_element_type(ir::split_type(result_type).0))
        })
    }

    pub fn has_narrow_private_stores(&self) -> bool {
        let accesses =
            self.iter_instructions(&["store"]).filter_map(|inst| inst.get_memory_access());
        accesses.into_iter().any(|access| {
            NARROW_TYPES.contains(&get_element_type(access.ty))
                && ir::parse_address_space(ir::split_type(access.pointer).0)
                    == Some(PRIVATE_ADDRESS_SPACE)
        })
    }

    /// `llc` turns a private array of two words into a vector, so such an array counts too.
    pub fn has_dynamic_vector_index(&self) -> bool {
        let is_pair = |inst: Instruction| {
            ["[2 x i32]", "[2 x float]"].contains(&ir::split_type(inst.operand_text).0)
        };
        self.iter_instructions(&["alloca"]).any(is_pair)
            || self.iter_instructions(&["extractelement", "insertelement"]).any(|inst| {
                let operands = inst.list_operands();
                let index = operands.iter().rfind(|operand| !operand.starts_with('!'));
                index.is_some_and(|index| ir::split_typed_value(index).1.starts_with('%'))
            })
    }

    /// Returns whether the size of a constant of the module is not a multiple of four bytes.
    pub fn has_partial_dword_table(&self) -> bool {
        let variables = self.module.definitions.iter().filter(|(name, _)| name.starts_with('@'));
        variables.filter_map(|(_, definition)| definition.split_once("constant ")).any(
            |(_, text)| {
                let layout = self.module.get_layout(ir::split_type(text).0);
                layout.is_some_and(|(size, _)| !size.is_multiple_of(4))
            },
        )
    }

    pub fn has_irreducible_loop(&self) -> bool {
        self.iter_functions().any(|function| is_irreducible(function.body))
    }
}

fn get_element_type(ty: &str) -> &str {
    ir::parse_sequence_type(ty).map_or(ty, |(_, element)| element)
}

/// Returns whether the function with `body` has a loop with several entries. A graph is reducible if
/// removing self-loops and merging each block into its only predecessor leaves a single block.
fn is_irreducible(body: &str) -> bool {
    let mut predecessors = HashMap::<&str, BTreeSet<&str>>::new();
    let mut block = "";
    for line in body.lines().map(str::trim_start) {
        let name = ir::parse_name(line);
        if line[name.len()..].starts_with(':') {
            block = name;
        }
        for target in line.split("label %").skip(1).map(ir::parse_name) {
            predecessors.entry(target).or_default().extend((target != block).then_some(block));
        }
    }
    while let Some((&block, parents)) = predecessors.iter().find(|(_, parents)| parents.len() <= 1)
    {
        let parent = parents.first().copied();
        predecessors.remove(block);
        for (&successor, parents) in &mut predecessors {
            if parents.remove(block) {
                parents.extend(parent.filter(|&parent| parent != successor));
            }
        }
    }
    !predecessors.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_loop_with_two_entries_is_irreducible() {
        let cycle =
            "a:\n br i1 %c, label %b, label %exit\nb:\n br i1 %c, label %a, label %b\nexit:\n";
        assert!(!is_irreducible(&format!("entry:\n br label %a\n{cycle}")));
        assert!(is_irreducible(&format!(" br i1 %c, label %a, label %b\n{cycle}")));
    }

    #[test]
    fn ignores_the_other_kernels_of_the_module() {
        let text = "define amdgpu_kernel void @a(i8 zeroext %x) {\n ret void\n}\n\
                    define amdgpu_kernel void @b(i8 %x) {\n ret void\n}";
        assert!(KernelSource::new(text, Some("a")).has_zero_extended_parameter());
        assert!(!KernelSource::new(text, Some("b")).has_zero_extended_parameter());
    }
}
