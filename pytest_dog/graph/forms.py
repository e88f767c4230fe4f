"""The two file forms as people write them. The JSON Schema is generated from these models."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    SkipValidation,
    StringConstraints,
    TypeAdapter,
)
from pydantic.alias_generators import to_camel

from pytest_dog.graph.source import typed

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$"

Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[
    list[Text],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value,
        json_schema_input_type=Text | list[Text],
    ),
]
Count = Annotated[int, Field(strict=True), BeforeValidator(typed)]
Failure = Literal["fatal", "tolerable", "degrade"]
Constraint = Literal["hard", "soft"]
# Children are checked one by one, so that a mistake in one hides nothing in the others.
Children = dict[str, SkipValidation["ShortGoal | str"]]


class Form(BaseModel):
    model_config = ConfigDict(
        extra="forbid", alias_generator=to_camel, defer_build=True, allow_inf_nan=False
    )


class Controls(Form):
    """Files with known answers. A judge that gets one wrong is not believed."""

    pass_: Texts = Field([], alias="pass", description="Files that meet the instruction.")
    fail: Texts = Field([], description="Files that do not.")


class VerifierKeys(Form):
    instruction: Text | None = Field(None, description="The standard that a model judges by.")
    script: Text | None = Field(None, description="A script, Python check or built-in.")
    args: Annotated[JsonValue, BeforeValidator(typed)] = Field(
        None, description="The script's arguments."
    )
    context: Texts | None = Field(None, description="Files to consult, but not to judge.")
    judge: Text | None = Field(None, description="The name of a judge in the settings.")
    votes: Count | None = Field(None, description="The most judgments to take a majority of.")
    controls: Controls | None = None
    sample: bool = Field(False, description="Allow a pass on a part of a large object.")


class ShortGoal(VerifierKeys):
    """A goal. Its children inherit its target, context, judge and votes."""

    title: str | None = Field(None, description="For people; it changes no verdict.")
    target: Texts | None = Field(None, description="Files, folders or globs, judged as one object.")
    all: Children | None = Field(None, description="Children that must all pass.")
    any: Children | None = Field(None, description="Children of which one must pass.")
    not_: Children | None = Field(None, alias="not", description="One child that must fail.")
    at_least: Count | None = Field(None, description="How many of `of` must pass.")
    of: Children | None = Field(None, description="The children that `atLeast` counts.")
    failure: Failure | None = Field(None, description="What its failure does to its parent.")
    degrade_to: Text | None = Field(None, description="The sibling that stands in if it fails.")
    constraint: Constraint = Field("hard", description="A soft goal only advises.")
    depends_on: Texts = Field([], description="Goals that settle before this one starts.")
    each: Texts | None = Field(None, description="Make a copy of this goal for each file.")
    per: Literal["section", "page"] | None = Field(None, description="With `each`: for each part.")
    use: Text | None = Field(None, description="A graph file whose root becomes this goal.")


class ShortGraph(ShortGoal):
    """The short form. The top mapping is the goal `root`."""

    schema_url: str | None = Field(None, alias="$schema")
    id: Id | None = Field(None, description="By default, the file's name up to the first dot.")


class LongVerifier(VerifierKeys):
    mode: Literal["agentic", "programmatic"]


class LongExpression(Form):
    op: Literal["ref", "all", "any", "atLeast", "not"]
    id: str | None = None
    items: list["LongExpression"] | None = None
    item: "LongExpression | None" = None
    count: Count | None = None


class LongNode(Form):
    kind: Literal["leaf", "composite"]
    title: str | None = None
    constraint: Constraint
    target: Texts | None = None
    verifier: LongVerifier | None = None
    completion: LongExpression | None = None


class LongEdge(Form):
    parent: str
    child: str
    required: bool
    failure: Failure
    degrade_to: str | None = None


class LongDependency(Form):
    source: str = Field(description="The goal that waits.")
    target: str
    data: Any = None


class LongGraph(Form):
    """The long form: DoG protocol 0.9."""

    schema_url: str | None = Field(None, alias="$schema")
    schema_version: Literal["0.9", 0.9]  # type: ignore[valid-type]
    id: Id
    title: str | None = None
    root: str
    nodes: dict[str, SkipValidation[LongNode]]
    contains: list[SkipValidation[LongEdge]] = []
    depends_on: list[SkipValidation[LongDependency]] = []


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A pytest-dog graph",
        **TypeAdapter(ShortGraph | LongGraph).json_schema(),
    }
