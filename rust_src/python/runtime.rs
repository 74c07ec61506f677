//! Running a job without the GIL, on a pool that survives forks, until it ends or Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Result;

const POLL: Duration = Duration::from_millis(50);

/// The last pool used, with the process that owns its threads. Locked only under the GIL, which
/// a fork also holds.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

fn pool(_: Python<'_>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    match slot.take() {
        // A forked child has none of the threads, and must not try to stop them.
        Some((owner, inherited)) if owner != std::process::id() => std::mem::forget(inherited),
        Some((owner, pool)) if pool.current_num_threads() == threads => {
            return Ok(slot.insert((owner, pool)).1.clone());
        }
        _ => {}
    }
    let builder =
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|i| format!("dgcm-{i}"));
    let pool = builder.build().map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(slot.insert((std::process::id(), Arc::new(pool))).1.clone())
}

/// The exception of a signal handler, once one has raised.
#[derive(Default)]
struct Signal {
    raised: AtomicBool,
    error: Mutex<Option<PyErr>>,
}

impl Signal {
    /// Runs pending handlers. Python does so on its main thread only.
    fn poll(&self) {
        if let Some(Err(error)) = Python::try_attach(|py| py.check_signals()) {
            *self.error.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
            self.raised.store(true, Ordering::Relaxed);
        }
    }

    fn is_raised(&self) -> bool {
        self.raised.load(Ordering::Relaxed)
    }

    /// The handler's exception if there is one, and otherwise `result`.
    fn or<T>(&self, result: Result<T>) -> PyResult<T> {
        match self.error.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(error) => Err(error),
            None => Ok(result?),
        }
    }
}

/// A switch, for any thread to throw, that interrupts every call running under it.
#[pyclass(frozen, from_py_object, module = "dgcm._core")]
#[derive(Clone, Default)]
pub(super) struct Stop(Arc<AtomicBool>);

#[pymethods]
impl Stop {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The threads that a call may use, and what may stop it besides a signal.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Runtime {
    #[pyo3(get)]
    threads: usize,
    stop: Stop,
}

#[pymethods]
impl Runtime {
    #[new]
    #[pyo3(signature = (threads, stop=None))]
    fn new(threads: usize, stop: Option<Stop>) -> Self {
        Self { threads, stop: stop.unwrap_or_default() }
    }
}

impl Runtime {
    /// Runs `job` on all the threads.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(crate::Runtime) -> Result<T> + Send,
    ) -> PyResult<T> {
        if self.threads <= 1 {
            return self.run_alone(py, job);
        }
        let (signal, pool) = (Arc::new(Signal::default()), pool(py, self.threads)?);
        let (watched, stop) = (Arc::clone(&signal), self.stop.clone());
        let runtime =
            crate::Runtime::default().stop_when(move || watched.is_raised() || stop.is_set());
        let result = py.detach(|| {
            let (sender, receiver) = channel();
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(job(runtime))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Err(RecvTimeoutError::Timeout) => signal.poll(),
                        done => break done.ok(),
                    }
                }
            })
        });
        signal.or(result.expect("a job that sends nothing has panicked, and so has its scope"))
    }

    /// Runs `job` on the calling thread, which spares a job with no parallel part the hand-over.
    pub fn run_alone<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(crate::Runtime) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (signal, last_poll) = (Arc::new(Signal::default()), Mutex::new(Instant::now()));
        let (watched, stop) = (Arc::clone(&signal), self.stop.clone());
        let runtime = crate::Runtime::default().sequential().stop_when(move || {
            let mut last_poll = last_poll.lock().unwrap_or_else(PoisonError::into_inner);
            if last_poll.elapsed() > POLL {
                watched.poll();
                *last_poll = Instant::now();
            }
            watched.is_raised() || stop.is_set()
        });
        signal.or(py.detach(|| job(runtime)))
    }
}
