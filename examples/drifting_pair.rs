//! Tests two drifting series given a third: `cargo run --release --example drifting_pair`.

use dgcm::ndarray::{Array2, s};
use dgcm::{Options, independence_test};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Columns X, Y and Z. X and Y share a trend and a drifting effect of Z, and `link` of their noise.
fn simulate(rows: usize, link: f64) -> Array2<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
    let mut noise = [0.0_f64; 3];
    let mut data = Array2::zeros((rows, 3));
    for (row, mut values) in data.rows_mut().into_iter().enumerate() {
        noise = noise.map(|last| 0.5 * last + rng.random_range(-1.0..1.0));
        let [e, f, z] = noise;
        let time = row as f64 / rows as f64;
        let shared = 5.0 * time * time + (1.0 + time) * z.tanh();
        values.assign(&dgcm::ndarray::arr1(&[shared + e, shared + f + link * e, z]));
    }
    data
}

fn main() -> dgcm::Result<()> {
    for link in [0.0, 0.2] {
        let data = simulate(1000, link);
        let [x, y, z] = [0, 1, 2].map(|column| data.slice(s![.., column..=column]));
        let report = independence_test(x, y, z, &Options::default())?;
        println!("link {link}: p = {:.2e}, removed {:?}", report.outcome.pvalue, report.findings);
    }
    Ok(())
}
