//! The crate as its users call it.

use std::cell::Cell;

use dgcm::ndarray::{Array1, Array2, Axis, s};
use dgcm::{
    Calendar, Code, CodeKind, Error, Given, Hints, Input, Options, Runtime, Statistic, Window,
    independence_test, residual_test,
};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn noise(seed: u64, rows: usize, columns: usize) -> Array2<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

#[test]
fn a_shared_cause_is_dependence_until_it_is_given() {
    let z = noise(0, 800, 1);
    let [x, y] = [1, 2].map(|seed| z.mapv(|z| z * z) + noise(seed, 800, 1));
    let test = |given: Given<'_>| {
        independence_test(x.view(), y.view(), given, &Options::default()).unwrap()
    };
    assert!(test(Given::default()).outcome.pvalue < 1e-6);
    let given_z = test(z.view().into());
    assert!(given_z.outcome.pvalue > 0.001);
    assert!(given_z.findings.contains(&dgcm::Finding::Nonlinear { column: 0 }));
}

#[test]
fn a_shared_special_day_is_dependence_until_the_calendar_is_given() {
    // Months of uneven lengths, so that no season can stand in for the code.
    let day_of_month = (0..40).flat_map(|month| 0..24 + month * month % 13);
    let levels = Array1::from_iter(day_of_month).insert_axis(Axis(0));
    let pay_day = levels.t().mapv(|day| 4.0 * f64::from(day == 20));
    let [x, y] = [1, 2].map(|seed| &pay_day + noise(seed, pay_day.len(), 1));
    let calendar = Calendar {
        days: (0..pay_day.len() as u32).collect(),
        codes: vec![Code::new(CodeKind::Days, levels)],
        ..Calendar::default()
    };
    let test = |calendar| {
        let given = Given { calendar, ..Given::default() };
        independence_test(x.view(), y.view(), given, &Options::default())
    };
    assert!(test(Calendar::default()).unwrap().outcome.pvalue < 1e-3);
    assert!(test(calendar.clone()).unwrap().outcome.pairs[0].effect.correlation.abs() < 0.1);
    assert!(matches!(
        test(Calendar { days: vec![0], ..calendar }),
        Err(Error::LengthMismatch { .. })
    ));
}

#[test]
fn units_in_any_order_get_their_own_levels() {
    let (rows, options) = (600, Options::default());
    let entity = Array1::from_shape_fn(rows, |row| row * row / 7 % 20);
    let level = Array2::from_shape_fn((rows, 1), |(row, _)| entity[row] as f64);
    let [x, y] = [1, 2].map(|seed| &level + noise(seed, rows, 1));
    let given = Given { entity: Some(entity.view()), ..Given::default() };
    let test = |y: &Array2<f64>, given: &Given<'_>| {
        independence_test(x.view(), y.view(), given.clone(), &options).unwrap().outcome
    };
    let apart = test(&y, &given);
    assert!(apart.pvalue > 0.001 && apart.units.len() > 1);
    assert!(test(&(&y + &x), &given).pvalue < 1e-4);
    let lagged =
        dgcm::granger_test(x.view(), y.view(), given.clone(), dgcm::Lags::UpTo(1), &options);
    assert!(lagged.unwrap().outcome.pvalue > 0.001);

    let time = Array1::zeros(rows);
    let repeated = Given { time: Some(time.view()), ..given };
    let error = independence_test(x.view(), y.view(), repeated, &options).unwrap_err();
    assert!(matches!(error, Error::InvalidOption { name: "time", .. }));
}

#[test]
fn threads_and_memory_layout_do_not_change_the_outcome() {
    let data = noise(3, 500, 5);
    let test = |data: &Array2<f64>| {
        let [x, y, z] = [0..2, 2..4, 4..5].map(|columns| data.slice(s![.., columns]));
        independence_test(x, y, z, &Options::default()).unwrap()
    };
    let expected = test(&data.t().as_standard_layout().into_owned().reversed_axes());
    for threads in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| test(&data)), expected);
    }
}

#[test]
fn errors_are_typed() {
    let (x, y, options) = (noise(4, 100, 1), noise(5, 100, 1), Options::default());
    let error = |y: &Array2<f64>, options| {
        independence_test(x.view(), y.view(), x.view(), options).unwrap_err()
    };
    assert_eq!(error(&y, &options), Error::Determined { input: Input::X, column: 0 });
    assert_eq!(error(&(&y * 0.0), &options), Error::Constant { input: Input::Y, column: 0 });
    assert!(matches!(error(&(&y / 0.0), &options), Error::NotFinite { input: Input::Y, .. }));
    assert!(matches!(error(&noise(0, 99, 1), &options), Error::LengthMismatch { rows: 99, .. }));
    assert!(matches!(error(&noise(0, 100, 1001), &options), Error::TooLarge { limit: 1000, .. }));
    let narrow = Options { norm: 1.0, ..Options::default() };
    assert!(matches!(error(&y, &narrow), Error::InvalidOption { name: "norm", .. }));
    let stopped = Options { runtime: Runtime::default().stop_when(|| true), ..Options::default() };
    assert_eq!(error(&y, &stopped), Error::Interrupted);
}

#[test]
fn an_unknown_name_is_refused() {
    assert_eq!(("scan".parse(), "published".parse()), (Ok(Statistic::Scan), Ok(Window::Published)));
    let misspelt = "scna".parse::<Statistic>();
    assert!(matches!(misspelt, Err(Error::InvalidOption { name: "statistic", .. })));
    assert!(matches!("wide".parse::<Window>(), Err(Error::InvalidOption { name: "window", .. })));
}

fn awkward_value() -> impl Strategy<Value = f64> {
    prop_oneof![200 => -3.0..3.0, 200 => Just(0.0), 50 => Just(1.0), 2 => any::<f64>()]
}

fn awkward_table() -> impl Strategy<Value = Array2<f64>> {
    (0..70_usize, 2..6_usize, prop_oneof![Just(1.0), Just(1e-160), Just(1e150)]).prop_flat_map(
        |(rows, columns, unit)| {
            let values = proptest::collection::vec(awkward_value(), rows * columns);
            values.prop_map(move |values| {
                Array2::from_shape_vec((rows, columns), values).unwrap() * unit
            })
        },
    )
}

fn any_options() -> impl Strategy<Value = Options> {
    let statistic =
        prop_oneof![Just(Statistic::Cusum), Just(Statistic::Sum), Just(Statistic::Scan)];
    let window = prop_oneof![
        Just(Window::Auto),
        Just(Window::Published),
        (0..40_usize).prop_map(Window::Fixed)
    ];
    let norm = prop_oneof![Just(2.0), Just(f64::INFINITY), 2.0..9.0, Just(1e8), Just(f64::MAX)];
    (statistic, window, norm, any::<bool>(), 0..40_usize, 1e-9..1.0).prop_map(
        |(statistic, window, norm, standardize, draws, alpha)| Options {
            statistic,
            window,
            norm,
            standardize,
            draws,
            alpha,
            ..Options::default()
        },
    )
}

#[test]
fn no_input_panics_or_gives_nan() {
    const CASES: u32 = 1500;
    let config = ProptestConfig {
        cases: CASES,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let gaps = prop_oneof![Just(1.0), Just(0.0), 0.0..1e3, Just(1e12), Just(1e-300)];
    let periods = proptest::collection::vec(1.0..100.0, 0..2);
    let answered = [Cell::new(0), Cell::new(0)];
    let check = |(table, options, gap, periods): (Array2<f64>, Options, f64, Vec<f64>)| {
        let [x, y, z] = [0..1, 1..2, 2..table.ncols()].map(|columns| table.slice(s![.., columns]));
        let time = Array1::from_shape_fn(table.nrows(), |row| gap * (row + row / 30 * 500) as f64);
        let hints = Hints { periods, breaks: Vec::new() };
        let given = Given { z: Some(z), time: Some(time.view()), hints, ..Given::default() };
        let regressed = independence_test(x, y, given, &options).map(|report| report.outcome);
        let direct = residual_test(x, table.slice(s![.., 1..]), &options);
        for (outcome, answered) in [regressed, direct].into_iter().zip(&answered) {
            let Ok(outcome) = outcome else { continue };
            answered.set(answered.get() + 1);
            prop_assert!(outcome.pvalue > 0.0 && outcome.pvalue <= 1.0);
            prop_assert_eq!(outcome.reject, outcome.statistic > outcome.critical_value);
            let effects = outcome.pairs.iter().map(|pair| &pair.effect);
            let effects = effects.flat_map(|e| [&e.low, &e.correlation, &e.high]);
            let mut numbers = outcome.path.iter().chain(&outcome.null_distribution).chain(effects);
            prop_assert!(outcome.statistic.is_finite() && numbers.all(|number| number.is_finite()));
        }
        Ok(())
    };
    TestRunner::new(config).run(&(awkward_table(), any_options(), gaps, periods), check).unwrap();
    // Refusing everything must not pass.
    assert!(answered.iter().all(|count| count.get() > CASES / 4), "{answered:?}");
}

#[test]
fn a_sentinel_is_refused_by_input_and_row() {
    for (spoilt, input) in [Input::X, Input::Y, Input::Z].into_iter().enumerate() {
        let mut data = [4, 5, 6].map(|seed| noise(seed, 500, 2));
        data[spoilt][[70, 1]] = f64::from(i32::MAX);
        let [x, y, z] = data.each_ref().map(|part| part.view());
        let error = independence_test(x, y, z, &Options::default()).unwrap_err();
        assert!(matches!(error, Error::Wild { input: i, row: 70, column: 1, .. } if i == input));
    }
}

#[test]
fn a_panel_has_a_slope_responses_and_a_date() {
    let [x, mut y] = [7, 8].map(|seed| noise(seed, 2000, 1).remove_axis(Axis(1)));
    (0..2000).for_each(|row| y[row] += if row % 100 < 40 { 1.0 } else { 3.0 } * x[row]);
    let entity = Array1::from_iter((0..2000).map(|row| row / 100));
    let given = || Given { entity: Some(entity.view()), ..Given::default() };
    let (x, y, options) = (x.view(), y.view(), Options::default());

    let change = dgcm::stability_test(x, y, given(), None, &options).unwrap().stability.change;
    assert_eq!((change.kind, change.dates[0].step), (dgcm::ChangeKind::Break, 40));
    assert!((change.difference.value - 2.0).abs() < 0.2);
    let responses = dgcm::estimate_responses(x, y, given(), &[0, 1], &options).unwrap();
    assert!((responses[0].value - 2.2).abs() < 0.3 && responses[1].value.abs() < 0.3);

    let error = dgcm::estimate_responses(x, y, given(), &[usize::MAX], &options).unwrap_err();
    assert!(matches!(error, Error::TooFewRows { .. }));
    let error = dgcm::stability_test(x, y, given(), Some(100), &options).unwrap_err();
    assert!(matches!(error, Error::InvalidOption { name: "at", .. }));
}
