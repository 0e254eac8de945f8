//! Assigns an address to every instruction and clause, and encodes the program's words.

use super::Layout;
use super::error::{LayoutError, LayoutErrorKind};
use super::ir::{Clause, Item, Node, find_first_item, resolve_target};
use crate::isa::{CfFlags, CfInst, Instruction, cf};
use crate::program::{MAX_WORDS, Relocation};

/// The order in which the clauses follow the CF instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum ClauseOrder {
    /// From an even address, all fetch clauses, then all ALU clauses.
    #[default]
    Llvm,
    /// In the order of their CF instructions.
    Mesa,
    /// ALU clauses from a multiple of 32, then fetch clauses from a multiple of 16, as on the Wii U.
    Amd,
}

impl ClauseOrder {
    /// Every order.
    pub const ALL: [Self; 3] = [Self::Llvm, Self::Mesa, Self::Amd];

    /// Returns the clause kinds and the start alignment of each section, in address order.
    fn get_sections(self) -> &'static [(CfFlags, usize)] {
        const ALU: CfFlags = CfFlags::ALU_CLAUSE;
        const FETCH: CfFlags = CfFlags::FETCH_CLAUSE;
        match self {
            Self::Llvm => &[(FETCH, 2), (ALU, 1)],
            Self::Mesa => const { &[(ALU.union(FETCH), 1)] },
            Self::Amd => &[(ALU, 32), (FETCH, 16)],
        }
    }
}

/// Returns the CF address of each item, followed by the address after the last item.
pub(super) fn assign_cf_addresses(items: &[Item], nodes: &[Node]) -> Result<Vec<u32>, LayoutError> {
    let (mut addresses, mut address, mut next_node) = (Vec::with_capacity(items.len() + 1), 0, 0);
    for item in items {
        for (index, node) in nodes.iter().enumerate().take(item.node_index + 1).skip(next_node) {
            match *node {
                Node::Origin(origin) if origin < address => {
                    return Err(LayoutErrorKind::BackwardOrigin(origin, address).at_node(index));
                }
                Node::Origin(origin) => address = origin,
                _ => {}
            }
        }
        addresses.push(address);
        address = address.saturating_add(1 + u32::from(item.inst.prefix.is_some()));
        if address as usize > MAX_WORDS {
            return Err(LayoutErrorKind::ProgramTooLong.at_node(item.node_index));
        }
        next_node = item.node_index + 1;
    }
    addresses.push(address);
    Ok(addresses)
}

/// The memory image of the clauses and data, without the CF instructions.
struct Image {
    /// Whether each word is reserved for a CF instruction, indexed by address.
    is_reserved: Vec<bool>,
    /// The words, indexed by address. A word that has not been written is `None`.
    words: Vec<Option<u64>>,
}

impl Image {
    /// Writes `words` at `address`. Clauses may overlap where their words are equal.
    fn write_words(&mut self, address: usize, words: &[u64]) -> Result<(), LayoutErrorKind> {
        let end = address.checked_add(words.len()).filter(|&end| end <= MAX_WORDS);
        let end = end.ok_or(LayoutErrorKind::ProgramTooLong)?;
        self.words.resize(end.max(self.words.len()), None);
        for (address, &word) in (address..).zip(words) {
            let previous = self.words[address].replace(word);
            if self.is_reserved.get(address) == Some(&true)
                || previous.is_some_and(|previous| previous != word)
            {
                return Err(LayoutErrorKind::AddressOverlap(address));
            }
        }
        Ok(())
    }

    fn align_end(&mut self, alignment: usize) {
        self.words.resize(self.words.len().next_multiple_of(alignment), None);
    }
}

/// Links `items` into a [`Layout`] whose `stack_size` and `split_count` are 0.
pub(super) fn link_items(
    items: &[Item],
    nodes: &[Node],
    order: ClauseOrder,
) -> Result<Layout, LayoutError> {
    let addresses = assign_cf_addresses(items, nodes)?;
    let cf_end = addresses[items.len()] as usize;
    let mut image = Image { is_reserved: vec![false; cf_end], words: vec![None; cf_end] };
    for (item, &address) in items.iter().zip(&addresses) {
        let word_count = 1 + usize::from(item.inst.prefix.is_some());
        image.is_reserved[address as usize..][..word_count].fill(true);
    }
    for (index, node) in nodes.iter().enumerate() {
        if let Node::Data { address, words } = node {
            image.write_words(*address, words).map_err(|kind| kind.at_node(index))?;
        }
    }
    let clause_addresses = write_clauses(items, order, &mut image)?;
    let mut words: Vec<u64> = image.words.iter().map(|word| word.unwrap_or(0)).collect();
    let mut relocations = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let mut inst = item.inst.cf;
        if let Some(target) = resolve_target(items, index) {
            inst = inst.with(cf::plain::ADDR, addresses[target]);
        }
        if let Some((clause, start)) = item.inst.clause.as_ref().zip(clause_addresses[index]) {
            inst = set_clause_address(inst, clause, start)
                .map_err(|kind| kind.at_node(item.node_index))?;
            let rebase = |relocation: &Relocation| Relocation {
                dword: relocation.dword + 2 * start,
                ..relocation.clone()
            };
            relocations.extend(clause.relocations.iter().map(rebase));
        }
        for (address, cf) in (addresses[index]..).zip(item.inst.prefix.iter().chain([&inst])) {
            words[address as usize] = cf.word;
        }
    }
    relocations.sort_by_key(|relocation| relocation.dword);
    Ok(Layout {
        words,
        relocations,
        addresses: (0..nodes.len())
            .map(|node_index| addresses[find_first_item(items, node_index)])
            .collect(),
        stack_size: 0,
        split_count: 0,
    })
}

/// Writes the clauses to `image`, and returns the start address of each item's clause.
fn write_clauses(
    items: &[Item],
    order: ClauseOrder,
    image: &mut Image,
) -> Result<Vec<Option<usize>>, LayoutError> {
    let clauses = items.iter().enumerate();
    let clauses =
        clauses.filter_map(|(index, item)| Some((index, item, item.inst.clause.as_ref()?)));
    let mut clause_addresses = vec![None; items.len()];
    for (index, item, clause) in clauses.clone() {
        if let Some(address) = clause.address {
            image
                .write_words(address, &clause.words)
                .map_err(|kind| kind.at_node(item.node_index))?;
            clause_addresses[index] = Some(address);
        }
    }
    let unplaced = clauses.filter(|(.., clause)| clause.address.is_none());
    for (section_index, &(kinds, alignment)) in order.get_sections().iter().enumerate() {
        let section = unplaced.clone().filter(|(_, item, _)| item.inst.cf.is(kinds));
        // The CF instructions are padded to the first section's alignment even if that section is
        // empty.
        if section_index == 0 && unplaced.clone().next().is_some()
            || section.clone().next().is_some()
        {
            image.align_end(alignment);
        }
        for (index, item, clause) in section {
            if item.inst.cf.is(CfFlags::FETCH_CLAUSE) {
                image.align_end(2);
            }
            clause_addresses[index] = Some(image.words.len());
            image
                .write_words(image.words.len(), &clause.words)
                .map_err(|kind| kind.at_node(item.node_index))?;
        }
    }
    Ok(clause_addresses)
}

/// Returns `inst` with its address and count fields set for `clause` at address `start`.
fn set_clause_address(
    inst: CfInst,
    clause: &Clause,
    start: usize,
) -> Result<CfInst, LayoutErrorKind> {
    let slot_count = clause.words.len();
    inst.with_clause(start..start + slot_count).ok_or_else(|| match inst.is(CfFlags::ALU_CLAUSE) {
        _ if slot_count == 0 => LayoutErrorKind::EmptyClause,
        true => LayoutErrorKind::ClauseTooLong {
            length: slot_count,
            limit: CfInst::MAX_ALU_CLAUSE as usize,
            unit: "slots, literals included",
        },
        false => LayoutErrorKind::ClauseTooLong {
            length: slot_count / 2,
            limit: inst.isa().max_fetch_clause() as usize,
            unit: "fetches",
        },
    })
}
