//! Periodograms and autocorrelations.

use std::cell::RefCell;

use realfft::RealFftPlanner;

/// Plans of transforms longer than this are not kept: they would hold on to too much memory.
const LONGEST_KEPT_PLAN: usize = 1 << 20;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
}

/// The shortest length of the form 2^k or 3·2^k that is at least `least`.
pub(crate) fn transform_length(least: usize) -> usize {
    let power = least.max(8).next_power_of_two();
    if power / 4 * 3 >= least { power / 4 * 3 } else { power }
}

/// The transform at the frequencies 0, 1/n, ..., 1/2, each value passed through `read`.
fn transform(mut signal: Vec<f32>, read: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let plan = if signal.len() <= LONGEST_KEPT_PLAN {
        PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(signal.len()))
    } else {
        RealFftPlanner::new().plan_fft_forward(signal.len())
    };
    let mut spectrum = plan.make_output_vec();
    plan.process(&mut signal, &mut spectrum).expect("the plan made these lengths");
    spectrum.iter().map(|value| read(value.re, value.im)).collect()
}

/// The squared modulus of the transform at the frequencies 0, 1/n, ..., 1/2.
pub(crate) fn periodogram(signal: Vec<f32>) -> Vec<f32> {
    transform(signal, |re, im| re * re + im * im)
}

/// Autocorrelations at the lags 1 to `lags`, of values with mean zero and a size near one.
pub(crate) fn autocorrelations(standard: &[f64], lags: usize) -> Vec<f64> {
    let length = transform_length(standard.len() + lags + 1);
    let mut signal: Vec<f32> = standard.iter().map(|&value| value as f32).collect();
    signal.resize(length, 0.0);
    // A periodogram is real and even, so its forward and inverse transforms agree.
    let mut power = periodogram(signal);
    power.extend_from_within(1..length / 2);
    power[length / 2 + 1..].reverse();
    let covariances = transform(power, |re, _| re);
    covariances[1..=lags].iter().map(|&c| f64::from(c / covariances[0])).collect()
}
