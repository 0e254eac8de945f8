//! The kinds of finding.
//!
//! The documentation of each variant is the text that `r600emu explain` prints and that
//! `docs/findings.md` contains. It has three paragraphs: a one-line summary, an explanation and the
//! sources.

use strum::EnumMessage;

/// A kind of finding.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(ascii_case_insensitive, serialize_all = "kebab-case")]
pub enum Code {
    /// The declared stack is too small under every sizing rule.
    ///
    /// The hardware allocates `STACK_SIZE` entries for the push, loop and call frames of a
    /// wavefront. No source documents what happens when they are exceeded. The emulator keeps the
    /// correct masks and continues, so correct results in the emulator do not show that the program
    /// is correct. `r600emu finalize --policy safe` corrects the size.
    ///
    /// Source: ISA manuals, section 3.6.5; LLVM's `R600ControlFlowFinalizer`; Mesa's `CallStack`.
    StackOverflow,
    /// The declared stack is too small under some sizing rules.
    ///
    /// AMD's manuals, LLVM and Mesa size the stack differently, and each rule has been used in a
    /// released product, so this is a warning. For example, LLVM reserves no sub-entries on Cayman,
    /// and Mesa counts a loop twice on chips with fewer than 64 lanes. `--rule` applies only one
    /// rule, under which the size is either an error or valid.
    ///
    /// Source: the same as for `stack-overflow`.
    StackDisputed,
    /// The declared stack is larger than any sizing rule requires.
    ///
    /// The wavefronts of a SIMD share one pool of stack entries, so a larger `STACK_SIZE` reduces
    /// the number of resident wavefronts. Results are not affected, so this is a warning. Mesa
    /// declares at least one entry for vertex, fetch and tessellation shaders, and that minimum is
    /// not reported.
    ///
    /// Source: Mesa commit 9be624b3ef; the pool sizes are those of Linux's `radeon` driver.
    StackWaste,
    /// A pop, else, break or return does not have the frame that it requires on the stack.
    ///
    /// A pop or `ELSE` requires a push frame on top of the stack, `LOOP_END` requires its loop
    /// frame on top, a break or continue requires an enclosing loop, and `RETURN` requires a call
    /// frame. The usual cause is a wrong `POP_COUNT`, or a pop that was folded into a clause
    /// without being removed.
    ///
    /// Source: ISA manuals, section 3.7.
    StackUnderflow,
    /// Two paths reach the same instruction with different frames on the stack.
    ///
    /// A jump must pop exactly the frames that the skipped code would pop. Otherwise a later pop
    /// restores the wrong mask. This affects only wavefronts in which all lanes take the same
    /// branch, which seldom occurs in tests with varied inputs.
    ///
    /// Source: ISA manuals, section 3.7.2.
    StackMismatch,
    /// The program lacks the workaround for a known hardware bug of its chip.
    ///
    /// `ALU_PUSH_BEFORE` can corrupt the stack near an entry boundary on every Evergreen chip
    /// except Juniper, Cypress and Hemlock, and can misbehave inside nested loops on Cayman. The
    /// workaround is to split it into `PUSH` and a plain `ALU`. A missing split is an error where
    /// both LLVM and Mesa split, and a warning where only one of them does. `ALU_BREAK` on the same
    /// Evergreen chips is a warning, and so is an R600 geometry shader that can end without an emit
    /// or a cut. A violation of AMD's restrictions on the memory instructions of individual chips
    /// is an error. The emulator does not reproduce any of these bugs.
    ///
    /// Source: LLVM r199905 and r196121; Mesa commits 4cb04aa0df, 4c3ed79566, 476aaf8b8e and
    /// 4f34722575; AMD's R6xx/R7xx 3D guide, section 6.1.3; R700's ISA manual, section 7.3.
    Erratum,
    /// A branch has a target that its construct does not allow.
    ///
    /// A loop start must target the instruction after its `LOOP_END`, the `LOOP_END` must target
    /// the instruction after the loop start, and a break or continue must target that `LOOP_END`. A
    /// jump that is taken when no lane is active must not branch backwards or skip instructions
    /// that reactivated lanes would execute, because the result of one lane would then depend on
    /// the other lanes. No branch may leave the CF instructions or separate an `ALU_EXTENDED` from
    /// its clause. A `POP` that does not target the next address is a warning, because AMD's
    /// documents disagree on whether it jumps.
    ///
    /// Source: ISA manuals, section 3.7; Mesa commits 579ec9c311, c7cadcbda4 and cd431a12bf.
    BadTarget,
    /// The instructions that a lane executes depend on whether other lanes prevent a jump.
    ///
    /// `JUMP`, `ELSE`, `LOOP_BREAK` and `LOOP_CONTINUE` jump only if no lane needs the code that
    /// they skip. A lane must therefore execute the same clauses and exports whether or not the jump
    /// is taken. `check` follows one lane on its own, and again with none of those jumps taken. It
    /// assumes that every condition can be true or false, so this is a warning.
    ///
    /// Source: ISA manuals, section 3.7.2.
    LaneDependence,
    /// The program ends while a push, loop or call frame is on the stack.
    ///
    /// The whole wavefront ends, so lanes that are waiting for another branch never finish. LLVM
    /// emits such code for chips before Cayman when a function has several returns; running `opt
    /// -passes=mergereturn` first avoids it. If the stack has only push frames on which no lane can
    /// wait, this is a warning: the manuals require an empty stack, but gx2gl includes such a
    /// shader.
    ///
    /// Source: ISA manuals, the `END_OF_PROGRAM` field.
    EndInBranch,
    /// Control falls through past the last CF instruction.
    ///
    /// The hardware would execute clause words as CF instructions. An ALU clause has no
    /// `END_OF_PROGRAM` bit, so a following `NOP` must set it. Cayman has no such bit on any
    /// instruction and requires `END`. LLVM omits the end when the last operation of a kernel is a
    /// barrier or a write to local memory.
    ///
    /// Source: ISA manuals, the `END_OF_PROGRAM` field; Mesa commit 1d076aafbc.
    MissingEnd,
    /// The program ends before instructions that have side effects and lead to a second end.
    ///
    /// Lanes that reach the first end never execute those instructions, so this is an error.
    /// Redundant end markers and padding with no side effects between them, which LLVM emits, are
    /// accepted.
    ///
    /// Source: ISA manuals, the `END_OF_PROGRAM` field.
    EarlyEnd,
    /// `END_OF_PROGRAM` is set on a `POP`, `LOOP_END` or `CALL_FS`.
    ///
    /// Mesa's developers observed GPU hangs with the bit on these instructions, and Mesa moves it
    /// to a `NOP`. The manuals allow it, so this is a warning.
    ///
    /// Source: Mesa commit 3a403a9797, and its `sfn_assembler.cpp`.
    EndErratum,
    /// No path reaches a CF instruction that has side effects.
    ///
    /// Unreachable code is harmless if it is intentional, such as a subroutine that is never
    /// called, so this is a warning.
    ///
    /// Source: the program's own control flow.
    Unreachable,
    /// The control flow is valid, but has a form that no compiler emits.
    ///
    /// An instruction has a pop count or address that its opcode ignores, one push has two elses,
    /// or a jump targets another jump. The most likely cause is a wrong opcode. The hardware
    /// accepts all three forms, so this is a warning.
    ///
    /// Source: the output of LLVM, Mesa and the Wii U's compiler.
    Suspicious,
    /// A `PUSH` executes with no active lane, where the manuals and the compilers disagree.
    ///
    /// The manuals state that such a `PUSH` does not push a frame. The split push that both LLVM
    /// and Mesa emit requires it to push, so the emulator pushes if the instruction targets the
    /// next address, and reports a warning.
    ///
    /// Source: ISA manuals, the `PUSH` instruction.
    EmptyPush,
    /// A wavefront does not finish within the step limit, or the call depth is unbounded.
    ///
    /// At least one lane never exits a loop. If the program terminates but needs more steps,
    /// increase `--max-steps`. `check`, which does not run the program, warns of recursion that no
    /// `CALL_COUNT` limits.
    ///
    /// Source: the emulator's own limit; ISA manuals, section 3.7.6.
    Runaway,
    /// A possibly unintended iteration limit ends a loop while lanes are still active in it.
    ///
    /// Compilers use `LOOP_START_DX10` for loops that only a break should end, but its loop
    /// constant still limits the number of iterations. Any other loop causes this warning if
    /// neither the file nor `--loop-const` specifies its constant, in which case the emulator
    /// assumes Mesa's value.
    ///
    /// Source: AMD's register guides, `SQ_LOOP_CONST`; Mesa commit 810345492e contradicts them.
    LoopLimit,
    /// A clause has an invalid address or length.
    ///
    /// A clause must be inside the program, and must not overlap the CF instructions or another
    /// clause. A fetch clause must start at an even address and contain at most 16 instructions, or
    /// 8 on R600.
    ///
    /// Source: ISA manuals, table 3.2.
    ClauseLayout,
    /// An ALU clause is longer than its `COUNT` field can encode.
    ///
    /// The field encodes up to 128 slots, including literals. The count of a longer clause wraps
    /// around, so only its first few slots execute. LLVM emits such clauses on Cayman, where it
    /// omits the literals of four-slot operations from its count.
    ///
    /// Source: ISA manuals, table 3.2; LLVM's `R600EmitClauseMarkers.cpp`.
    ClauseOverflow,
    /// The program has words that are neither padding nor part of a clause.
    ///
    /// These words never execute, so either the `COUNT` or `ADDR` of a clause is wrong, or its CF
    /// instruction is missing. Words after the last clause that do not decode as a continuation of
    /// it may be data, and cause only a warning. The two-word hash at the end of a Wii U program is
    /// accepted.
    ///
    /// Source: the program's own layout.
    UncoveredSlots,
    /// An ALU clause ends inside a group, or before the group's literals.
    ///
    /// `COUNT` must cover complete groups, including their literals. The hardware reads a literal
    /// for every source that selects one, even if the opcode does not use that source.
    ///
    /// Source: ISA manuals, sections 4.3 and 4.7.6.
    CutGroup,
    /// An instruction reads a constant that its clause does not lock.
    ///
    /// The CF instruction locks zero, one or two lines of 16 constants for each cache set, and sets
    /// 2 and 3 require an `ALU_EXTENDED` prefix. Reading any other constant is undefined. The cause
    /// is merging or splitting clauses without updating their locks.
    ///
    /// Source: ISA manuals, section 4.6.3.
    UnlockedConstant,
    /// An instruction depends on state that no instruction in its clause has set.
    ///
    /// `PV` and `PS` are valid for one group. The predicate, the address register, the clause
    /// temporaries and the queue of local-memory reads are valid for one clause, so splitting a
    /// clause at the wrong instruction discards them. Values that remain on the queue cause a
    /// warning: the manual forbids them, but LLVM leaves one after a compare-and-swap whose result
    /// is unused. After `DOT4` or `MAX4`, only `PV.x` holds the result; on Evergreen and later
    /// chips, reading another channel is a warning.
    ///
    /// Source: ISA manuals, sections 4.6 and 4.10 and table 4.5; Evergreen's chapter 8; Mesa commit
    /// da1108dcc44.
    ClauseState,
    /// The instructions of a group do not fit its slots.
    ///
    /// Each slot holds one instruction, in the order x, y, z, w, t. Reductions, double-precision
    /// operations, and Cayman's multiplies and transcendentals must be encoded in several slots.
    /// Only one instruction of a group may update the predicate, and none may use the address
    /// register in the same group as a `MOVA`. An LDS operation requires slot x. `SET_CF_IDX0` and
    /// `SET_CF_IDX1` cannot share a group with an LDS operation or a `MOVA`.
    ///
    /// Source: ISA manuals, sections 4.3, 4.4 and 4.8, and the descriptions of those instructions.
    GroupSlots,
    /// A group reads more operands than its read ports can supply.
    ///
    /// Operands are read over three cycles, with one GPR per channel in each cycle, and the
    /// `BANK_SWIZZLE` of each instruction selects its cycles. A group can read at most two pairs of
    /// constant channels, or four channels on R600, and the constants of the trans slot occupy its
    /// first cycles. The emulator reads the encoded operands, whereas the hardware would read
    /// different ones.
    ///
    /// Source: ISA manuals, sections 4.7.4 to 4.7.9; Mesa's `r600_asm.c`.
    ReadPorts,
    /// A GPR at or above the declared `NUM_GPRS` is read, or is accessed by a relative address.
    ///
    /// A direct read is undefined. A direct write is ignored, and compilers use it to discard a
    /// result, so it is not reported. A relative read returns R0 and a relative write is ignored.
    /// Only a run can detect these relative accesses, and it continues as if enough GPRs were
    /// declared. LLVM declares too few GPRs for a private array that it accesses only with run-time
    /// indices.
    ///
    /// Source: ISA manuals, sections 4.6.3 and 4.9.2.
    UndeclaredGpr,
    /// A relative write is in the same group as a read of a register that it may modify.
    ///
    /// A group reads its operands before it writes its results, so the read returns the old value.
    /// That is valid, so this is a warning, but LLVM forms such groups where the source program
    /// requires the new value.
    ///
    /// Source: ISA manuals, section 4.7.7; observed in the output of LLVM 19 and 22.
    RelativeWriteInGroup,
    /// Nearby instructions form a sequence that a compiler avoids or a manual leaves unspecified.
    ///
    /// Each of the following is a warning: a read in the group after a relative write; on most R600
    /// chips, a relative read in the group after a write, or a GPR index that `MOVA_GPR_INT` did
    /// not load; a constant read through a CF index that the same clause sets; a fetch whose
    /// address was fetched in the same clause; two updates of the execute mask in one clause; and a
    /// barrier in a clause that kills, interpolates, sets a predicate or uses the address register.
    ///
    /// Source: ISA manuals, sections 3.3.1 and 4.11; AMD's R6xx/R7xx 3D guide, section 6.1.4; Mesa
    /// commits c96b983403, 498d197b7ad and 8b5119aab3; LLVM's `R600EmitClauseMarkers.cpp`.
    Hazard,
    /// The ISA does not define an opcode or operand, or the chip does not implement it.
    ///
    /// The code is often for another ISA, so check `--chip`. LLVM also emits Evergreen's `MOVA_INT`
    /// for R600 and R700. Only chips with double precision have `FMA` and the `_64` opcodes. A
    /// reserved bit that is set causes a warning.
    ///
    /// Source: ISA manuals, the chapter on microcode formats.
    ReservedEncoding,
    /// The program performs an operation whose result the manuals leave undefined.
    ///
    /// The message identifies the operation. The emulator chooses one behaviour and continues, and
    /// the hardware may behave differently.
    ///
    /// Source: ISA manuals, the description of the instruction.
    Undefined,
    /// An access is outside its buffer, local memory, scratch array or the register file.
    ///
    /// The emulator leaves gaps between buffers, so that an index that is slightly out of bounds
    /// does not access another buffer. Compare the sizes specified with `--arg` to the work size
    /// before you suspect the compiler. This is a warning if the access depends on the default
    /// value of an unbound shader input.
    ///
    /// Source: the launch's own sizes; for registers, the ISA manuals, section 4.6.3.
    OutOfBounds,
    /// Some wavefronts do not reach a barrier or a semaphore at which others wait.
    ///
    /// Every work-item of a work-group must execute each barrier, so a barrier must not be inside a
    /// branch that some work-items skip. Each `GROUP_SEQ_BEGIN` requires a `GROUP_SEQ_END`. A
    /// `GLOBAL_WAVE_SYNC` that no resident wavefront can release stops the run.
    ///
    /// Source: Evergreen's ISA manual, sections 3.8 and 4.13 and the `GROUP_BARRIER` instruction.
    BarrierMismatch,
    /// A shader ends without its final `EXPORT_DONE`.
    ///
    /// The last export of each type must be `EXPORT_DONE`, which signals to the next stage that the
    /// wavefront's data is complete. A pixel shader must export a pixel. A vertex shader must
    /// export a position unless its outputs go to a later shader stage. Only Mesa states that
    /// requirement, so a missing position is a warning if the shader exports parameters. `check`
    /// also warns of a branch that can skip an `EXPORT_DONE`.
    ///
    /// Source: ISA manuals, section 3.4.1; Mesa commit 199eea4a4b.
    MissingExport,
    /// An instruction does not wait for an earlier instruction that it depends on.
    ///
    /// If its `BARRIER` bit is clear, a CF instruction can overlap an earlier one of another type,
    /// so neither may write a GPR that the other uses. On R700 and later chips, a read of scratch
    /// or scatter memory must be preceded by an acknowledged write and a `WAIT_ACK`. The emulator
    /// executes all instructions in order. Both cases are warnings, because the manuals also state
    /// that `BARRIER` never changes a result, and only Mesa states that `WAIT_ACK` is required.
    ///
    /// Source: ISA manuals, the `BARRIER` field and the `WAIT_ACK` instruction; Mesa's
    /// `sfn_shader.cpp`.
    MissingSync,
    /// A Wii U program reads uniforms that its uniform mode does not provide.
    ///
    /// A draw has either uniform registers or uniform blocks, and the other kind reads as zero.
    /// Reading both kinds is an error. A header that declares the other mode causes a warning,
    /// because the application selects the mode with `GX2SetShaderMode`. The emulator provides both
    /// kinds.
    ///
    /// Source: CafeGLSL's README; AMD's R6xx register guide, `SQ_CONFIG.DX9_CONSTS`.
    UniformMode,
    /// The emulated result differs from the reference.
    ///
    /// The reference is the same source executed on the host CPU, or the other build in `diff
    /// --against`. Unless the source has undefined behaviour, the compiler has miscompiled it.
    ///
    /// Source: the two runs.
    Mismatch,
    /// A store, an export, an address or a branch depends on a value that was never set.
    ///
    /// The value comes from a register or a word of local memory that was read before it was written.
    /// Either the source reads an uninitialised variable, or the compiled code reads the wrong
    /// register. It is a warning for an export, whose consumer may ignore it, and on the virtual GPU.
    /// In `diff` it is an error only if a wrong result changes with the poison pattern that fills
    /// unset state.
    ///
    /// Source: the sanitizer's record of unset bits; runs with two patterns.
    Uninitialized,
    /// Two wavefronts access one location in an undefined order, and at least one writes it.
    ///
    /// The location is in local or global memory. Only a barrier within one work-group, or atomic
    /// operations by both wavefronts, order their accesses. Two writes of the same value are not
    /// reported. The emulator's results show one of the possible orders. It is a warning on the
    /// virtual GPU, and in `diff` unless a wrong result changes with the order of the wavefronts.
    ///
    /// Source: the sanitizer's record of the accesses to each location.
    DataRace,
    /// The compiler crashed, hung, rejected its input or omitted instructions.
    ///
    /// The message quotes the compiler's output. There is no program to run, unless Mesa printed
    /// `Unscheduled` and emitted the rest of the shader, in which case its results are unreliable.
    ///
    /// Source: the compiler's output and exit status.
    CompilerFailed,
}

impl Code {
    /// Returns the summary, the explanation and the sources as three paragraphs of Markdown.
    pub fn explanation(self) -> &'static str {
        self.get_documentation().unwrap_or_default().trim_end()
    }

    /// Returns the first line of [`Self::explanation`].
    pub fn summary(self) -> &'static str {
        self.explanation().lines().next().unwrap_or_default()
    }
}
