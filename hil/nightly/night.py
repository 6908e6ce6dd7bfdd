"""One night, from the bench's lock to the summary."""

import secrets
import signal
import traceback
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from hil.bench.bench import load_bench
from hil.bench.lock import held
from hil.duts.device import load_device
from hil.errors import HilError, InputError
from hil.nightly import archive
from hil.nightly.outcome import BY_FAULT, NIGHT, PRECEDENCE, Outcome, Status, statuses
from hil.nightly.replay import replayed_failures
from hil.nightly.settings import NightlyFile
from hil.nightly.steps import HIL, Ended, execute, play
from hil.report.publish import PDF
from hil.report.trend import trend_page
from hil.report.triage import Failure, triage_pdf
from hil.results import manifest
from hil.results.comparison import NotComparable, Stored, compare, incomparable
from hil.results.folder import RunFolder
from hil.results.history import read_history, series_of

LISTED = 3  # lines of each kind in the summary


class Night:
    def __init__(self, file: NightlyFile, home: Path) -> None:
        """`home` is the nightly file's folder."""
        self.file, self.home = file, home
        self.folder = file.out.resolve() / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-night-{secrets.token_hex(2)}"
        self.lines: list[str] = []
        self.found: list[Status] = []
        self.good: dict[str, str] = {}
        self.failures: list[Failure] = []

    @property
    def status(self) -> Status:
        return min([Status.GOOD, *self.found], key=PRECEDENCE.index)

    @property
    def headline(self) -> str:
        return f"{self.status.name.replace('_', ' ')}: {self.folder}"

    def run(self) -> Status:
        (self.folder / "logs").mkdir(parents=True)
        on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            self._on_the_bench()
        except KeyboardInterrupt:
            self._say("The night was stopped by a signal", Status.BENCH_BROKEN)
        except (HilError, OSError) as error:
            self._say(str(error), Status.BAD_INPUT if isinstance(error, InputError) else Status.BENCH_BROKEN)
        except Exception as error:  # nobody is watching, so even a bug of ours must reach `notify`
            traceback.print_exc()
            self._say(f"hil itself broke: {error!r}", Status.BENCH_BROKEN)
        finally:
            signal.signal(signal.SIGTERM, on_sigterm)
        summary = "".join(f"{line}\n" for line in (self.headline, *self.lines))
        (self.folder / archive.SUMMARY_TEXT).write_text(summary, encoding="utf-8")
        if self.file.notify:
            told = self._execute("notify", self.file.notify, self.folder / archive.SUMMARY_TEXT)
            if told.status != 0:
                self._say(f"`notify` failed: {told}", Status.BAD_INPUT)
        print(self.headline)
        return self.status

    def _on_the_bench(self) -> None:
        file = self.file
        archive.pin(file.baselines.values())
        bench_file = load_bench(file.bench) if file.bench else None
        with ExitStack() as locks:
            try:
                locks.enter_context(FileLock(file.out / ".nightly", timeout=file.lock_wait_s))
                if bench_file:
                    locks.enter_context(held(bench_file, file.lock_wait_s, for_children=True))
            except (Timeout, InputError) as error:
                return self._say(f"The bench stayed busy for {file.lock_wait_s:g} s: {error}", Status.BENCH_BROKEN)
            if self._is_ready():
                for plan in file.plans:
                    self._test(plan)
                self._tidy()

    def _is_ready(self) -> bool:
        if self.file.bench:
            checked = self._execute("doctor", (*HIL, "doctor", *self.file.options("bench", "dut", prefix="--")))
            if checked.status != 0:
                status = Status.BAD_INPUT if checked.status == Status.BAD_INPUT else Status.BENCH_BROKEN
                self._say(f"The bench failed its check: {checked}", status)
                return False
        if self.file.deploy and (deployed := self._execute("deploy", self.file.deploy)).status != 0:
            self._say(f"`deploy` failed, so nothing was tested: {deployed}", Status.NOT_DEPLOYED)
            return False
        load_device(self.file.dut)
        return True

    def _test(self, plan: Path) -> None:
        troubles = len(self.found)
        if fixed := self._play(plan, "fixed", self.file.seed):
            self._compare(plan.name, RunFolder(fixed).read())
            if self.file.changing_seed:
                self._play(plan, "changing", secrets.randbelow(10**9))
            if len(self.found) == troubles:
                self.good[plan.name] = fixed.name

    def _play(self, plan: Path, which: str, seed: int | None) -> Path | None:
        options = ["--hil-keep-failures", *([] if seed is None else [f"--hil-seed={seed}"])]
        log = self.folder / "logs" / f"{plan.name}-{which}.log"
        played = play(self.file, [str(plan)], options, self.folder, log)
        if not played.folder:
            fault, why = played.refusal or ("bench" if played.cut_short else "input", str(played.ended))
            self._say(f"{plan.name} could not start: {why}", BY_FAULT[fault])
            return None
        run, shots = RunFolder(played.folder).read()
        self.found += statuses(run, shots)
        self._say(f"{plan.name}, {which} seed {run.seed}: {run.verdict_in_words.upper()}, {played.folder.name}/{PDF}")
        for shortfall in run.shortfalls:
            self._say(f"  {shortfall}")
        for reason in list(dict.fromkeys(s.reason for s in shots if s.verdict == "error"))[:LISTED]:
            self._say(f"  error: {reason[:300]}")
        if run.verdict == "pass" and played.ended.status != 0:
            self._say(f"  but pytest did not end well: {played.ended}", Status.BAD_INPUT)
        failures = replayed_failures(self.file, plan, played.folder, log)
        self.failures += failures
        for failure in failures[:LISTED]:
            self._say(f"  {failure.shot.case}, shot {failure.shot.repeat}: {failure.shot.reason}; {failure.repeats}")
        return played.folder

    def _compare(self, plan: str, new: Stored) -> None:
        try:
            baseline = self.file.baselines.get(plan) or self._last_good(plan, new)
            if baseline is None:
                return self._say("  There is no comparable good run yet to compare with")
            old = RunFolder(baseline).read()
            if changes := manifest.changed_evidence(baseline):
                raise NotComparable(f"{baseline} does not match its manifest: {changes[0]}")
            comparison = compare(old, new)
        except InputError as error:
            return self._say(f"  Not compared: {error}", Status.BAD_INPUT)
        # Shots that a broken bench spoilt or never played say nothing of the device.
        if Status.BENCH_BROKEN in statuses(*new) and not comparison.slower:
            return self._say("  Not compared, as the bench broke")
        regressed = comparison.regressed
        finding = "REGRESSION" if regressed else "No regression"
        self._say(f"  {finding} against {baseline.name}", Status.REGRESSION if regressed else None)
        for line in comparison.lines(LISTED):
            self._say(f"    {line}")

    def _last_good(self, plan: str, new: Stored) -> Path | None:
        good = (run for name, run in archive.good_runs(self.file.out) if name == plan)
        return next((run for run in good if not incomparable(RunFolder(run).read()[0], new[0])), None)

    def _tidy(self) -> None:
        if self.failures:
            (self.folder / "triage.pdf").write_bytes(triage_pdf(self.failures, self.folder.name))
            self._say("Each failure's signals are plotted in triage.pdf")
        outcome = Outcome(status=self.status, good=self.good)
        (self.folder / NIGHT).write_text(outcome.model_dump_json(indent=1), encoding="utf-8")
        archive.thin(self.file.out, self.file.keep_nights)
        if runs := read_history(self.file.out)[0]:
            (self.file.out / "history.html").write_bytes(trend_page(series_of(runs)))

    def _execute(self, name: str, command: tuple[str, ...], stdin: Path | None = None) -> Ended:
        return execute(command, self.home, self.folder / "logs" / f"{name}.log", self.file.timeout_s, stdin)

    def _say(self, line: str, status: Status | None = None) -> None:
        print(line, flush=True)
        self.lines.append(line)
        self.found += [status] if status else []
