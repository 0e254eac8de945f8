//! Running LLVM's tools as child processes.

use r600emu::chip::Chip;
use r600emu::program::{ParameterKind, Scalar};
use r600emu::toolchain::{Compiled, Language, Source, ToolError, Toolchain};

use super::list_toolchains;

const KERNEL: &str = "typedef struct { char a; int b; short c; } S;
    float twice(float x) { return 2 * x; }
    __attribute__((reqd_work_group_size(8, 1, 1)))
    kernel void k(global const int *in, global float4 *out, local uchar *l, S s) {
        local int t[8];
        t[get_local_id(0)] = in[0];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)].x = twice(t[1]);
    }";

fn compile_source(
    toolchain: &Toolchain,
    language: Language,
    text: &str,
) -> Result<Compiled, ToolError> {
    toolchain.compile(&Source::new(language, text), Chip::named("palm").unwrap())
}

#[test]
#[ignore = "needs LLVM"]
fn opencl_compilation_returns_kernels_and_signatures() {
    for toolchain in list_toolchains() {
        let compiled = compile_source(&toolchain, Language::OpenCl, KERNEL).unwrap();
        let [entry] = &compiled.entries[..] else { panic!("{:?}", compiled.entries) };
        let parameters = &entry.signature.as_ref().unwrap().parameters;
        let parameter_types: Vec<_> =
            parameters.iter().map(|parameter| (parameter.kind, parameter.element)).collect();
        let expected = [
            (ParameterKind::Buffer { writable: false }, Some(Scalar::I32)),
            (ParameterKind::Buffer { writable: true }, Some(Scalar::F32)),
            (ParameterKind::Local, Some(Scalar::U8)),
            (ParameterKind::Value { size: 12, align: 4 }, None),
        ];
        assert_eq!(parameter_types, expected);
        assert_eq!(parameters[1].declaration, "float4* out");
        assert_eq!(entry.local_size, Some([8, 1, 1]));
        assert!(compiled.object.starts_with(b"\x7fELF"));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn compiler_crash_is_distinguished_from_invalid_input() {
    for toolchain in list_toolchains() {
        let crash = compile_source(
            &toolchain,
            Language::Ir,
            include_str!("../../../programs/faults/return-from-loop-two-exits.ll"),
        );
        let Err(ToolError::Compiler(failure)) = crash else { panic!("{crash:?}") };
        assert_eq!(failure.pass().unwrap().1, Some("k"));
        assert!(failure.commands[0].ends_with("-mcpu=cedar -filetype=obj input.ll -o out.o"));

        let bad_flag = Toolchain { llc_args: vec!["-no-such-flag".into()], ..toolchain.clone() };
        let undominated =
            "define void @f() {\n %a = add i32 %b, 1\n %b = add i32 1, 1\n ret void\n}";
        for result in [
            compile_source(&toolchain, Language::Ir, "define void @f() { oops }"),
            compile_source(&toolchain, Language::Ir, undominated),
            compile_source(&toolchain, Language::OpenCl, "kernel void k() { oops; }"),
            compile_source(&bad_flag, Language::Ir, ""),
        ] {
            assert!(matches!(result, Err(ToolError::Rejected(_))), "{result:?}");
        }
    }
}

#[test]
fn missing_tool_error_names_its_package() {
    let toolchain = Toolchain { version: Some(99), ..Toolchain::default() };
    let error = compile_source(&toolchain, Language::Ir, "").unwrap_err();
    assert!(error.to_string().contains("the package llvm-99"), "{error}");
}
