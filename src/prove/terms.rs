//! Symbolic values: unknowns, and uninterpreted functions of other values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

/// The depth from which [`Generalizer`] replaces terms with unknowns, which bounds its recursion.
const MAX_GENERALIZED_DEPTH: u32 = 200;

/// The index of a term in its [`TermTable`]. Equal terms have equal indices.
pub type Term = u32;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Application {
    function: u64,
    arguments: Rc<[Term]>,
}

#[derive(Default)]
pub struct TermTable {
    /// The definition of each term. An unknown has none.
    definitions: Vec<Option<Application>>,
    indices: FxHashMap<Application, Term>,
}

impl TermTable {
    pub fn create_unknown(&mut self) -> Term {
        self.definitions.push(None);
        self.definitions.len() as Term - 1
    }

    pub fn apply_function(&mut self, function: u64, arguments: Rc<[Term]>) -> Term {
        let entry = self.indices.entry(Application { function, arguments });
        *entry.or_insert_with_key(|application| {
            self.definitions.push(Some(application.clone()));
            self.definitions.len() as Term - 1
        })
    }
}

/// Computes the most specific terms of which both an old and a new list of terms are instances.
///
/// An equation holds in the result if it holds in both lists. The result is the old list itself if
/// the new one is an instance of it.
pub struct Generalizer<'a> {
    table: &'a mut TermTable,
    results: FxHashMap<(Term, Term), Term>,
    /// The new term that each unknown of the old list stands for.
    substitution: FxHashMap<Term, Term>,
}

impl<'a> Generalizer<'a> {
    pub fn new(table: &'a mut TermTable) -> Self {
        Self { table, results: FxHashMap::default(), substitution: FxHashMap::default() }
    }

    pub fn count_visited_pairs(&self) -> usize {
        self.results.len()
    }

    /// Generalises the next element of the lists, which is at `depth` 0.
    pub fn generalize_terms(&mut self, old: Term, new: Term, depth: u32) -> Term {
        if let Some(&result) = self.results.get(&(old, new)) {
            return result;
        }
        let result = match [old, new].map(|term| self.table.definitions[term as usize].clone()) {
            [None, _] if *self.substitution.entry(old).or_insert(new) == new => old,
            [Some(old), Some(new)]
                if old.function == new.function && depth < MAX_GENERALIZED_DEPTH =>
            {
                let pairs = old.arguments.iter().zip(&*new.arguments);
                let arguments =
                    pairs.map(|(&old, &new)| self.generalize_terms(old, new, depth + 1));
                let arguments = arguments.collect();
                self.table.apply_function(old.function, arguments)
            }
            _ => self.table.create_unknown(),
        };
        self.results.insert((old, new), result);
        result
    }
}
