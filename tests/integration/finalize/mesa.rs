//! Comparison with Mesa's output. `MESA_LOGS` selects another directory of `CHIP.mesa-25*.txt`
//! logs.

use r600emu::chip::Chip;
use r600emu::layout::Policy;
use r600emu::load;

use super::{apply_finalizer, format_outline};
use crate::common::list_files;

#[test]
fn mesa_policy_restores_the_words_and_the_stack_size() {
    let directory = std::env::var_os("MESA_LOGS").unwrap_or_else(|| "tests/shaders/mesa".into());
    let mut split_program_count = 0;
    for path in list_files(directory) {
        let file_name = path.file_name().unwrap().to_str().unwrap();
        let Some((prefix, _)) = file_name.split_once(".mesa-25") else { continue };
        let chip = Chip::named(prefix.rsplit('.').next().unwrap()).expect(file_name);
        let options = load::Options { chip: Some(chip), ..load::Options::default() };
        let programs = load::open(&path, &options).unwrap().programs;
        assert!(!programs.is_empty(), "{} contains no program", path.display());
        for program in programs {
            let restored =
                apply_finalizer(&apply_finalizer(&program, Policy::Always), Policy::Mesa);
            assert!(restored == program, "{}: {}", path.display(), format_outline(&restored));
            split_program_count += usize::from(format_outline(&program).contains("PUSH@"));
        }
    }
    assert!(split_program_count > 0, "no Mesa 25 log contains a split push");
}
