//! The stack machine against AMD's manuals, and against a scalar per-lane model.

mod branches;
mod calls;
mod cayman;
mod emitter;
mod findings;
mod loops;
mod model;
mod pixels;
mod random;
mod test_program;
