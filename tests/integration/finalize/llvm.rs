//! Comparison with `llc`'s output. `KERNELS` sets the number of kernels for each chip.

use r600emu::check::check;
use r600emu::chip::Chip;
use r600emu::exec;
use r600emu::finalize::Options;
use r600emu::finding::Code;
use r600emu::fuzz::{Feature, GeneratorConfig};
use r600emu::launch::{Arg, Launch};
use r600emu::layout::Policy;
use r600emu::load::{self, elf};
use r600emu::program::Program;
use r600emu::toolchain::{Compiled, Language, Source, ToolError, Toolchain};

use super::{apply_finalizer, format_outline};
use crate::common::read_count_variable;

/// The number of candidate kernels after which generation fails, for each kernel that is requested.
const ATTEMPTS_PER_KERNEL: usize = 100;

/// Compiles the LLVM IR `text`. Returns `None` if `llc` crashes on it.
fn compile_kernel(text: &str, chip: &'static Chip) -> Option<Compiled> {
    match Toolchain::default().compile(&Source::new(Language::Ir, text), chip) {
        Ok(compiled) => Some(compiled),
        Err(ToolError::Compiler(_)) => None,
        Err(error) => panic!("{error}"),
    }
}

fn run_kernel(program: &Program, launch: &Launch) -> Vec<Arg> {
    let (mut launch, options) =
        (launch.clone(), exec::Options { threads: 1, ..Default::default() });
    let outcome = exec::run(program, &mut launch, &options, exec::Hooks::default()).unwrap();
    assert!(
        outcome.findings.iter().all(|finding| !finding.is_error() || finding.code == Code::Erratum)
    );
    launch.args
}

/// Returns `count` generated kernels that branch, and that `llc` compiles to well-formed code.
fn generate_kernels(chip: &'static Chip, count: usize) -> Vec<(Compiled, Program, Launch)> {
    use Feature::*;
    let features = [Kernels, Ifs, Elses, Switches, Loops, Breaks, Continues, DeepNests, Shifts];
    let features = features.into_iter().chain([Selects, Loads, Stores, Constants]).collect();
    let space = GeneratorConfig { chips: vec![chip], features, ..GeneratorConfig::default() };
    let candidates = (0..).take(count * ATTEMPTS_PER_KERNEL).filter_map(move |index| {
        let (text, launch) = space.generate_sample(index).unwrap();
        let compiled = compile_kernel(&text, chip)?;
        let program = load::from_compiled(&compiled, chip).unwrap().remove(0);
        let is_usable =
            format_outline(&program).contains("JUMP") && !check(&program, None).has_errors();
        is_usable.then_some((compiled, program, launch))
    });
    let kernels: Vec<_> = candidates.take(count).collect();
    assert_eq!(kernels.len(), count, "too few generated kernels compile for {chip}");
    kernels
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_policy_restores_the_object_and_all_options_preserve_results() {
    let count = read_count_variable("KERNELS", 25);
    let pass_options = [false, true].map(Some).map(|is_enabled| Options {
        fold_pops: is_enabled,
        merge_clauses: is_enabled,
        ..Options::default()
    });
    for chip in ["cypress", "barts", "cedar", "cayman"].map(|name| Chip::named(name).unwrap()) {
        for (compiled, program, launch) in generate_kernels(chip, count) {
            let context = format!("{chip}: {}", format_outline(&program));
            let split = elf::write(&[apply_finalizer(&program, Policy::Always)]).unwrap();
            let split = elf::read(&split).unwrap().remove(0);
            assert!(!format_outline(&split).contains("ALU_PUSH_BEFORE"), "{context}");
            let restored = elf::write(&[apply_finalizer(&split, Policy::Llvm)]).unwrap();
            assert!(restored == compiled.object, "{context}");

            let expected = run_kernel(&program, &launch);
            for options in Policy::ALL.map(Options::from).into_iter().chain(pass_options) {
                let actual = run_kernel(&apply_finalizer(&program, options), &launch);
                assert!(actual == expected, "{options:?} on {context}");
            }
        }
    }
}
