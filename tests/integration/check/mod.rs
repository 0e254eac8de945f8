//! The static checker, its report and its explanations.

mod command;
mod execution;
mod hardware;
mod mutation;
mod rules;
