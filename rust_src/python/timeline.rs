//! The rows' times and calendar, from Python.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::data::{self, CodeKind};
use crate::error::unknown_name;

/// Read from the attributes of `dgcm._data.calendar.Code`.
#[derive(FromPyObject)]
struct Code<'py> {
    kind: String,
    levels: PyReadonlyArray2<'py, i64>,
    widths: Vec<usize>,
    known: bool,
}

/// What the rows' dates say.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Calendar(data::Calendar);

#[pymethods]
impl Calendar {
    /// `periods` are a year, a week and a day.
    #[new]
    fn new(
        periods: [f64; 3],
        days: PyReadonlyArray1<'_, i64>,
        time_of_day: PyReadonlyArray1<'_, f64>,
        codes: Vec<Code<'_>>,
    ) -> PyResult<Self> {
        let convert = |Code { kind, levels, widths, known }| {
            let kind = match kind.as_str() {
                "weekday" => CodeKind::Weekday,
                "cycle" => CodeKind::Cycle,
                "days" => CodeKind::Days,
                "count" => CodeKind::Count,
                "summer time" => CodeKind::SummerTime,
                other => {
                    return Err(unknown_name(
                        "kind",
                        "weekday, cycle, days, count, summer time",
                        other,
                    ));
                }
            };
            let mut code = data::Code::new(kind, levels.as_array().mapv(|level| level as i32));
            (code.widths, code.known) = (widths, known);
            Ok(code)
        };
        Ok(Self(data::Calendar {
            periods: periods.to_vec(),
            days: days.as_array().iter().map(|&day| day as u32).collect(),
            codes: codes.into_iter().map(convert).collect::<crate::Result<_>>()?,
            time_of_day: time_of_day.as_array().to_vec(),
            steps_in_day: periods[2],
        }))
    }
}

impl Calendar {
    pub fn or_none(calendar: Option<&Self>) -> data::Calendar {
        calendar.map(|calendar| calendar.0.clone()).unwrap_or_default()
    }
}

/// The time of each row in steps, the rows that follow a long gap or start a unit, and their calendar.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Timeline(pub data::Timeline);

#[pymethods]
impl Timeline {
    #[new]
    #[pyo3(signature = (ticks, segment_starts, calendar=None, unit_starts=Vec::new()))]
    fn new(
        ticks: PyReadonlyArray1<'_, f64>,
        segment_starts: Vec<usize>,
        calendar: Option<&Calendar>,
        unit_starts: Vec<usize>,
    ) -> PyResult<Self> {
        let (ticks, calendar) = (ticks.as_array(), Calendar::or_none(calendar));
        Ok(Self(data::Timeline::of_units(ticks, &segment_starts, &unit_starts, calendar)?))
    }
}
