//! Terms that repeat in time.

use crate::regression::chunk::{Chunk, Values};

/// An indicator of `width` steps around `phase` in each period.
#[inline(always)]
pub(in crate::regression) fn pulse(
    ticks: &Values,
    period: f64,
    phase: f64,
    width: f64,
    out: &mut Chunk,
) {
    out.set(|row| {
        let distance = signed_fraction((ticks[row] - phase) * period.recip());
        if distance.abs() * period < 0.5 * width { 1.0 } else { 0.0 }
    });
}

/// The cosine and sine of each harmonic of `period`.
#[inline(always)]
pub(in crate::regression) fn harmonics(ticks: &Values, period: f64, out: &mut [Chunk]) {
    // Taylor series of sin(x)/x and cos(x) at a quarter of the angle, which is then doubled twice.
    let series = |square: f64, offset: f64| {
        [7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0].iter().fold(1.0, |rest, k: &f64| {
            1.0 - rest * square * ((2.0 * k + offset) * (2.0 * k + offset - 1.0)).recip()
        })
    };
    let double = |(cos, sin): (f64, f64)| (cos * cos - sin * sin, 2.0 * cos * sin);
    let (mut cos, mut sin) = (Chunk::ZERO, Chunk::ZERO);
    for ((cos, sin), tick) in cos.iter_mut().zip(sin.iter_mut()).zip(ticks) {
        let x = std::f64::consts::FRAC_PI_2 * signed_fraction(tick * period.recip());
        (*cos, *sin) = double(double((series(x * x, 0.0), x * series(x * x, 1.0))));
    }
    for index in 0..out.len() {
        let (earlier, term) = out.split_at_mut(index);
        match *earlier {
            [] => term[0].0 = cos.0,
            [_] => term[0].0 = sin.0,
            [.., ref c, ref s] if index % 2 == 0 => term[0].set(|t| c[t] * cos[t] - s[t] * sin[t]),
            [_, _] => unreachable!("two is even"),
            [.., ref c, ref s, _] => term[0].set(|t| s[t] * cos[t] + c[t] * sin[t]),
        }
    }
}

/// The distance from the nearest integer, with its sign.
#[inline(always)]
fn signed_fraction(x: f64) -> f64 {
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    x - ((x + ROUNDER) - ROUNDER)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::regression::basis::assert_terms;

    #[test]
    fn they_match_their_formulas() {
        let angle = |harmonic: f64, tick: f64| TAU * harmonic * tick / 0.37;
        let waves: [&dyn Fn(f64) -> f64; 5] = [
            &|t| angle(1.0, t).cos(),
            &|t| angle(1.0, t).sin(),
            &|t| angle(2.0, t).cos(),
            &|t| angle(2.0, t).sin(),
            &|t| angle(3.0, t).cos(),
        ];
        assert_terms(|ticks, out| harmonics(ticks, 0.37, out), &waves, 1e-12);
        let on = |t: f64| f64::from((t - 0.05).rem_euclid(0.37) < 0.1);
        assert_terms(|ticks, out| pulse(ticks, 0.37, 0.1, 0.1, &mut out[0]), &[&on], 0.0);
    }
}
