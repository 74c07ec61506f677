//! Norms over the coordinates.

/// The p-norms of several vectors whose coordinates arrive one at a time.
pub(crate) struct Norms {
    order: f64,
    largest: Vec<f64>,
    /// Sums of (|coordinate| / largest)^p, which cannot overflow. Empty for the maximum norm.
    powers: Vec<f64>,
}

impl Norms {
    pub fn new(count: usize, order: f64) -> Self {
        let powers = vec![0.0; if order.is_finite() { count } else { 0 }];
        Self { order, largest: vec![0.0; count], powers }
    }

    pub fn include(&mut self, coordinates: &[f64]) {
        let order = self.order;
        let raise = |ratio: f64| if order == 2.0 { ratio * ratio } else { ratio.powf(order) };
        for ((power, &largest), value) in self.powers.iter_mut().zip(&self.largest).zip(coordinates)
        {
            if value.abs() > largest {
                *power = 1.0 + *power * raise(largest / value.abs());
            } else if largest > 0.0 {
                *power += raise(value.abs() / largest);
            }
        }
        for (largest, value) in self.largest.iter_mut().zip(coordinates) {
            *largest = largest.max(value.abs());
        }
    }

    pub fn finish(mut self) -> Vec<f64> {
        for (largest, power) in self.largest.iter_mut().zip(&self.powers) {
            *largest *= power.powf(self.order.recip());
        }
        self.largest
    }
}
