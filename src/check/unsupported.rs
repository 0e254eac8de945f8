//! Lists the features of a program that the emulator cannot execute.

use std::collections::{BTreeMap, BTreeSet};

use super::clause::Clause;
use crate::cfg::ControlFlowGraph;
use crate::exec::MissingFeature;
use crate::isa::FetchOp;
use crate::program::{Program, Stage};

/// Returns the value of [`Checked::unsupported`](super::Checked::unsupported).
pub(super) fn list_features(
    program: &Program,
    graph: &ControlFlowGraph,
    clauses: &[Clause],
) -> BTreeMap<String, BTreeSet<u32>> {
    let mut features = BTreeMap::<_, BTreeSet<_>>::new();
    let mut add_feature = |feature: Option<MissingFeature>, cf: u32| {
        if let Some(feature) = feature {
            features.entry(feature.to_string()).or_default().insert(cf);
        }
    };
    for (cf, inst) in graph.iter_reachable() {
        add_feature(MissingFeature::find_in_cf(inst), cf);
    }
    for clause in clauses {
        for (_, inst) in clause.iter_alu(program) {
            add_feature(MissingFeature::find_in_alu(inst), clause.cf);
        }
        for (_, inst) in clause.iter_fetches(program) {
            if inst.op() != Some(FetchOp::SEMFETCH) || program.stage != Some(Stage::Fetch) {
                add_feature(MissingFeature::find_in_fetch(inst), clause.cf);
            }
        }
    }
    features
}
