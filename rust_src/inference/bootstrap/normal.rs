//! Standard normals, sixteen at a time, that never leave the registers.
//!
//! Each lane runs xoshiro128++ (Blackman and Vigna, 2021) into the Box–Muller transform. The
//! radius takes 31 random bits, so no value exceeds 6.7, a tail of 3e-11.

use fearless_simd::{Simd, f32x16, i32x16, prelude::*, u32x16};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::lanes::{LANES, minus_two_ln, polynomial};

pub(super) struct Normals<S: Simd> {
    state: [u32x16<S>; 4],
}

/// The starting state of each lane of the stream `(seed, stream)`, word by word.
pub(super) fn initial_state(seed: u64, stream: u64) -> [[u32; LANES]; 4] {
    // Scrambled first, so that neighbouring seeds do not share streams.
    let key = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
    let mut words = Xoshiro256PlusPlus::seed_from_u64(key.wrapping_add(stream));
    std::array::from_fn(|_| std::array::from_fn(|_| words.next_u32()))
}

#[inline(always)]
fn rotate_left<S: Simd>(bits: u32x16<S>, by: u32) -> u32x16<S> {
    (bits << by) | (bits >> (32 - by))
}

impl<S: Simd> Normals<S> {
    #[inline(always)]
    pub fn new(simd: S, seed: u64, stream: u64) -> Self {
        let [a, b, c, d] = initial_state(seed, stream);
        Self { state: [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)] }
    }

    #[inline(always)]
    fn bits(&mut self) -> u32x16<S> {
        let [a, b, c, d] = self.state;
        let (mixed_c, mixed_d) = (c ^ a, d ^ b);
        self.state = [a ^ mixed_d, b ^ mixed_c, mixed_c ^ (b << 9), rotate_left(mixed_d, 11)];
        rotate_left(a + d, 7) + a
    }

    /// Two independent normals in each lane.
    #[inline(always)]
    pub fn pair(&mut self) -> [f32x16<S>; 2] {
        // sin(πx/2)/x and cos(πx/2), as polynomials in x² on [-1, 1].
        const SINE: [f32; 4] = [1.570_795, -0.645_925_7, 0.079_500_005, -0.004_370_586];
        const COSINE: [f32; 5] = [1.0, -1.233_698_2, 0.253_650_67, -0.020_810_515, 0.000_858_134_5];
        let uniform: f32x16<S> = (self.bits() >> 1).bitcast::<i32x16<S>>().to_float();
        let radius = minus_two_ln(uniform + 0.5, 31).sqrt();
        // The angle covers half the circle, and its lowest bit picks which half.
        let angle_bits = self.bits();
        let angle: f32x16<S> = angle_bits.bitcast::<i32x16<S>>().to_float();
        let angle = angle * (1.0 / 2_147_483_648.0);
        let square = angle * angle;
        let signed_radius: f32x16<S> =
            (radius.bitcast::<u32x16<S>>() ^ (angle_bits << 31)).bitcast();
        [radius * (angle * polynomial(square, SINE)), signed_radius * polynomial(square, COSINE)]
    }
}
