"""The measurements, and the JSON file that collects them over several calls."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self


@dataclass
class Record:
    section: str
    case: str
    # A runtime's name, perhaps with a variant: "nnrt", "nnrt int8".
    entrant: str
    threads: int
    values: dict[str, float] = field(default_factory=dict)
    # The median of each turn.
    turns_ms: list[float] = field(default_factory=list)
    failure: str | None = None


@dataclass
class Results:
    # The processor, and the runtimes' versions.
    about: dict[str, str] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.exists():
            return cls()
        saved = json.loads(path.read_bytes())
        return cls(saved["about"], [Record(**record) for record in saved["records"]])

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    def replace(self, records: list[Record]) -> None:
        """Drops whole rows, so that no ratio has its two times from different runs."""
        rows = {(record.section, record.case) for record in records}
        self.records = [old for old in self.records if (old.section, old.case) not in rows]
        self.records += records

    def select(self, section: str, **wanted: object) -> list[Record]:
        return [
            record
            for record in self.records
            if record.section == section
            and all(getattr(record, name) == value for name, value in wanted.items())
        ]

    def value(self, section: str, key: str, **wanted: object) -> float | None:
        """Of the first record that matches. None if it is missing or failed."""
        found = self.select(section, **wanted)
        return found[0].values.get(key) if found and not found[0].failure else None
