//! Generates random ASTs.
//!
//! Each program uses a random subset of the ordinary features and of the special ones. This
//! produces more varied programs than a fixed distribution does, and most of them avoid the known
//! compiler bugs.

mod expr;
mod glsl;
mod mixed_width;
mod stmt;
mod variation;

pub use glsl::list_stages as list_glsl_stages;
pub use variation::vary_ast;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use strum::VariantArray;

use super::ast::{ArrayKind, Ast, Language, StmtKind, VARIABLE_COUNT};
use super::mixed_width::Parameter;
use super::{Feature, Features};
use crate::chip::Isa;
use crate::program::Stage;

/// The probability of each special feature of LLVM IR, in thousandths. A program has at most one. Features that often crash the compiler
/// are rare, because a crash takes as long as five cases.
const SPECIAL_FEATURE_WEIGHTS: &[(Feature, u32)] = &[
    (Feature::LongClauses, 30),
    (Feature::Returns, 10),
    (Feature::Gotos, 15),
    (Feature::Irreducible, 10),
    (Feature::PrivateArrays, 30),
    (Feature::Vectors, 40),
    (Feature::LocalMemory, 30),
    (Feature::FinalBarrier, 5),
    (Feature::Idioms, 10),
    (Feature::Division, 15),
    (Feature::Intrinsics, 30),
    (Feature::Narrow, 30),
    (Feature::Wide, 15),
    (Feature::Floats, 20),
    (Feature::Tables, 15),
    (Feature::Kills, 40),
    (Feature::NarrowArguments, 20),
    (Feature::BitCounts, 20),
    (Feature::FloatConversions, 20),
];

/// Generates a random program for `isa` with at most `max_depth` levels of nesting. `allowed` must
/// contain a stage that `isa` supports.
pub fn generate_ast(
    mut rng: Xoshiro256PlusPlus,
    language: Language,
    isa: Isa,
    allowed: Features,
    max_depth: u32,
) -> Ast {
    let stage = match language {
        Language::Ir => {
            let allows_kernels = isa >= Isa::Evergreen && allowed.is_enabled(Feature::Kernels);
            let is_shader =
                !allows_kernels || allowed.is_enabled(Feature::Shaders) && rng.random_ratio(1, 8);
            if is_shader { Stage::Pixel } else { Stage::Compute }
        }
        Language::Glsl => {
            list_glsl_stages(isa, allowed)
                .choose_weighted(&mut rng, |&(_, weight)| weight)
                .expect("a stage is allowed")
                .0
        }
    };
    let is_control = stage == Stage::Tessellation && rng.random();
    let mut ast =
        Ast { language, stage, is_control, array_len: 0, root: StmtKind::Function.with_args([]) };
    let is_usable = |feature| allowed.is_enabled(feature) && is_supported(feature, isa, &ast);
    let special = match language {
        Language::Ir => choose_special_feature(&mut rng)
            .filter(|&feature| is_usable(feature))
            .into_iter()
            .collect(),
        Language::Glsl => glsl::choose_special_features(&mut rng, is_usable),
    };
    let features = choose_ordinary_features(&mut rng, &ast, isa, allowed, special);
    let mut generator = Generator::new(rng, &ast, features, max_depth);
    ast.array_len = 2 << generator.rng.random_range(0..3);
    ast.root = generator.generate_function();
    ast
}

/// Returns `special` with a random subset of the ordinary features that a program like `ast` can have.
fn choose_ordinary_features(
    rng: &mut Xoshiro256PlusPlus,
    ast: &Ast,
    isa: Isa,
    allowed: Features,
    special: Features,
) -> Features {
    let features = Feature::VARIANTS.iter().copied().filter(|&feature| {
        let is_selected = match feature {
            Feature::DeepNests => {
                rng.random_ratio(1, 12)
                    && (special == Features::default() || ast.language == Language::Glsl)
            }
            Feature::Ifs
            | Feature::VertexShaders
            | Feature::GeometryShaders
            | Feature::TessellationShaders => true,
            // LLVM schedules most shifts in a slot in which R600 cannot execute them.
            Feature::Shifts if isa == Isa::R600 && ast.language == Language::Ir => {
                rng.random_ratio(1, 16)
            }
            Feature::Shifts => rng.random_bool(0.9),
            Feature::Loops if special.is_enabled(Feature::Irreducible) => true,
            Feature::Loops if ast.language == Language::Glsl => rng.random_bool(0.85),
            _ if feature.is_special() => special.is_enabled(feature),
            _ => rng.random_bool(0.6),
        };
        is_selected && allowed.is_enabled(feature) && is_supported(feature, isa, ast)
    });
    features.collect()
}

fn choose_special_feature(rng: &mut Xoshiro256PlusPlus) -> Option<Feature> {
    let mut sample = rng.random_range(0..1000);
    let &(feature, _) = SPECIAL_FEATURE_WEIGHTS.iter().find(|&&(_, weight)| {
        let is_selected = sample < weight;
        sample = sample.saturating_sub(weight);
        is_selected
    })?;
    Some(feature)
}

/// Returns whether `feature` can be tested on `isa`, in the language and the stage of `ast`. LLVM is not
/// expected to support most of the excluded combinations.
fn is_supported(feature: Feature, isa: Isa, ast: &Ast) -> bool {
    let is_shader = ast.is_shader();
    match feature {
        _ if ast.language == Language::Glsl => glsl::is_supported(feature, isa, ast.stage),
        Feature::Loads | Feature::Stores | Feature::LocalMemory | Feature::FinalBarrier => {
            !is_shader
        }
        // `diff` compares a shader's exports with a tolerance if the source has float arithmetic.
        Feature::Floats | Feature::FloatConversions => !is_shader,
        Feature::NarrowArguments => !is_shader,
        Feature::Kills => is_shader,
        Feature::Vectors | Feature::Wide | Feature::Intrinsics | Feature::BitCounts => {
            isa >= Isa::Evergreen
        }
        _ => true,
    }
}

/// The control flow that encloses the statement being generated.
#[derive(Clone, Default)]
struct Nesting {
    depth: u32,
    /// The enclosing loops, outermost first.
    loops: Vec<EnclosingLoop>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct EnclosingLoop {
    /// A random number that identifies the loop.
    id: u32,
    max_iterations: u32,
}

#[derive(Default)]
struct Gotos {
    next_label: u8,
    /// The labels that are not yet defined, each with the loops that enclose its goto.
    pending_labels: Vec<(u8, Vec<EnclosingLoop>)>,
}

struct Generator {
    rng: Xoshiro256PlusPlus,
    features: Features,
    is_shader: bool,
    is_glsl: bool,
    variable_count: u8,
    arrays: Vec<ArrayKind>,
    max_depth: u32,
    nesting: Nesting,
    gotos: Gotos,
    /// The narrow kernel parameters generated so far.
    parameters: Vec<Parameter>,
}

/// A function that generates a node of type `T`.
type GenerateFn<T> = fn(&mut Generator) -> T;

impl Generator {
    /// Creates a generator of statements in the language and the stage of `ast`.
    fn new(mut rng: Xoshiro256PlusPlus, ast: &Ast, features: Features, max_depth: u32) -> Self {
        let variable_count = rng.random_range(1..=VARIABLE_COUNT);
        let (is_glsl, has_variant) = (ast.language == Language::Glsl, rng.random_ratio(1, 3));
        let mut arrays =
            vec![ArrayKind::Private, ArrayKind::Vector, ArrayKind::Local, ArrayKind::Large];
        match (has_variant, is_glsl) {
            (true, true) => {
                arrays.extend([false, true].map(|is_second| ArrayKind::Pairs { is_second }))
            }
            (true, false) => arrays[1] = ArrayKind::Promotable,
            (false, _) => {}
        }
        arrays.retain(|array| features.is_enabled(array.get_feature()));
        Self {
            rng,
            features,
            is_shader: ast.is_shader(),
            is_glsl,
            variable_count,
            arrays,
            max_depth,
            nesting: Nesting::default(),
            gotos: Gotos::default(),
            parameters: Vec::new(),
        }
    }

    fn choose_array(&mut self) -> ArrayKind {
        match self.arrays[..] {
            [] => ArrayKind::Private,
            [array] => array,
            _ => self.choose_uniform(&self.arrays.clone()),
        }
    }

    fn is_enabled(&self, feature: Feature) -> bool {
        self.features.is_enabled(feature)
    }

    /// Returns a uniformly random element of `choices`.
    fn choose_uniform<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("`choices` is not empty")
    }

    /// Returns a random value from `choices`, whose entries are `(weight, is_enabled, value)`.
    fn choose_weighted<T: Copy>(&mut self, choices: &[(u32, bool, T)]) -> T {
        let weight = |&(weight, is_enabled, _): &(u32, bool, T)| weight * u32::from(is_enabled);
        choices.choose_weighted(&mut self.rng, weight).expect("a choice is enabled").2
    }

    fn choose_variable(&mut self) -> u8 {
        self.rng.random_range(0..self.variable_count)
    }
}
