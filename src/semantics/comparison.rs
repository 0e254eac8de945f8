//! The comparisons of `SET*`, `PRED_SET*`, `KILL*` and `CND*`.

use super::bits::{Bits, Float};
use super::word::Word;

/// Receives the implementation of a [`Comparison`] as a closure.
pub trait ComparisonVisitor {
    /// The result type of the visitor.
    type Output;
    /// Receives the implementation `body`, which returns whether the comparison is true.
    fn visit_body(self, body: impl Fn(u32, u32) -> bool) -> Self::Output;
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident($a:ident, $b:ident: $type:ty) = $body:expr;)*) => {
        /// A comparison of two 32-bit sources of one lane. A denormal compares as zero.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Comparison { $($(#[$doc])* $name),* }

        impl Comparison {
            /// Passes the comparison's implementation to `visitor`.
            #[inline(always)]
            pub fn accept_visitor<V: ComparisonVisitor>(self, visitor: V) -> V::Output {
                match self {
                    $(Self::$name => visitor.visit_body(
                        #[inline(always)]
                        |a, b| bodies::$name::<u32>(a, b),
                    )),*
                }
            }

            /// Returns whether the comparison is true for the sources `a` and `b` of one lane.
            pub fn evaluate_lane<B: Bits>(self, a: B, b: B) -> B::Flag {
                match self {
                    $(Self::$name => bodies::$name(a, b)),*
                }
            }

            /// Returns whether the sources are floats.
            pub fn is_float(self) -> bool {
                type B = u32;
                match self {
                    $(Self::$name => <$type>::IS_FLOAT),*
                }
            }
        }

        #[expect(non_snake_case, reason = "each is named after its comparison")]
        mod bodies {
            use super::*;

            $(
                #[inline(always)]
                pub fn $name<B: Bits>(first: B, second: B) -> B::Flag {
                    let ($a, $b) = (<$type>::from_register(first), <$type>::from_register(second));
                    $body
                }
            )*
        }
    };
}

comparisons! {
    /// Float `a == b`.
    Eq(a, b: Float<B>) = a.is_equal(b);
    /// Float `a != b`: the only float comparison that is true for a NaN.
    Ne(a, b: Float<B>) = !a.is_equal(b);
    /// Float `a > b`.
    Gt(a, b: Float<B>) = a.is_greater(b);
    /// Float `a >= b`.
    Ge(a, b: Float<B>) = a.is_greater_or_equal(b);
    /// Integer `a == b`.
    EqInt(a, b: B) = a.is_equal(b);
    /// Integer `a != b`.
    NeInt(a, b: B) = !a.is_equal(b);
    /// Signed `a > b`.
    GtInt(a, b: B) = a.is_greater_signed(b);
    /// Signed `a >= b`.
    GeInt(a, b: B) = !b.is_greater_signed(a);
    /// Unsigned `a > b`.
    GtUint(a, b: B) = a.is_greater(b);
    /// Unsigned `a >= b`.
    GeUint(a, b: B) = !b.is_greater(a);
}
