//! The lowered program, as data only. Both engines start from this representation.

mod access;
mod constant_pool;
mod effect;
mod graph;
mod program;
mod rat_write;

pub use access::{DecodedTextureFetch, ElementLayout, Fetch, SwizzledGpr, VertexFetch};
pub use constant_pool::ConstantPool;
pub use effect::{Action, BarrierKind, ConstantSpace, Effect, GprArray, LaneExit};
pub use graph::{
    ALWAYS, ClauseGraph, Condition, GraphEffect, NEVER, Node, NodeId, Predicate, Root, Segment,
    Store, Value,
};
pub use program::{AluClause, CfNode, GprLiveness, LoweredProgram, Operation};
pub use rat_write::{GprWrite, RatWrite, RatWriteKind};
