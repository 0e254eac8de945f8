//! The host reference, against independently derived results.

use r600emu::chip::Chip;
use r600emu::difftest::{Cause, Execution, Fault, Reference, ReferenceError, RunOptions};
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::Scalar;
use r600emu::toolchain::{Language, Source, Toolchain};

use super::list_toolchains;

fn create_reference(toolchain: &Toolchain, language: Language, text: &str) -> Reference {
    Reference::new(toolchain, &Source::new(language, text), Chip::named("cypress").unwrap())
        .unwrap()
}

/// Returns a launch of two work-groups of four items. Its arguments are a buffer of 0 to 7, and
/// `n`.
fn create_launch(n: u32) -> Launch {
    let buffer = Arg::Buffer(Access::InOut, Buffer::from_words(Scalar::U32, (0..8).collect()));
    let work = Work::Range(WorkRange::linear(8, 4));
    Launch { work, args: vec![buffer, Arg::u32(n)], ..Launch::default() }
}

/// Returns OpenCL source with one kernel, `k{index}`, for each of `bodies`.
fn format_kernels(bodies: &[&str]) -> String {
    let kernel = |(index, body)| {
        format!(
            "kernel void k{index}(global uint *p, uint n) {{ \
             uint i = get_global_id(0), l = get_local_id(0); local uint t[4]; {body} }}\n"
        )
    };
    "constant uint table[3] = {10, 20, 30};\n".to_owned()
        + &bodies.iter().enumerate().map(kernel).collect::<String>()
}

fn run_function(reference: &Reference, name: &str, launch: &Launch) -> Result<Execution, Fault> {
    reference.lower_function(name).unwrap().run(launch, RunOptions::default()).unwrap().outcome
}

fn run_kernels(toolchain: &Toolchain, bodies: &[&str], n: u32) -> Vec<Result<Execution, Fault>> {
    let reference = create_reference(toolchain, Language::OpenCl, &format_kernels(bodies));
    (0..bodies.len())
        .map(|index| run_function(&reference, &format!("k{index}"), &create_launch(n)))
        .collect()
}

#[test]
#[ignore = "needs LLVM"]
fn reference_runs_barriers_atomics_and_every_kind_of_memory() {
    let cases = [
        ("t[l] = p[i]; barrier(CLK_LOCAL_MEM_FENCE); p[i] = t[3 - l];", [3, 2, 1, 0, 7, 6, 5, 4]),
        (
            "if (l == 0) t[0] = n; barrier(CLK_LOCAL_MEM_FENCE); atomic_add(t, i); \
             barrier(CLK_LOCAL_MEM_FENCE); p[i] = t[0];",
            [11, 11, 11, 11, 27, 27, 27, 27],
        ),
        (
            "uint a[3] = {1, 2, 3}; a[i % 3] = n; p[i] = a[0] + table[l % 3];",
            [15, 21, 31, 15, 11, 21, 35, 11],
        ),
        ("p[i] = get_num_groups(0) * 10 + get_work_dim() + get_global_offset(0);", [21; 8]),
        (
            "if (i == 0) vstore4(vload4(0, p).wzyx / (uint4)(1, 2, 1, n), 1, p);",
            [0, 1, 2, 3, 3, 1, 1, 0],
        ),
    ];
    for toolchain in list_toolchains() {
        for (result, (body, expected)) in
            run_kernels(&toolchain, &cases.map(|case| case.0), 5).into_iter().zip(cases)
        {
            assert_eq!(result.unwrap().results.buffers[&0].words(), expected, "{body}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn undefined_behaviour_is_a_fault_with_its_cause() {
    let cases = [
        ("p[i + 1] = 0;", Cause::OutOfBounds),
        ("t[(int)l - 1] = 0;", Cause::OutOfBounds),
        ("uint a[2], b[2]; a[l] = 1; p[i] = b[0];", Cause::OutOfBounds),
        ("p[i] = *(global uint *)((global char *)p + 1);", Cause::Misaligned),
        ("p[i] = i / n;", Cause::InvalidDivision),
        ("p[i] = INT_MIN / ((int)n - 1);", Cause::InvalidDivision),
        ("while (p[i] != 99) barrier(CLK_LOCAL_MEM_FENCE);", Cause::IterationLimit),
        ("p[0] += 1;", Cause::Race),
        ("p[i] = p[i ^ 1];", Cause::Race),
        ("if (l == 3) p[4] = 9; p[i] = 0; atomic_inc(p + 4);", Cause::Race),
        ("if (t[l]) p[i] = 0;", Cause::UndefinedValue),
        ("p[i] = **(global uint *global *)p;", Cause::InvalidPointer),
        ("if (l) barrier(CLK_LOCAL_MEM_FENCE);", Cause::DivergentBarrier),
    ];
    let results = run_kernels(&Toolchain::default(), &cases.map(|case| case.0), 0);
    let faults: Vec<_> = results.into_iter().map(|result| result.err().unwrap()).collect();
    assert_eq!(
        faults.iter().map(|fault| fault.cause).collect::<Vec<_>>(),
        cases.map(|case| case.1)
    );
    assert_eq!(
        faults[1].to_string(),
        "work-item 0 of work-group 0 accesses byte -4 of `k1.t`, which is out of bounds"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn unspecified_results_are_marked_undefined() {
    let cases = [
        ("t[l] = i; barrier(CLK_LOCAL_MEM_FENCE); p[i] = t[0];", true),
        ("p[0] = 7;", true),
        ("p[0] = 1; if (i == 5) p[0] = 2;", false),
        ("t[l] = 0; barrier(CLK_LOCAL_MEM_FENCE); uint x; x = x & ~15 | 3; p[i] = x & 15;", true),
        ("p[0] = i;", false),
        ("p[i] = t[l];", false),
        ("p[i] = (int)n * INT_MAX;", false),
        ("p[i] = (int)(n * 1e20f);", false),
    ];
    let reference = create_reference(
        &Toolchain::default(),
        Language::OpenCl,
        &format_kernels(&cases.map(|case| case.0)),
    );
    for (index, (body, is_defined)) in cases.into_iter().enumerate() {
        assert_eq!(
            run_function(&reference, &format!("k{index}"), &create_launch(5))
                .unwrap()
                .has_only_defined_results(),
            is_defined,
            "{body}"
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn shader_reads_registers_and_constants_and_can_be_killed() {
    let text = "declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)
        declare void @llvm.r600.kill(float)
        define amdgpu_ps void @s(<4 x float> inreg %r0) {
          %c = load <4 x float>, ptr addrspace(9) getelementptr (<4 x float>, ptr addrspace(9) null, i32 1)
          %x = extractelement <4 x float> %r0, i32 0
          call void @llvm.r600.kill(float %x)
          %sum = fadd <4 x float> %r0, %c
          call void @llvm.r600.store.swizzle(<4 x float> %sum, i32 1, i32 0)
          ret void
        }";
    let bits = |values: [f32; 8]| values.map(f32::to_bits).to_vec();
    let launch = Launch {
        work: Work::Lanes(2),
        gprs: [(0, bits([1., 2., 3., 4., -1., 0., 0., 0.]))].into(),
        constants: [(1, bits([0., 0., 0., 0., 10., 20., 30., 40.]))].into(),
        ..Launch::default()
    };
    for toolchain in list_toolchains() {
        let result = run_function(&create_reference(&toolchain, Language::Ir, text), "s", &launch);
        assert_eq!(
            result.unwrap().results.exports["pixel1"],
            [Some([11., 22., 33., 44f32].map(f32::to_bits)), None]
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn source_cannot_call_into_the_host() {
    for call in ["call i32 @getpid()", "call void asm \"nop\", \"\"()", "call void %f()"] {
        let text = format!(
            "declare i32 @getpid()\ndefine amdgpu_kernel void @k(ptr %f, i32 %n) {{\n {call}\n ret void\n}}"
        );
        let result =
            create_reference(&Toolchain::default(), Language::Ir, &text).lower_function("k");
        assert!(matches!(result, Err(ReferenceError::Unsupported(_))), "{call}");
    }
}
