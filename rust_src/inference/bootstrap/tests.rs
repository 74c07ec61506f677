//! The sampler and the walks against scalar code in double precision.
//!
//! Each distribution check allows 4.5 standard errors or a KS level of 1e-4, so a correct
//! sampler would fail this file on about one seed in five hundred.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use fearless_simd::dispatch;
use rand::rngs::{Xoshiro128PlusPlus, Xoshiro256PlusPlus};
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::lanes::LANES;
use super::normal::{Normals, initial_state};
use super::{Bootstrap, Factors, Steps};
use crate::inference::blocks::Blocks;
use crate::math::sums::window_sums;
use crate::runtime::{Instructions, Runtime};

fn runtimes() -> impl Iterator<Item = Runtime> {
    Instructions::available().into_iter().map(|set| Runtime::default().with_instructions(set))
}

/// `count` normals from each lane.
fn sample(runtime: &Runtime, seed: u64, stream: u64, count: usize) -> Vec<[f32; LANES]> {
    dispatch!(runtime.level, simd => {
        let mut normals = Normals::new(simd, seed, stream);
        (0..count / 2).flat_map(|_| normals.pair().map(|lanes| *lanes)).collect()
    })
}

/// One lane, from rand's own generator and the library's logarithm and sine.
fn scalar_normals(seed: u64, stream: u64, lane: usize) -> impl Iterator<Item = f64> {
    let state = initial_state(seed, stream).map(|word| word[lane].to_le_bytes());
    let mut bits = Xoshiro128PlusPlus::from_seed(state.as_flattened().try_into().unwrap());
    std::iter::repeat_with(move || {
        let uniform = (f64::from(bits.next_u32() >> 1) + 0.5) / 2.0_f64.powi(31);
        let (radius, angle_bits) = ((-2.0 * uniform.ln()).sqrt(), bits.next_u32());
        let angle = FRAC_PI_2 * f64::from(angle_bits.cast_signed()) / 2.0_f64.powi(31);
        [radius * angle.sin(), radius * angle.cos() * if angle_bits & 1 == 1 { -1.0 } else { 1.0 }]
    })
    .flatten()
}

/// The two-sample Kolmogorov–Smirnov distance, scaled so that 2.23 is its 1e-4 point.
fn ks(mut a: Vec<f32>, mut b: Vec<f32>) -> f64 {
    a.sort_by(f32::total_cmp);
    b.sort_by(f32::total_cmp);
    let share =
        |sorted: &[f32], x: f32| sorted.partition_point(|&v| v <= x) as f64 / sorted.len() as f64;
    let distance = a.iter().map(|&x| (share(&a, x) - share(&b, x)).abs()).fold(0.0, f64::max);
    distance * ((a.len() * b.len()) as f64 / (a.len() + b.len()) as f64).sqrt()
}

#[test]
fn every_instruction_set_gives_the_scalar_normals() {
    for runtime in runtimes() {
        let lanes = sample(&runtime, 3, 5, 4000);
        for lane in 0..LANES {
            for (vector, scalar) in lanes.iter().zip(scalar_normals(3, 5, lane)) {
                assert!((f64::from(vector[lane]) - scalar).abs() < 3e-5, "{runtime:?}");
            }
        }
    }
}

#[test]
fn normals_have_the_law_of_rand_distr() {
    let reference = Xoshiro256PlusPlus::seed_from_u64(1).sample_iter(StandardNormal);
    let ours = sample(&Runtime::default(), 1, 0, 40_000).into_flattened();
    assert!(ks(ours, reference.take(640_000).collect()) < 2.23);
}

#[test]
fn both_tails_are_normal() {
    let values = sample(&Runtime::default(), 2, 0, 1_000_000).into_flattened();
    for bound in [1.0, 2.0, 3.0, 4.0, 4.5, -1.0, -2.0, -3.0, -4.0, -4.5_f32] {
        let expected = values.len() as f64 * libm::erfc(f64::from(bound.abs()) / SQRT_2) / 2.0;
        let seen = values.iter().filter(|&&value| value / bound > 1.0).count() as f64;
        assert!((seen - expected).abs() < 4.5 * expected.sqrt(), "{bound}: {seen} of {expected}");
    }
}

#[test]
fn lanes_streams_seeds_and_neighbours_are_uncorrelated() {
    const COUNT: usize = 50_000;
    let streams =
        [(0, 0), (0, 1), (1, 0)].map(|(seed, s)| sample(&Runtime::default(), seed, s, COUNT + 2));
    let lane = |stream: usize, lane: usize, skip: usize| -> Vec<f64> {
        streams[stream][skip..skip + COUNT].iter().map(|lanes| lanes[lane].into()).collect()
    };
    let same_stream = (1..LANES).map(|other| lane(0, other, 0));
    let others = same_stream.chain([lane(1, 0, 0), lane(2, 0, 0), lane(0, 0, 1), lane(0, 0, 2)]);
    let first = lane(0, 0, 0);
    for other in others {
        for transform in [|x: f64| x, |x: f64| (x * x - 1.0) / SQRT_2] {
            let sum: f64 =
                first.iter().zip(&other).map(|(&a, &b)| transform(a) * transform(b)).sum();
            assert!(sum.abs() < 4.5 * (COUNT as f64).sqrt());
        }
    }
}

/// Steps from Gaussian residuals whose scale at each row is `scale(row)`.
fn steps(rows: usize, widths: (usize, usize), window: usize, scale: fn(usize) -> f64) -> Steps {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(rows as u64);
    let mut side = |width| -> Vec<Vec<f64>> {
        let mut column =
            || (0..rows).map(|row| scale(row) * rng.sample::<f64, _>(StandardNormal)).collect();
        (0..width).map(|_| column()).collect()
    };
    let (x, y) = (side(widths.0), side(widths.1));
    let factors = |coordinate: usize| {
        let products = x[coordinate / widths.1].iter().zip(&y[coordinate % widths.1]);
        let products: Vec<f64> = products.map(|(x, y)| x * y).collect();
        (Factors::new(window_sums(&products, window)), 1.0)
    };
    Steps::new(rows - window + 1, widths.0 * widths.1, factors, &Runtime::default()).unwrap()
}

/// One draw, step by step. Each block starts a new pair of normals, as the kernel does.
fn scalar_draw(bootstrap: &Bootstrap<'_>, mut normals: impl Iterator<Item = f64>) -> f64 {
    let Bootstrap { steps, blocks, norm } = *bootstrap;
    let mut path = vec![vec![0.0; steps.dimension]];
    for range in blocks.unwrap_or(&Blocks::new(steps.count(), vec![1.0])).ranges() {
        for row in steps.values().chunks(steps.dimension).skip(range.start).take(range.len()) {
            // In one dimension the kernel drops the sign of a step, which leaves the law alone.
            let sign = if steps.dimension == 1 { row[0].signum() } else { 1.0 };
            let normal = f64::from(sign) * normals.next().unwrap();
            let last = &path[path.len() - 1];
            path.push(
                last.iter().zip(row).map(|(sum, &step)| sum + normal * f64::from(step)).collect(),
            );
        }
        normals.by_ref().take(range.len() % 2).for_each(drop);
    }
    let size = |from: usize, to: usize| {
        let sizes = path[to].iter().zip(&path[from]).map(|(b, a)| (b - a).abs());
        if norm.is_finite() {
            sizes.map(|s| s.powf(norm)).sum::<f64>().powf(1.0 / norm)
        } else {
            sizes.fold(0.0, f64::max)
        }
    };
    let sizes: Vec<f64> = match blocks {
        None => (0..path.len()).map(|to| size(0, to)).collect(),
        Some(b) => b
            .runs()
            .map(|(run, weight)| weight * size(b.edges[run.start], b.edges[run.end]))
            .collect(),
    };
    sizes.into_iter().fold(0.0, f64::max)
}

#[test]
fn every_instruction_set_gives_the_scalar_draws_and_the_same_bits() {
    let falling = (1..=32).map(|length| f64::from(length).sqrt().recip()).collect();
    let cases =
        [((1, 1), None), ((2, 3), None), ((2, 3), Some(vec![1.0])), ((3, 1), Some(falling))];
    for (widths, weights) in cases {
        let steps = steps(103, widths, 3, |row| 1.0 + row as f64 / 50.0);
        let blocks = weights.map(|weights| Blocks::new(steps.count(), weights));
        for norm in [2.0, 3.5, 40.0, f64::INFINITY] {
            let bootstrap = Bootstrap { steps: &steps, blocks: blocks.as_ref(), norm };
            let expected = bootstrap.draw(40, 9, false, &Runtime::default().sequential()).unwrap();
            for (index, &draw) in expected.iter().enumerate() {
                let normals = scalar_normals(9, (index / LANES) as u64, index % LANES);
                let ratio = f64::from(draw) / scalar_draw(&bootstrap, normals);
                assert!((ratio - 1.0).abs() < 1e-4, "{widths:?}, norm {norm}: {ratio}");
            }
            for runtime in runtimes() {
                assert_eq!(
                    bootstrap.draw(40, 9, false, &runtime).unwrap(),
                    expected,
                    "{runtime:?}"
                );
            }
        }
    }
}

#[test]
fn a_hundred_thousand_draws_cannot_tell_merged_steps_from_single_ones() {
    let scales: [fn(usize) -> f64; 4] = [
        |_| 1.0,
        |row| if (300..420).contains(&row) { 5.0 } else { 1.0 },
        |row| if row % 400 == 77 { 6.0 } else { 1.0 },
        |row| (row as f64 / -900.0).exp(),
    ];
    for (seed, scale) in (0..).zip(scales) {
        for (rows, window, widths) in [(600, 1, (1, 1)), (2500, 10, (1, 1)), (2500, 3, (2, 1))] {
            let steps = steps(rows, widths, window, scale);
            let bootstrap = Bootstrap { steps: &steps, blocks: None, norm: f64::INFINITY };
            let draw =
                |seed, merge| bootstrap.draw(100_000, seed, merge, &Runtime::default()).unwrap();
            let distance = ks(draw(seed, true), draw(seed + 100, false));
            assert!(distance < 2.23, "scale {seed}, {rows} rows: {distance}");
        }
    }
}
