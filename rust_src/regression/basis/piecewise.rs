//! Terms with an edge: jumps, changes of slope and categories.

use crate::regression::chunk::{Chunk, Values};
use crate::regression::variable::same_level;

/// A jump and a change of slope where `z` crosses `at`; the jump comes first if `jump_first`.
#[inline(always)]
pub(in crate::regression) fn edge(z: &Values, at: f64, jump_first: bool, out: &mut [Chunk]) {
    for (index, term) in out.iter_mut().enumerate() {
        if (index == 0) == jump_first {
            term.set(|row| if z[row] > at { 1.0 } else { -1.0 });
        } else {
            term.set(|row| (z[row] - at).abs());
        }
    }
}

/// An indicator for each of `levels`.
#[inline(always)]
pub(in crate::regression) fn indicators(z: &Values, levels: &[f64], out: &mut [Chunk]) {
    for (term, &level) in out.iter_mut().zip(levels) {
        term.set(|row| if same_level(z[row], level) { 1.0 } else { 0.0 });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regression::basis::assert_terms;

    #[test]
    fn they_match_their_formulas() {
        let (jump, kink) = (|z: f64| (z - 0.3).signum(), |z: f64| (z - 0.3).abs());
        assert_terms(|z, out| edge(z, 0.3, true, out), &[&jump, &kink], 0.0);
        assert_terms(|z, out| edge(z, 0.3, false, out), &[&kink, &jump], 0.0);
        let is = |level: f64| move |z: f64| f64::from(z == level);
        assert_terms(|z, out| indicators(z, &[0.5, -1.0], out), &[&is(0.5), &is(-1.0)], 0.0);
    }
}
