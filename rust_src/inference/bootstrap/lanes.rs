//! Elementary functions on sixteen floats at once.
//!
//! None uses fused multiply-add, so every instruction set gives the same bits. The polynomials
//! are Chebyshev interpolants.

use fearless_simd::{Simd, f32x16, i32x16, prelude::*};

/// Draws made side by side. Fixed, so that a seed means the same on every processor.
pub(super) const LANES: usize = 16;

/// The polynomial with these coefficients, constant term first.
#[inline(always)]
pub(super) fn polynomial<S: Simd, const N: usize>(
    x: f32x16<S>,
    coefficients: [f32; N],
) -> f32x16<S> {
    let mut value = f32x16::splat(x.simd, coefficients[N - 1]);
    for &coefficient in coefficients[..N - 1].iter().rev() {
        value = value * x + coefficient;
    }
    value
}

/// −2·ln(x / 2^`shift`) for positive x, to three parts in a million.
#[inline(always)]
pub(super) fn minus_two_ln<S: Simd>(x: f32x16<S>, shift: i32) -> f32x16<S> {
    const SQRT_HALF_BITS: i32 = 0x3f35_04f3;
    const MINUS_TWO_LN_1P_OVER_X: [f32; 7] = [
        -2.000_002,
        1.000_017_5,
        -0.666_271_3,
        0.498_406_74,
        -0.410_508_87,
        0.371_476_8,
        -0.233_156_11,
    ];
    // Splits x into 2^exponent · (1 + fraction), with 1 + fraction between √½ and √2.
    let bits = x.bitcast::<i32x16<S>>() - (SQRT_HALF_BITS + (shift << 23));
    let exponent: f32x16<S> = (bits >> 23).to_float();
    let fraction = ((bits & 0x007f_ffff) + SQRT_HALF_BITS).bitcast::<f32x16<S>>() - 1.0;
    exponent * (-2.0 * std::f32::consts::LN_2)
        + fraction * polynomial(fraction, MINUS_TWO_LN_1P_OVER_X)
}

/// x^`power` for non-negative x; results under 2^-100 come out near 2^-100.
#[inline(always)]
pub(super) fn pow<S: Simd>(x: f32x16<S>, power: f32) -> f32x16<S> {
    const EXP2: [f32; 6] =
        [1.0, std::f32::consts::LN_2, 0.240_221_07, 0.055_503_57, 0.009_676_032, 0.001_339_086_3];
    // Adding this rounds to an integer, which lands in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let log2 = (minus_two_ln(x, 0) * (-0.5 * std::f32::consts::LOG2_E * power)).max(-100.0);
    let rounded = log2 + ROUNDER;
    let near_one = polynomial(log2 - (rounded - ROUNDER), EXP2);
    (near_one.bitcast::<i32x16<S>>() + (rounded.bitcast::<i32x16<S>>() << 23)).bitcast()
}
