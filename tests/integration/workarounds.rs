//! The comparison of workaround policies, on given programs and on generated nested branches.

use r600emu::chip::{CHIPS, Chip};
use r600emu::emulate::{Settings, emulate};
use r600emu::finalize;
use r600emu::launch::Launch;
use r600emu::layout::Policy;
use r600emu::report::plot;
use r600emu::stack::{Rule, Verdict};
use r600emu::timing::{Config, Limit};
use r600emu::workarounds::{
    CompareError, Comparison, Measurement, Nesting, Summary, Workload, compare_variants,
};

use crate::common;

fn create_settings(chip: &Chip) -> Settings {
    let mut config = Config::for_chip(chip);
    config.set("simds", 1).unwrap();
    Settings { timing: Some(config), ..Settings::default() }
}

fn compare_nesting(
    chip: &str,
    workload: Workload,
    loops: u32,
    pushes: u32,
    probe: bool,
) -> Comparison {
    let (chip, nest) = (Chip::named(chip).unwrap(), Nesting { workload, loops, pushes });
    let comparison = compare_variants(
        &nest.build_program(chip),
        &Nesting::build_launch(chip),
        &create_settings(chip),
        probe,
    );
    Comparison { nest: Some(nest), ..comparison.unwrap() }
}

fn find_policy_row(comparison: &Comparison, policy: Policy) -> &Measurement {
    comparison.get_policy_measurements().iter().find(|row| row.variant.policy == policy).unwrap()
}

#[test]
fn splitting_every_push_slows_a_branch_bound_program() {
    let comparison = compare_nesting("cypress", Workload::Branch, 1, 8, false);
    let [none, always] =
        [Policy::None, Policy::Always].map(|kind| find_policy_row(&comparison, kind));
    assert_eq!((none.splits, always.splits), (0, 8));
    assert_eq!(always.cf_instructions - none.cf_instructions, 8 * 256);
    assert!(always.slowdown.unwrap() > 1.1, "{always:?}");
    assert_eq!(comparison.find_cheapest_safe_policies()[0], Policy::None);
}

#[test]
fn each_policy_splits_its_own_pushes_on_redwood() {
    // Of nine nested pushes, LLVM splits 4 to 9, its comment 4, 7 and 8, and Mesa 3, 4, 7 and 8.
    let comparison = compare_nesting("redwood", Workload::Branch, 0, 9, false);
    let splits_and_verdicts: Vec<_> =
        comparison.get_policy_measurements().iter().map(|row| (row.splits, row.verdict)).collect();
    use Verdict::{Disputed, Safe, Violation};
    assert_eq!(
        splits_and_verdicts,
        [(0, Violation), (6, Disputed), (3, Disputed), (4, Disputed), (9, Safe), (7, Safe)]
    );
    assert_eq!(comparison.find_cheapest_safe_policies(), [Policy::Safe]);
    assert_eq!(Summary::new(comparison.chip, &[comparison]).cheapest_safe, [Policy::Safe]);
}

#[test]
fn mesas_larger_stack_slows_a_latency_bound_program_on_cedar() {
    let comparison = compare_nesting("cedar", Workload::Latency, 3, 16, false);
    let [llvm, mesa] =
        [Rule::Llvm, Rule::Mesa].map(|rule| &comparison.get_rule_measurements()[rule as usize]);
    assert_eq!(
        (llvm.stack_size, llvm.wavefronts, llvm.size_verdict),
        (8, Some(32), Verdict::Disputed)
    );
    assert_eq!(
        (mesa.stack_size, mesa.wavefronts, mesa.size_verdict),
        (11, Some(23), Verdict::Safe)
    );
    // The rows of the sizing rules split no push, so the erratum remains.
    assert_eq!(mesa.verdict, Verdict::Violation);
    assert_eq!(mesa.limit, Some(Limit::Stack));
    assert!(mesa.cycles > llvm.cycles);
}

#[test]
fn deepest_nesting_preserves_results_on_every_chip() {
    for chip in CHIPS {
        let comparison = compare_nesting(chip.name, Workload::Latency, 3, 32, false);
        assert!(
            comparison.unrepaired_errors.is_empty(),
            "{chip}: {:?}",
            comparison.unrepaired_errors
        );
        assert!(comparison.measurements.iter().all(|row| row.same_results), "{chip}");
        assert_eq!(find_policy_row(&comparison, Policy::Safe).verdict, Verdict::Safe, "{chip}");
    }
}

#[test]
fn split_cost_depends_on_an_assumed_parameter() {
    let dependences = compare_nesting("redwood", Workload::Branch, 0, 8, true).dependences.unwrap();
    assert_eq!(
        dependences.iter().map(|dependence| dependence.parameter).collect::<Vec<_>>(),
        ["cf_issue"]
    );
}

#[test]
fn nonterminating_program_cannot_be_compared() {
    let chip = Chip::named("cypress").unwrap();
    let program = common::assemble_program(chip.name, include_str!("../../programs/runaway.s"));
    let mut settings = create_settings(chip);
    settings.exec.max_steps = 1000;
    let error = compare_variants(&program, &Launch::default(), &settings, false).unwrap_err();
    assert!(matches!(error, CompareError::Stopped(Some(_))), "{error}");
}

#[test]
fn sweep_is_plotted_with_a_line_for_each_policy() {
    let sweep = Workload::ALL
        .map(|workload| [4, 8].map(|pushes| compare_nesting("barts", workload, 3, pushes, false)));
    let svg = plot::render_svg(sweep.as_flattened()).unwrap();
    for text in
        ["barts: slowdown by policy", "barts: wavefronts per SIMD by rule", "llvm-exact", "manual"]
    {
        assert!(svg.contains(text), "{text}");
    }
}

fn run_command(args: &[&str]) -> (Option<i32>, serde_json::Value) {
    let output = common::build_command("workarounds --json").args(args).output().unwrap();
    (output.status.code(), common::parse_json_output(&output))
}

#[test]
fn command_accepts_several_chips_and_writes_every_format() {
    let directory = tempfile::tempdir().unwrap();
    let [csv, svg, html] =
        ["csv", "svg", "html"].map(|name| directory.path().join(name).display().to_string());
    let (status, document) = run_command(&[
        "programs/boundary-erratum.s",
        "--chip",
        "barts,cypress",
        "--chip",
        "cayman",
        "--csv",
        &csv,
        "--svg",
        &svg,
        "--html",
        &html,
    ]);
    // A violation under one policy is a result, not a failure.
    assert_eq!(status, Some(0));
    let rows = document["policies"].as_array().unwrap();
    let verdicts =
        [0, 6, 12].map(|row| (rows[row]["chip"].as_str(), rows[row]["verdict"].as_str()));
    let expected = [("barts", "violation"), ("cypress", "safe"), ("cayman", "safe")];
    assert_eq!(verdicts, expected.map(|(chip, verdict)| (Some(chip), Some(verdict))));
    let [csv, svg, html] = [csv, svg, html].map(|path| std::fs::read_to_string(path).unwrap());
    assert_eq!(csv.lines().count(), 1 + 3 * 10);
    assert!(csv.lines().nth(4).unwrap().starts_with("barts,,,,mesa,,2,2,"), "{csv}");
    assert!(svg.contains("cayman: slowdown") && html.contains("cheapest safe policy"));
}

#[test]
fn differing_results_exit_with_status_1() {
    // With the manuals' semantics, a split push with no active lane pushes nothing.
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("empty.s").display().to_string();
    let text = "ALU:\nMOV R1.x, 0\nif PRED_SETGT_INT R0.x, 3 {\nALU:\nPRED_SETE_INT ____, 0, 1 UPDATE_EXEC_MASK\nALU:\nMOV R1.y, 0\n\
                if PRED_SETE_INT R0.x, 5 { MOV R1.x, 1 }\nMOV R1.x, 2\n}\nEXP_DONE: PIX0, R1.x000\nEND_OF_PROGRAM";
    std::fs::write(&path, text).unwrap();
    assert_eq!(run_command(&[&path]).0, Some(0));
    let (status, document) = run_command(&[&path, "--manual-push"]);
    assert_eq!((status, &document["same_results"]), (Some(1), &false.into()));
}

/// Returns the element of `totals` for `policy` on `chip`.
fn find_totals<'a>(
    document: &'a serde_json::Value,
    chip: &str,
    policy: &str,
) -> &'a serde_json::Value {
    let mut totals = document["totals"].as_array().unwrap().iter();
    totals.find(|row| row["chip"] == chip && row["policy"] == policy).unwrap()
}

#[test]
fn corpus_has_totals_for_each_chip_and_policy() {
    let directory = tempfile::tempdir().unwrap();
    for name in ["boundary-erratum.s", "collatz.s", "runaway.s"] {
        std::fs::copy(format!("programs/{name}"), directory.path().join(name)).unwrap();
    }
    let path = directory.path().display().to_string();
    let (status, document) =
        run_command(&[&path, "--chip", "redwood,juniper", "--lanes", "64", "--max-steps", "5000"]);
    assert_eq!((status, document["totals"].as_array().unwrap().len()), (Some(0), 14));
    assert_eq!(document["skipped"].as_array().unwrap().len(), 2, "{}", document["skipped"]);
    assert_eq!(document["programs"][0]["underfilled"], true);

    let [none, safe, always, optimize] = ["none", "safe", "always", "optimize"]
        .map(|policy| find_totals(&document, "redwood", policy));
    assert_eq!(
        [&safe["programs"], &safe["splits"], &safe["not_safe"], &none["not_safe"]],
        [2, 2, 0, 1]
    );
    assert_eq!(
        [&none["changes"]["splits"]["helped"], &always["changes"]["splits"]["hurt"]],
        [1, 2]
    );
    assert!(always["changes"]["cycles"]["worst"][0]["program"].is_string());
    assert!(optimize["cf_instructions"].as_u64() < safe["cf_instructions"].as_u64());
    assert_eq!([&optimize["proved"], &optimize["not_safe"]], [2, 0]);
}

#[test]
fn seeded_launch_fills_the_chip() {
    let (status, document) =
        run_command(&["programs/if-else.s", "programs/scale.s", "--chip", "cedar"]);
    assert_eq!((status, &document["skipped"]), (Some(0), &serde_json::json!([])));
    assert_eq!([0, 1].map(|index| &document["programs"][index]["underfilled"]), [false; 2]);
}

/// Returns whether the seeded launch of each program in `text` is underfilled.
fn list_underfilled(file_name: &str, text: &str) -> Vec<serde_json::Value> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(file_name);
    std::fs::write(&path, text).unwrap();
    let (_, document) = run_command(&[path.to_str().unwrap(), "--corpus", "--chip", "cedar"]);
    let programs = document["programs"].as_array().unwrap();
    programs.iter().map(|program| program["underfilled"].clone()).collect()
}

#[test]
fn wavefronts_without_work_do_not_fill_the_chip() {
    let text = ".stage compute\nif PRED_SETE_INT R0.x, -1 {\n\
                MEM_RAT_CACHELESS: STORE_RAW RAT0[R1].x___, R0\n}\nEND_OF_PROGRAM\n";
    assert_eq!(list_underfilled("idle.s", text), [true]);
}

#[test]
#[ignore = "needs LLVM"]
fn seeded_bounds_admit_every_work_item() {
    let text = "kernel void wide(global int *out, long n) { if (get_global_id(0) < n) out[get_global_id(0)] = 1; }
        kernel void range(global int *out, int low, int high) { int i = get_global_id(0); if (i > low && i < high) out[i] = 1; }";
    assert_eq!(list_underfilled("bounds.cl", text), [false, false]);
}

#[test]
fn capture_is_measured_on_its_own_draws() {
    let (status, document) = run_command(&["tests/data/virtual_gpu/scene-barts.capture"]);
    assert_eq!((status, &document["same_results"]), (Some(0), &true.into()));
    let optimized = &document["programs"][0]["policies"][6];
    assert!(optimized["policy"] == "optimize" && optimized["cf_instructions"].as_u64() > Some(0));
}

#[test]
fn reused_traces_give_the_cycles_of_a_separate_run() {
    let (chip, nest) = (
        Chip::named("cedar").unwrap(),
        Nesting { workload: Workload::Latency, loops: 0, pushes: 11 },
    );
    let (program, settings) = (nest.build_program(chip), create_settings(chip));
    let comparison = compare_nesting("cedar", nest.workload, nest.loops, nest.pushes, false);
    let rows = comparison.get_rule_measurements();
    assert!(rows.iter().any(|row| row.cycles != rows[0].cycles), "{rows:?}");
    for Measurement { variant, cycles, .. } in rows {
        let options = finalize::Options { rule: variant.rule, ..variant.policy.into() };
        let layout = finalize::finalize_program(&program, &options).unwrap().program;
        let run = emulate(&layout, &mut Nesting::build_launch(chip), &settings, None).unwrap();
        assert_eq!(*cycles, run.timing.map(|timing| timing.cycles), "{variant:?}");
    }
}
