//! The comparison that the depth, stencil, alpha and shadow tests share.

/// The set of orderings that pass a test, in the hardware's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CompareFunction(pub u32);

impl CompareFunction {
    const LESS: u32 = 1;
    const EQUAL: u32 = 2;
    const GREATER: u32 = 4;
    pub const LESS_OR_EQUAL: Self = Self(Self::LESS | Self::EQUAL);

    /// Returns whether `incoming` passes against `stored`. A NaN passes only "not equal" and "always".
    #[inline(always)]
    pub fn test_values<T: PartialOrd>(self, incoming: T, stored: T) -> bool {
        let (is_less, is_greater) = (incoming < stored, incoming > stored);
        // Without branches, a loop over the lanes is vectorised.
        let required_bits = match incoming == stored {
            true => Self::EQUAL,
            false => (u32::from(!is_greater) * Self::LESS) | (u32::from(!is_less) * Self::GREATER),
        };
        self.0 & required_bits == required_bits
    }
}
