//! The features and statements that only GLSL programs have.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::{GenerateFn, Generator};
use crate::chip::Isa;
use crate::fuzz::ast::{Expr, Op, Stmt, StmtKind};
use crate::fuzz::{Feature, Features};
use crate::program::Stage;

/// The probability of each special feature. They combine, because Mesa's bugs often need several.
const SPECIAL_FEATURE_PROBABILITIES: [(Feature, f64); 12] = [
    (Feature::LongClauses, 0.04),
    (Feature::Returns, 0.15),
    (Feature::PrivateArrays, 0.25),
    (Feature::Vectors, 0.35),
    (Feature::LocalMemory, 0.5),
    (Feature::Division, 0.05),
    (Feature::Intrinsics, 0.12),
    (Feature::Floats, 0.08),
    (Feature::Tables, 0.08),
    (Feature::Kills, 0.5),
    (Feature::Functions, 0.15),
    (Feature::LargeArrays, 0.1),
];

pub const UNARY_INTRINSICS: [&str; 5] =
    ["abs", "bitCount", "findLSB", "findMSB", "bitfieldReverse"];
pub const BINARY_INTRINSICS: [&str; 6] =
    ["umin", "umax", "smin", "smax", "bitfieldExtract", "bitfieldInsert"];

/// Returns the stages that `allowed` enables on `isa`, with their weights.
pub fn list_stages(isa: Isa, allowed: Features) -> Vec<(Stage, u32)> {
    let stages = [
        (Feature::Shaders, Stage::Pixel, 6),
        (Feature::VertexShaders, Stage::Vertex, 2),
        (Feature::GeometryShaders, Stage::Geometry, 1),
        (Feature::TessellationShaders, Stage::Tessellation, 2),
        (Feature::Kernels, Stage::Compute, 3),
    ];
    let stages = stages.into_iter().filter(|&(feature, stage, _)| {
        allowed.is_enabled(feature)
            && (!matches!(stage, Stage::Compute | Stage::Tessellation) || isa >= Isa::Evergreen)
    });
    stages.map(|(_, stage, weight)| (stage, weight)).collect()
}

pub fn choose_special_features(
    rng: &mut Xoshiro256PlusPlus,
    is_usable: impl Fn(Feature) -> bool,
) -> Features {
    let selected = SPECIAL_FEATURE_PROBABILITIES
        .into_iter()
        .filter(|&(feature, probability)| rng.random_bool(probability) && is_usable(feature));
    let features: Features = selected.map(|(feature, _)| feature).collect();
    // A barrier must not follow a return.
    if features.is_enabled(Feature::LocalMemory) {
        features.with_disabled(Feature::Returns)
    } else {
        features
    }
}

/// Returns whether a shader of `stage` can have `feature` on `isa`.
pub fn is_supported(feature: Feature, isa: Isa, stage: Stage) -> bool {
    match feature {
        Feature::Loads | Feature::Stores | Feature::LocalMemory => stage == Stage::Compute,
        Feature::Kills => stage == Stage::Pixel,
        // They require GLSL 4.00, which Mesa offers only with the doubles that it emulates from Evergreen on.
        Feature::Intrinsics => isa >= Isa::Evergreen,
        _ => true,
    }
}

impl Generator {
    /// Returns the kind of a loop with at most `mask` + 1 iterations, and its operand. `trip_count` is
    /// the operand of a loop that counts.
    pub fn choose_glsl_loop(
        &mut self,
        is_pre_test: bool,
        mask: u32,
        trip_count: Expr,
    ) -> (StmtKind, Expr) {
        match self.rng.random_range(0..10) {
            _ if mask == 0 => (StmtKind::Loop { is_pre_test, mask }, trip_count),
            0 => (StmtKind::CountedLoop { mask }, Op::Uniform.with_args([])),
            1 => (StmtKind::CountedLoop { mask }, Expr::from_literal(mask.min(2))),
            2..5 => (StmtKind::CountedLoop { mask }, trip_count),
            5..7 => (StmtKind::CyclicLoop { is_pre_test, mask }, Expr::from_literal(1)),
            7 => (StmtKind::CyclicLoop { is_pre_test, mask }, self.generate_likely_condition()),
            _ => (StmtKind::Loop { is_pre_test, mask }, trip_count),
        }
    }

    /// Generates `depth` directly nested loops. Each level has statements of most enabled features,
    /// because their values then stay live across every loop.
    pub fn generate_loop_nest(&mut self, depth: u32) -> Vec<Stmt> {
        let mut body = Vec::new();
        self.append_simple_stmt(&mut body);
        let generators: [(bool, GenerateFn<Stmt>); 3] = [
            (self.is_enabled(Feature::Kills), Self::generate_kill),
            (self.is_enabled(Feature::Vectors), Self::generate_vector_update),
            (!self.arrays.is_empty(), Self::generate_array_write),
        ];
        for (is_enabled, generate) in generators {
            body.extend((is_enabled && self.rng.random_bool(0.6)).then(|| generate(self)));
        }
        if depth > 0 {
            self.nesting.depth += 1;
            let outer_loops = self.nesting.loops.clone();
            let nested = self.generate_loop(|generator| generator.generate_loop_nest(depth - 1));
            (self.nesting.depth, self.nesting.loops) = (self.nesting.depth - 1, outer_loops);
            body.extend(std::iter::repeat_n(
                nested,
                if self.rng.random_ratio(1, 4) { 2 } else { 1 },
            ));
        }
        body
    }

    pub fn generate_call(&mut self, generate_inner: impl FnOnce(&mut Self) -> Vec<Stmt>) -> Stmt {
        let (variable, body) = (self.choose_variable(), generate_inner(self));
        let result = Expr::from_variable(variable).apply_binary("add", self.generate_expr(1));
        StmtKind::Call(variable).with_bodies([result], vec![body])
    }

    pub fn generate_vector_update(&mut self) -> Stmt {
        let opcode = self.choose_uniform(&["add", "add", "sub", "xor", "mul"]);
        let write_mask = if self.rng.random() { 0xf } else { self.rng.random_range(1..0xf) };
        StmtKind::UpdateVector { opcode, swizzle: self.rng.random(), write_mask }
            .with_args([self.generate_leaf(), self.generate_leaf()])
    }

    /// Generates a condition that has the same value in every lane, unless it reads a loop counter.
    pub fn generate_uniform_condition(&mut self) -> Expr {
        let shift = if self.nesting.loops.is_empty() {
            Expr::from_literal(self.rng.random_range(0..32))
        } else {
            Op::LoopCounter.with_args([])
        };
        let bit = Op::Uniform
            .with_args([])
            .apply_binary("lshr", shift)
            .apply_binary("and", Expr::from_literal(1));
        Op::Compare(self.choose_uniform(&["eq", "ne"])).with_args([bit, Expr::from_literal(0)])
    }
}
