"""What a suite may say of a model's parameters: a value, or a space to search."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

BASE_MODEL = "model"  # the key by which an entry of the suite's own names the model that it is made from


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    choices: Annotated[list[JsonValue], Field(min_length=1)]


class Range(BaseModel):
    """Whole numbers, if both ends are."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_meant(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be under high, and above 0 on a log scale")
        if (repr(self.low), repr(self.high)) == ("0", "1"):
            raise ValueError("0 to 1 would draw only those two. Write low = 0.0 and high = 1.0, or choices = [0, 1]")
        return self


def space_of(setting: Any) -> Choices | Range | None:
    """The space that a setting stands for; None for a fixed value."""
    if isinstance(setting, dict) and "choices" in setting:
        return Choices.model_validate(setting)
    if isinstance(setting, dict) and setting.keys() & Range.model_fields.keys():
        return Range.model_validate(setting)
    return None


def possible_values(setting: Any) -> list[Any]:
    """A fixed value, each choice, or the ends of a range as it would draw them."""
    space = space_of(setting)
    if isinstance(space, Range):
        ends = [space.low, space.high]
        return ends if all(isinstance(end, int) for end in ends) else [float(end) for end in ends]
    return list(space.choices) if space else [setting]


def _checked(setting: JsonValue) -> JsonValue:
    space_of(setting)
    return setting


Setting = Annotated[JsonValue, AfterValidator(_checked)]
