//! Decides from the branches on a path whether a symbolic mask is empty, full, or certainly not empty.
//!
//! A mask is a boolean function of a few slots, evaluated for each lane. Its truth table shows, for example,
//! that a loop repeats if some lane has not broken, which removes a branch and the dead code behind it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::symbolic_scalar::{ALL_LANES, Expr, SymbolicScalar};

/// The number of slots that a truth table distinguishes.
const VARIABLE_COUNT: u32 = 7;

/// One bit for each assignment of the variables.
type TruthTable = u128;

/// The truth tables of the masks of one block.
#[derive(Default)]
pub struct TruthTables {
    /// The table of each expression id, or `None` if it depends on too many slots or is not a mask.
    tables: RefCell<FxHashMap<usize, Option<TruthTable>>>,
    variable_count: std::cell::Cell<u32>,
}

impl TruthTables {
    fn find_table(&self, mask: SymbolicScalar) -> Option<TruthTable> {
        let id = match mask {
            SymbolicScalar::Constant(0) => return Some(0),
            SymbolicScalar::Constant(bits) => {
                return (bits == ALL_LANES).then_some(TruthTable::MAX);
            }
            SymbolicScalar::Expr(id, _) => id,
        };
        if let Some(&table) = self.tables.borrow().get(&id) {
            return table;
        }
        let table = mask.get_expr().and_then(|expr| self.compute_table(expr));
        self.tables.borrow_mut().insert(id, table);
        table
    }

    fn compute_table(&self, expr: Expr<SymbolicScalar>) -> Option<TruthTable> {
        match expr {
            Expr::StackSlot(_) | Expr::ClauseMask(_) => {
                let variable = self.variable_count.replace(self.variable_count.get() + 1);
                // The quotient alternates runs of ones and zeros, each of 2 to the power of `variable` bits.
                (variable < VARIABLE_COUNT).then(|| TruthTable::MAX / ((1 << (1 << variable)) + 1))
            }
            Expr::Not(a) => Some(!self.find_table(a)?),
            Expr::And(a, b) => Some(self.find_table(a)? & self.find_table(b)?),
            Expr::Or(a, b) => Some(self.find_table(a)? | self.find_table(b)?),
            Expr::Add(..) | Expr::IsNonzero(_) => None,
        }
    }
}

/// The outcomes of the branches on one path.
#[derive(Clone)]
pub struct PathConditions<'a, 'tables> {
    tables: &'tables TruthTables,
    /// The values on which the path has branched, each with whether it is not 0.
    outcomes: Vec<(SymbolicScalar<'a>, bool)>,
    /// The assignments of the variables that a present lane can have.
    possible: TruthTable,
    /// The masks that are known to have a lane.
    nonempty_masks: Vec<TruthTable>,
}

impl<'a, 'tables> PathConditions<'a, 'tables> {
    pub fn new(tables: &'tables TruthTables) -> Self {
        Self { tables, outcomes: Vec::new(), possible: TruthTable::MAX, nonempty_masks: Vec::new() }
    }

    pub fn count_branches(&self) -> usize {
        self.outcomes.len()
    }

    pub fn add_outcome(&mut self, value: SymbolicScalar<'a>, is_nonzero: bool) {
        self.outcomes.push((value, is_nonzero));
        match self.tables.find_table(value) {
            Some(table) if is_nonzero => self.nonempty_masks.push(table),
            Some(table) => self.possible &= !table,
            None => {}
        }
    }

    /// Returns whether `value` is not 0, or `None` if the path does not determine that.
    pub fn decide_nonzero(&self, value: SymbolicScalar<'a>) -> Option<bool> {
        if let SymbolicScalar::Constant(bits) = self.simplify_value(value) {
            return Some(bits != 0);
        }
        let outcome = self.outcomes.iter().find(|(known, _)| *known == value);
        outcome.map(|&(_, is_nonzero)| is_nonzero).or_else(|| {
            let other_lanes = self.possible & !self.tables.find_table(value)?;
            self.nonempty_masks.iter().any(|mask| mask & other_lanes == 0).then_some(true)
        })
    }

    /// Returns a constant if `value` is a mask that is empty or full on this path, and otherwise `value`.
    pub fn simplify_value(&self, value: SymbolicScalar<'a>) -> SymbolicScalar<'a> {
        match self.tables.find_table(value).map(|table| table & self.possible) {
            Some(0) => SymbolicScalar::Constant(0),
            Some(table) if table == self.possible => SymbolicScalar::Constant(ALL_LANES),
            _ => value,
        }
    }
}
