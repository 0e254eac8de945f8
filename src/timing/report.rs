//! The results of the cycle model for one launch.

use serde::Serialize;

use super::simd::ALU_GROUP_CYCLES;
use super::{Breakdown, Config, Timeline};
use crate::chip::Chip;
use crate::exec::Occupancy;
use crate::exec::{CfCount, Outcome};

/// The cost of one CF instruction, summed over all wavefronts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CfProfile {
    /// The address of the instruction.
    pub cf: u32,
    /// The number of times that it was executed.
    pub runs: u64,
    /// The mean number of active lanes.
    pub lanes: f64,
    /// The cycles that wavefronts spent on it: its clause switch, ALU groups, fetches and barrier.
    pub cycles: u64,
}

/// The cycle model's estimates for one launch. They were not measured on hardware.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The cycles from the start of the first wavefront until the last has ended and its stores
    /// have reached memory.
    pub cycles: u64,
    /// The engine clock frequency in MHz.
    pub clock_mhz: u32,
    /// The duration of `cycles` at `clock_mhz`.
    pub microseconds: f64,
    /// The wavefront capacity of each SIMD.
    pub occupancy: Occupancy,
    /// The cycles, by cause, of the wavefront that ends last and of its predecessors in the same
    /// work-group slot. Their total equals `cycles`.
    pub breakdown: Breakdown,
    /// The fraction of all SIMDs' cycles in which an ALU group was issuing.
    pub alu_busy: f64,
    /// The fraction of lanes that were active in ALU groups.
    pub lane_utilisation: f64,
    /// The fraction of ALU group slots that held an instruction.
    pub vliw_packing: f64,
    /// The number of bytes read from and written to memory.
    pub memory_bytes: u64,
    /// The executed CF instructions, in address order.
    pub profile: Vec<CfProfile>,
    /// The timeline, if [`Config::timeline`] requested one.
    #[serde(skip)]
    pub timeline: Option<Timeline>,
}

/// The measurements that the model has accumulated by the end of a launch.
pub(super) struct Totals {
    pub breakdown: Breakdown,
    pub occupancy: Occupancy,
    pub wait_cycles: Vec<u64>,
    pub traffic_bytes: u64,
    pub timeline: Option<Timeline>,
}

impl Report {
    pub(super) fn new(chip: &Chip, config: &Config, outcome: &Outcome, totals: Totals) -> Self {
        let Totals { breakdown, occupancy, wait_cycles, traffic_bytes, timeline } = totals;
        let sum_profile = |term: fn(&CfCount) -> u64| outcome.profile.iter().map(term).sum::<u64>();
        let compute_ratio = |numerator: u64, denominator: u64| {
            if denominator == 0 { 0.0 } else { numerator as f64 / denominator as f64 }
        };
        let group_count = sum_profile(|count| count.runs * u64::from(count.alu_groups));
        let profile =
            (0..).zip(&outcome.profile).filter(|(_, count)| count.runs > 0).map(|(cf, count)| {
                let cycles_per_run = u64::from(config.clause_switch)
                    + u64::from(count.alu_groups) * ALU_GROUP_CYCLES;
                let cycles =
                    count.runs * cycles_per_run + wait_cycles.get(cf as usize).unwrap_or(&0);
                CfProfile {
                    cf,
                    runs: count.runs,
                    lanes: compute_ratio(count.lanes, count.runs),
                    cycles,
                }
            });
        let cycles = breakdown.total();
        let slots_per_group = if chip.isa.has_trans_slot() { 5 } else { 4 };
        Self {
            cycles,
            clock_mhz: config.clock_mhz,
            microseconds: compute_ratio(cycles, config.clock_mhz.into()),
            occupancy,
            breakdown,
            alu_busy: compute_ratio(
                group_count * ALU_GROUP_CYCLES / 2,
                cycles * u64::from(config.simds),
            ),
            lane_utilisation: compute_ratio(
                sum_profile(|count| count.lanes * u64::from(count.alu_groups)),
                group_count * u64::from(chip.lanes),
            ),
            vliw_packing: compute_ratio(
                sum_profile(|count| count.runs * u64::from(count.alu_instructions)),
                group_count * slots_per_group,
            ),
            memory_bytes: traffic_bytes,
            profile: profile.collect(),
            timeline,
        }
    }
}
