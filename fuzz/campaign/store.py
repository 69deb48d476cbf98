"""A campaign's folder: its state in SQLite, beside a folder for each finding.

Only the coordinating process writes. A finding's files are in place before the transaction that names it,
and a failure leaves the database in the same transaction that records what it was.
"""

from __future__ import annotations

import fcntl
import json
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from fuzz.campaign.feedback import Feedback
from fuzz.campaign.scheduling import Scheduler
from fuzz.campaign.seeds import Corpus, Reach, Seed
from fuzz.campaign.summary import summary_lines
from fuzz.campaign.tally import Tally
from fuzz.campaign.tasks import Findings, Side
from fuzz.triage.bugs import Bug
from fuzz.triage.folders import MALFORMED, PATTERNS, digest, remove_staging
from fuzz.triage.triage import Failure
from generators.enumeration.progress import Enumeration
from generators.recipe import Recipe
from oracles.verdict import Verdict
from warpsmith.backends.targets import target_named
from warpsmith.errors import UserError
from warpsmith.files import read_text, write_whole

DATABASE = "campaign.sqlite"
FORMAT = 2
UNMINIMIZED = "unminimized"
PROBABLY_KNOWN = "probably-known"
_LOCK = ".lock"
_APPLICATION = int.from_bytes(b"Wrps")
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS bugs (side TEXT, name TEXT, entry TEXT NOT NULL, PRIMARY KEY (side, name));
CREATE TABLE IF NOT EXISTS failures (name TEXT PRIMARY KEY, side TEXT NOT NULL, failure TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS history (seconds REAL, cases INTEGER, findings INTEGER, forms INTEGER);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Older folders get it when they resume.
_SEEDS = "CREATE TABLE IF NOT EXISTS seeds (seed TEXT NOT NULL, packed BLOB NOT NULL)"


class Moment(NamedTuple):
    seconds: float
    cases: int
    findings: int
    forms: int


@dataclass
class Progress:
    seconds: float = 0.0  # Over all the runs of the campaign.
    next_index: int = 0  # No place in the seeded stream from here on has been handed out.
    budget: list[float | None] | None = None  # The --time and --count of a run that has not reached them.
    began_at: list[float] = field(default_factory=lambda: [0, 0])  # The seconds and cases before that run.


def _encoded(value: Failure | Seed) -> str:
    def plain(part: bytes | frozenset[int]) -> str | list[int]:
        return part.hex() if isinstance(part, bytes) else sorted(part)

    return json.dumps(asdict(value), default=plain)


def _with_recipe(text: str) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(text)
    if saved := data["recipe"]:
        header, *records = map(bytes.fromhex, (saved["header"], *saved["records"]))
        data["recipe"] = Recipe(
            header, tuple(records), saved["family"], frozenset(saved["skipped"]), tuple(saved["favoured"])
        )
    return data


def _decoded(text: str) -> Failure:
    data = _with_recipe(text)
    if data["recipe"]:
        data.setdefault("family", data["recipe"].family)
    counted = tuple(data["counted"]) if data.get("counted") else None
    data.update(verdict=Verdict(data["verdict"]), counted=counted)
    return Failure(**data)


def failure_name(side: Side, failure: Failure) -> str:
    return f"{failure.verdict}-{digest(side + failure.text)}.ll"


class Store:
    """The state in memory. `commit` makes all changes to it since the last one durable together."""

    def __init__(self, out: Path, database: sqlite3.Connection) -> None:
        self.out, self._database = out.absolute(), database
        database.execute("BEGIN")  # One view of all the tables, although a campaign may be writing.
        state = {key: json.loads(value) for key, value in database.execute("SELECT key, value FROM state")}
        self.settings: dict[str, Any] = state.get("settings", {})  # What makes it this campaign and no other.
        self.facts: dict[str, Any] = state.get("facts", {})
        self.known = [Bug.from_json(entry, self.out) for entry in state.get("known", [])]
        self.progress = Progress(**state.get("progress", {}))
        self.tally = Tally.restored(state.get("tally", {}))
        self.feedback = Feedback(**state.get("feedback", {}))
        self.scheduler = Scheduler(**state.get("scheduler", {}))
        self.enumeration = Enumeration(**state.get("enumeration", {}))
        self.findings: Findings = {side: [] for side in Side}
        for side, entry in database.execute("SELECT side, entry FROM bugs ORDER BY rowid"):
            self.findings[Side(side)].append(Bug.from_json(json.loads(entry), self.out))
        rows = database.execute("SELECT name, side, failure FROM failures ORDER BY rowid")
        self.failures = {name: (Side(side), _decoded(failure)) for name, side, failure in rows}
        self.history = [Moment(*row) for row in database.execute("SELECT * FROM history ORDER BY rowid")]
        self.corpus = Corpus(Reach(*(int(edges, 16) for edges in state.get("reach", ()))))
        if "reach" in state:
            rows = database.execute("SELECT seed, packed FROM seeds ORDER BY rowid")
            pairs = zip(rows, state["tries"], strict=True)
            self.corpus.seeds = [
                Seed(**_with_recipe(seed) | {"packed": packed, "tries": tries}) for (seed, packed), tries in pairs
            ]
        database.rollback()
        self._settled: dict[str, str] = {}  # The failures removed since the last commit, with their texts.
        if self.facts:
            summary_lines(self.report(), is_whole=True)  # What the state lacks shows here, and not during a run.

    def folder_of(self, side: Side) -> Path:
        return self.out if side is Side.FOUND else self.out / "fixed"

    @property
    def new_findings(self) -> list[Bug]:
        """In the order in which they were found."""
        listed = {bug.finding for bug in self.known}
        return [bug for bug in self.findings[Side.FOUND] if not bug.variant_of and bug.name not in listed]

    @property
    def has_edges(self) -> bool:
        """Whether its kernels were kept for the code that they reached in LLVM."""
        return bool(self.corpus.reach.compiled) and self.facts.get("guide") != "forms"

    @property
    def has_probable_hits(self) -> bool:
        return any(count > 0 for count in self.tally.probable.values())

    @property
    def unexplained(self) -> dict[str, Failure]:
        """The failures that wait, but for the samples of hits that are counted already."""
        return {name: failure for name, (_, failure) in self.failures.items() if not failure.suspect}

    @property
    def now(self) -> Moment:
        found = sum(not bug.variant_of for bug in self.findings[Side.FOUND])
        return Moment(round(self.progress.seconds, 1), self.tally.cases, found, len(self.tally.emitted))

    def report(self) -> dict[str, Any]:
        """The object that `run --json` and `findings --json` print."""
        bugs, target = [*self.findings[Side.FOUND], *self.known], target_named(self.facts["target"])
        waiting = [str(self.out / UNMINIMIZED / name) for name in self.failures]
        own = {"out": str(self.out), "seconds": self.now.seconds, "unminimized": waiting}
        own["enumeration"] = self.enumeration.as_json(target)
        if self.has_edges:
            edges = {
                "reached": self.corpus.reach.compiled.bit_count(),
                "compared": self.corpus.reach.compared.bit_count(),
            }
            own["edges"] = edges | {"kept": len(self.corpus.seeds), "screened": self.tally.totals["screened"]}
        return self.facts | own | self.tally.as_json(target, bugs, self.findings[Side.FIXED], self.out / PROBABLY_KNOWN)

    def begin(self, settings: dict[str, Any], facts: dict[str, Any], known: list[Bug]) -> None:
        """Starts the campaign, or refuses to go on with another's."""
        for name, value in json.loads(json.dumps(settings)).items():
            if name in self.settings and self.settings[name] != value:
                had, has = ("none" if one in (None, []) else one for one in (self.settings[name], value))
                raise UserError(
                    f"{self.out} holds another campaign: its {name} is {had}, and this one's is {has}. "
                    f"It ran {self.facts['compiler']}. Use its command to resume it, or choose another --out"
                )
        active = {bug.name for bug in known}
        met = [
            bug for bug in self.known if (self.tally.hits + self.tally.probable)[bug.finding] and bug.name not in active
        ]
        own = {bug.finding for bug in self.findings[Side.FOUND]}
        self.settings, self.facts, self.known = settings, facts, known + [bug for bug in met if bug.finding not in own]
        self._database.execute(f"PRAGMA user_version = {FORMAT}")  # Rows of format 1 stay, and are read as they are.
        self._database.execute(_SEEDS)
        self._put(settings=settings, facts=facts, known=[bug.as_json(self.out) for bug in self.known])
        self.commit()
        for side in Side:
            remove_staging(self.folder_of(side))

    def _put(self, **values: object) -> None:
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        self._database.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", rows)

    def add_bugs(self, side: Side, entries: list[Bug]) -> None:
        self.findings[side] = list({bug.name: bug for bug in (*self.findings[side], *entries)}.values())
        self._database.executemany(
            "INSERT INTO bugs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET entry = excluded.entry",
            [(side, bug.name, json.dumps(bug.as_json(self.out))) for bug in entries],
        )

    def offer_seed(self, seed: Seed, edges: int) -> bool:
        if is_admitted := self.corpus.admit(seed, edges):
            self._database.execute(
                "INSERT INTO seeds VALUES (?, ?)", (_encoded(replace(seed, packed=b"")), seed.packed)
            )
        return is_admitted

    def add_failure(self, side: Side, failure: Failure) -> None:
        name = failure_name(side, failure)
        self.failures[name] = side, failure
        self._database.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?)", (name, side, _encoded(failure)))

    def remove_failure(self, name: str) -> None:
        self._settled[name] = self.failures.pop(name)[1].text
        self._database.execute("DELETE FROM failures WHERE name = ?", (name,))

    def commit(self) -> None:
        """The history gets a moment for each finding, and otherwise one for every 2% more time."""
        last, now = self.history[-1] if self.history else Moment(0, 0, 0, 0), self.now
        if now.seconds > max(last.seconds + 1, last.seconds * 1.02) or now.findings != last.findings:
            self.history.append(now)
            self._database.execute("INSERT INTO history VALUES (?, ?, ?, ?)", now)
        self._put(progress=asdict(self.progress), tally=self.tally.saved(), feedback=asdict(self.feedback))
        self._put(scheduler=asdict(self.scheduler), enumeration=asdict(self.enumeration))
        if self.corpus.seeds:
            self._put(reach=list(map(hex, self.corpus.reach)), tries=[seed.tries for seed in self.corpus.seeds])
        self._database.commit()
        self._show_failures()

    def _show_failures(self) -> None:
        """The database has them. These copies are for `check` and `minimize`."""
        folder = self.out / UNMINIMIZED
        for name, (_, failure) in self.failures.items():
            if not (folder / name).exists():
                folder.mkdir(exist_ok=True)
                write_whole(folder / name, failure.text)
        while self._settled:
            name, text = self._settled.popitem()
            with suppress(UserError):  # A copy that a user has changed is theirs.
                if name not in self.failures and read_text(folder / name) == text:
                    (folder / name).unlink()
        with suppress(OSError):
            folder.rmdir()


def _damaged(path: Path, cause: object) -> UserError:
    remedy = "move it away, and `warpsmith run --out` on its folder reads the findings back from their own folders"
    return UserError(f"cannot read {path}: {cause}; {remedy}")


@contextmanager
def _connected(out: Path) -> Iterator[sqlite3.Connection]:
    """To a database that is empty, or that is a campaign's in a format that this release reads."""
    path = out / DATABASE
    try:
        database = sqlite3.connect(path, timeout=60)
    except sqlite3.DatabaseError as error:
        raise UserError(f"cannot open {path}: {error}") from None
    with closing(database):
        try:
            query = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_quick_check"
            application, version, check = database.execute(query).fetchone()
        except sqlite3.DatabaseError as error:
            raise _damaged(path, error) from None
        if version > FORMAT:
            raise UserError(
                f"{path} has format {version}, and this release reads formats 1 to {FORMAT}; upgrade Warpsmith"
            )
        if application != _APPLICATION and not _is_empty(database):
            raise UserError(f"{path} is not a campaign's database")
        if check != "ok":
            raise _damaged(path, " ".join(check.split())[:200])
        yield database


def _is_empty(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _loaded(out: Path, database: sqlite3.Connection) -> Store:
    try:
        return Store(out, database)
    except (sqlite3.DatabaseError, UserError, *MALFORMED) as error:
        raise _damaged(out / DATABASE, f"it is damaged ({error!r})") from None


def read_store(out: Path) -> Store:
    """A campaign as it last stood. It may be running."""
    path, store = out / DATABASE, None
    if path.is_file():
        with _connected(out) as database:
            store = None if _is_empty(database) else _loaded(out, database)
    if store and store.facts:
        return store
    if (out / _LOCK).exists() and any(out.glob(f"*/{PATTERNS}")):
        remedy = "`warpsmith run --out` on that folder reads its findings back"
        raise UserError(f"{path} is {'empty' if path.exists() else 'missing'}; {remedy}")
    if path.is_file():
        raise UserError(f"the campaign in {out} has not started: {path} is empty")
    raise UserError(f"{out} is not a campaign's folder: it has no {DATABASE}")


def stored_seed(out: Path) -> int | None:
    if not (out / DATABASE).is_file():
        return None
    with _connected(out) as database, suppress(sqlite3.DatabaseError):  # Loading the rest says what is wrong.
        query = "SELECT json_extract(value, '$.seed') FROM state WHERE key = 'facts'"
        return next((seed for (seed,) in database.execute(query)), None)
    return None


def has_held_a_campaign(out: Path) -> bool:
    return (out / _LOCK).exists() or (out / DATABASE).exists()


def new_folder(parent: Path, suffix: str = "") -> Path:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(suffix, time.strftime("%Y%m%d-%H%M%S-"), parent))
    except OSError as error:
        raise UserError(f"cannot make a folder in {parent}: {error.strerror}; choose one with --out") from None


@contextmanager
def open_store(out: Path) -> Iterator[Store]:
    """For the one process that runs the campaign. The system drops the lock when that ends, however it does."""
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((out / _LOCK).open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another campaign is running in {out}; wait for it, or choose another --out") from None
        except OSError as error:
            raise UserError(f"cannot use the folder {out}: {error.strerror}") from None
        try:
            database = stack.enter_context(_connected(out))
            if _is_empty(database):
                database.executescript(_SCHEMA)
            yield _loaded(out, database)
        except (OSError, sqlite3.OperationalError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UserError(
                f"cannot save the campaign in {out}: {cause}. What was saved is safe, and the same command resumes it"
            ) from None
