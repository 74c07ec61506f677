//! The chunked, swept least squares against dense formulas.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::chunk::Padded;
use super::design::Design;
use super::family::Family;
use super::gram::Gram;
use super::noise::{Filter, Noise};
use super::terms::{Shape, Terms, total_count};
use super::{Hints, Regression, Tuning};
use crate::data::{Segments, Timeline};
use crate::math::sums::{dot, prefix_sums};
use crate::runtime::Runtime;

/// More than one chunk, and not a whole number of them.
const ROWS: usize = 300;
/// The first row of the second segment, whose start-up crosses into the second chunk.
const GAP: usize = 255;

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

/// The inverse covariance of the rows, with the two segments independent.
fn precision(filter: &Filter) -> Array2<f64> {
    let response = filter.response(2000);
    let covariance = |lag: usize| response.get(lag..).map_or(0.0, |later| dot(&response, later));
    let entry = |(s, t): (usize, usize)| {
        if (s < GAP) == (t < GAP) { covariance(s.abs_diff(t)) } else { 0.0 }
    };
    inverse(&Array2::from_shape_fn((ROWS, ROWS), entry))
}

fn design(z: &Array2<f64>) -> Design {
    let ticks = Array1::range(0.0, ROWS as f64, 1.0);
    Design::new(z.view(), &Timeline::new(ticks.view(), &[GAP]).unwrap(), &Runtime::default())
        .unwrap()
}

fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).abs() < tolerance * (1.0 + expected.abs()),
            "{found} != {expected}"
        );
    }
}

/// A response is cut off once it is this small, and the dense matrices are built from it.
const RESPONSE_ERROR: f64 = 1e-6;

#[test]
fn whitening_matches_the_dense_precision_matrix() {
    let (values, design) = (Padded::new(normals(0, 1).into_iter()), design(&normals(0, 0)));
    let filters = [(&[][..], 0.0), (&[0.9], 0.0), (&[0.8, -0.5, 0.3], 0.0), (&[], 0.6)];
    for filter in filters.map(|(reflections, carry)| Filter::new(reflections.to_vec(), carry)) {
        let shocks = Noise::default().with_filter(filter.clone()).shocks(&values, &design);
        let dense = aview1(&values).dot(&precision(&filter).dot(&aview1(&values)));
        assert_close(&[dot(&shocks, &shocks)], &[dense], 10.0 * RESPONSE_ERROR);
    }
}

#[test]
fn scores_are_the_adjoint_of_whitening() {
    let design = design(&normals(0, 0));
    let weights =
        |seed| Some(Arc::new(Padded::new(normals(seed, 1).iter().map(|v| (0.2 * v).exp()))));
    let noise = Noise {
        by_covariates: weights(1),
        filter: Filter::new(vec![0.9, -0.2], 0.35),
        by_time: weights(2),
    };
    // Away from the start of a segment, where the two are meant to differ.
    let term = Padded::new(
        normals(3, 1).iter().enumerate().map(|(row, v)| v * f64::from((40..200).contains(&row))),
    );
    let shocks = normals(4, 1).column(0).to_vec();
    let weighted = term.times(&noise.weights().unwrap());
    assert_close(
        &[dot(&noise.scores(&shocks, &design), &weighted)],
        &[dot(&shocks, &noise.shocks(&term, &design))],
        1e-10,
    );
}

#[test]
fn the_filter_finds_a_level_seen_through_noise_and_none_in_white_noise() {
    let (noise, ones) = (normals(5, 2), [1.0; ROWS]);
    let level = prefix_sums(noise.column(0).iter().map(|step| 0.3 * step));
    let seen = Vec::from_iter(level.iter().zip(noise.column(1)).map(|(level, e)| level + e));
    let fit = |values: &[f64]| {
        Filter::fit(values, &ones, &Segments::one(ROWS), 26, true, Runtime::default().level)
    };
    // The Kalman filter of that model keeps 0.26 of each shock.
    assert!((fit(&seen).response(9)[8] - 0.26).abs() < 0.12, "{:?}", fit(&seen));
    assert_eq!(fit(&noise.column(1).to_vec()).parameters(), 0);
}

#[test]
fn gram_and_sweep_match_dense_generalised_least_squares() {
    let (runtime, design) = (Runtime::default(), design(&normals(1, 1)));
    let terms = [
        (Family::Constant, 1),
        (Family::Smooth { variable: 1, first: 1 }, 3),
        (Family::Season { period: 12.0 }, 2),
    ]
    .map(|(family, count)| Terms { chain: family.into(), count });
    let size = total_count(&terms);
    let target = Padded::new(normals(2, 1).into_iter());
    let weights = Padded::new((0..ROWS).map(|row| 1.0 + row as f64 / 100.0));
    let filter = Filter::new(vec![0.6, -0.2], 0.0);
    let precision = precision(&filter);
    let noise = Noise { by_covariates: Some(Arc::new(weights.clone())), filter, by_time: None };

    let mut dense = Array2::zeros((ROWS, size));
    for (unit, mut column) in Array2::eye(size).rows().into_iter().zip(dense.columns_mut()) {
        let term = Array1::from(Shape::combine(&terms, &unit.to_vec()).evaluate(&design));
        column.assign(&(term * aview1(&weights)));
    }
    let y = &aview1(&target) * &aview1(&weights);
    let mut swept = Gram::new(&design, &terms, &target, &noise, &runtime).unwrap().swept;
    // Columns go in, then some come out again.
    for kept in [&[0, 1, 2, 3, 4, 5][..], &[0, 2, 5]] {
        (0..size).for_each(|column| swept.set(column, kept.contains(&column)));
        let x = dense.select(Axis(1), kept);
        let slopes = inverse(&x.t().dot(&precision).dot(&x)).dot(&x.t().dot(&precision.dot(&y)));
        let residual = &y - &x.dot(&slopes);
        let found = Vec::from_iter(kept.iter().map(|&column| swept.coefficients()[column]));
        assert_close(&found, &slopes.to_vec(), RESPONSE_ERROR);
        assert_close(
            &[swept.residual()],
            &[residual.dot(&precision.dot(&residual))],
            RESPONSE_ERROR,
        );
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
        Regression::new(z.view(), &timeline, &Hints::default(), false, Tuning::default(), &runtime)
            .unwrap();
    let selection = regression.select(y.clone(), 1, &runtime).unwrap();
    let fit = regression.fit(&[&selection], &runtime).unwrap();
    assert!(fit.findings.len() >= 4, "{:?}", fit.findings);
    let predicted = fit.models[0]
        .predict(z.view(), aview1(timeline.ticks()), Default::default(), &runtime)
        .unwrap();
    let left = Vec::from_iter(y.iter().zip(predicted).map(|(y, predicted)| y - predicted));
    assert_close(&left, &fit.residuals[0].as_ref().unwrap().values, 1e-8);
}
