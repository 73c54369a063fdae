//! Runs one command: feeds it, drains it, and tells its keeper when time is up.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::adopt::Job;
use crate::capture::Capture;
use crate::input::Feed;
use crate::keeper::{Keeper, Order, Report};
use crate::lines::Lines;
use crate::sandbox::Launch;
use crate::source::Source;
use crate::{Cancel, Captured, Command, Ending, Error, Flow, Footprint, Output, Stream, strays};

const STDOUT_LIMIT: usize = 8_000_000;
const STDERR_LIMIT: usize = 2_000_000;
const LINE_LIMIT: usize = 8_000_000;
const CHUNK: usize = 64 << 10;
/// A file has no back pressure, so the tree is paused while this much of one is unread.
const BACKLOG_LIMIT: u64 = 4 << 20;
/// How long a child may take to exit after [`Flow::Finished`].
const FINISH_GRACE: Duration = Duration::from_secs(2);
/// How long a child may take to exit after its farewell.
const FAREWELL_GRACE: Duration = Duration::from_millis(500);
/// How often clocks, cancellation and a spool are looked at. Output and exits are seen at once.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

pub(crate) fn run(command: Command<'_>) -> Result<Output, Error> {
    if command.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
        let (stdout, stderr) = (Captured::default(), Captured::default());
        return Ok(Output {
            ending: Ending::Cancelled,
            stdout,
            stderr,
            elapsed: Duration::ZERO,
            footprint: Footprint::default(),
        });
    }
    let job = Job::next();
    let launch = match &command.confinement {
        Some((sandbox, access)) => sandbox.launch(&command.invocation, access, &job)?,
        None => Launch::plain(&command.invocation),
    };
    run_as(command, launch, &job)
}

/// Spawns `launch` in the command's place.
pub(crate) fn run_as(
    mut command: Command<'_>,
    mut launch: Launch,
    job: &Job,
) -> Result<Output, Error> {
    let started = Instant::now();
    let program = command.invocation.program.to_string_lossy().into_owned();
    let mut process = launch.invocation.to_std();
    process.env(strays::MARKER, &job.marker);
    let streams = Streams::connect(&mut command, &mut process)
        .map_err(Error::io(format!("set up the input and output of `{program}`")))?;
    launch.extras.finishes_if_orphaned = command.finishes_if_orphaned;
    let keeper =
        Keeper::spawn(process, job, std::mem::take(&mut launch.extras)).map_err(|source| {
            Error::starting(&launch.invocation.program, launch.invocation.cwd.as_deref(), source)
        })?;

    let mut watch = Watch::new(command, keeper, streams);
    let report = watch.until_gone(job).map_err(Error::io(format!("supervise `{program}`")))?;
    if report.survivors {
        return Err(Error::Survivors { program });
    }
    let ending = watch.ending(&report);
    let [stdout, stderr] = watch.streams.outputs.map(|output| output.capture.finish());
    let output =
        Output { ending, stdout, stderr, elapsed: started.elapsed(), footprint: report.footprint };
    tracing::debug!(program, ?ending, elapsed = ?output.elapsed, "child ended");
    launch.finish(&watch.command.invocation, &output)?;
    Ok(output)
}

struct Streams {
    input: Option<Feed>,
    outputs: [Drain; 2],
}

struct Drain {
    stream: Stream,
    source: Source,
    capture: Capture,
    lines: Lines,
}

impl Streams {
    fn connect(command: &mut Command<'_>, process: &mut std::process::Command) -> io::Result<Self> {
        let (input, stdin) = command.stdin.take().map(Feed::new).transpose()?.unzip();
        let (out, stdout) = if command.stdout_to_file { Source::spool()? } else { Source::pipe()? };
        let (err, stderr) = if command.merge_stderr {
            (Source::Closed, stdout.try_clone()?)
        } else {
            Source::pipe()?
        };
        process.stdin(stdin.map_or_else(Stdio::null, Stdio::from)).stdout(stdout).stderr(stderr);
        let limit = match (command.keep_all, command.merge_stderr) {
            (true, _) => usize::MAX,
            (false, true) => STDOUT_LIMIT + STDERR_LIMIT,
            (false, false) => STDOUT_LIMIT,
        };
        let outputs = [(Stream::Stdout, out, limit), (Stream::Stderr, err, STDERR_LIMIT)].map(
            |(stream, source, limit)| Drain {
                stream,
                source,
                capture: Capture::new(limit),
                lines: Lines::new(LINE_LIMIT),
            },
        );
        Ok(Self { input, outputs })
    }

    fn backlog(&self) -> u64 {
        self.outputs.iter().map(|output| output.source.backlog()).sum()
    }
}

/// What the line callback has asked for so far.
#[derive(Default)]
struct Asked {
    finished_at: Option<Instant>,
    silence: Option<Duration>,
    abort: bool,
    /// The child has had its farewell, and what it answers to that is no result.
    is_dismissed: bool,
}

impl Asked {
    fn hear(&mut self, callback: &mut dyn FnMut(Stream, &str) -> Flow, stream: Stream, line: &str) {
        if self.abort || self.is_dismissed {
            return;
        }
        self.silence = None;
        match callback(stream, line) {
            Flow::Continue => {}
            Flow::AllowSilence(limit) => self.silence = Some(limit),
            Flow::Finished => self.finished_at = self.finished_at.or_else(|| Some(Instant::now())),
            Flow::Abort => self.abort = true,
        }
    }
}

struct Watch<'a> {
    command: Command<'a>,
    keeper: Keeper,
    streams: Streams,
    buffer: Vec<u8>,
    started: Instant,
    last_output: Instant,
    asked: Asked,
    paused: bool,
    stopped_for: Option<Ending>,
    /// When the keeper is to be told to stop it.
    stop_at: Option<Instant>,
}

impl<'a> Watch<'a> {
    fn new(command: Command<'a>, keeper: Keeper, streams: Streams) -> Self {
        let now = Instant::now();
        Self {
            command,
            keeper,
            streams,
            buffer: vec![0; CHUNK],
            started: now,
            last_output: now,
            asked: Asked::default(),
            paused: false,
            stopped_for: None,
            stop_at: None,
        }
    }

    fn until_gone(&mut self, job: &Job) -> io::Result<Report> {
        loop {
            if let Some(feed) = &mut self.streams.input
                && feed.write()?
            {
                self.streams.input = None;
            }
            if self.wait()? {
                break;
            }
            self.read()?;
            self.steer();
        }
        let report = self.keeper.report(job);
        while self.read()? {}
        if let Some(callback) = &mut self.command.on_line {
            for Drain { stream, lines, .. } in &mut self.streams.outputs {
                lines.finish(&mut |line| self.asked.hear(callback, *stream, line));
            }
        }
        Ok(report)
    }

    /// Waits for something to do, and says whether the keeper has finished.
    fn wait(&self) -> io::Result<bool> {
        let outputs = self.streams.outputs.iter().filter_map(|output| output.source.waitable());
        let readable = [self.keeper.waitable()].into_iter().chain(outputs);
        let writable = self.streams.input.iter().filter_map(Feed::waitable);
        let mut fds: Vec<_> = readable
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
            .chain(writable.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::OUT)))
            .collect();
        let patience = if self.streams.backlog() > 0 { Timespec::default() } else { TICK };
        match poll(&mut fds, Some(&patience)) {
            Ok(_) => Ok(!fds[0].revents().is_empty()),
            Err(Errno::INTR) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Takes one chunk from each stream, and says whether there was any.
    fn read(&mut self) -> io::Result<bool> {
        let mut any = false;
        for Drain { stream, source, capture, lines } in &mut self.streams.outputs {
            let count = source.read(&mut self.buffer)?;
            let bytes = &self.buffer[..count];
            capture.push(bytes);
            if let Some(callback) = &mut self.command.on_line {
                lines.push(bytes, &mut |line| self.asked.hear(callback, *stream, line));
            }
            any |= count > 0;
        }
        if any {
            self.last_output = Instant::now();
        }
        Ok(any)
    }

    fn steer(&mut self) {
        self.keeper.keep_awake();
        if self.stopped_for.is_none() {
            self.stopped_for = self.reason_to_stop();
            if self.stopped_for.is_some() {
                self.asked.is_dismissed = self.streams.input.as_ref().is_some_and(Feed::take_leave);
                let grace = if self.asked.is_dismissed { FAREWELL_GRACE } else { Duration::ZERO };
                self.stop_at = Some(Instant::now() + grace);
            }
        }
        if self.stop_at.take_if(|at| *at <= Instant::now()).is_some() {
            self.keeper.order(Order::Stop);
            self.paused = false;
        }
        let pause = self.streams.backlog() > if self.paused { 0 } else { BACKLOG_LIMIT };
        if pause != self.paused {
            self.keeper.order(if pause { Order::Pause } else { Order::Resume });
            self.paused = pause;
        }
    }

    fn reason_to_stop(&self) -> Option<Ending> {
        let over =
            |since: Instant, limit: Option<_>| limit.is_some_and(|limit| since.elapsed() >= limit);
        if self.asked.abort {
            Some(Ending::Aborted)
        } else if self.command.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            Some(Ending::Cancelled)
        } else if let Some(finished_at) = self.asked.finished_at {
            over(finished_at, Some(FINISH_GRACE)).then_some(Ending::Lingered)
        } else if over(self.started, self.command.timeout) {
            Some(Ending::TimedOut)
        } else {
            let silence = self.asked.silence.or(self.command.idle_timeout);
            over(self.last_output, silence).then_some(Ending::Idle)
        }
    }

    /// A child that exits 0 because it was told to stop has not succeeded.
    fn ending(&self, report: &Report) -> Ending {
        match (self.stopped_for, report.status.code()) {
            (Some(reason), _) if report.stopped || self.asked.is_dismissed => reason,
            _ if self.asked.abort => Ending::Aborted,
            (_, Some(code)) => Ending::Exited(code),
            (_, None) => Ending::Signalled(report.status.signal().unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests;
