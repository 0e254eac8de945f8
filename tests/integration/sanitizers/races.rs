//! The accesses that are reported as a `data-race`, and those that are ordered or harmless.

use r600emu::finding::Code;

use super::sanitize_kernel;

const WRITE_OWN_WORD: &str = "ALU: | LDS_WRITE ____, R3.x, R0.x";
const READ_OTHER_WORD: &str =
    "ALU: | XOR_INT R4.x, R3.x, 256 | LDS_READ_RET ____, R4.x | MOV R4.x, LDS_OQ_A_POP";
const STORE_ID: &str = "MEM_RAT_CACHELESS: STORE_RAW RAT0[R2].x, R0";
const STORE_GROUP_ID: &str = "MEM_RAT_CACHELESS: STORE_RAW RAT0[R2].x, R1";
const LOAD: &str =
    "TEX: | VFETCH R5.x___, R2.y, b1 DATA_FORMAT(13) NUM_FORMAT(INT) FETCH_TYPE(NO_INDEX_OFFSET)";
const BARRIER: &str = "ALU: | GROUP_BARRIER";

/// Returns the number of races in the kernel that consists of `parts`.
#[track_caller]
fn count_races(parts: &[&str], group_count: u32, local_size: u32) -> usize {
    let findings = sanitize_kernel(&parts.join("|"), group_count, local_size);
    assert!(findings.iter().all(|finding| finding.code == Code::DataRace), "{findings:?}");
    findings.len()
}

/// Returns code that runs `body` only where `register` equals `value`.
fn guard_code(register: &str, value: u32, body: &str) -> String {
    format!("if PRED_SETE_INT {register}, {value} {{ | {body} | }}")
}

#[test]
fn race_names_both_accesses() {
    let findings = sanitize_kernel(&[WRITE_OWN_WORD, READ_OTHER_WORD].join("|"), 1, 128);
    assert_eq!(
        findings[1].to_string(),
        "error[data-race] at CF 2: lane 0 (item 64, 0, 0) of wavefront 1 reads byte 0 of local memory, and wavefront 0 of work-group 0 writes it at CF 1, with no barrier or atomic operation between them"
    );
    assert_eq!((findings[1].related[0].cf, findings[1].lanes.len()), (1, 64));
}

#[test]
fn barrier_orders_the_wavefronts_of_its_work_group_only() {
    assert_eq!(count_races(&[WRITE_OWN_WORD, BARRIER, READ_OTHER_WORD], 3, 128), 0);
    assert_eq!(count_races(&[WRITE_OWN_WORD, BARRIER, READ_OTHER_WORD, WRITE_OWN_WORD], 1, 128), 2);
    let store = guard_code("R0.x", 0, STORE_GROUP_ID);
    assert_eq!(count_races(&[&store, BARRIER, LOAD], 1, 128), 0);
    assert_eq!(count_races(&[&store, BARRIER, LOAD], 2, 128), 1);
}

#[test]
fn one_wavefront_does_not_race_with_itself() {
    assert_eq!(count_races(&[STORE_ID, LOAD, STORE_ID], 1, 64), 0);
}

#[test]
fn write_races_with_a_read_that_its_own_read_follows() {
    assert_eq!(count_races(&[LOAD], 2, 64), 0);
    assert_eq!(count_races(&[LOAD, &guard_code("R1.x", 1, STORE_ID)], 2, 64), 1);
}

#[test]
fn writes_race_only_if_their_values_differ() {
    assert_eq!(count_races(&[STORE_GROUP_ID], 1, 256), 0);
    assert_eq!(count_races(&[STORE_GROUP_ID], 2, 1), 1);
}

#[test]
fn bytes_of_one_word_are_separate_locations() {
    let store_byte = |shift: &str| {
        format!(
            "ALU: | LSHL_INT R4.y, {shift}, 3 | LSHL_INT R4.w, 255, R4.y | LSHL_INT R4.x, R1.x, R4.y | MEM_RAT: MSKOR RAT0[R2].xyzw, R4"
        )
    };
    assert_eq!(count_races(&[&store_byte("R1.x")], 4, 1), 0);
    assert_eq!(count_races(&[&store_byte("1")], 4, 1), 1);
    let write_byte = "ALU: | LSHR_INT R4.x, R0.x, 6 | LDS_BYTE_WRITE ____, R4.x, R4.x";
    assert_eq!(count_races(&[write_byte], 1, 256), 0);
    assert_eq!(
        count_races(&[write_byte, "ALU: | LDS_READ_RET ____, 0 | MOV R4.x, LDS_OQ_A_POP"], 1, 256),
        2
    );
}

#[test]
fn atomic_operations_race_only_with_plain_writes() {
    let add = "MEM_RAT: ADD RAT0[R2].x, R0";
    assert_eq!(count_races(&[LOAD, add], 2, 128), 0);
    assert_eq!(
        count_races(&[&guard_code("R1.x", 0, STORE_ID), &guard_code("R1.x", 1, add)], 2, 1),
        1
    );
}

#[test]
fn atomic_operation_with_a_result_acquires_released_writes() {
    let (store, load) = (guard_code("R1.x", 0, STORE_ID), guard_code("R1.x", 1, LOAD));
    let update_counter =
        |op| format!("ALU: | ADD_INT R4.x, R2.x, 9 | MEM_RAT: {op} RAT0[R4].x, R0");
    assert_eq!(count_races(&[&store, &update_counter("ADD_RTN"), &load], 2, 1), 0);
    assert_eq!(count_races(&[&store, &update_counter("ADD"), &load], 2, 1), 1);
    assert_eq!(count_races(&[&update_counter("ADD_RTN"), &store, &load], 2, 1), 1);
}
