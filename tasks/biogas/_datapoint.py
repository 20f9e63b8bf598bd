"""A data point: one telling of one plant. Generated and imported tasks both take this form."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...graders.plant import Reference
from ..family import Split
from ..task import Attachment

FactValue = float | str | bool

SPECIFIED, UNDERSPECIFIED = "fully_specified", "underspecified"
#: Our splits, by the benchmark's names for them.
SPLIT_NAMES: Mapping[str, Split] = {"train": "train", "dev": "validation", "test": "test"}
#: Quantities that no usual value comes close to. A generated description with gaps lacks at least one.
UNGUESSABLE = ("V_gas", "V_liq")
#: Marks the files that we write.
GENERATOR = "assaygym"


@dataclass(frozen=True)
class DataPoint:
    """`facts` is all that the oracle knows, and `missing` the keys of those that the input may lack."""

    id: str
    plant_name: str
    regime: str
    language: str
    modality: str
    content: str
    attachments: tuple[Attachment, ...]
    reference: Reference
    facts: Mapping[str, FactValue]
    missing: tuple[str, ...]
    split: Split
    generated: bool = False  # the description follows our conventions
    contradictions: tuple[str, ...] = ()  # between the oracle and the reference, as the file had them

    @property
    def budget(self) -> int:
        """The facts that the oracle will reveal: those missing, and half as many again."""
        return len(self.missing) + max(4, len(self.missing) // 2)
