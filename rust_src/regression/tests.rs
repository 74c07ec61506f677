//! The chunked, swept least squares against dense formulas.

use ndarray::{Array1, Array2, Axis, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::chunk::Padded;
use super::design::Design;
use super::gram::{Columns, Gram};
use super::noise::{Autoregression, LaggedProduct};
use super::terms::{Family, Shape, Terms, total_count};
use super::{Hints, Regression};
use crate::data::Timeline;
use crate::math::sums::dot;
use crate::runtime::Runtime;

/// More than one chunk, and not a whole number of them.
const ROWS: usize = 300;

fn normals(seed: u64, columns: usize) -> Array2<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((ROWS, columns), || rng.sample(StandardNormal))
}

/// By Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
fn inverse(matrix: &Array2<f64>) -> Array2<f64> {
    let size = matrix.nrows();
    let mut both = ndarray::concatenate![Axis(1), *matrix, Array2::eye(size)];
    for pivot in 0..size {
        let unit = &both.row(pivot) / both[[pivot, pivot]];
        for mut row in both.rows_mut() {
            let share = row[pivot];
            row.scaled_add(-share, &unit);
        }
        both.row_mut(pivot).assign(&unit);
    }
    both.view().split_at(Axis(1), size).1.to_owned()
}

/// An AR(2), and the inverse of its covariance matrix from the Yule-Walker equations.
fn autoregression(a: f64, b: f64) -> (Autoregression, Array2<f64>) {
    let variance = (1.0 - b) / ((1.0 + b) * ((1.0 - b).powi(2) - a * a));
    let mut covariances = vec![variance, variance * a / (1.0 - b)];
    for lag in 2..ROWS {
        covariances.push(a * covariances[lag - 1] + b * covariances[lag - 2]);
    }
    let covariance = Array2::from_shape_fn((ROWS, ROWS), |(s, t)| covariances[s.abs_diff(t)]);
    (Autoregression::new(a, b), inverse(&covariance))
}

fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 1e-8 * (1.0 + expected.abs()), "{found} != {expected}");
    }
}

#[test]
fn whitening_matches_the_dense_precision_matrix() {
    let values = normals(0, 1).column(0).to_vec();
    for (a, b) in [(0.0, 0.0), (0.9, 0.0), (1.2, -0.5), (-0.4, 0.3)] {
        let (noise, precision) = autoregression(a, b);
        let scores = precision.dot(&aview1(&values)).to_vec();
        assert_close(&noise.scores(&values), &scores);
        assert_close(&[noise.whitened(LaggedProduct::square(&values))], &[dot(&values, &scores)]);
    }
}

#[test]
fn gram_and_sweep_match_dense_generalised_least_squares() {
    let runtime = Runtime::default();
    let design = Design::new(normals(1, 1).view(), &Timeline::of_rows(ROWS), &runtime).unwrap();
    let terms = [
        (Family::Constant, 1),
        (Family::Smooth { variable: 1, first: 1 }, 3),
        (Family::Season { period: 12.0 }, 2),
    ]
    .map(|(family, count)| Terms { chain: family.into(), count });
    let size = total_count(&terms);
    let target = Padded::new(normals(2, 1).into_iter());
    let weights = Padded::new((0..ROWS).map(|row| 1.0 + row as f64 / 100.0));
    let columns = Columns { design: &design, terms: &terms, target: &target, weights: &weights };
    let gram = Gram::new(columns, &Gram::default(), &vec![None; size + 1], &runtime).unwrap();
    let (noise, precision) = autoregression(0.7, -0.2);

    let mut dense = Array2::zeros((ROWS, size));
    for (unit, mut column) in Array2::eye(size).rows().into_iter().zip(dense.columns_mut()) {
        let term = Array1::from(Shape::combine(&terms, &unit.to_vec()).evaluate(&design));
        column.assign(&(term * aview1(&weights)));
    }
    let y = &aview1(&target) * &aview1(&weights);
    let mut swept = gram.whitened(noise, runtime.level);
    // Columns go in, then some come out again.
    for kept in [&[0, 1, 2, 3, 4, 5][..], &[0, 2, 5]] {
        (0..size).for_each(|column| swept.set(column, kept.contains(&column)));
        let x = dense.select(Axis(1), kept);
        let slopes = inverse(&x.t().dot(&precision).dot(&x)).dot(&x.t().dot(&precision.dot(&y)));
        let residual = &y - &x.dot(&slopes);
        let found = Vec::from_iter(kept.iter().map(|&column| swept.coefficients()[column]));
        assert_close(&found, &slopes.to_vec());
        assert_close(&[swept.residual()], &[residual.dot(&precision.dot(&residual))]);
    }
}

#[test]
fn prediction_equals_the_fit_on_the_training_rows() {
    let (z, noise, runtime) = (normals(3, 2) * 40.0 + 7.0, normals(4, 1), Runtime::default());
    let timeline = Timeline::of_rows(ROWS);
    let mean = |row: usize| {
        let (season, step) = ((row as f64 / 2.0).sin(), f64::from(row > 170));
        2.0 * season + 6.0 * step + z[[row, 0]] * z[[row, 1]] / 800.0 + (z[[row, 0]] / 20.0).tanh()
    };
    let y = Vec::from_iter((0..ROWS).map(|row| 1e3 + 5.0 * (mean(row) + 0.3 * noise[[row, 0]])));
    let regression =
        Regression::new(z.view(), &timeline, &Hints::default(), false, &runtime).unwrap();
    let selection = regression.select(y.clone(), 1, &runtime).unwrap();
    let fit = regression.fit(&[&selection], &runtime).unwrap();
    assert!(fit.findings.len() >= 4, "{:?}", fit.findings);
    let predicted = fit.models[0].predict(z.view(), aview1(timeline.ticks()), &runtime).unwrap();
    let left = Vec::from_iter(y.iter().zip(predicted).map(|(y, predicted)| y - predicted));
    assert_close(&left, &fit.residuals[0].as_ref().unwrap().values);
}
