//! The listing of one program in a Mesa log. Each line has a decimal address, followed by the words
//! stored there.

use std::collections::BTreeMap;

use super::MesaError;
use crate::chip::Chip;
use crate::isa::CfFlags;
use crate::program::{MAX_WORDS, Program};

/// The maximum number of consecutive words that Mesa omits: the padding of a literal, followed by
/// that of a fetch clause.
const MAX_GAP_DWORDS: usize = 3;

/// The header values and the code read so far.
pub(super) struct Listing {
    header_line: usize,
    dword_count: usize,
    gpr_count: Option<u32>,
    stack_size: Option<u32>,
    dwords: BTreeMap<usize, u32>,
}

/// Parses the line `words` as an address and up to four 32-bit words.
fn parse_code_line<'a>(words: &'a [&str]) -> Option<(usize, impl Iterator<Item = u32> + 'a)> {
    let (address, fields) = words.split_first().filter(|(address, _)| address.len() >= 4)?;
    let parse_hex = |word: &&str| u32::from_str_radix(word, 16).ok().filter(|_| word.len() == 8);
    Some((address.parse::<u32>().ok()? as usize, fields.iter().take(4).map_while(parse_hex)))
}

/// Returns whether the line `words` is the first CF instruction of a listing: address 0, two words
/// and a mnemonic.
pub(super) fn is_first_cf_line(words: &[&str]) -> bool {
    words.len() > 3
        && parse_code_line(words)
            .is_some_and(|(address, dwords)| address == 0 && dwords.count() == 2)
}

impl Listing {
    pub fn new(
        header_line: usize,
        dword_count: usize,
        gpr_count: Option<u32>,
        stack_size: Option<u32>,
    ) -> Self {
        Self { header_line, dword_count, gpr_count, stack_size, dwords: BTreeMap::new() }
    }

    /// Returns whether no line of code has been stored.
    pub fn is_empty(&self) -> bool {
        self.dwords.is_empty()
    }

    pub fn create_error(&self, problem: &str) -> MesaError {
        let problem = format!("the program that starts here is incomplete: {problem}");
        MesaError::Damaged { line: self.header_line, problem }
    }

    /// Stores the code in `words`, which is line `line_number` of the log. Lines without code are
    /// ignored.
    pub fn parse_line(&mut self, line_number: usize, words: &[&str]) -> Result<(), MesaError> {
        let Some((start_address, dwords)) = parse_code_line(words) else { return Ok(()) };
        for (address, word) in (start_address..).zip(dwords) {
            let problem = if address >= self.dword_count.min(2 * MAX_WORDS) {
                format!("address {address} is past the program's {} words", self.dword_count)
            } else if self.dwords.insert(address, word).is_some_and(|previous| previous != word) {
                format!("address {address} is listed twice; two threads may have written at once")
            } else {
                continue;
            };
            return Err(MesaError::Damaged { line: line_number, problem });
        }
        Ok(())
    }

    /// Builds the program for `chip`. Missing lines are an error, because zeros substituted for
    /// them would execute and produce misleading results.
    pub fn build_program(&self, chip: &'static Chip) -> Result<Program, MesaError> {
        let create_missing_error =
            |address| self.create_error(&format!("no line contains address {address}"));
        let mut next_address = 0;
        for &address in self.dwords.keys().chain([&self.dword_count]) {
            if address - next_address > MAX_GAP_DWORDS {
                return Err(create_missing_error(next_address));
            }
            next_address = address.saturating_add(1);
        }
        let get_dword = |address| u64::from(self.dwords.get(&address).copied().unwrap_or(0));
        let words = (0..self.dword_count)
            .step_by(2)
            .map(|address| get_dword(address) | get_dword(address + 1) << 32)
            .collect();
        let program = Program {
            gprs: self.gpr_count,
            stack_size: self.stack_size,
            ..Program::new(chip, words)
        };
        match self.find_missing_address(&program) {
            Some(address) => Err(create_missing_error(address)),
            None => Ok(program),
        }
    }

    /// Returns the address of the first instruction word of `program` that the listing lacks.
    fn find_missing_address(&self, program: &Program) -> Option<usize> {
        let is_absent = |address: &usize| !self.dwords.contains_key(address);
        let mut has_ended = false;
        for (address, inst) in program.control_flow() {
            let cf_address = 2 * address as usize;
            if let Some(address) =
                [cf_address, cf_address + 1].into_iter().find(is_absent).filter(|_| !has_ended)
            {
                return Some(address);
            }
            has_ended |= inst.ends_or_returns();
            let slots = inst.clause().unwrap_or_default();
            // Mesa never prints the last word of a fetch, or the padding after an odd number of
            // literals.
            let is_printed = |address: &usize| match inst.is(CfFlags::FETCH_CLAUSE) {
                true => (address - 2 * slots.start) % 4 != 3,
                false => address.is_multiple_of(2),
            };
            let dwords = 2 * slots.start..self.dword_count.min(2 * slots.end);
            if let Some(address) = dwords.filter(is_printed).find(is_absent) {
                return Some(address);
            }
        }
        self.dwords.is_empty().then_some(0)
    }
}
