//! Test cases, and the configuration from which they are generated.

use std::collections::BTreeSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::ast::{Ast, CONSTANT_BUFFER_WORDS, Language, OUTPUT_ROW_COUNT, Op, UNIFORM_VALUE};
use super::emit::{glsl, llvm};
use super::{Feature, Features, FuzzError, generate};
use crate::chip::{CHIPS, Chip};
use crate::launch::Launch;
use crate::launch_spec::LaunchSpec;
use crate::toolchain::{Toolchain, supports_compute};

const LOOP_IDIOM_FLAG: &str = "-passes=loop-idiom";

/// The configuration of the case generator.
#[derive(Clone, Debug)]
pub struct GeneratorConfig {
    /// The random seed. A case depends only on its index and on this configuration.
    pub seed: u64,
    /// The language of the programs.
    pub language: Language,
    /// The chips to test. If empty, every chip that the compiler supports is tested.
    pub chips: Vec<&'static Chip>,
    /// The features that programs may contain.
    pub features: Features,
    /// The maximum nesting depth of statements.
    pub max_depth: u32,
}

impl Default for GeneratorConfig {
    fn default() -> Self {
        Self {
            seed: 0,
            language: Language::Ir,
            chips: Vec::new(),
            features: Features::from_disabled(&[]),
            max_depth: 16,
        }
    }
}

impl GeneratorConfig {
    /// Returns the chips that support at least one enabled stage.
    pub(super) fn list_usable_chips(&self) -> Vec<&'static Chip> {
        let is_target = |chip: &&Chip| match self.language {
            Language::Ir => Chip::from_elf_flags(chip.elf_flags) == Some(chip),
            Language::Glsl => *chip != Chip::latte(),
        };
        let mut chips = self.chips.clone();
        if chips.is_empty() {
            chips.extend(CHIPS.iter().filter(is_target));
        }
        let is_enabled = |feature| self.features.is_enabled(feature);
        chips.retain(|chip| match self.language {
            Language::Ir => {
                is_enabled(Feature::Shaders)
                    || is_enabled(Feature::Kernels) && supports_compute(chip)
            }
            // Mesa offers only GLSL 1.20 on the first chip.
            Language::Glsl => {
                chip.name != "r600"
                    && !generate::list_glsl_stages(chip.isa, self.features).is_empty()
            }
        });
        chips
    }

    /// Like [`Self::list_usable_chips`], but fails if there are none.
    pub(super) fn select_chips(&self) -> Result<Vec<&'static Chip>, FuzzError> {
        Some(self.list_usable_chips()).filter(|chips| !chips.is_empty()).ok_or(FuzzError::NoStage)
    }

    /// Returns case `index` as an IR module with the single function `k`, and its launch. Returns
    /// `None` if no chip supports an enabled stage.
    pub fn generate_sample(&self, index: u64) -> Option<(String, Launch)> {
        let case = self.generate_case(&self.select_chips().ok()?, index);
        Some((case.emit_source(), case.build_launch().0))
    }

    /// Generates case `index`. `chips` must be the non-empty result of [`Self::list_usable_chips`].
    pub(super) fn generate_case(&self, chips: &[&'static Chip], index: u64) -> Case {
        let mut rng = self.create_rng(index);
        // The probability of an ISA does not depend on its number of chips.
        let get_weight = |chip: &&Chip| {
            let isa_weight = if supports_compute(chip) { 3000 } else { 1000 };
            let chip_count = chips.iter().filter(|other| other.isa == chip.isa).count() as u32;
            (isa_weight / chip_count).max(1)
        };
        let chip = *chips.choose_weighted(&mut rng, get_weight).expect("`chips` is not empty");
        let ast =
            generate::generate_ast(rng, self.language, chip.isa, self.features, self.max_depth);
        Case { index, chip, ast, runs_loop_idiom: false, is_derived: false }
    }

    pub(super) fn create_rng(&self, stream: u64) -> Xoshiro256PlusPlus {
        let mixed_seed: u64 = Xoshiro256PlusPlus::seed_from_u64(self.seed).random();
        Xoshiro256PlusPlus::seed_from_u64(mixed_seed ^ stream)
    }

    /// Returns a variation of `parent` as case `index`, unless it would exceed a limit.
    pub(super) fn vary_case(
        &self,
        rng: Xoshiro256PlusPlus,
        parent: &Case,
        index: u64,
    ) -> Option<Case> {
        let ast =
            generate::vary_ast(rng, &parent.ast, parent.chip.isa, self.features, self.max_depth)?;
        Some(Case { index, chip: parent.chip, ast, runs_loop_idiom: false, is_derived: true })
    }
}

/// A generated program, with the chip and the passes with which it is compiled.
#[derive(Clone, Debug)]
pub struct Case {
    pub index: u64,
    pub chip: &'static Chip,
    pub ast: Ast,
    /// Whether LLVM's `loop-idiom` pass runs before code generation.
    pub runs_loop_idiom: bool,
    /// Whether the program is a variation of an earlier case, so that its index does not determine it.
    pub is_derived: bool,
}

impl Case {
    pub fn with_ast(&self, ast: Ast) -> Self {
        Self { ast, ..*self }
    }

    /// Returns the LLVM module or the `.shader_test` file.
    pub fn emit_source(&self) -> String {
        match self.ast.language {
            Language::Ir => llvm::emit_module([self.emit_code().as_str()]),
            Language::Glsl => glsl::emit_script(&self.ast, &|_| true),
        }
    }

    /// Returns the part of the source that the compiler reads: the LLVM function or the GLSL shaders.
    pub fn emit_code(&self) -> String {
        match self.ast.language {
            Language::Ir => llvm::emit_function(&self.ast, "k"),
            Language::Glsl => glsl::emit_shaders(&self.ast),
        }
    }

    /// Returns the number of IR instructions, or of lines of GLSL.
    pub fn measure_size(&self) -> usize {
        match self.ast.language {
            Language::Ir => llvm::count_instructions(&self.emit_code()),
            Language::Glsl => self
                .emit_code()
                .lines()
                .filter(|line| !line.is_empty() && !line.starts_with('['))
                .count(),
        }
    }

    /// Returns `base` with the flags that this case requires.
    pub fn configure_toolchain(&self, base: &Toolchain) -> Toolchain {
        let mut toolchain = base.clone();
        toolchain.opt_args.extend(self.runs_loop_idiom.then(|| LOOP_IDIOM_FLAG.into()));
        toolchain
    }

    /// Returns the indices of the constant buffers that the program reads.
    fn list_constant_buffers(&self) -> BTreeSet<u32> {
        let mut buffers = BTreeSet::new();
        self.ast.root.clone().visit_exprs(&mut |expr| match expr.op {
            Op::Constant { buffer, .. } => buffers.extend([buffer]),
            Op::Uniform | Op::Table if self.ast.is_shader() => buffers.extend([0]),
            _ => {}
        });
        buffers
    }

    /// Returns the launch of this case, and the specification from which it was loaded.
    pub fn build_launch(&self) -> (Launch, LaunchSpec) {
        let spec = self.build_launch_spec();
        (spec.load_data(0).expect("generated inputs are within the limits"), spec)
    }

    fn build_launch_spec(&self) -> LaunchSpec {
        let lane_count = self.ast.get_lane_count();
        let mut spec = LaunchSpec::default();
        let mut add_option = |name: &str, value: String| {
            spec.parse_option(name, &value).expect("generated options are well formed");
        };
        if self.ast.is_shader() {
            add_option("lanes", lane_count.to_string());
            add_option("gpr", format!("0=u32:random:{}", 4 * lane_count));
        } else {
            add_option("global", lane_count.to_string());
            add_option("local", lane_count.to_string());
            add_option("arg", format!("out:u32:{}", OUTPUT_ROW_COUNT * lane_count));
            add_option("arg", format!("in:u32:random:{lane_count}"));
            add_option("arg", format!("u32:{UNIFORM_VALUE}"));
            for parameter in self.ast.collect_parameters() {
                add_option("arg", parameter.format_arg());
            }
        }
        for index in self.list_constant_buffers() {
            add_option("const", format!("{index}=u32:random:{CONSTANT_BUFFER_WORDS}"));
        }
        spec
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::chip::Isa;

    fn generate_cases(config: &GeneratorConfig, count: u64) -> impl Iterator<Item = Case> {
        let chips = config.list_usable_chips();
        (0..count).map(move |index| config.generate_case(&chips, index))
    }

    #[test]
    fn generates_every_isa_and_special_feature() {
        let cases: Vec<_> = generate_cases(&GeneratorConfig::default(), 3000).collect();
        let isas: BTreeSet<_> = cases.iter().map(|case| case.chip.isa).collect();
        assert_eq!(isas, Isa::ALL.into());
        let generated_features: BTreeSet<_> =
            cases.iter().flat_map(|case| case.ast.list_special_features()).collect();
        let special_features = Feature::VARIANTS
            .iter()
            .copied()
            .filter(|&feature| feature > Feature::LongClauses && feature < Feature::Functions);
        assert_eq!(generated_features, special_features.collect());
    }

    #[test]
    fn glsl_cases_and_their_variations_are_complete_scripts() {
        let config = GeneratorConfig { language: Language::Glsl, ..GeneratorConfig::default() };
        let mut text = String::new();
        for case in generate_cases(&config, 200) {
            let variation = config.vary_case(config.create_rng(case.index), &case, 0);
            assert!(variation.iter().all(|other| other.ast.stage == case.ast.stage));
            for source in [case].iter().chain(&variation).map(Case::emit_source) {
                let script = crate::shader_test::Script::parse_text(&source).unwrap();
                assert!(script.has_probes() && script.unsupported_line.is_none(), "{source}");
                text += &source;
            }
        }
        for word in "else do while switch break continue return discard inout small large pairs w. shared atomic".split(' ') {
            assert!(text.contains(&format!(" {word}")) || text.contains(&format!("\n{word}")), "{word}");
        }
    }

    #[test]
    fn stripped_ast_has_no_special_feature() {
        for case in generate_cases(&GeneratorConfig::default(), 1000) {
            for feature in case.ast.list_special_features() {
                assert_eq!(case.ast.strip_feature(feature).list_special_features(), []);
            }
        }
    }

    #[test]
    fn disabled_feature_is_not_emitted() {
        let markers: [(&[Feature], &str); 11] = [
            (&[Feature::Shaders], "amdgpu_ps"),
            (&[Feature::Kernels], "amdgpu_kernel"),
            (&[Feature::Elses], "else"),
            (&[Feature::Switches], "switch"),
            (&[Feature::Continues], "latch"),
            (&[Feature::Loops, Feature::Idioms], "loop"),
            (&[Feature::Shifts, Feature::Idioms, Feature::Wide, Feature::BitCounts], "lshr"),
            (&[Feature::LocalMemory, Feature::FinalBarrier], "barrier"),
            (&[Feature::NarrowArguments], "%arg0"),
            (&[Feature::BitCounts], "call i8"),
            (&[Feature::FloatConversions], "to i1\n"),
        ];
        for (disabled, marker) in markers {
            let is_emitted = |disabled| {
                let config = GeneratorConfig {
                    features: Features::from_disabled(disabled),
                    ..GeneratorConfig::default()
                };
                generate_cases(&config, 1000).any(|case| case.emit_source().contains(marker))
            };
            assert!(is_emitted(&[]) && !is_emitted(disabled), "{marker}");
        }
    }

    #[test]
    fn generates_programs_for_any_feature_set() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for seed in 0..300 {
            let disabled = Feature::VARIANTS[1..].iter().copied().filter(|_| rng.random());
            let features = Features::from_disabled(&disabled.collect::<Vec<_>>());
            let config = GeneratorConfig {
                seed,
                features,
                max_depth: rng.random_range(0..6),
                ..GeneratorConfig::default()
            };
            assert!(
                generate_cases(&config, 10).all(|case| case.emit_source().contains("ret void"))
            );
        }
    }
}
