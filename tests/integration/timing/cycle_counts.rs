//! Cycle counts derived from the model's rules: 40 cycles for each CF instruction, and 8 for each
//! ALU group. A program that ends in an ALU clause has an extra `NOP` for its end bit.

use r600emu::timing::{Cause, Limit};

use super::{ADDRESS, FETCH, TimingCase};

fn format_clause(group_count: usize) -> String {
    format!("ALU:\n{}", "ADD_INT R2.x, R0.x, 1\n".repeat(group_count))
}

#[test]
fn single_wavefront_uses_half_the_alu_cycles() {
    assert_eq!(
        TimingCase::new("cypress", &format_clause(100), 1, 1).measure_timing().cycles,
        40 + 100 * 8 + 40
    );
}

#[test]
fn two_wavefronts_interleave_and_a_third_waits() {
    let measure_cycles = |wavefront_count| {
        TimingCase::new("cypress", &format_clause(100), 1, wavefront_count).measure_timing().cycles
    };
    assert_eq!(measure_cycles(2), 40 + 800 + 40);
    // The third and fourth start when the first two finish, which hides their clause switches.
    assert_eq!(measure_cycles(4), 40 + 800 + 800);
}

#[test]
fn narrow_chip_has_the_same_cycles_per_wavefront() {
    assert_eq!(
        TimingCase::new("cedar", &format_clause(100), 1, 2).measure_timing().cycles,
        40 + 800 + 40
    );
}

#[test]
fn clause_switch_costs_forty_cycles() {
    let measure_cycles =
        |text: &str| TimingCase::new("cypress", text, 1, 1).measure_timing().cycles;
    assert_eq!(
        measure_cycles(&format_clause(50).repeat(2)) - measure_cycles(&format_clause(100)),
        40
    );
}

#[test]
fn if_else_costs_both_arms_only_when_divergent() {
    let measure_branch = |bound: i32| {
        let text = format!(
            "ALU_PUSH_BEFORE:\n PRED_SETGT_INT ____, R0.x, {bound} UPDATE_EXEC_MASK
             JUMP ADDR(other)
             {}
             other: ELSE ADDR(end) POP_CNT(1)
             ALU_POP_AFTER:\n MOV R2.x, 0\n MOV R2.y, 0
             end: NOP",
            format_clause(10)
        );
        TimingCase::new("cypress", &text, 1, 1).measure_timing().cycles
    };
    assert_eq!(measure_branch(31), 6 * 40 + (1 + 10 + 2) * 8);
    assert_eq!(measure_branch(-1), 5 * 40 + (1 + 10) * 8);
    assert_eq!(measure_branch(63), 5 * 40 + (1 + 2) * 8);
}

#[test]
fn bank_conflicts_replay_each_half_of_a_wavefront() {
    let measure_stall = |shift: u32| {
        let text = format!("ALU:\n LSHL_INT R2.x, R0.x, {shift}\n LDS_WRITE ____, R2.x, R0.x");
        let report = TimingCase::new("cypress", &text, 1, 1).measure_timing();
        assert_eq!(report.cycles, 2 * 40 + 2 * 8 + report.breakdown[Cause::LdsConflict]);
        report.breakdown[Cause::LdsConflict]
    };
    // Contiguous words, a stride of two words, and every lane in one bank.
    assert_eq!([2, 3, 7].map(measure_stall), [0, 2, 2 * 31]);
}

#[test]
fn fetch_latency_is_issue_time_plus_memory_level_latency() {
    let measure_cycles = |fetch_count: usize| {
        TimingCase::new("cypress", &(ADDRESS.to_owned() + &FETCH.repeat(fetch_count)), 1, 1)
            .measure_timing()
            .cycles
    };
    assert_eq!(measure_cycles(1), 40 + 4 * 8 + 40 + 16 + 450);
    assert_eq!(measure_cycles(2) - measure_cycles(1), 40 + 16 + 120);
}

/// Returns a case on one SIMD in which each wavefront performs ten serialized fetches.
fn create_latency_bound_case(group_count: u32) -> TimingCase {
    TimingCase::new("cypress", &(ADDRESS.to_owned() + &FETCH.repeat(10)), group_count, 1)
        .with_parameter("simds", 1)
}

#[test]
fn resident_wavefronts_hide_each_others_latency() {
    let single_cycles = create_latency_bound_case(1).measure_timing().cycles;
    assert_eq!(single_cycles, 72 + (56 + 450) + 9 * (56 + 120));
    // Six concurrent wavefronts queue only briefly at the start. Run serially, they take six times
    // as long.
    assert!(create_latency_bound_case(6).measure_timing().cycles < single_cycles + 100);
    assert_eq!(
        create_latency_bound_case(6).with_parameter("groups_per_simd", 1).measure_timing().cycles,
        6 * single_cycles
    );
}

#[test]
fn larger_stack_lowers_occupancy_and_slows_a_latency_bound_kernel() {
    let with_stack = |size| {
        let mut case = create_latency_bound_case(64);
        case.program.stack_size = Some(size);
        case.measure_timing()
    };
    let (small, large) = (with_stack(2), with_stack(200));
    assert_eq!((small.occupancy.wavefronts, small.occupancy.limit), (8, Limit::Groups));
    assert_eq!((large.occupancy.wavefronts, large.occupancy.limit), (2, Limit::Stack));
    assert!(large.cycles > 3 * small.cycles);
}

#[test]
fn registers_and_local_memory_limit_occupancy() {
    let get_occupancy = |directive: &str| {
        let occupancy =
            TimingCase::new("cypress", &format!("{directive}\n{}", format_clause(1)), 1, 4)
                .measure_timing()
                .occupancy;
        (occupancy.wavefronts, occupancy.limit)
    };
    assert_eq!(get_occupancy(""), (24, Limit::Slots));
    assert_eq!(get_occupancy(".gprs 20"), (12, Limit::Gprs));
    assert_eq!(get_occupancy(".lds_bytes 16384"), (8, Limit::Lds));
}
