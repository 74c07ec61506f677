//! Criterion benchmarks of every entry point of the crate: `cargo bench`.

#![allow(missing_docs, reason = "criterion's macros define undocumented items")]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use dgcm::ndarray::Array2;
use dgcm::{
    Instructions, Options, Runtime, Statistic, Window, covariance_factors, independence_test,
    residual_test,
};
use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const DRAWS: usize = 4999;

fn noise(seed: u64, rows: usize, columns: usize) -> Array2<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

fn one_thread() -> Options {
    let runtime = Runtime::default().sequential();
    Options { window: Window::Fixed(10), standardize: false, runtime, ..Options::default() }
}

/// Throughput is in normals, with one drawn for every row.
fn walks(criterion: &mut Criterion) {
    const ROWS: usize = 5000;
    let mut group = criterion.benchmark_group("walk");
    group.throughput(Throughput::Elements((ROWS * DRAWS) as u64));
    for (width, set) in
        [1, 4].into_iter().flat_map(|w| Instructions::available().into_iter().map(move |s| (w, s)))
    {
        let (x, y) = (noise(1, ROWS, width), noise(2, ROWS, width));
        let runtime = Runtime::default().sequential().with_instructions(set);
        let options = Options { merge_steps: false, runtime, ..one_thread() };
        group.bench_function(format!("d={}/{}", width * width, set.name()), |bencher| {
            bencher.iter(|| residual_test(x.view(), y.view(), &options));
        });
    }
    // The floor under any sampler of this kind: one word of xoshiro128++ a normal, and no more.
    group.bench_function("random bits alone", |bencher| {
        bencher.iter(|| dispatch!(Level::new(), simd => {
            let [mut a, mut b, mut c, mut d, mut all] = black_box([1, 2, 3, 4, 5]).map(|word| u32x16::splat(simd, word));
            for _ in 0..ROWS * DRAWS / 16 {
                all ^= (((a + d) << 7) | ((a + d) >> 25)) + a;
                let (e, f) = (c ^ a, d ^ b);
                [a, b, c, d] = [a ^ f, b ^ e, e ^ (b << 9), (f << 11) | (f >> 21)];
            }
            *all
        }));
    });
}

fn residuals(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("residual_test");
    let cases = [
        ("cusum", one_thread()),
        ("sum", Options { statistic: Statistic::Sum, ..one_thread() }),
        ("scan", Options { statistic: Statistic::Scan, ..one_thread() }),
        ("norm 2", Options { norm: 2.0, ..one_thread() }),
        ("norm 3.5", Options { norm: 3.5, ..one_thread() }),
        ("auto window", Options { window: Window::Auto, ..one_thread() }),
        ("published window", Options { window: Window::Published, ..one_thread() }),
    ];
    for width in [1, 4] {
        let (x, y) = (noise(1, 2000, width), noise(2, 2000, width));
        for (name, options) in &cases {
            group.bench_function(format!("d={}/{name}", width * width), |bencher| {
                bencher.iter(|| residual_test(x.view(), y.view(), options));
            });
        }
        group.bench_function(format!("d={}/covariance_factors", width * width), |bencher| {
            bencher.iter(|| covariance_factors(x.view(), y.view(), 10));
        });
    }
}

fn whole_test(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("independence_test");
    for (rows, covariates) in [(200, 0), (2000, 1), (2000, 25), (200_000, 3)] {
        let z = noise(0, rows, covariates);
        let mean = Array2::from_shape_fn((rows, 1), |(row, _)| {
            z.get((row, 0)).map_or(1.0, |z| z.tanh()) * (1.0 + row as f64 / rows as f64)
        });
        let (x, y) = (noise(1, rows, 1) + &mean, noise(2, rows, 1) + &mean);
        group.bench_function(format!("n={rows}/z={covariates}"), |bencher| {
            bencher.iter(|| independence_test(x.view(), y.view(), z.view(), &Options::default()));
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(700));
    targets = walks, residuals, whole_test
}
criterion_main!(benches);
