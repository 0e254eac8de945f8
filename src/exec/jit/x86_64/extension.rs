//! The differences between the supported vector extensions.

use iced_x86::{Code, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    /// A lane mask is held in the sign bits of a vector register.
    Avx2,
    /// A lane mask is held in a mask register.
    Avx512,
    /// AVX-512 with the instructions that Ice Lake added.
    Avx512IceLake,
}

impl Extension {
    pub fn is_avx512(self) -> bool {
        self != Self::Avx2
    }

    pub fn select_variant<T>(self, avx512: T, avx2: T) -> T {
        if self.is_avx512() { avx512 } else { avx2 }
    }

    /// Returns the number of lanes in one host vector.
    pub fn get_lane_count(self) -> usize {
        self.select_variant(16, 8)
    }

    pub fn get_vector_register(self, index: usize) -> Register {
        self.select_variant(Register::ZMM0, Register::YMM0) + index as u32
    }

    pub fn get_load_code(self) -> Code {
        self.select_variant(Code::EVEX_Vmovdqu32_zmm_k1z_zmmm512, Code::VEX_Vmovdqu_ymm_ymmm256)
    }

    pub fn get_store_code(self) -> Code {
        self.select_variant(Code::EVEX_Vmovdqu32_zmmm512_k1z_zmm, Code::VEX_Vmovdqu_ymmm256_ymm)
    }

    /// Returns the instruction that fills a vector with one word from memory.
    pub fn get_broadcast_code(self) -> Code {
        self.select_variant(
            Code::EVEX_Vpbroadcastd_zmm_k1z_xmmm32,
            Code::VEX_Vpbroadcastd_ymm_xmmm32,
        )
    }

    /// Returns the instruction that moves the mask of one vector to a general-purpose register.
    pub fn get_mask_to_bits_code(self) -> Code {
        self.select_variant(Code::VEX_Kmovw_r32_kr, Code::VEX_Vmovmskps_r32_ymm)
    }
}
