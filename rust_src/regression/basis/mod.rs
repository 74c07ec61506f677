//! The functions that terms are made of, one file a family, each over one chunk of rows.

pub(super) mod bump;
pub(super) mod dated;
pub(super) mod piecewise;
pub(super) mod polynomial;
pub(super) mod season;
pub(super) mod surface;

/// Checks the terms that `fill` writes against `formulas`, on a grid from -1 to 1.
#[cfg(test)]
fn assert_terms(
    fill: impl Fn(&super::chunk::Values, &mut [super::chunk::Chunk]),
    formulas: &[&dyn Fn(f64) -> f64],
    tolerance: f64,
) {
    let grid = std::array::from_fn(|row| row as f64 / 128.0 - 1.0);
    let mut terms = vec![super::chunk::Chunk::ZERO; formulas.len()];
    fill(&grid, &mut terms);
    for (index, (term, formula)) in terms.iter().zip(formulas).enumerate() {
        for (value, &x) in term.iter().zip(&grid) {
            assert!((value - formula(x)).abs() <= tolerance, "term {index} at {x} is {value}");
        }
    }
}
