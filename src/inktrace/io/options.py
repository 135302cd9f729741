"""What a file may leave unsaid, and only the user can supply."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Format = Literal["svc", "delimited", "uci", "hwr", "txyp", "json", "inkml"]


class ReadOptions(BaseModel):
    """Each field is a key of `cohort.toml` and a command-line option."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Format | None = None
    rate_hz: float | None = Field(default=None, ge=1, le=10_000)
    mm_per_unit: float | None = Field(default=None, gt=0)
    swap_xy: bool = False
    flip_y: bool = False
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    angle_unit: Literal["deg", "decideg", "rad"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    columns: dict[str, str] = {}
