//! The disassembler.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use super::alu_source::Literals;
use super::cf::format_instruction;
use super::keywords::{
    DATA_AT_ADDRESS, END_OF_PROGRAM, LITERALS, ORIGIN, RAW_WORDS, RELOCATION, format_hex_list,
    format_quoted,
};
use super::register::get_select_letter;
use super::{Dialect, alu, cf_text, directive, fetch};
use crate::isa::cf::{self, plain};
use crate::isa::{CfFlags, CfInst, CfOp, Group, Instruction};
use crate::program::{Program, Relocation, SourceLocation};

/// The nesting depth above which the indentation stops increasing.
const MAX_INDENT_DEPTH: usize = 40;

/// The column at which the comment with the source line starts, unless the instruction is longer.
const SOURCE_COLUMN: usize = 64;

/// One line of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The text, including indentation.
    pub text: String,
    /// The address of the CF instruction that the line shows, or whose clause contains the line.
    pub cf: Option<u32>,
    /// The address of the first 64-bit word that the line shows, unless it shows a CF instruction.
    pub slot: Option<usize>,
    /// The source line of the instruction, if it is known.
    pub source: Option<SourceLocation>,
    /// The number of enclosing branches and loops.
    pub depth: usize,
}

/// A disassembled program. Its `Display` output assembles to the same words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The lines in order, starting with the directives.
    pub lines: Vec<Line>,
    /// Maps each CF address to the index of its line.
    cf_lines: BTreeMap<u32, usize>,
}

impl Listing {
    /// Returns the index of the line for word `slot` in the clause of the CF instruction at `cf`.
    /// If there is no such line, returns the index of the CF instruction's line.
    pub fn find(&self, cf: u32, slot: Option<usize>) -> Option<usize> {
        let cf_line_index = *self.cf_lines.get(&cf)?;
        let mut instruction_lines =
            self.lines[cf_line_index..].iter().take_while(|line| line.cf == Some(cf));
        Some(cf_line_index + instruction_lines.position(|line| line.slot == slot).unwrap_or(0))
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{}", line.text))
    }
}

/// Disassembles `program`. It accepts any words, including invalid encodings.
pub fn disassemble(program: &Program) -> Listing {
    build_listing(program, None)
}

/// Disassembles `program` for editing. The listing has labels instead of addresses and counts, so
/// the assembler assigns all addresses again. Padding is omitted.
///
/// Returns `None` if clauses overlap or a branch target is not a CF instruction.
pub fn disassemble_with_labels(program: &Program) -> Option<Listing> {
    let control_flow = collect_unpadded_control_flow(program);
    let targets: BTreeSet<u32> = control_flow.values().filter_map(|inst| inst.target()).collect();
    let mut slot_ranges: Vec<_> = control_flow.values().filter_map(|inst| inst.clause()).collect();
    slot_ranges.extend(control_flow.keys().map(|&address| address as usize..address as usize + 1));
    slot_ranges.push(program.words.len()..usize::MAX);
    slot_ranges.sort_by_key(|slots| slots.start);
    let is_relocatable =
        slot_ranges.array_windows().all(|[first, second]| first.end <= second.start)
            && targets.iter().all(|target| control_flow.contains_key(target));
    let relocations =
        program.relocations.iter().map(|relocation| (relocation.dword, relocation)).collect();
    let program = Program { relocations: Vec::new(), ..program.clone() };
    is_relocatable.then(|| build_listing(&program, Some(Labels { targets, relocations })))
}

/// The symbolic references that replace addresses in a listing with labels.
struct Labels<'a> {
    targets: BTreeSet<u32>,
    /// The relocations, keyed by dword index. Each is printed after the group of its literal.
    relocations: BTreeMap<usize, &'a Relocation>,
}

fn build_listing(program: &Program, labels: Option<Labels>) -> Listing {
    let control_flow = collect_unpadded_control_flow(program);
    let mut is_listed = vec![false; program.words.len()];
    control_flow.keys().for_each(|&address| is_listed[address as usize] = true);
    let listing = Listing::default();
    let mut disassembler = Disassembler {
        program,
        listing,
        labels,
        is_listed,
        cf: None,
        depth: 0,
        sequence_number: 0,
    };
    for text in directive::format_directives(program) {
        disassembler.append_line(None, text);
    }
    let mut depth = 0_usize;
    for (address, inst) in control_flow {
        if disassembler.labels.is_none()
            && address != disassembler.cf.map_or(0, |previous| previous + 1)
        {
            (disassembler.cf, disassembler.depth) = (None, 0);
            disassembler.append_line(None, format_args!("{ORIGIN} {address}"));
        }
        let (change_before, change_after) = get_nesting_change(inst);
        depth = depth.saturating_add_signed(change_before);
        (disassembler.cf, disassembler.depth) = (Some(address), depth);
        disassembler.append_cf_instruction(address, inst);
        depth = depth.saturating_add_signed(change_after);
    }
    (disassembler.cf, disassembler.depth) = (None, 0);
    if disassembler.labels.is_none() {
        disassembler.append_unlisted_words();
    }
    disassembler.listing
}

/// Returns the CF instructions by address, without the bare `NOP`s that pad the gap before the
/// first clause.
fn collect_unpadded_control_flow(program: &Program) -> BTreeMap<u32, CfInst> {
    let mut insts: BTreeMap<_, _> = program.control_flow().collect();
    let mut subroutines = insts.split_off(&(program.find_cf_ranges()[0].end as u32));
    if insts.values().any(|inst| inst.ends_or_returns()) {
        let last_non_nop =
            insts.iter().rfind(|(_, inst)| inst.word >> 32 != 0).map(|(&address, _)| address);
        let targets = insts.values().chain(subroutines.values()).filter_map(|inst| inst.target());
        let last_address =
            targets.filter(|target| !subroutines.contains_key(target)).chain(last_non_nop).max();
        insts.retain(|&address, _| Some(address) <= last_address);
    }
    insts.append(&mut subroutines);
    insts
}

/// Returns the changes in nesting depth before and after `inst`.
fn get_nesting_change(inst: CfInst) -> (isize, isize) {
    use CfOp::*;
    let pop_change = -(inst.get(plain::POP_COUNT) as isize);
    match inst.op() {
        Some(LOOP_START | LOOP_START_DX10 | LOOP_START_NO_AL) => (0, 1),
        Some(ALU_PUSH_BEFORE | PUSH | PUSH_ELSE | PUSH_WQM) => (0, 1),
        Some(ELSE | ELSE_WQM) => (-1, 1),
        Some(LOOP_END) => (-1, 0),
        Some(POP | POP_JUMP | POP_WQM) => (pop_change, 0),
        Some(POP_PUSH | POP_PUSH_ELSE) => (pop_change, 1),
        Some(ALU_POP_AFTER) => (0, -1),
        Some(ALU_POP2_AFTER) => (0, -2),
        _ => (0, 0),
    }
}

/// Builds the [`Listing`] of one program, line by line.
struct Disassembler<'a> {
    program: &'a Program,
    listing: Listing,
    labels: Option<Labels<'a>>,
    /// For each word, whether the listing already contains it.
    is_listed: Vec<bool>,
    /// The `Line::cf` of the next line.
    cf: Option<u32>,
    /// The `Line::depth` of the next line.
    depth: usize,
    /// The sequence number of the next ALU group or fetch instruction.
    sequence_number: usize,
}

impl Disassembler<'_> {
    fn append_line(&mut self, slot: Option<usize>, text: impl fmt::Display) {
        let text = format!("{:indent$}{text}", "", indent = 2 * self.depth.min(MAX_INDENT_DEPTH));
        self.listing.lines.push(Line { text, cf: self.cf, slot, source: None, depth: self.depth });
    }

    /// Sets the source of the last line to that of word `address`. A comment shows it on a CF instruction,
    /// and wherever it differs from that of the previous line.
    fn add_source(&mut self, address: usize) {
        let Some((line, earlier_lines)) = self.listing.lines.split_last_mut() else { return };
        line.source = self.program.lines.find_location(address);
        let previous = earlier_lines.last().filter(|_| line.slot.is_some());
        if let Some(source) = &line.source
            && previous.is_none_or(|previous| previous.source != line.source)
        {
            line.text = format!("{:SOURCE_COLUMN$} ; {source}", line.text);
        }
    }

    /// Appends a line of a clause, prefixed with the sequence number `number` if it is set.
    fn append_clause_line(&mut self, slot: usize, number: Option<usize>, text: impl fmt::Display) {
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        self.append_line(Some(slot), format_args!("{number:>6}  {text}"));
        self.add_source(slot);
    }

    fn append_cf_instruction(&mut self, address: u32, inst: CfInst) {
        let has_end_bit =
            inst.ends_program() && inst.has(cf::END_OF_PROGRAM) && inst.op().is_some();
        let without_end_bit = if has_end_bit { inst.with(cf::END_OF_PROGRAM, 0) } else { inst };
        let text = match &self.labels {
            None => format!("{address:02} {}", cf_text(without_end_bit)),
            Some(labels) => {
                let label = labels.targets.contains(&address).then(|| format!("L{address}: "));
                let target = inst.target().map(|target| format!(" ADDR(L{target})"));
                label.unwrap_or_default()
                    + &format_instruction(without_end_bit, Some(&target.unwrap_or_default()))
            }
        };
        let comment = match inst.clause().map(|slots| self.is_listed.get(slots)) {
            Some(None) => " ; the clause extends past the end of the program",
            Some(Some(is_listed)) if is_listed.contains(&true) => {
                " ; the clause overlaps previously listed words"
            }
            _ => "",
        };
        self.listing.cf_lines.insert(address, self.listing.lines.len());
        self.append_line(None, format_args!("{text}{comment}"));
        self.add_source(address as usize);
        if let Some(slots) = inst.clause().filter(|_| comment.is_empty()) {
            self.is_listed[slots.clone()].fill(true);
            match inst.is(CfFlags::ALU_CLAUSE) {
                true => self.program.groups(slots).for_each(|group| self.append_group(group)),
                false => self.append_fetches(slots),
            }
        }
        if has_end_bit {
            self.append_line(None, END_OF_PROGRAM);
        }
    }

    fn append_group(&mut self, group: Group) {
        let (mut literals, previous_group_number) =
            (Literals::default(), self.sequence_number.saturating_sub(1));
        let dialect = Dialect::new(self.program, false);
        let texts: Vec<_> = group
            .slots()
            .map(|inst| {
                alu::format_instruction(inst, group, previous_group_number, dialect, &mut literals)
            })
            .collect();
        let is_complete = group.is_closed() && group.missing_literal_words == 0;
        let literal_address = group.address + texts.len();
        if is_complete && texts.iter().all(Option::is_some) {
            let mut number = Some(self.sequence_number);
            for (slot, text) in (group.address..).zip(texts.into_iter().flatten()) {
                self.append_clause_line(slot, number.take(), text);
            }
            if !literals
                .encode_words(group.literal_words.len())
                .eq(group.literal_words.iter().copied())
            {
                let values = (0..4).filter_map(|chan| group.literal(chan));
                self.append_clause_line(
                    literal_address,
                    None,
                    format_args!("{LITERALS} {}", format_hex_list(values, 8)),
                );
            }
            self.append_relocations(2 * literal_address..2 * group.end());
        } else {
            for (slot, text) in (group.address..).zip(texts) {
                self.append_raw_words(slot..slot + 1, text.as_deref().unwrap_or("reserved opcode"));
            }
            (literal_address..group.end())
                .for_each(|slot| self.append_raw_words(slot..slot + 1, "literals"));
        }
        self.sequence_number += 1;
    }

    fn append_relocations(&mut self, literal_dwords: Range<usize>) {
        for (chan, dword) in (0..).zip(literal_dwords) {
            let relocation = self.labels.as_ref().and_then(|labels| labels.relocations.get(&dword));
            if let Some(Relocation { symbol, offset, .. }) = relocation.copied() {
                let text = format!(
                    "{RELOCATION} {}, {offset}, {}",
                    format_quoted(symbol),
                    get_select_letter(chan)
                );
                self.append_clause_line(dword / 2, None, text);
            }
        }
    }

    fn append_fetches(&mut self, slots: Range<usize>) {
        for (slot, inst) in self.program.fetches(slots) {
            match fetch::format_instruction(inst) {
                Some(text) => self.append_clause_line(slot, Some(self.sequence_number), text),
                None => self.append_raw_words(slot..slot + 2, "reserved opcode"),
            }
            self.sequence_number += 1;
        }
    }

    fn append_raw_words(&mut self, slots: Range<usize>, comment: &str) {
        let words = format_hex_list(self.program.words[slots.clone()].iter(), 16);
        self.append_clause_line(slots.start, None, format_args!("{RAW_WORDS} {words} ; {comment}"));
    }

    /// Appends the words that belong to no instruction. Gaps assemble as zeros, so a zero word is
    /// listed only if it is the program's last word.
    fn append_unlisted_words(&mut self) {
        let words = &self.program.words;
        for (slot, word) in words.iter().enumerate() {
            if !self.is_listed[slot] && (*word != 0 || slot + 1 == words.len()) {
                self.append_line(
                    Some(slot),
                    format_args!("{DATA_AT_ADDRESS} {slot}: {word:#018X}"),
                );
            }
        }
    }
}
