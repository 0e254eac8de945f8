//! Copies contiguous words to and from memory that other threads also access.
//!
//! Rust has no atomic vector operations. With word-by-word copies, a kernel that reads contiguous
//! words runs no faster on two threads than on one.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::Simd;

const LINE_WORDS: usize = 16;

/// Copies `source` to `destination`, which must have the same length.
#[inline(always)]
pub fn copy_shared_words<S: Simd>(simd: S, source: &[AtomicU32], destination: &[AtomicU32]) {
    let (source_lines, source_remainder) = source.as_chunks();
    let (destination_lines, destination_remainder) = destination.as_chunks();
    for (source, destination) in source_lines.iter().zip(destination_lines) {
        copy_line(simd, source, destination);
    }
    copy_each_word(source_remainder, destination_remainder);
}

#[inline(always)]
fn copy_each_word(source: &[AtomicU32], destination: &[AtomicU32]) {
    for (source, destination) in source.iter().zip(destination) {
        destination.store(source.load(Relaxed), Relaxed);
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn copy_line<S: Simd>(
    _: S,
    source: &[AtomicU32; LINE_WORDS],
    destination: &[AtomicU32; LINE_WORDS],
) {
    copy_each_word(source, destination);
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code)]
#[inline(always)]
fn copy_line<S: Simd>(
    simd: S,
    source: &[AtomicU32; LINE_WORDS],
    destination: &[AtomicU32; LINE_WORDS],
) {
    use fearless_simd::Level;
    macro_rules! copy_with {
        ($($instruction:literal),+) => {
            // SAFETY: the SIMD level proves that the host has these instructions. They access only
            // the 64 bytes of each array, and are equivalent to `copy_each_word` in some order.
            unsafe {
                std::arch::asm!(
                    $($instruction,)+
                    in(reg) source,
                    in(reg) destination,
                    out("xmm0") _,
                    options(nostack, preserves_flags),
                )
            }
        };
    }
    match simd.level() {
        Level::Avx512(_) => copy_with!("vmovdqu32 zmm0, [{0}]", "vmovdqu32 [{1}], zmm0"),
        Level::Avx2(_) => copy_with!(
            "vmovdqu ymm0, [{0}]",
            "vmovdqu [{1}], ymm0",
            "vmovdqu ymm0, [{0} + 32]",
            "vmovdqu [{1} + 32], ymm0"
        ),
        _ => copy_each_word(source, destination),
    }
}
