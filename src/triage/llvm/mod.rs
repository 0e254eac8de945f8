//! The signatures of the bugs in `docs/compiler-faults.md`.

pub(crate) mod code;
mod source;

pub(super) use source::KernelSource;

use super::{Evidence, Signature};
use crate::chip::Isa;
use crate::finding::{Code, KnownFault};
use crate::isa::AluOp;

const fn describe_fault(
    name: &'static str,
    summary: &'static str,
    workaround: &'static str,
) -> KnownFault {
    KnownFault { compiler: "LLVM", name, summary, workaround }
}

impl<'a> Evidence<'a> {
    /// Returns whether the IR is known and satisfies `predicate`.
    fn test_source(&self, predicate: impl FnOnce(&KernelSource<'a>) -> bool) -> bool {
        self.source.is_some_and(predicate)
    }

    fn has_wrong_value_and(&self, predicate: impl FnOnce(&KernelSource<'a>) -> bool) -> bool {
        self.is_wrong_value() && self.test_source(predicate)
    }
}

/// The first signature that matches applies, so the specific ones precede the general ones.
pub(super) const SIGNATURES: &[Signature] = &[
    (
        describe_fault(
            "final-barrier",
            "the return is dropped if the last operation is a barrier or a write to local memory",
            "end the kernel with a store to global memory",
        ),
        |evidence| evidence.finding.code == Code::MissingEnd,
    ),
    (
        describe_fault(
            "clause-overflow",
            "the literals of four-slot multiplies make a clause exceed 128 slots",
            "compile for an Evergreen chip, or split the basic block",
        ),
        |evidence| evidence.program.isa() == Isa::Cayman && evidence.has_code(Code::ClauseOverflow),
    ),
    (
        describe_fault(
            "fetch-after-predicate",
            "the fetch of a narrow argument separates a predicate from its instructions",
            "pass the argument as 32 bits",
        ),
        |evidence| {
            evidence.has_code(Code::ClauseLayout)
                && evidence.test_source(KernelSource::has_narrow_parameter)
        },
    ),
    (
        describe_fault(
            "end-in-branch",
            "with several returns, the program ends inside an open branch",
            "merge the returns first (--opt-arg=-passes=mergereturn)",
        ),
        |evidence| evidence.finding.code == Code::EndInBranch,
    ),
    (
        describe_fault(
            "r600-shift",
            "shifts are scheduled in any slot, but R600 executes them only in the trans slot",
            "compile for R700 or later",
        ),
        |evidence| code::is_misplaced_shift(evidence.finding, evidence.program),
    ),
    (
        describe_fault(
            "r700-mova",
            "MOVA_INT has its Evergreen opcode on R600 and R700",
            "avoid private arrays and vectors with a variable index",
        ),
        |evidence| code::has_evergreen_mova(evidence.finding, evidence.program),
    ),
    (
        describe_fault(
            "global-atomic-address",
            "a global atomic is indexed by its byte address instead of its dword address",
            "use atomics on local memory, and write their results with ordinary stores",
        ),
        |evidence| {
            let mut atomics = code::find_byte_indexed_atomics(evidence.program);
            match evidence.finding.code {
                _ if evidence.is_wrong_value() => atomics.next().is_some(),
                Code::OutOfBounds => atomics.any(|cf| Some(cf) == evidence.finding.cf),
                _ => false,
            }
        },
    ),
    (
        describe_fault(
            "fetch-after-push",
            "a fetch is scheduled after the clause that updates the active mask for a branch",
            "use the fetched value before the branch",
        ),
        |evidence| evidence.is_wrong_value() && code::has_fetch_before_jump(evidence.program),
    ),
    (
        describe_fault(
            "relative-write-in-group",
            "a relative write shares its group with a read of a register that it may alias",
            "keep the array in local memory",
        ),
        |evidence| evidence.is_wrong_value() && evidence.has_code(Code::RelativeWriteInGroup),
    ),
    (
        describe_fault(
            "table-in-loop",
            "after loop strength reduction, a constant table is read from global memory",
            "disable that pass (--llc-arg=-disable-lsr)",
        ),
        |evidence| evidence.is_wrong_value() && code::has_unread_table(evidence.program),
    ),
    (
        describe_fault(
            "negative-zero-export",
            "the constant -0.0 is exported with the selector for +0.0",
            "pass the value in a register or a constant buffer",
        ),
        |evidence| {
            evidence.has_wrong_value_and(KernelSource::has_negative_zero)
                && code::exports_constant_zero(evidence.program)
        },
    ),
    (
        describe_fault(
            "r600-sin",
            "the factor pi is applied to the result of SIN and COS instead of to the argument",
            "compile for R700 or later",
        ),
        |evidence| {
            evidence.is_wrong_value()
                && evidence.program.isa() == Isa::R600
                && code::has_any_op(evidence.program, &[AluOp::SIN, AluOp::COS])
        },
    ),
    (
        describe_fault(
            "irreducible",
            "StructurizeCFG changes the meaning of a loop with two entries",
            "make the loop reducible first (--opt-arg=-passes=fix-irreducible,unify-loop-exits)",
        ),
        |evidence| evidence.has_wrong_value_and(KernelSource::has_irreducible_loop),
    ),
    (
        describe_fault(
            "ctlz-i8-select",
            "`x == 0 ? -1 : ctlz(x)` counts the leading zeros of 32 bits for a narrower integer",
            "extend the operand to i32, and subtract the added bits",
        ),
        |evidence| evidence.has_wrong_value_and(|source| source.selects_bit_count(2..=31)),
    ),
    (
        describe_fault(
            "fptoui-i1",
            "a conversion to i1 is a test for equality with 1.0 or -1.0",
            "convert to i32, and truncate",
        ),
        |evidence| evidence.has_wrong_value_and(|source| source.converts_float_to(&["i1"])),
    ),
    (
        describe_fault(
            "narrow-conversion-store",
            "the upper bits of an out-of-range conversion are stored into the next element",
            "convert to i32, and truncate",
        ),
        |evidence| evidence.has_wrong_value_and(|source| source.converts_float_to(&["i8", "i16"])),
    ),
    (
        describe_fault(
            "private-byte-stores",
            "of two narrow stores to one dword of a private array, the first is lost",
            "give the private array 32-bit elements",
        ),
        |evidence| evidence.has_wrong_value_and(KernelSource::has_narrow_private_stores),
    ),
    (
        describe_fault(
            "zeroext-argument",
            "a narrow `zeroext` kernel argument is sign-extended",
            "pass the argument as 32 bits",
        ),
        |evidence| evidence.has_wrong_value_and(KernelSource::has_zero_extended_parameter),
    ),
    (
        describe_fault(
            "o0-value-across-blocks",
            "at -O0, a value from an earlier basic block is read from the wrong register",
            "compile with -O1 or higher",
        ),
        |evidence| {
            evidence.compilation.llc_args.iter().any(|flag| flag == "-O0")
                && evidence.has_wrong_value_and(KernelSource::has_branch)
        },
    ),
    (
        describe_fault(
            "dynamic-vector-index",
            "a vector with a variable index is copied or addressed wrongly (`vector-copy-overlap`, \
             `vector-copy-propagation` or `vector-in-r2-r3`)",
            "select the element with comparisons, or keep the vector in local memory",
        ),
        |evidence| {
            (evidence.is_wrong_value() || evidence.finding.code == Code::UndeclaredGpr)
                && code::has_any_op(evidence.program, &[AluOp::MOVA_INT])
                && evidence.test_source(KernelSource::has_dynamic_vector_index)
        },
    ),
    (
        describe_fault(
            "private-array-gprs",
            "NUM_GPRS omits the registers of a private array that no instruction names",
            "raise `.gprs` in the disassembly, or access the last element with a constant index",
        ),
        |evidence| {
            evidence.finding.code == Code::UndeclaredGpr
                && code::has_any_op(evidence.program, &[AluOp::MOVA_INT])
        },
    ),
    (
        describe_fault(
            "endless-loop",
            "the structurizer rejects a loop that has no exit",
            "give the loop an exit",
        ),
        |evidence| evidence.has_symptom(&["extra-register-needed-to-handle-cfg"]),
    ),
    (
        describe_fault(
            "return-from-loop",
            "the machine CFG structurizer fails on a return inside a loop",
            "merge the returns first (--opt-arg=-passes=mergereturn)",
        ),
        |evidence| {
            evidence.has_symptom(&[STRUCTURIZER_CRASH])
                && evidence.test_source(KernelSource::has_several_returns)
        },
    ),
    (
        describe_fault(
            "shared-loop-header",
            "the machine CFG structurizer fails on nested loops whose headers were merged",
            "put an instruction with a side effect between the two headers",
        ),
        |evidence| evidence.has_symptom(&[STRUCTURIZER_CRASH]),
    ),
    (
        describe_fault(
            "r600-funnel-shift",
            "`fshr` cannot be selected before Evergreen",
            "compile for Evergreen or later",
        ),
        |evidence| evidence.has_symptom(&["cannot-select-fshr"]),
    ),
    (
        describe_fault(
            "ctlz-i64-select",
            "`x == 0 ? -1 : ctlz(x)` on i64 is combined into an invalid node",
            "count the two halves separately",
        ),
        |evidence| {
            evidence.has_symptom(&["cannot-select", "do-not-know-how-to-expand"])
                && evidence.test_source(|source| source.selects_bit_count(64..=64))
        },
    ),
    (
        describe_fault(
            "loop-idiom-r700",
            "instruction selection crashes on a bit count before Evergreen",
            "pass -disable-loop-idiom-all to opt, and count bits with a loop",
        ),
        |evidence| {
            evidence.program.isa() < Isa::Evergreen
                && evidence.has_symptom(&["crash-in-unnamed-pass"])
                && evidence.test_source(KernelSource::has_bit_count)
        },
    ),
    (
        describe_fault(
            "vector-allocation-crash",
            "a vector with a variable index crashes the register allocator",
            "select the element with comparisons",
        ),
        |evidence| {
            evidence.has_symptom(&["crash-in-greedy-register-allocator"])
                && evidence.test_source(KernelSource::has_dynamic_vector_index)
        },
    ),
    (
        describe_fault(
            "vector-out-of-registers",
            "register allocation fails for a vector with a variable index",
            "select the element with comparisons",
        ),
        |evidence| {
            evidence.has_symptom(&["ran-out-of-registers", "register-allocation-failed"])
                && evidence.test_source(KernelSource::has_dynamic_vector_index)
        },
    ),
    (
        describe_fault(
            "large-private-array",
            "llc crashes if private memory does not fit in the registers",
            "keep the array in local or global memory",
        ),
        |evidence| evidence.has_symptom(&["crash-in-finalize-isel"]),
    ),
    (
        describe_fault(
            "table-padding",
            "llc hangs if the padding between two constant tables is not a multiple of four bytes",
            "make the size of every constant table a multiple of four bytes",
        ),
        |evidence| {
            evidence.has_symptom(&["hang-in-llc", "out-of-memory"])
                && evidence.test_source(KernelSource::has_partial_dword_table)
        },
    ),
];

const STRUCTURIZER_CRASH: &str = "crash-in-amdgpu-control-flow-graph-structurizer";
