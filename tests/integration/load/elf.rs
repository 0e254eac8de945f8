//! Reading and writing the ELF objects that `llc` emits.

use r600emu::asm;
use r600emu::chip::{CHIPS, Chip};
use r600emu::load::elf;
use r600emu::program::{Convention, Program, Stage};
use r600emu::toolchain::{Language, Source, Toolchain, supports_compute};

use super::{PIXEL, TABLES, assert_error_contains, load_bytes};

fn read_constant_word(program: &Program, address: u32) -> u32 {
    u32::from_le_bytes(*program.constant_data[address as usize..].first_chunk().unwrap())
}

/// Returns the first word of each constant that a relocation of `program` refers to.
fn read_relocation_targets(program: &Program) -> Vec<u32> {
    let literals: &[u32] = bytemuck::cast_slice(&program.words);
    program
        .relocations
        .iter()
        .map(|relocation| read_constant_word(program, literals[relocation.dword]))
        .collect()
}

#[track_caller]
fn assert_round_trips(object: &[u8]) {
    let programs = elf::read(object).unwrap();
    assert!(elf::write(&programs).unwrap() == object, "reading and writing changed the object");
    let assembled = load_bytes(asm::disassemble_all(&programs).as_bytes()).unwrap().programs;
    assert!(elf::write(&assembled).unwrap() == object, "reassembling changed the object");
}

#[test]
fn each_function_has_its_name_and_config_record() {
    let [first, second] = &elf::read(TABLES).unwrap()[..] else { panic!("expected two kernels") };
    assert_eq!((first.name.as_deref(), second.name.as_deref()), (Some("zed"), Some("a")));
    assert_eq!((first.chip.name, first.stage), ("cypress", Some(Stage::Compute)));
    assert_eq!((first.gprs, first.stack_size), (Some(2), Some(0)));
    assert_eq!((first.lds_bytes, second.lds_bytes), (Some(0), Some(256)));

    let pixel = &elf::read(PIXEL).unwrap()[0];
    assert_eq!((pixel.chip.name, pixel.stage), ("rv770", Some(Stage::Pixel)));
}

#[test]
fn relocations_point_at_their_constants() {
    let programs = elf::read(TABLES).unwrap();
    assert_eq!(read_relocation_targets(&programs[0]), [7, 1]);
    assert_eq!(read_relocation_targets(&programs[1]), [7]);
}

#[test]
fn objects_round_trip_exactly() {
    assert_round_trips(TABLES);
    assert_round_trips(PIXEL);
}

#[test]
fn constants_are_relocated_when_code_size_changes() {
    let mut programs = elf::read(TABLES).unwrap();
    let expected: Vec<_> = programs.iter().map(read_relocation_targets).collect();
    programs[0].words.extend([0; 41]);
    let grown = elf::read(&elf::write(&programs).unwrap()).unwrap();
    assert_ne!(grown[0].object.data_start, programs[0].object.data_start);
    assert_eq!(grown.iter().map(read_relocation_targets).collect::<Vec<_>>(), expected);
    let mut shrunk = grown;
    shrunk[0].words.truncate(programs[0].words.len() - 41);
    assert!(elf::write(&shrunk).unwrap() == TABLES);

    let second_only = elf::read(&elf::write(&programs[1..]).unwrap()).unwrap();
    assert_eq!(second_only.iter().map(read_relocation_targets).collect::<Vec<_>>(), expected[1..]);
}

#[test]
fn metadata_beyond_the_llc_format_is_preserved() {
    let mut programs = elf::read(PIXEL).unwrap();
    programs[0].chip = Chip::named("latte").unwrap();
    programs[0].convention = Convention::Gx2;
    programs[0].shader.loop_constants.insert(3, 0x0100_0010);
    assert_eq!(elf::read(&elf::write(&programs).unwrap()).unwrap(), programs);
}

#[test]
fn unknown_stack_size_is_not_written_as_zero() {
    let mut programs = elf::read(PIXEL).unwrap();
    programs[0].stack_size = None;
    assert_error_contains(elf::write(&programs), "declares no stack size");
}

#[test]
fn foreign_and_truncated_objects_are_rejected() {
    let load_patched = |offset: usize, byte: u8| {
        load_bytes(&[&PIXEL[..offset], &[byte], &PIXEL[offset + 1..]].concat())
    };
    assert_error_contains(load_patched(4, 2), "amdgcn");
    assert_error_contains(load_patched(18, 62), "another processor");
    assert_error_contains(load_patched(36, 0x2c), "identify no chip");
    for length in 4..TABLES.len() {
        assert_error_contains(load_bytes(&TABLES[..length]), "truncated");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llc_objects_round_trip_on_every_chip() {
    let compile = |language, text: &str, chip| {
        Toolchain::default().compile(&Source::new(language, text), chip).unwrap().object
    };
    for chip in CHIPS.iter().filter(|chip| Chip::from_elf_flags(chip.elf_flags) == Some(chip)) {
        for convention in ["amdgpu_ps", "amdgpu_vs", "amdgpu_gs"] {
            let shader = include_str!("../../data/load/pixel.ll").replace("amdgpu_ps", convention);
            assert_round_trips(&compile(Language::Ir, &shader, chip));
        }
        if supports_compute(chip) {
            assert_round_trips(&compile(Language::Ir, include_str!("../../load/tables.ll"), chip));
        }
    }
    let kernel = "constant char digits[] = \"0123456\";
                  kernel void k(global char *out, int n) { out[0] = digits[n]; }";
    assert_round_trips(&compile(Language::OpenCl, kernel, Chip::named("barts").unwrap()));
}

#[test]
fn name_with_a_nul_is_rejected() {
    let program = Program::new(Chip::named("cypress").unwrap(), vec![1 << 53]);
    let program = Program { name: Some("a\0b".into()), stack_size: Some(0), ..program };
    let error = elf::write(&[program]).unwrap_err();
    assert!(error.to_string().contains("NUL"), "{error}");
}
