"""Going through the files of a library: where each prop goes, whether it is up to date, and what became of it."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from ...io.common.file_names import portable, readable
from ...model.checks import Finding
from ...model.report import AssetError
from .jobs import PROP_SUFFIXES, Recipe, Result
from .records import FOLDER, Record, RecordFile, code_digest, digest_of, locked_record, relative
from .rigger import Rigger

Status = Literal["rigged", "up to date", "failed"]


@dataclass
class Outcome:
    source: Path
    output: Path | None
    status: Status
    result: Result = field(default_factory=Result)

    def as_dict(self) -> dict[str, object]:
        paths = {"input": str(self.source), "output": self.output and str(self.output), "status": self.status}
        return paths | {name: value for name, value in asdict(self.result).items() if name != "reads"}

    def __str__(self) -> str:
        result = self.result
        if self.status == "failed":
            return readable(f"{self.source}: failed: {result.error}")
        size = " x ".join(f"{each:.3g}" for each in result.size)
        facts = f"{result.mass:.4g} kg, {size} m, {result.colliders} collider{'s' * (result.colliders != 1)}"
        findings = [str(Finding(each["code"], each["subject"], each["problem"])) for each in result.findings]
        lines = [f"{self.source}: {self.status}: {self.output} ({facts})", *findings]
        return readable("\n    ".join(lines + result.report * (self.status == "rigged")))


class Batch:
    def __init__(
        self,
        inputs: list[Path],
        out: Path,
        suffix: str,
        recipe: Recipe,
        root: Path | None = None,
        *,
        force: bool = False,
    ) -> None:
        self._out, self._suffix, self._recipe, self._root, self._force = out, suffix, recipe, root, force
        try:
            (out / FOLDER).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise AssetError(f"{out}: cannot be used as the output folder: {error.strerror}") from error
        self._files = {source.absolute(): (source, top) for each in inputs for source, top in self._found(each)}
        self._sources = {source.resolve() for source in self._files}
        self._stamp = f"{recipe} {code_digest()}"

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[Outcome]:
        with closing(Rigger()) as rigger:
            for source, top in self._files.values():
                try:
                    yield self._rig(source, self._root or top, rigger)
                except OSError as error:
                    yield _failed(source, f"{error.filename or self._out}: {error.strerror or error}")

    def _found(self, path: Path) -> list[tuple[Path, Path]]:
        """Each file, with the folder whose layout the output repeats. Props of an earlier run are no inputs."""
        if not path.is_dir():
            return [(path, path.parent)]
        files = [
            each
            for each in sorted(path.rglob("*"))
            if each.suffix.lower() in PROP_SUFFIXES
            and not any(part.startswith(".") for part in each.relative_to(path).parts)
            and not each.is_dir()
            and not _is_prop(each, path, self._out)
        ]
        return [(each, path) for each in files or [path]]

    def _rig(self, source: Path, top: Path, rigger: Rigger) -> Outcome:
        if source.is_dir():
            return _failed(source, f"no file in this folder ends in {', '.join(PROP_SUFFIXES)}")
        if source.suffix.lower() not in PROP_SUFFIXES:
            return _failed(source, f"the name must end in {', '.join(PROP_SUFFIXES)}")
        if not source.is_file():
            return _failed(source, "there is no such file")
        below = Path(relative(source.parent, top))
        if ".." in below.parts or below.is_absolute():
            return _failed(source, f"it is not in {top}, which --root names")
        folder, stem = self._out / below, portable(source.stem)
        own = relative(source.resolve(), folder.resolve())
        # Files of one name in different folders or formats each get a prop, whichever runs they are in.
        other = folder / f"{stem}-{hashlib.sha256(readable(own).encode()).hexdigest()[:6]}{self._suffix}"
        if not other.exists():
            with locked_record(output := folder / f"{stem}{self._suffix}") as file:
                if (record := file.read()).source in ("", own) or _has_moved(record, source, folder):
                    return self._update(source, output, own, file, rigger)
        with locked_record(other) as file:
            return self._update(source, other, own, file, rigger)

    def _update(self, source: Path, output: Path, own: str, file: RecordFile, rigger: Rigger) -> Outcome:
        folder, present, old = output.parent.resolve(), digest_of(output), file.read()
        if output.resolve() in self._sources:
            return _failed(source, f"its prop would replace the input {output}; choose another --out")
        if present and not self._force:
            is_edited = bool(old.output) and present != old.output and output.stat().st_size > 0
            if is_edited or not old.recipe:
                cause = "has been edited" if is_edited else "was not made by this command"
                return _failed(source, f"{output} {cause}, and is kept; --force replaces it")
            unchanged = all(digest_of(folder / name) == each for name, each in old.inputs.items())
            if present == old.output and old.recipe == self._stamp and unchanged:
                return Outcome(source, output, "up to date", old.result)
        digest = digest_of(source)
        # A run that is killed leaves this claim, and the next run makes the prop again.
        file.write(Record(own, self._stamp))
        result = rigger.rig(source.absolute(), output.absolute(), self._recipe)
        if result.error:
            file.write(old if present else Record())
            return Outcome(source, None, "failed", result)
        inputs = {relative(Path(each).resolve(), folder): digest_of(Path(each)) for each in result.reads}
        result.reads = []
        file.write(Record(own, self._stamp, inputs | {own: digest}, digest_of(output), result))
        return Outcome(source, output, "rigged", result)


def summary(outcomes: list[Outcome]) -> str:
    counts = Counter(each.status for each in outcomes)
    levels = Counter(finding["level"] for each in outcomes for finding in each.result.findings)
    totals = f"Rigged: {counts['rigged']}. Up to date: {counts['up to date']}. Failed: {counts['failed']}."
    failures = [f"  {each}" for each in outcomes if each.status == "failed"]
    return "\n".join([f"{totals} Errors: {levels['error']}. Warnings: {levels['warning']}.", *failures])


def _failed(source: Path, cause: str) -> Outcome:
    return Outcome(source, None, "failed", Result(cause))


def _is_prop(path: Path, searched: Path, out: Path) -> bool:
    is_in_out = out.resolve() in path.resolve().parents and not searched.resolve().is_relative_to(out.resolve())
    return is_in_out or (searched.resolve() == out.resolve() and (path.parent / FOLDER / f"{path.name}.json").exists())


def _has_moved(record: Record, source: Path, folder: Path) -> bool:
    return not (folder.resolve() / record.source).exists() and record.inputs.get(record.source) == digest_of(source)
