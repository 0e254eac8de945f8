//! Backward liveness analysis of the GPR channels, over the paths of a single lane.
//!
//! A gradient also reads the other lanes of a quad, which may be anywhere on their own paths. The
//! channels that it reads are therefore live everywhere.

use super::lane_paths::LanePaths;
use crate::exec::ir::{
    ALWAYS, Action, CfNode, ClauseGraph, Fetch, GprArray, GprLiveness, Node, Operation, RatWrite,
    SwizzledGpr,
};
use crate::exec::registers::{GprSet, VReg};
use crate::isa::cf::export;
use crate::isa::fetch::data_share;
use crate::isa::{CfFlags, CfInst, FetchFormat, FetchOp, Instruction, fetch};

/// The limit on fixed-point iterations. Each level of loop nesting can require one more.
const MAX_ITERATIONS: usize = 24;

/// The GPR channels that are live after one CF instruction.
#[derive(Clone, Copy)]
pub struct LiveGprs {
    /// The channels that an active lane may read later.
    pub after: GprSet,
    /// The channels that an inactive lane may read later.
    pub in_inactive_lanes: GprSet,
    /// The channels that an active lane may read from the start of the instruction on.
    before: GprSet,
}

impl LiveGprs {
    pub fn merge_lanes(&self) -> GprLiveness {
        let Self { mut before, mut after, .. } = *self;
        before.extend(&self.in_inactive_lanes);
        after.extend(&self.in_inactive_lanes);
        GprLiveness { before, after }
    }
}

pub struct Liveness {
    pub by_address: Vec<LiveGprs>,
    pub at_entry: GprSet,
}

/// Returns `None` if [`LanePaths`] does not apply to the program, or the analysis does not converge.
/// Every register must then be treated as live. If `has_partial_quad`, a gradient can read a lane that
/// is absent, which follows no path.
pub fn analyze_liveness(nodes: &[CfNode], has_partial_quad: bool) -> Option<Liveness> {
    let paths = LanePaths::build(nodes)?;
    let shared = collect_shared_reads(nodes, &paths, has_partial_quad)?;
    let live_in = solve_live_in(nodes, &paths, &shared)?;
    // A frame follows its parent, so one pass accumulates the live sets of all enclosing frames.
    let mut live_in_suspended: Vec<GprSet> = Vec::new();
    for frame in &paths.frames {
        let mut live = merge_sets(&live_in, &frame.resume_addresses);
        live.extend(&shared);
        frame.parent.into_iter().for_each(|parent| live.extend(&live_in_suspended[parent]));
        live_in_suspended.push(live);
    }
    let by_address = (0..nodes.len()).map(|address| LiveGprs {
        before: live_in[address],
        after: compute_live_out(&paths, &live_in, &shared, address),
        in_inactive_lanes: paths.stacks[address]
            .flatten()
            .map_or(shared, |top_frame| live_in_suspended[top_frame]),
    });
    Some(Liveness { by_address: by_address.collect(), at_entry: live_in[0] })
}

/// Returns the channels that a fetch can read from a lane that is inactive, or `None` if that lane can
/// be absent.
fn collect_shared_reads(
    nodes: &[CfNode],
    paths: &LanePaths,
    has_partial_quad: bool,
) -> Option<GprSet> {
    let is_top_level = |address: usize| paths.stacks[address] == Some(None);
    let deactivates_permanently = nodes.iter().enumerate().any(|(address, node)| {
        is_top_level(address)
            && paths.edges[address].suspending_frame.is_none()
            && node.get_alu_clause().is_some_and(|clause| clause.updates_exec_mask())
    });
    let mut shared = GprSet::default();
    for (address, node) in nodes.iter().enumerate() {
        let fetches = node.get_fetches().iter().filter_map(|fetch| fetch.texture_fetch);
        for decoded in fetches.filter(|decoded| decoded.fetch.reads_inactive_lanes()) {
            if has_partial_quad {
                return None;
            }
            if deactivates_permanently || !is_top_level(address) {
                insert_source(&mut shared, &decoded.source);
            }
        }
    }
    Some(shared)
}

/// Returns the channels that are live before each address, which include `shared`.
fn solve_live_in(nodes: &[CfNode], paths: &LanePaths, shared: &GprSet) -> Option<Vec<GprSet>> {
    let mut live_in = vec![GprSet::default(); nodes.len()];
    let mut previous_live_out = vec![None; nodes.len()];
    for _ in 0..MAX_ITERATIONS {
        let mut has_changed = false;
        for (address, node) in nodes.iter().enumerate().rev() {
            let live_out = compute_live_out(paths, &live_in, shared, address);
            if previous_live_out[address].replace(live_out) != Some(live_out) {
                live_in[address] = compute_live_in(node, live_out);
                live_in[address].extend(shared);
                has_changed = true;
            }
        }
        if !has_changed {
            return Some(live_in);
        }
    }
    None
}

fn merge_sets(live_in: &[GprSet], addresses: &[usize]) -> GprSet {
    let mut live = GprSet::default();
    addresses.iter().for_each(|&address| live.extend(&live_in[address]));
    live
}

fn compute_live_out(
    paths: &LanePaths,
    live_in: &[GprSet],
    shared: &GprSet,
    address: usize,
) -> GprSet {
    let edges = &paths.edges[address];
    let mut live = merge_sets(live_in, &edges.successors);
    live.extend(shared);
    if let Some(frame) = edges.suspending_frame {
        live.extend(&merge_sets(live_in, &paths.frames[frame].resume_addresses));
    }
    live
}

/// Returns the channels that any of `nodes` may read before it writes them itself.
pub fn collect_all_reads(nodes: &[CfNode]) -> GprSet {
    let mut reads = GprSet::default();
    for node in nodes {
        reads.extend(&match node.get_alu_clause() {
            Some(clause) => collect_clause_reads(&clause.graph, &GprSet::ALL),
            None => compute_live_in(node, GprSet::default()),
        });
    }
    reads
}

fn compute_live_in(node: &CfNode, mut live: GprSet) -> GprSet {
    match &node.operation {
        Operation::AluClause(clause) => {
            let reads = collect_clause_reads(&clause.graph, &live);
            let full_stores = clause.graph.iter_stores().filter(|store| store.predicate == ALWAYS);
            full_stores.for_each(|store| live.remove(store.register));
            live.extend(&reads);
        }
        Operation::FetchClause(fetches) => {
            fetches.iter().rev().for_each(|fetch| update_for_fetch(fetch, &mut live))
        }
        Operation::RatWrite(write) => update_for_export(node.inst, Some(write), &mut live),
        Operation::ScratchAccess
        | Operation::ScatterAccess
        | Operation::Export
        | Operation::RingWrite => update_for_export(node.inst, None, &mut live),
        _ => {}
    }
    live
}

/// Returns the channels that `graph` reads to produce its effects and the channels in `live_out`.
fn collect_clause_reads(graph: &ClauseGraph, live_out: &GprSet) -> GprSet {
    let live_stores = graph.segments.iter().flat_map(|segment| {
        let is_final = segment.terminator.is_none();
        segment.stores.iter().filter(move |store| !is_final || live_out.contains(store.register))
    });
    let mut reads = GprSet::default();
    for (node, use_count) in graph.nodes.iter().zip(graph.count_uses_with_stores(live_stores)) {
        if let (Node::Register(register), 1..) = (node, use_count) {
            reads.insert(*register);
        }
    }
    for terminator in graph.segments.iter().flat_map(|segment| &segment.terminator) {
        if let Action::ReadGpr(GprArray { channel, .. }) = terminator.effect.action {
            (0..VReg::GPR_COUNT).for_each(|gpr| reads.insert(VReg::from_gpr(gpr, channel)));
        }
    }
    reads
}

fn insert_gpr(live: &mut GprSet, gpr: u32) {
    (0..4).for_each(|channel| live.insert(VReg::from_gpr(gpr, channel)));
}

fn insert_source(live: &mut GprSet, source: &SwizzledGpr) {
    if source.is_relative {
        *live = GprSet::ALL;
    }
    for channel in source.selects.into_iter().filter(|&select| select < 4) {
        live.insert(VReg::from_gpr(source.gpr, channel));
    }
}

fn update_for_fetch(&Fetch { inst, ref texture_fetch, .. }: &Fetch, live: &mut GprSet) {
    if inst.format() == FetchFormat::DataShare {
        return match inst.has(data_share::SRC_REL_MODE) {
            true => *live = GprSet::ALL,
            false => insert_gpr(live, inst.get(data_share::SRC_GPR)),
        };
    }
    if inst.has(fetch::SRC_REL) {
        *live = GprSet::ALL;
        return;
    }
    let has_static_destination = (inst.op() == Some(FetchOp::VFETCH) || texture_fetch.is_some())
        && !inst.has(fetch::DST_REL);
    for (channel, &select) in (0..).zip(fetch::DST_SWIZZLE) {
        if has_static_destination && inst.get(select) < 6 {
            live.remove(VReg::from_gpr(inst.get(fetch::DST_GPR), channel));
        }
    }
    if let Some(decoded) = texture_fetch {
        return insert_source(live, &decoded.source);
    }
    let index_channel = inst.get(fetch::SRC_SEL_X);
    let channels =
        if inst.format() == FetchFormat::Texture { 0..=3 } else { index_channel..=index_channel };
    channels.for_each(|channel| live.insert(VReg::from_gpr(inst.get(fetch::SRC_GPR), channel)));
}

fn update_for_export(inst: CfInst, rat_write: Option<&RatWrite>, live: &mut GprSet) {
    if inst.has(export::RW_REL) {
        *live = GprSet::ALL;
        return;
    }
    let channels = rat_write.map_or(0xf, RatWrite::get_data_channels);
    let first_gpr = inst.get(export::RW_GPR);
    for gpr in first_gpr..=first_gpr + inst.get(export::BURST_COUNT) {
        (0..4)
            .filter(|channel| channels >> channel & 1 != 0)
            .for_each(|channel| live.insert(VReg::from_gpr(gpr, channel)));
    }
    if rat_write.is_some_and(|write| write.may_access_image) {
        insert_gpr(live, inst.get(export::INDEX_GPR));
    } else if inst.is(CfFlags::MEMORY) {
        let index_register = VReg::from_gpr(inst.get(export::INDEX_GPR), 0);
        live.insert(rat_write.map_or(index_register, |write| write.index_register));
    }
}
