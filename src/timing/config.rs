//! The parameters of the cycle model, and the source of each default value.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use crate::chip::Chip;
use crate::exec::SimdLimits;
use Source::{Assumed, Fitted, Guide};

/// The source of a parameter's default value. This project measured none of them on hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Source {
    /// AMD's OpenCL optimisation guide, which describes the HD 5870.
    #[strum(to_string = "AMD's guide")]
    Guide,
    /// Linux's `radeon` driver.
    #[strum(to_string = "Linux")]
    Driver,
    /// Fitted to a published benchmark result.
    #[strum(to_string = "fitted")]
    Fitted,
    /// No source was found.
    #[strum(to_string = "assumed")]
    Assumed,
}

/// The metadata of one parameter.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The parameter's key in a TOML file.
    pub name: &'static str,
    /// The description of the parameter.
    pub meaning: &'static str,
    /// The source of the default value.
    pub source: Source,
    /// The range of valid values.
    pub range: RangeInclusive<u32>,
    get_field: fn(&mut Config) -> &mut u32,
}

/// The part of a launch that a timeline records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimelineWindow {
    /// The index of the first wavefront.
    pub first: u64,
    /// The number of wavefronts.
    pub count: u64,
    /// The maximum number of CF instructions for each wavefront.
    pub steps: usize,
}

impl TimelineWindow {
    pub(super) fn get_wavefront_range(self) -> Range<u64> {
        self.first..self.first.saturating_add(self.count)
    }
}

macro_rules! parameters {
    (|$chip:ident, $board:ident| $(#[doc = $meaning:literal] $name:ident in $range:expr, $source:expr, $default:expr;)*) => {
        /// The parameters of the cycle model, for one chip.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Config {
            $(#[doc = $meaning] pub(super) $name: u32,)*
            /// The part of the launch for which to record a timeline, if any.
            pub timeline: Option<TimelineWindow>,
        }

        impl Config {
            /// The metadata of every parameter.
            pub const PARAMETERS: &[Parameter] = &[$(Parameter {
                name: stringify!($name),
                meaning: $meaning.trim_ascii(),
                source: $source,
                range: $range,
                get_field: |config| &mut config.$name,
            }),*];

            /// Returns the default configuration: a fully enabled chip on its reference board.
            pub fn for_chip($chip: &Chip) -> Self {
                let $board = Board::from_chip($chip);
                Self { $($name: $default,)* timeline: None }
            }
        }
    };
}

parameters! { |chip, board|
    /// Engine clock in MHz; the guide specifies it only for Cypress and Redwood
    clock_mhz in 1..=10_000, Assumed, board.clock_mhz;
    /// SIMDs
    simds in 1..=256, Source::Driver, chip.simds;
    /// Cycles from the end of a wavefront's CF instruction or clause to the start of its next
    clause_switch in 0..=10_000, Guide, 40;
    /// Cycles for which a CF instruction occupies its SIMD's sequencer
    cf_issue in 0..=10_000, Assumed, 4;
    /// Maximum number of resident work-groups per SIMD
    groups_per_simd in 1..=64, Guide, SimdLimits::DEFAULT.groups_per_simd;
    /// GPRs of a SIMD's pool that are reserved for clause temporaries
    reserved_gprs in 0..=64, Guide, SimdLimits::DEFAULT.reserved_gprs;
    /// Banks of local memory, a power of two; the guide specifies 16 for low-end chips
    lds_banks in 1..=32, Guide, if chip.simds <= 2 { 16 } else { 32 };
    /// Addresses that a SIMD's fetch unit accepts per cycle
    fetch_rate in 1..=64, Guide, 4;
    /// Each SIMD's L1 in KiB, a power of two
    l1_kib in 1..=256, Guide, 8;
    /// Cycles for a fetch that hits L1
    l1_latency in 0..=100_000, Assumed, 120;
    /// L2 size in KiB, a power of two; the guide specifies 64 per 32-bit channel
    l2_kib in 1..=65_536, Guide, 64 * board.channel_count.next_power_of_two();
    /// L2 bandwidth in bytes per cycle; the guide specifies 64 per channel
    l2_rate in 1..=65_536, Guide, 64 * board.channel_count;
    /// Cycles for a fetch that hits L2
    l2_latency in 0..=100_000, Assumed, 240;
    /// Cycles for a fetch from memory; the middle of the guide's 300 to 600
    memory_latency in 0..=100_000, Assumed, 450;
    /// Peak memory bandwidth in MB/s; the guide specifies it only for Cypress
    memory_mb_per_s in 1..=100_000_000, Assumed, board.mb_per_s;
    /// The percentage of that peak that can be sustained; set from clpeak's float row on Cypress
    memory_efficiency in 1..=100, Fitted, 83;
}

/// The specifications of a chip's reference board.
struct Board {
    clock_mhz: u32,
    /// The number of 32-bit memory channels.
    channel_count: u32,
    mb_per_s: u32,
}

impl Board {
    fn from_chip(chip: &Chip) -> Self {
        let (clock_mhz, channel_count, mb_per_s) = match chip.name {
            "r600" => (742, 16, 106_000),
            "rv610" | "rv620" => (700, 2, 8_000),
            "rs780" | "rs880" => (500, 2, 8_500),
            "rv630" | "rv635" => (725, 4, 25_600),
            "rv670" => (775, 8, 72_000),
            "rv710" => (600, 2, 12_800),
            "rv730" => (750, 4, 32_000),
            "rv740" => (750, 4, 51_200),
            "rv770" => (750, 8, 115_200),
            "latte" => (550, 2, 12_800),
            "cedar" => (650, 2, 12_800),
            "palm" => (492, 2, 8_500),
            "caicos" => (625, 2, 12_800),
            "redwood" => (750, 4, 64_000),
            "juniper" => (850, 4, 76_800),
            "hemlock" => (725, 8, 128_000),
            "sumo" | "sumo2" => (600, 4, 29_900),
            "turks" => (800, 4, 64_000),
            "barts" => (900, 8, 134_400),
            "cayman" => (880, 8, 176_000),
            "aruba" => (800, 4, 29_900),
            _ => (850, 8, 153_600),
        };
        Self { clock_mhz, channel_count, mb_per_s }
    }
}

/// The error for an invalid parameter name, value or TOML document.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// The text is not a list of `name = number` lines.
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    /// No parameter has this name.
    #[error("no parameter is named `{0}`; the parameters are {names}", names = Config::PARAMETERS.iter().map(|parameter| parameter.name).collect::<Vec<_>>().join(", "))]
    Unknown(String),
    /// The value is invalid for the parameter.
    #[error("`{name}` must be {wanted}, not {value}")]
    Value {
        /// The name of the parameter.
        name: &'static str,
        /// A description of the valid values.
        wanted: String,
        /// The rejected value.
        value: u32,
    },
}

impl Config {
    /// Returns the names of the parameters whose default values have no source.
    pub fn assumed() -> impl Iterator<Item = &'static str> {
        Self::PARAMETERS
            .iter()
            .filter(|parameter| parameter.source == Assumed)
            .map(|parameter| parameter.name)
    }

    fn find_parameter(name: &str) -> Result<&'static Parameter, ConfigError> {
        Self::PARAMETERS
            .iter()
            .find(|parameter| parameter.name.eq_ignore_ascii_case(&name.replace('-', "_")))
            .ok_or_else(|| ConfigError::Unknown(name.to_owned()))
    }

    /// Returns the value of the parameter `name`.
    pub fn get(&self, name: &str) -> Result<u32, ConfigError> {
        Ok(*(Self::find_parameter(name)?.get_field)(&mut self.clone()))
    }

    /// Sets the parameter `name` to `value`.
    pub fn set(&mut self, name: &str, value: u32) -> Result<(), ConfigError> {
        let Parameter { name, range, get_field, .. } = Self::find_parameter(name)?;
        let requires_power_of_two = matches!(*name, "lds_banks" | "l1_kib" | "l2_kib");
        if !range.contains(&value) || requires_power_of_two && !value.is_power_of_two() {
            let constraint = if requires_power_of_two { "a power of two " } else { "" };
            return Err(ConfigError::Value {
                name,
                wanted: format!("{constraint}from {} to {}", range.start(), range.end()),
                value,
            });
        }
        *get_field(self) = value;
        Ok(())
    }

    /// Sets each parameter that the TOML `document` lists.
    pub fn apply_toml(&mut self, document: &[u8]) -> Result<(), ConfigError> {
        let settings: BTreeMap<String, u32> = toml::from_slice(document)?;
        settings.iter().try_for_each(|(name, &value)| self.set(name, value))
    }
}
