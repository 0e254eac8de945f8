//! The state of a sampler, and its addressing modes.

use std::str::FromStr;

use super::comparison::CompareFunction;
use super::component::round_to_integer;

/// The addressing mode for coordinates outside the texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Edge {
    /// Reads the nearest edge texel.
    #[default]
    Clamp,
    /// Repeats the texture.
    #[strum(serialize = "wrap", serialize = "repeat")]
    Wrap,
    /// Repeats the texture, mirroring every second copy.
    Mirror,
    /// Reads the border colour, which is transparent black unless a driver sets it.
    Border,
}

/// The texture filtering mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Filter {
    /// Reads the texel that contains the coordinate.
    #[default]
    #[strum(serialize = "point", serialize = "nearest")]
    Point,
    /// Interpolates between the four nearest texels.
    #[strum(serialize = "bilinear", serialize = "linear")]
    Bilinear,
}

/// The sampler settings that a launch can specify.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// The filter for both magnification and minification.
    pub filter: Filter,
    /// The addressing mode of every axis.
    pub edge: Edge,
    /// Whether a sample interpolates between two mipmap levels, rather than reading the nearest.
    pub interpolates_levels: bool,
}

/// The error for a sampler setting that is neither a [`Filter`] nor an [`Edge`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is neither a filter (point, bilinear, trilinear) nor an edge mode (clamp, wrap, mirror, \
     border)"
)]
pub struct UnknownSetting(String);

impl FromStr for Sampler {
    type Err = UnknownSetting;

    /// Parses a filter, an edge mode or both, such as `bilinear,wrap`.
    fn from_str(text: &str) -> Result<Self, UnknownSetting> {
        text.split(',').map(str::trim).try_fold(Self::default(), |sampler, setting| {
            let interpolates_levels = setting.eq_ignore_ascii_case("trilinear");
            let filter = if interpolates_levels { Ok(Filter::Bilinear) } else { setting.parse() };
            let with_filter = filter.map(|filter| Self { filter, interpolates_levels, ..sampler });
            let parsed =
                with_filter.or_else(|_| setting.parse().map(|edge| Self { edge, ..sampler }));
            parsed.map_err(|_: strum::ParseError| UnknownSetting(setting.to_owned()))
        })
    }
}

impl Edge {
    /// Maps `index` onto an axis of `length` texels. The border maps to 0. `is_power_of_two` may be set
    /// if `length` is one.
    #[inline(always)]
    pub(super) fn resolve_index(self, index: i32, length: u32, is_power_of_two: bool) -> u32 {
        match self {
            Self::Clamp => (index.max(0) as u32).min(length - 1),
            Self::Wrap => wrap_index(index, length, is_power_of_two),
            Self::Mirror => {
                let phase = wrap_index(index, 2 * length, is_power_of_two);
                phase.min(2 * length - 1 - phase)
            }
            Self::Border if (index as u32) < length => index as u32,
            Self::Border => 0,
        }
    }
}

/// Returns the non-negative remainder of `index` by `period`. Hosts divide only floats in vectors.
#[inline(always)]
fn wrap_index(index: i32, period: u32, is_power_of_two: bool) -> u32 {
    if is_power_of_two {
        return index as u32 & (period - 1);
    }
    let quotient = round_to_integer(f64::from(index) / f64::from(period as i32));
    let remainder = (index as u32).wrapping_sub(quotient.wrapping_mul(period));
    remainder.min(remainder.wrapping_add(period))
}

/// The addressing of one axis.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AddressMode {
    pub edge: Edge,
    /// Whether a negative coordinate is first reflected.
    pub mirrors_once: bool,
    /// Whether the coordinate is clamped to the texture, so that the border has at most half the
    /// weight of a bilinear sample.
    pub has_half_border: bool,
}

/// The complete state of a hardware sampler.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SamplerState {
    pub address_modes: [AddressMode; 3],
    /// Whether a cube map is filtered across its edges, regardless of `address_modes`.
    pub is_seamless: bool,
    pub magnification: Filter,
    pub minification: Filter,
    /// The filter between levels, or `None` to use only the first level.
    pub mip_filter: Option<Filter>,
    pub min_lod: f32,
    pub max_lod: f32,
    pub lod_bias: f32,
    pub comparison: CompareFunction,
    /// The border colour, in the channels of the result.
    pub border_color: [u32; 4],
    /// Whether `border_color` is floats even for an integer format, with 1.0 as the largest integer.
    pub has_normalised_border: bool,
}

impl From<Sampler> for SamplerState {
    /// The comparison is OpenGL's default.
    fn from(Sampler { filter, edge, interpolates_levels }: Sampler) -> Self {
        Self {
            address_modes: [AddressMode { edge, ..AddressMode::default() }; 3],
            is_seamless: true,
            magnification: filter,
            minification: filter,
            mip_filter: Some(if interpolates_levels { Filter::Bilinear } else { Filter::Point }),
            min_lod: 0.0,
            max_lod: f32::MAX,
            lod_bias: 0.0,
            comparison: CompareFunction::LESS_OR_EQUAL,
            border_color: [0; 4],
            has_normalised_border: false,
        }
    }
}
