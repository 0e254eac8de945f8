//! Generates default values for unbound inputs, and records which inputs received them.

use std::collections::{BTreeMap, BTreeSet};

use super::pattern::Pattern;

/// An input that one command-line option binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InputSource {
    Gpr(u32),
    Parameter(u32),
    /// A constant buffer, or the constant registers for `None`.
    Constants(Option<u32>),
    /// The resource with this `BUFFER_ID`.
    Buffer(u32),
    Texture(u32),
    Rat(u32),
}

/// The inputs of a launch that hold default values.
#[derive(Debug, Default)]
pub(crate) struct DefaultInputs {
    /// The command-line option that binds each input.
    pub options: BTreeMap<InputSource, String>,
    /// The buffer and offset of each word that has a specified value in a default constant buffer.
    pub specified_constants: BTreeSet<(Option<u32>, usize)>,
}

/// Generates the values of unbound inputs, and collects the notes that report them to the user.
#[derive(Default)]
pub(crate) struct DefaultInputGenerator {
    seed: u64,
    /// The size of each sampler's texture, keyed by sampler name, and the size of the pixel grid
    /// under the key `Output`.
    pub image_sizes: BTreeMap<String, [u32; 2]>,
    pub defaults: DefaultInputs,
    /// The names of the inputs that received a [`Pattern`].
    pattern_names: BTreeSet<String>,
    notes: BTreeSet<String>,
}

impl DefaultInputGenerator {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Creates the pattern for the input `input_name`, and records that name for the notes.
    pub fn create_pattern(&mut self, input_name: String) -> Pattern {
        let pattern = Pattern::new(self.seed, &input_name);
        self.pattern_names.insert(input_name);
        pattern
    }

    /// Records `note`, which describes an assumption other than a pattern.
    pub fn add_note(&mut self, note: String) {
        self.notes.insert(note);
    }

    /// Returns the recorded notes, followed by one that lists the inputs with a pattern, if any.
    pub fn into_notes(self) -> impl Iterator<Item = String> {
        let names = Vec::from_iter(self.pattern_names).join(", ");
        let summary = format!("unbound inputs hold a pattern from seed {}: {names}", self.seed);
        self.notes.into_iter().chain((!names.is_empty()).then_some(summary))
    }
}
