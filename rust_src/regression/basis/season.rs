//! Terms that repeat in time.

use super::polynomial::recur;
use crate::regression::chunk::{Chunk, Values};

/// An indicator of `width` steps around `phase` in each period, then a ramp from its start.
#[inline(always)]
pub(in crate::regression) fn pulse(
    ticks: &Values,
    period: f64,
    phase: f64,
    width: f64,
    out: &mut [Chunk],
) {
    if let [_, ramp] = out {
        let middle = phase - 0.5 * width + 0.5 * period;
        ramp.set(|row| signed_fraction((ticks[row] - middle) * period.recip()));
    }
    out[0].set(|row| {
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

/// The cosines that make one, two, ... half turns as `x` goes from -1 to 1.
#[inline(always)]
pub(in crate::regression) fn cosines(x: &Values, out: &mut [Chunk]) {
    let mut first = [Chunk::ZERO];
    harmonics(&x.map(|x| x + 1.0), 4.0, &mut first);
    let chebyshev = |k: f64| if k == 0.0 { (1.0, 0.0) } else { (2.0, 1.0) };
    recur(Chunk([1.0; _]), &first[0], 1, chebyshev, out);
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
        let half_turns = |k: f64| move |t: f64| (TAU * k * (t + 1.0) / 4.0).cos();
        assert_terms(cosines, &[&half_turns(1.0), &half_turns(2.0), &half_turns(3.0)], 1e-12);
        let on = |t: f64| f64::from((t - 0.05).rem_euclid(0.37) < 0.1);
        let ramp = |t: f64| (t - 0.05).rem_euclid(0.37) / 0.37 - 0.5;
        assert_terms(|ticks, out| pulse(ticks, 0.37, 0.1, 0.1, out), &[&on, &ramp], 1e-12);
    }
}
