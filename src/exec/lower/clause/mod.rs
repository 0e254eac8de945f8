//! Translates the instruction groups of an ALU clause to a graph.
//!
//! A group reads all of its sources before it writes any result. The checker reports layout errors
//! such as a missing literal; here they read as poison.

mod arithmetic;
mod builder;
mod evaluate;
mod groups;
mod sources;

pub use builder::{AluMode, ClauseBuilder, ConstantSet};
pub use groups::build_clause_graph;
